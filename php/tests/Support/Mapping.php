<?php

declare(strict_types=1);

namespace Pml\Tests\Support;

use Pml\Dataset;
use Pml\Interfaces\Transformer;

/** A transformer for one test, which is never saved. */
final class Mapping implements Transformer
{
    /** @param list<string> $columns */
    public function __construct(private readonly array $columns, private readonly \Closure $change)
    {
    }

    public function columns(): array
    {
        return $this->columns;
    }

    public function fit(Dataset $data): void
    {
    }

    public function transform(Dataset $data): Dataset
    {
        return ($this->change)($data);
    }
}
