<?php

declare(strict_types=1);

namespace Pml\Tests\Support;

/** An object with private, readonly and inherited state. */
class Holder
{
    public function __construct(private readonly mixed $held = null)
    {
    }

    public function held(): mixed
    {
        return $this->held;
    }
}
