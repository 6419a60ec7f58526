<?php

declare(strict_types=1);

namespace Pml\Interfaces;

use Pml\Tensor;

/** An object that names its own tensors. ModelStore then looks for no others in it. */
interface Stateful
{
    /** @return array<array-key, Tensor> By name. */
    public function getStateDict(): array;

    /**
     * Takes what getStateDict() gave. On a load, the object's other properties are set by then.
     *
     * @param array<array-key, Tensor> $tensors
     */
    public function loadStateDict(array $tensors): void;
}
