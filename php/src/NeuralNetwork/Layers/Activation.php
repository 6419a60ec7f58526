<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork\Layers;

use Pml\NeuralNetwork\Layer;

/** A function of each value, or softmax over each row. */
final class Activation extends Layer
{
    /** @param string $function relu, gelu, silu, selu, mish, tanh, sigmoid or softmax. */
    public function __construct(string $function)
    {
        parent::__construct(Layer::activation($function)->jsonSerialize());
    }
}
