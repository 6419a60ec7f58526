<?php

declare(strict_types=1);

namespace Pml\Transformers;

/** Fills in missing numbers. */
final class Imputer extends BuiltInTransformer
{
    /**
     * @param list<string>|null $columns
     * @param string|float $fill mean, median, most_frequent, or a number.
     */
    public function __construct(?array $columns = null, string|float $fill = 'mean', ?bool $indicator = null)
    {
        $fill = is_string($fill) ? $fill : ['constant' => $fill];
        parent::__construct($columns, 'number', ['kind' => 'imputer', 'fill' => $fill, 'indicator' => $indicator]);
    }
}
