<?php

declare(strict_types=1);

namespace Pml\Transformers;

/** A code for each category. */
final class OrdinalEncoder extends BuiltInTransformer
{
    /** @param list<string>|null $columns */
    public function __construct(?array $columns = null, ?bool $reservedCodes = null)
    {
        $settings = ['kind' => 'ordinal_encoder', 'reserved_codes' => $reservedCodes];
        parent::__construct($columns, 'category', $settings);
    }
}
