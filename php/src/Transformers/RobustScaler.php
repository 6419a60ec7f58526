<?php

declare(strict_types=1);

namespace Pml\Transformers;

/** Subtracts the median, and divides by the interquartile range. */
final class RobustScaler extends BuiltInTransformer
{
    /** @param list<string>|null $columns */
    public function __construct(?array $columns = null, ?bool $smoothClipping = null)
    {
        $settings = ['kind' => 'robust_scaler', 'smooth_clipping' => $smoothClipping];
        parent::__construct($columns, 'number', $settings);
    }
}
