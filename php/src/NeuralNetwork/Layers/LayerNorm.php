<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork\Layers;

use Pml\NeuralNetwork\Layer;

/** Standardises each row. */
final class LayerNorm extends Layer
{
    public function __construct(int $width)
    {
        parent::__construct(Layer::layerNorm($width)->jsonSerialize());
    }
}
