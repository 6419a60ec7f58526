<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\DType;
use Pml\Interfaces\Persistable;
use Pml\Interfaces\Stateful;
use Pml\PmlException;

/**
 * Puts together what ObjectWriter took apart. It runs no constructor, and nothing in the file is trusted.
 *
 * @internal
 * @phpstan-type Entry array{
 *     class?: string, array?: mixed, properties?: array<array-key, mixed>, tensors?: list<array-key>,
 *     blobs?: list<array-key>, case?: string, time?: string, zone?: string, order?: list<array-key>
 * }
 */
final class ObjectReader
{
    /** @var array<array-key, mixed> By path. */
    private array $built = [];
    /** @var array<array-key, true> */
    private array $started = [];

    /**
     * @param array<array-key, Entry> $entries
     * @param State|null $state Null to give arrays for objects, and leave tensors out.
     * @param list<string> $allowed
     * @param array<array-key, string> $blobs In place of those of a state.
     */
    private function __construct(
        private readonly array $entries,
        private readonly ?State $state,
        private readonly array $allowed = [],
        private readonly array $blobs = [],
    ) {
    }

    /** @param list<string> $allowed */
    public static function read(State $state, array $allowed): mixed
    {
        /**
         * @var array{
         *     kind: string, version: int, settings: array{objects: array<array-key, Entry>, value: mixed}
         * } $saved
         */
        $saved = $state->contents();
        ['kind' => $kind, 'version' => $version, 'settings' => $settings] = $saved;
        if ($kind !== ObjectWriter::KIND || $version !== 1) {
            throw new PmlException("Cannot load version $version of the kind \"$kind\"; update PML.", 'model');
        }
        // All are checked before any is built.
        foreach ($settings['objects'] as $entry) {
            if (isset($entry['class'])) {
                self::checkAllowed($entry['class'], $allowed);
            }
        }
        return (new self($settings['objects'], $state, $allowed))->value($settings['value']);
    }

    /**
     * The same value with an array for each object, and without tensors.
     *
     * @param array<array-key, array<string, mixed>> $entries
     * @param array<array-key, string> $blobs
     */
    public static function plain(mixed $value, array $entries, array $blobs): mixed
    {
        /** @var array<array-key, Entry> $entries */
        return (new self($entries, null, blobs: $blobs))->value($value);
    }

    private function value(mixed $saved): mixed
    {
        return match (true) {
            !is_array($saved) => $saved,
            array_is_list($saved) => $this->values($saved),
            isset($saved['float']) => ['NAN' => NAN, 'INF' => INF, '-INF' => -INF][(string) $saved['float']],
            isset($saved['bytes']) => base64_decode((string) $saved['bytes']),
            isset($saved['tensor']) => $this->state?->tensor((string) $saved['tensor']),
            isset($saved['part']) => $this->state?->child((string) $saved['part']),
            isset($saved['object']) => $this->entry((string) $saved['object']),
            default => $this->map($saved),
        };
    }

    /**
     * @param array<array-key, mixed> $saved
     * @return array<array-key, mixed>
     */
    private function map(array $saved): array
    {
        if (!is_array($saved['keys'] ?? null) || !is_array($saved['values'] ?? null)) {
            throw self::damaged('a value has no known form');
        }
        /** @var array{keys: list<mixed>, values: list<mixed>} $saved */
        /** @var list<array-key> $keys */
        $keys = $this->values($saved['keys']);
        return $this->values(array_combine($keys, $saved['values']));
    }

    /**
     * @param array<array-key, mixed> $saved
     * @return array<array-key, mixed> Without what was skipped.
     */
    private function values(array $saved): array
    {
        $values = [];
        foreach ($saved as $key => $value) {
            if (!is_array($value)) {
                $values[$key] = $value;
            } elseif (!isset($value['skipped']) && ($this->state !== null || !self::isNative($value))) {
                $values[$key] = $this->value($value);
            }
        }
        return $values;
    }

    /** @param array<array-key, mixed> $saved */
    private static function isNative(array $saved): bool
    {
        return isset($saved['tensor']) || isset($saved['part']);
    }

    private function entry(string $path): mixed
    {
        if (!array_key_exists($path, $this->built)) {
            $entry = $this->entries[$path] ?? null;
            if ($entry === null || isset($this->started[$path])) {
                throw self::damaged("the object \"$path\" is missing, or holds itself");
            }
            $this->started[$path] = true;
            $this->built[$path] = match (true) {
                !isset($entry['class']) => $this->value($entry['array'] ?? []),
                $this->state !== null => $this->object($entry, $path, $this->state),
                isset($entry['blobs']) => self::named($entry['blobs'], $path, $this->givenBlob(...)),
                default => $entry['case'] ?? $entry['time'] ?? $this->values($entry['properties'] ?? []),
            };
        }
        return $this->built[$path];
    }

