<?php

declare(strict_types=1);

namespace Pml\Transformers;

/** A feature of 0 or 1 for each category. */
final class OneHotEncoder extends BuiltInTransformer
{
    /** @param list<string>|null $columns */
    public function __construct(?array $columns = null)
    {
        parent::__construct($columns, 'category', ['kind' => 'one_hot_encoder']);
    }
}
