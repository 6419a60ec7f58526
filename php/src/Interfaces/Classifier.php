<?php

declare(strict_types=1);

namespace Pml\Interfaces;

use Pml\Tensor;

/** An estimator whose targets are the indices of classes. */
interface Classifier extends Estimator
{
    /** Of shape (N, classes). */
    public function probabilities(Tensor $samples): Tensor;
}
