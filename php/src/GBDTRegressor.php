<?php

declare(strict_types=1);

namespace Pml;

/** Boosted trees that predict a number from numbers, alone or as the estimator of a Pipeline. */
final class GBDTRegressor extends Internal\Boosting
{
    protected static function hasClasses(): bool
    {
        return false;
    }
}
