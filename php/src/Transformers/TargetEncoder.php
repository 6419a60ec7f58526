<?php

declare(strict_types=1);

namespace Pml\Transformers;

/** The mean target of each category, which no training row sees its own part of. */
final class TargetEncoder extends BuiltInTransformer
{
    /** @param list<string>|null $columns */
    public function __construct(?array $columns = null, ?int $folds = null, ?float $priorWeight = null)
    {
        $settings = ['kind' => 'target_encoder', 'folds' => $folds, 'prior_weight' => $priorWeight];
        parent::__construct($columns, 'category', $settings);
    }
}
