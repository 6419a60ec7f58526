<?php

declare(strict_types=1);

namespace Pml\Transformers;

/** Subtracts the mean, and divides by the standard deviation. */
final class StandardScaler extends BuiltInTransformer
{
    /** @param list<string>|null $columns */
    public function __construct(?array $columns = null)
    {
        parent::__construct($columns, 'number', ['kind' => 'standard_scaler']);
    }
}
