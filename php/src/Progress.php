<?php

declare(strict_types=1);

namespace Pml;

/** How far training has come. A callback that is given one cancels by returning false. */
final class Progress
{
    /**
     * @internal
     * @param string $stage What is going on, in words for a person.
     * @param int $done The rounds or epochs of that stage that are finished.
     * @param int $total The most that it can take.
     * @param float|null $score The latest validation score.
     */
    public function __construct(
        public readonly string $stage,
        public readonly int $done,
        public readonly int $total,
        public readonly ?float $score,
    ) {
    }
}
