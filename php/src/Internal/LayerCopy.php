<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\Interfaces\Layer;

/**
 * Copies a layer together with the layers that it holds, so that training one leaves the other alone.
 *
 * @internal
 */
final class LayerCopy
{
    public static function of(Layer $layer): Layer
    {
        if ($layer instanceof Storable || method_exists($layer, '__clone')) {
            return clone $layer;
        }
        // A clone's readonly properties could not be replaced.
        $copy = (new \ReflectionClass($layer))->newInstanceWithoutConstructor();
        $properties = Properties::of($layer);
        $values = array_map(self::value(...), Properties::values($layer));
        foreach (array_keys($values) as $name) {
            Properties::set($copy, $properties[$name] ?? (string) $name, $values[$name]);
        }
        return $copy;
    }

    private static function value(mixed $value): mixed
    {
        return match (true) {
            $value instanceof Layer => self::of($value),
            is_array($value) => array_map(self::value(...), $value),
            default => $value,
        };
    }
}
