<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\Interfaces\Persistable;
use Pml\Interfaces\Stateful;
use Pml\PmlException;
use Pml\Tensor;

/**
 * Takes a value apart into JSON, tensors and blobs. docs/format.md describes the result.
 *
 * @internal
 */
final class ObjectWriter
{
    public const KIND = 'php.objects';
    private const SKIPPED = ['skipped' => true];
    private const MAX_DEPTH = 1000;
    /** Arrays that nest deeper are listed among the objects, which keeps config.json shallow. */
    private const MAX_INLINE_DEPTH = 12;

    /** @var array<array-key, array<string, mixed>> By path. */
    private array $objects = [];
    /** @var array<array-key, Tensor> */
    private array $tensors = [];
    /** @var array<array-key, string> */
    private array $blobs = [];
    /** @var array<string, State> By path. */
    private array $parts = [];
    /** @var array<string, true> */
    private array $classes = [];
    /** @var list<string> Where native data was found that has no saved form. */
    private array $unsaved = [];
    /** @var array<int, array{object: object, path: string, isWhole: bool}> Kept, so that no other gets the id. */
    private array $seen = [];
    /** @var array<string, true> The objects and references that lead to the present value. */
    private array $open = [];
    private int $depth = 0;
    private readonly mixed $root;

    /** @param bool $asksStateful Asking a layer for its tensors would draw them. */
    public function __construct(mixed $root, private readonly bool $asksStateful = true)
    {
        $this->root = $this->value($root, '', null, 0);
    }

    public function toState(): State
    {
        if ($this->unsaved !== []) {
            throw self::refusal($this->unsaved[0], 'has no saved form; keep its tensors or rows instead');
        }
        $own = array_filter(array_keys($this->classes), static fn (string $class): bool
            => !is_subclass_of($class, Storable::class));
        $settings = [
            'foreign_classes' => array_values($own ?: array_slice(array_keys($this->classes), -1)),
            'objects' => (object) $this->objects,
            'value' => $this->root,
        ];
        $children = [];
        foreach (array_values($this->parts) as $number => $part) {
            $children["part_$number"] = $part;
        }
        return State::of($this->tensors, $children, self::KIND, $settings, $this->blobs);
    }

    /** @return array<array-key, Tensor> By path. */
    public function tensors(): array
    {
        $tensors = $this->tensors;
        foreach ($this->parts as $path => $part) {
            $tensors += $part->tensors("$path.");
        }
        return $tensors;
    }

    /** The value with an array for each object, and without tensors and handles. */
    public function toPlain(): mixed
    {
        return ObjectReader::plain($this->root, $this->objects, $this->blobs);
    }

    /** @param array<int, Tensor>|null $named Inside a Stateful, the tensors that it names, by their id. */
    private function value(mixed $value, string $path, ?array $named, int $inlineDepth): mixed
    {
        if (++$this->depth > self::MAX_DEPTH) {
            throw self::refusal(substr($path, 0, 60) . '...', 'nests over ' . self::MAX_DEPTH . ' deep', 'limit');
        }
        $written = match (true) {
            is_float($value) && !is_finite($value) => ['float' => var_export($value, true)],
            is_string($value) && preg_match('//u', $value) !== 1 => ['bytes' => base64_encode($value)],
            is_scalar($value), $value === null => $value,
            is_array($value) => $this->array($value, $path, $named, $inlineDepth),
            $value instanceof Tensor => $named === null ? $this->tensor($value, $path) : self::SKIPPED,
            $value instanceof State => $this->part($value, $path),
            $value instanceof \FFI, $value instanceof \FFI\CData, $value instanceof \FFI\CType => self::SKIPPED,
            is_object($value) => $this->object($value, $path, $named),
            default => throw self::refusal($path, 'is a resource; keep it outside, or implement Persistable'),
        };
        $this->depth--;
        return $written;
    }

    /**
     * @param array<array-key, mixed> $array
     * @param array<int, Tensor>|null $named
     * @return array<array-key, mixed>
     */
    private function array(array $array, string $path, ?array $named, int $inlineDepth): array
    {
        if ($inlineDepth === self::MAX_INLINE_DEPTH) {
            $this->objects[$path] = ['array' => $this->array($array, $path, $named, 0)];
            return ['object' => $path];
        }
        $kept = [];
        foreach ($array as $key => $element) {
            if (is_int($element) || (is_float($element) && is_finite($element))) {
                $kept[$key] = $element;
                continue;
            }
            $inner = self::join($path, $key);
            $reference = is_array($element) ? \ReflectionReference::fromArrayElement($array, $key)?->getId() : null;
            $this->enter($reference, $inner);
            $written = $this->value($element, $inner, $named, $inlineDepth + 1);
            unset($this->open[$reference ?? '']);
            if ($written !== self::SKIPPED) {
                $kept[$key] = $written;
            }
        }
        if (array_is_list($kept)) {
            return $kept;
        }
        // A JSON object would lose the order of the keys.
        $keys = array_map(fn (int|string $key): mixed => $this->value($key, $path, null, 0), array_keys($kept));
        return ['keys' => $keys, 'values' => array_values($kept)];
    }

