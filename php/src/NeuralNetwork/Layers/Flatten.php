<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork\Layers;

use Pml\NeuralNetwork\Layer;

/** Gives each row one axis. */
final class Flatten extends Layer
{
    public function __construct()
    {
        parent::__construct(Layer::flatten()->jsonSerialize());
    }
}
