<?php

declare(strict_types=1);

namespace Pml\Transformers;

/** Scales the range of training to that from 0 to 1. */
final class MinMaxScaler extends BuiltInTransformer
{
    /** @param list<string>|null $columns */
    public function __construct(?array $columns = null)
    {
        parent::__construct($columns, 'number', ['kind' => 'min_max_scaler']);
    }
}
