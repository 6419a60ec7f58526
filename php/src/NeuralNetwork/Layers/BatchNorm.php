<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork\Layers;

use Pml\NeuralNetwork\Layer;

/** Standardises each feature over the batch, and by running statistics when predicting. */
final class BatchNorm extends Layer
{
    public function __construct(int $width)
    {
        parent::__construct(Layer::batchNorm($width)->jsonSerialize());
    }
}
