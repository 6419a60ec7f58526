<?php

declare(strict_types=1);

namespace Pml;

/**
 * All that scoring gives. Labels are never array keys, where PHP would turn "7" into 7.
 *
 * @phpstan-type Tolerated array{
 *     column: string, unseen: int, new_gaps: int, clipped: int,
 *     out_of_range?: int, other_unit?: int, other_offset?: int, unreadable?: int, raw_durations?: int
 * }
 */
final class Predictions
{
    /**
     * @internal
     * @param list<int|float|string|bool> $values Each row's number or label.
     * @param list<int|float|string|bool> $classes The labels; none for regression.
     * @param list<list<float>> $probabilities For each row, in the order of $classes; none for regression.
     * @param list<Tolerated> $tolerated For each column that had any, the rows that were unlike training's.
     * @param list<string> $warnings The same in words.
     * @param list<list<float>> $bounds Each row's lower and upper bound, after withInterval().
     * @param list<list<int|float|string|bool>> $sets For a classifier instead, each row's possible labels.
     * @param list<list<float>> $quantiles Each row's, ascending, if the model has several.
     */
    public function __construct(
        public readonly array $values,
        public readonly array $classes,
        public readonly array $probabilities,
        public readonly array $tolerated,
        public readonly array $warnings = [],
        public readonly array $bounds = [],
        public readonly array $sets = [],
        public readonly array $quantiles = [],
    ) {
    }
}
