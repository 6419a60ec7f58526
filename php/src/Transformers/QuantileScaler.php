<?php

declare(strict_types=1);

namespace Pml\Transformers;

/** Replaces each number by its place among those of training. */
final class QuantileScaler extends BuiltInTransformer
{
    /** @param list<string>|null $columns */
    public function __construct(?array $columns = null, ?int $quantiles = null)
    {
        $settings = ['kind' => 'quantile_scaler', 'quantiles' => $quantiles];
        parent::__construct($columns, 'number', $settings);
    }
}
