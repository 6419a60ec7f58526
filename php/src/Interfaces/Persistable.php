<?php

declare(strict_types=1);

namespace Pml\Interfaces;

/**
 * An object that saves and loads itself, as named strings of bytes. It never sees a path, so its
 * saves are as atomic and as well checked as any other.
 */
interface Persistable
{
    /** @return array<array-key, string> By name. */
    public function saveBlobs(): array;

    /** @param array<array-key, string> $blobs What saveBlobs() gave. */
    public static function loadBlobs(array $blobs): static;
}
