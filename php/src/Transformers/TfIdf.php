<?php

declare(strict_types=1);

namespace Pml\Transformers;

/** A weighted count of each common word. */
final class TfIdf extends BuiltInTransformer
{
    /** @param list<string>|null $columns */
    public function __construct(?array $columns = null, ?int $maxWords = null, ?int $minRows = null)
    {
        $settings = ['kind' => 'tf_idf', 'max_words' => $maxWords, 'min_rows' => $minRows];
        parent::__construct($columns, 'text', $settings);
    }
}
