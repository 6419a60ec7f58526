<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork\Layers;

use Pml\NeuralNetwork\Layer;

/** Sets a share of the values to zero in training. */
final class Dropout extends Layer
{
    public function __construct(float $share)
    {
        parent::__construct(Layer::dropout($share)->jsonSerialize());
    }
}
