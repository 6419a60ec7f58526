<?php

declare(strict_types=1);

namespace App;

use Pml\Dataset;
use Pml\Interfaces\Transformer;

/** Replaces a length by how far it is, for the bird's mass, from that of the average bird. */
final class PerGram implements Transformer
{
    private float $mean = 0.0;

    public function __construct(private readonly string $length)
    {
    }

    public function columns(): array
    {
        return [$this->length, 'body_mass_g'];
    }

    public function fit(Dataset $data): void
    {
        $known = $data->dropNulls();
        $this->mean = (float) $known->column($this->length)->div($known->column('body_mass_g'))->mean()->item();
    }

    public function transform(Dataset $data): Dataset
    {
        $mass = $data->column('body_mass_g');
        $perGram = $data->column($this->length)->div($mass)->sub($this->mean);
        return Dataset::fromColumns(['per_gram' => $perGram, 'body_mass_g' => $mass]);
    }
}
