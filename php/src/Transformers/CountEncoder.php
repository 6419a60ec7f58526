<?php

declare(strict_types=1);

namespace Pml\Transformers;

/** How common each category was in training. */
final class CountEncoder extends BuiltInTransformer
{
    /** @param list<string>|null $columns */
    public function __construct(?array $columns = null)
    {
        parent::__construct($columns, 'category', ['kind' => 'count_encoder']);
    }
}