    /** @return array<string, string> */
    private function tensor(Tensor $tensor, string $path): array
    {
        $this->tensors[$path] = $tensor;
        return ['tensor' => $path];
    }

    /** @return array<string, string> */
    private function part(State $part, string $path): array
    {
        $this->parts[$path] = $part;
        return ['part' => 'part_' . (int) array_search($path, array_keys($this->parts), true)];
    }

    /**
     * @param array<int, Tensor>|null $named
     * @return array<string, mixed>
     */
    private function object(object $object, string $path, ?array $named): array
    {
        if ($object instanceof Handle) {
            $this->unsaved[] = (string) preg_replace('/\.?handle$/', '', $path);
            return self::SKIPPED;
        }
        $id = spl_object_id($object);
        $this->enter("object $id", $path);
        // An object that is held twice is one object again after a load. If it was first met inside a
        // Stateful, it lacks the tensors that it needs outside.
        $seen = $this->seen[$id] ?? null;
        $path = $seen['path'] ?? $path;
        if ($seen === null || ($named === null && !$seen['isWhole'])) {
            $this->seen[$id] = ['object' => $object, 'path' => $path, 'isWhole' => $named === null];
            $this->objects[$path] = ['class' => $object::class] + $this->entry($object, $path, $named);
            $this->classes[$object::class] = true;
        }
        unset($this->open["object $id"]);
        return ['object' => $path];
    }

    /**
     * @param array<int, Tensor>|null $named
     * @return array<string, mixed>
     */
    private function entry(object $object, string $path, ?array $named): array
    {
        if ($object instanceof \Closure) {
            throw self::refusal($path, 'is a closure; use an object with __invoke(), or implement Persistable');
        }
        if ((new \ReflectionClass($object))->isAnonymous()) {
            throw self::refusal($path, 'is of an anonymous class, which a load could not find; give it a name');
        }
        if ($object instanceof Persistable) {
            $blobs = $object->saveBlobs();
            foreach ($blobs as $name => $blob) {
                $this->blobs[self::under($path, $name)] = $blob;
            }
            return ['blobs' => array_keys($blobs)];
        }
        if ($object instanceof \UnitEnum) {
            return ['case' => $object->name];
        }
        if ($object::class === \DateTime::class || $object::class === \DateTimeImmutable::class) {
            return ['time' => $object->format('Y-m-d\TH:i:s.uP'), 'zone' => $object->format('e')];
        }
        $tensors = $object instanceof Stateful && $this->asksStateful ? $object->getStateDict() : [];
        $own = array_combine(array_map(spl_object_id(...), $tensors), $tensors);
        $inside = $object instanceof Stateful ? $own + ($named ?? []) : $named;
        $properties = [];
        foreach (self::propertiesOf($object, $path) as $name => $value) {
            $properties[$name] = $this->value($value, self::join($path, $name), $inside, 0);
        }
        $entry = ['properties' => $properties + self::unsetProperties($object)];
        if (!$object instanceof Storable && array_diff_key($properties, Properties::of($object)) !== []) {
            // Undeclared properties have only the order in which they were set.
            $entry['order'] = array_keys($entry['properties']);
        }
        // A Stateful inside another saves its tensors itself, unless the outer one names them all.
        if ($object instanceof Stateful && ($named === null || array_diff_key($own, $named) !== [])) {
            foreach ($tensors as $name => $tensor) {
                $this->tensor($tensor, self::under($path, $name));
            }
            $entry['tensors'] = array_keys($tensors);
        }
        return $entry;
    }

    /** @return array<array-key, mixed> */
    private static function propertiesOf(object $object, string $path): array
    {
        if ($object instanceof Storable) {
            return $object->toStored();
        }
        if (Properties::areHidden($object)) {
            $why = 'is a ' . $object::class . ', whose state PHP hides; use an array, or implement Persistable';
            throw self::refusal($path, $why);
        }
        return Properties::values($object);
    }

    /** @return array<string, array<string, true>> They are listed, so that a changed class shows. */
    private static function unsetProperties(object $object): array
    {
        return $object instanceof Storable ? [] : array_fill_keys(array_keys(Properties::of($object)), self::SKIPPED);
    }

    private function enter(?string $id, string $path): void
    {
        if ($id === null) {
            return;
        }
        if (isset($this->open[$id])) {
            throw self::refusal($path, 'leads back to what holds it; break the cycle, or implement Persistable');
        }
        $this->open[$id] = true;
    }

    /** The path of a name that its object chose, in which dots are welcome. */
    public static function under(string $path, int|string $name): string
    {
        return $path === '' ? (string) $name : "$path.$name";
    }

    private static function join(string $path, int|string $key): string
    {
        return self::under($path, $key === '' ? '\\' : addcslashes((string) $key, "\0\200..\377\\."));
    }

    private static function refusal(string $path, string $why, string $kind = 'model'): PmlException
    {
        $what = $path === '' ? 'the object' : "the property $path";
        return new PmlException("Cannot save: $what $why.", $kind);
    }
}
