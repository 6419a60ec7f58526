<?php

declare(strict_types=1);

namespace Pml\Transformers;

/** The parts of a date or time, such as its weekday. */
final class DateParts extends BuiltInTransformer
{
    /** @param list<string>|null $columns */
    public function __construct(?array $columns = null)
    {
        parent::__construct($columns, 'date', ['kind' => 'date_parts']);
    }
}
