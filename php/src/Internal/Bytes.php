<?php

declare(strict_types=1);

namespace Pml\Internal;

/**
 * An argument that C takes as a pointer and a size, and that may hold zero bytes.
 *
 * @internal
 */
final class Bytes
{
    public function __construct(public readonly string $contents)
    {
    }
}
