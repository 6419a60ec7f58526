<?php

declare(strict_types=1);

namespace Pml\Internal;

/**
 * The properties of a class by name, the private ones of its parents too.
 *
 * @internal
 */
final class Properties
{
    /** @return array<string, \ReflectionProperty> One that a subclass hides is named `Parent::name`. */
    public static function of(object $object): array
    {
        $properties = [];
        foreach (self::lineage($object) as $class) {
            foreach ($class->getProperties() as $property) {
                $isHidden = isset($properties[$property->name]);
                $isDeclared = !$property->isStatic() && $property->class === $class->name;
                if ($isDeclared && (!$isHidden || $property->isPrivate())) {
                    $properties[$isHidden ? "$class->name::$property->name" : $property->name] = $property;
                }
            }
        }
        return $properties;
    }

    /** @return array<array-key, mixed> Those that are set, under the same names, and any that are not declared. */
    public static function values(object $object): array
    {
        $stored = get_mangled_object_vars($object);
        $values = [];
        foreach (self::of($object) as $name => $property) {
            $scope = $property->isPrivate() ? $property->class : '*';
            $key = $property->isPublic() ? $property->name : "\0$scope\0$property->name";
            if (array_key_exists($key, $stored)) {
                $values[$name] = $stored[$key];
                unset($stored[$key]);
            }
        }
        return $values + $stored;
    }

    /** Whether it extends a class of PHP's own, whose state reflection cannot see. */
    public static function areHidden(object $object): bool
    {
        foreach (self::lineage($object) as $class) {
            if ($class->isInternal() && $class->name !== \stdClass::class) {
                return true;
            }
        }
        return false;
    }

    /**
     * Unlike ReflectionProperty::setValue(), this converts no value to fit a changed type.
     *
     * @param \ReflectionProperty|string $property Or the name of one that the class does not declare.
     */
    public static function set(object $object, \ReflectionProperty|string $property, mixed $value): void
    {
        $assign = static function (object $object, string $name, mixed $value): void {
            $object->$name = $value;
        };
        if (is_string($property)) {
            $assign($object, $property, $value);
            return;
        }
        (\Closure::bind($assign, null, $property->class) ?? $assign)($object, $property->name, $value);
    }

    /** @return list<\ReflectionClass<object>> */
    private static function lineage(object $object): array
    {
        $classes = [];
        for ($class = new \ReflectionClass($object); $class !== false; $class = $class->getParentClass()) {
            $classes[] = $class;
        }
        return $classes;
    }
}
