<?php

declare(strict_types=1);

namespace Pml\Interfaces;

use Pml\Tensor;

/** One step of a network. Tensors are f32, and the first axis of a batch counts its rows. */
interface Layer extends Stateful
{
    public function forward(Tensor $input, bool $training = true): Tensor;

    /** Takes the gradient of the last output, sets gradients(), and gives the gradient of the input. */
    public function backward(Tensor $outputGradient): Tensor;

    /** @return array<array-key, Tensor> The entries of getStateDict() that are learnt. */
    public function parameters(): array;

    /** @return array<array-key, Tensor> That of each parameter, from the last backward(). */
    public function gradients(): array;
}
