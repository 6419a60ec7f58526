<?php

declare(strict_types=1);

namespace Pml\Interfaces;

use Pml\Tensor;
use Pml\TrainingData;

/** The model at the end of a Pipeline. Unless it is a Classifier, it predicts a number. */
interface Estimator
{
    public function train(TrainingData $data): void;

    /** A prediction for each row of $samples, whose shape is (N, features). */
    public function predict(Tensor $samples): Tensor;
}
