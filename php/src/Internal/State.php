<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\Tensor;

/**
 * A part of a saved model: settings, tensors, blobs and child parts.
 *
 * @internal
 * @phpstan-type Contents array{
 *     kind: string, version: int, settings: array<array-key, mixed>,
 *     tensors: list<string>, blobs: list<string>, children: list<string>
 * }
 */
final class State
{
    /** @var Contents|null */
    private ?array $contents = null;

    public function __construct(public readonly Handle $handle)
    {
    }

    /**
     * @param array<array-key, Tensor> $tensors
     * @param array<string, self> $children
     * @param array<string, mixed> $settings
     * @param array<array-key, string> $blobs
     */
    public static function of(
        array $tensors,
        array $children = [],
        string $kind = 'tensors',
        array $settings = [],
        array $blobs = [],
    ): self {
        $state = self::make('pml_state_new', $kind, 1, Json::encode((object) $settings));
        foreach ($tensors as $key => $tensor) {
            Native::call('pml_state_set_tensor', $state->handle, (string) $key, self::handleOf($tensor));
        }
        foreach ($blobs as $key => $blob) {
            Native::call('pml_state_set_blob', $state->handle, (string) $key, new Bytes($blob));
        }
        foreach ($children as $key => $child) {
            Native::call('pml_state_set_child', $state->handle, $key, $child->handle);
        }
        return $state;
    }

    public static function make(string $function, Handle|Bytes|string|int|bool ...$arguments): self
    {
        return new self(Native::make('PmlState', $function, ...$arguments));
    }

    /** @return Contents */
    public function contents(): array
    {
        /** @var Contents $contents */
        $contents = $this->contents ?? Native::json('pml_state_describe', $this->handle);
        return $this->contents = $contents;
    }

    public function tensor(string $key): Tensor
    {
        return new Tensor(Native::make('TensorC', 'pml_state_tensor', $this->handle, $key));
    }

    /** @return array<array-key, Tensor> Those of its children too, by their path. */
    public function tensors(string $prefix = ''): array
    {
        $tensors = [];
        foreach ($this->contents()['tensors'] as $key) {
            $tensors[$prefix . $key] = $this->tensor($key);
        }
        foreach ($this->contents()['children'] as $key) {
            $tensors += $this->child($key)->tensors("$prefix$key.");
        }
        return $tensors;
    }

    public function blob(string $key): string
    {
        return Native::text('pml_state_blob', $this->handle, $key);
    }

    public function child(string $key): self
    {
        return self::make('pml_state_child', $this->handle, $key);
    }

    /** Its type turns anything but a tensor into a TypeError. */
    private static function handleOf(Tensor $tensor): Handle
    {
        return $tensor->handle;
    }
}
