<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork\Layers;

use Pml\NeuralNetwork\Layer;

/** Replaces each category code by a learnt vector. */
final class Embedding extends Layer
{
    /**
     * @param list<int> $categoryCounts Each feature's number of categories, or 0 for a number.
     * @param string|array<string, float>|null $init
     */
    public function __construct(array $categoryCounts, int $size, string|array|null $init = null)
    {
        parent::__construct(Layer::embedding($categoryCounts, $size, $init)->jsonSerialize());
    }
}
