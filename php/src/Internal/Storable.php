<?php

declare(strict_types=1);

namespace Pml\Internal;

/**
 * One of PML's own classes. Its saved form is stated, so that its properties are free to change.
 *
 * @internal
 */
interface Storable
{
    /**
     * @internal
     * @return array<string, mixed> Anything that ModelStore can save, or a State.
     */
    public function toStored(): array;

    /**
     * @internal
     * @param array<array-key, mixed> $values
     * @param list<string> $allowed The classes that a State among them may hold.
     */
    public static function fromStored(array $values, array $allowed): self;
}
