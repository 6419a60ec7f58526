<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork\Layers;

use Pml\NeuralNetwork\Layer;

/** Adds periodic features of the first $numbers inputs. */
final class Periodic extends Layer
{
    public function __construct(int $inputs, int $numbers, float $spread)
    {
        parent::__construct(Layer::periodic($inputs, $numbers, $spread)->jsonSerialize());
    }
}
