<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork\Layers;

use Pml\NeuralNetwork\Layer;

/** A fully connected layer, with the parameters `weight` and `bias`. */
final class Dense extends Layer
{
    /** @param string|array<string, float>|null $init 'he', 'xavier', 'le_cun', or such as `['normal' => 0.1]`. */
    public function __construct(int $inputs, int $outputs, string|array|null $init = null, bool $bias = true)
    {
        parent::__construct(Layer::dense($inputs, $outputs, $init, $bias)->jsonSerialize());
    }
}
