<?php

declare(strict_types=1);

namespace Pml\Tests\Support;

use Pml\Interfaces\Stateful;
use Pml\Tensor;

final class NamedWeights implements Stateful
{
    public function __construct(
        public readonly Tensor $weights,
        public ?Tensor $cache,
        public string $note,
        public ?Holder $helper = null,
    ) {
    }

    public function getStateDict(): array
    {
        return ['layer.w' => $this->weights];
    }

    public function loadStateDict(array $tensors): void
    {
        $this->weights = $tensors['layer.w'];
    }
}
