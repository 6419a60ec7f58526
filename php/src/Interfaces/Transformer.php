<?php

declare(strict_types=1);

namespace Pml\Interfaces;

use Pml\Dataset;

/** A step of your own in a Pipeline, which turns some columns into others. */
interface Transformer
{
    /** @return list<string> The columns that it reads. */
    public function columns(): array;

    /** Learns from those columns of the training rows. The target comes with them, as the label. */
    public function fit(Dataset $data): void;

    /** Takes those columns, with the types of training, and gives the columns that replace them. */
    public function transform(Dataset $data): Dataset;
}
