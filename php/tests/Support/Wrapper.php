<?php

declare(strict_types=1);

namespace Pml\Tests\Support;

use Pml\Interfaces\Layer;
use Pml\Tensor;

/** A layer that leaves its work to another. If that is frozen, it shows none of its tensors. */
final class Wrapper implements Layer
{
    public function __construct(private readonly Layer $inner, private readonly bool $isFrozen)
    {
    }

    public function forward(Tensor $input, bool $training = true): Tensor
    {
        return $this->inner->forward($input, $training);
    }

    public function backward(Tensor $outputGradient): Tensor
    {
        return $this->inner->backward($outputGradient);
    }

    public function parameters(): array
    {
        return $this->isFrozen ? [] : $this->inner->parameters();
    }

    public function gradients(): array
    {
        return $this->isFrozen ? [] : $this->inner->gradients();
    }

    public function getStateDict(): array
    {
        return $this->parameters();
    }

    public function loadStateDict(array $tensors): void
    {
        $this->isFrozen || $this->inner->loadStateDict($tensors);
    }
}
