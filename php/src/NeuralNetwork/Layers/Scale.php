<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork\Layers;

use Pml\NeuralNetwork\Layer;

/** A learnt factor for each feature. */
final class Scale extends Layer
{
    public function __construct(int $width)
    {
        parent::__construct(Layer::scale($width)->jsonSerialize());
    }
}
