<?php

declare(strict_types=1);

namespace Pml;

/** Boosted trees that choose among classes from numbers, alone or as the estimator of a Pipeline. */
final class GBDTClassifier extends Internal\Boosting implements Interfaces\Classifier
{
    /** Of shape (N, classes). */
    public function probabilities(Tensor|Dataset $samples): Tensor
    {
        return $this->score('pml_gbdt_probabilities', $samples);
    }

    protected static function hasClasses(): bool
    {
        return true;
    }
}
