<?php

declare(strict_types=1);

namespace Pml\Tests\Support;

final class SecondHolder extends Holder
{
    public static int $wakeUps = 0;
    public int $neverSet;

    public function __construct(mixed $first, private mixed $held)
    {
        parent::__construct($first);
    }

    public function __wakeup(): void
    {
        self::$wakeUps++;
    }
}
