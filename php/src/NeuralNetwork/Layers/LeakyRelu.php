<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork\Layers;

use Pml\NeuralNetwork\Layer;

/** ReLU with a slope below zero. */
final class LeakyRelu extends Layer
{
    public function __construct(float $slope)
    {
        parent::__construct(Layer::leakyRelu($slope)->jsonSerialize());
    }
}
