<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork\Layers;

use Pml\NeuralNetwork\Layer;

/** Adds its input to what its own layers make of it. */
final class Residual extends Layer
{
    /** @param list<Layer> $layers Built-in ones. Only their settings count, and the parameters are this layer's. */
    public function __construct(int $width, array $layers)
    {
        parent::__construct(Layer::residual($width, $layers)->jsonSerialize());
    }
}
