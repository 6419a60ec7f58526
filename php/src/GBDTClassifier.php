<?php

declare(strict_types=1);

namespace Pml;

use Pml\Internal\Native;

/** Boosted trees that choose among classes from tensors. For tables, use a Pipeline. */
final class GBDTClassifier extends Internal\Boosting
{
    /** Of shape (N, classes). */
    public function probabilities(Tensor $samples): Tensor
    {
        return new Tensor(Native::make('TensorC', 'pml_gbdt_probabilities', $this->handle, $samples->handle));
    }

    protected static function hasClasses(): bool
    {
        return true;
    }
}
