<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork;

use Pml\Interfaces;
use Pml\Tensor;

/** The base of a layer of your own. Set $parameters in the constructor, and $gradients in backward(). */
abstract class AbstractLayer implements Interfaces\Layer
{
    /** @var array<array-key, Tensor> */
    protected array $parameters = [];
    /** @var array<array-key, Tensor> */
    protected array $gradients = [];

    public function parameters(): array
    {
        return $this->parameters;
    }

    public function gradients(): array
    {
        return $this->gradients;
    }

    public function getStateDict(): array
    {
        return $this->parameters;
    }

    public function loadStateDict(array $tensors): void
    {
        $this->parameters = $tensors;
    }
}
