<?php

declare(strict_types=1);

namespace Pml;

use Pml\Internal\Handle;
use Pml\Internal\Json;
use Pml\Internal\Native;

/** A safetensors file. */
final class TensorFile
{
    /** @internal */
    public function __construct(public readonly Handle $handle)
    {
    }

    /**
     * @param array<array-key, Tensor> $tensors By name.
     * @param array<array-key, string> $metadata
     */
    public static function save(string $path, array $tensors, array $metadata = []): void
    {
        $names = Native::texts(array_map(static fn (int|string $name): string => "$name", array_keys($tensors)));
        $handles = array_map(static fn (Tensor $tensor): Handle => $tensor->handle, array_values($tensors));
        [$pointers, $json] = [Native::pointers('TensorC', $handles), Json::encode((object) $metadata)];
        Native::call('pml_tensor_file_save', $path, $names[0], $pointers, count($handles), $json);
    }

    /** Opens a file whose tensors are copied when they are asked for. */
    public static function open(string $path): self
    {
        return new self(Native::make('PmlTensorFile', 'pml_tensor_file_open', $path));
    }

    /** Copies nothing. Writing to the file while its tensors live, as `cp` does, can kill the process. */
    public static function map(string $path): self
    {
        return new self(Native::make('PmlTensorFile', 'pml_tensor_file_map', $path));
    }

    /** @return list<string> */
    public function names(): array
    {
        /** @var array{tensors: list<array{name: string}>} $described */
        $described = $this->describe();
        return array_column($described['tensors'], 'name');
    }

    /** @return array<array-key, Tensor> By name. */
    public function tensors(): array
    {
        $names = $this->names();
        return array_combine($names, array_map($this->get(...), $names));
    }

    public function get(string $name): Tensor
    {
        return new Tensor(Native::make('TensorC', 'pml_tensor_file_get', $this->handle, $name));
    }

    /** @return array<array-key, mixed> `metadata`, and `tensors` with the `name`, `dtype` and `shape` of each. */
    public function describe(): array
    {
        return Native::json('pml_tensor_file_describe', $this->handle);
    }
}