    private function givenBlob(string $key): string
    {
        return $this->blobs[$key];
    }

    /** @param Entry $entry */
    private function object(array $entry, string $path, State $state): object
    {
        $class = $entry['class'] ?? '';
        if (!class_exists($class)) {
            throw new PmlException("Cannot load: the class $class does not exist; define or autoload it.", 'model');
        }
        if (isset($entry['blobs']) !== is_subclass_of($class, Persistable::class)) {
            throw self::changed($class, 'it has gained or lost Persistable');
        }
        if (is_subclass_of($class, Persistable::class)) {
            return $class::loadBlobs(self::named($entry['blobs'] ?? [], $path, $state->blob(...)));
        }
        if (is_subclass_of($class, \UnitEnum::class)) {
            $case = $entry['case'] ?? '';
            $cases = array_filter($class::cases(), static fn (\UnitEnum $known): bool => $known->name === $case);
            return array_pop($cases) ?? throw self::changed($class, "it has no case $case");
        }
        if (isset($entry['time'], $entry['zone'])) {
            $time = (new \DateTimeImmutable($entry['time']))->setTimezone(new \DateTimeZone($entry['zone']));
            return $class === \DateTime::class ? \DateTime::createFromImmutable($time) : $time;
        }
        $saved = $entry['properties'] ?? throw self::changed($class, 'it was an enum');
        $saved = array_replace(array_fill_keys($entry['order'] ?? [], null), $saved);
        $object = is_subclass_of($class, Storable::class)
            ? $class::fromStored($this->values($saved), $this->allowed)
            : self::filled($class, array_keys($saved), $this->values($saved));
        if (isset($entry['tensors'])) {
            if (!$object instanceof Stateful) {
                throw self::changed($class, 'it is no longer Stateful');
            }
            $object->loadStateDict(self::named($entry['tensors'], $path, $state->tensor(...)));
        }
        return $object;
    }

    /**
     * @param class-string $class
     * @param list<array-key> $names Those of all saved properties.
     * @param array<array-key, mixed> $values Those that had a value.
     */
    private static function filled(string $class, array $names, array $values): object
    {
        $reflection = new \ReflectionClass($class);
        if ($reflection->isAbstract()) {
            throw self::changed($class, 'it is abstract');
        }
        $object = $reflection->newInstanceWithoutConstructor();
        $properties = Properties::of($object);
        $isOpen = $object instanceof \stdClass || $reflection->getAttributes(\AllowDynamicProperties::class) !== [];
        $differences = [
            'has gained' => array_diff(array_keys($properties), $names),
            'has lost' => $isOpen ? [] : array_diff($names, array_keys($properties)),
        ];
        foreach (array_filter($differences) as $change => $changed) {
            throw self::changed($class, "it $change \$" . implode(', $', $changed));
        }
        foreach ($values as $name => $value) {
            try {
                Properties::set($object, $properties[$name] ?? (string) $name, $value);
            } catch (\TypeError $cause) {
                throw self::changed($class, lcfirst($cause->getMessage()));
            }
        }
        return $object;
    }

    /**
     * @template T
     * @param list<array-key> $names
     * @param \Closure(string): T $read
     * @return array<array-key, T>
     */
    private static function named(array $names, string $path, \Closure $read): array
    {
        $values = [];
        foreach ($names as $name) {
            $values[$name] = $read(ObjectWriter::under($path, $name));
        }
        return $values;
    }

    /**
     * The name is compared first, since even looking a class up runs an autoloader.
     *
     * @param list<string> $allowed
     */
    private static function checkAllowed(string $class, array $allowed): void
    {
        $listed = array_map(static fn (string $name): string => strtolower(ltrim($name, '\\')), $allowed);
        if (in_array(strtolower($class), $listed, true) || $class === DType::class) {
            return;
        }
        if (!str_starts_with($class, 'Pml\\') || !self::isStorable($class)) {
            throw new PmlException("Cannot load: the model holds $class; list that class in `allowed`.", 'model');
        }
    }

    private static function isStorable(string $class): bool
    {
        return class_exists($class) && is_subclass_of($class, Storable::class);
    }

    private static function changed(string $class, string $how): PmlException
    {
        $advice = 'Restore the class, or train and save the model again.';
        return new PmlException("Cannot load: $class has changed since the save: $how. $advice", 'model');
    }

    private static function damaged(string $how): PmlException
    {
        return new PmlException("Cannot load: the model is damaged: $how.", 'model');
    }
}
