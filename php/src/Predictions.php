<?php

declare(strict_types=1);

namespace Pml;

/** All that scoring gives. Labels are never array keys, where PHP would turn "7" into 7. */
final class Predictions
{
    /**
     * @internal
     * @param list<int|float|string|bool> $values Each row's number or label.
     * @param list<int|float|string|bool> $classes The labels; none for regression.
     * @param list<list<float>> $probabilities For each row, in the order of $classes; none for regression.
     * @param list<array{column: string, unseen: int, new_gaps: int, clipped: int}> $tolerated
     *     For each column that had any, the rows with something that training had never seen.
     */
    public function __construct(
        public readonly array $values,
        public readonly array $classes,
        public readonly array $probabilities,
        public readonly array $tolerated,
    ) {
    }
}
