<?php

declare(strict_types=1);

namespace App;

use Pml\DType;
use Pml\NeuralNetwork\AbstractLayer;
use Pml\Tensor;

/** Multiplies every value by one learnt number. */
final class Gain extends AbstractLayer
{
    private Tensor $input;

    public function __construct()
    {
        $this->parameters = ['gain' => Tensor::fromArray([1.0], DType::F32)];
    }

    public function forward(Tensor $input, bool $training = true): Tensor
    {
        $this->input = $input;
        return $input->mul($this->parameters['gain']);
    }

    public function backward(Tensor $outputGradient): Tensor
    {
        $this->gradients = ['gain' => $outputGradient->mul($this->input)->sum()->view([1])];
        return $outputGradient->mul($this->parameters['gain']);
    }
}
