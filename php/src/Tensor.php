<?php

declare(strict_types=1);

namespace Pml;

use Pml\Internal\Bytes;
use Pml\Internal\Elements;
use Pml\Internal\Handle;
use Pml\Internal\Native;

/** An immutable array of up to 8 axes. Negative axes and indices count from the end. */
final class Tensor
{
    /** @internal */
    public function __construct(public readonly Handle $handle)
    {
    }

    /** @param list<mixed>|int|float|bool $values Nested lists. For floats, null is NaN. */
    public static function fromArray(array|int|float|bool $values, DType $dtype = DType::F64): self
    {
        [$shape, $bytes] = Elements::pack($values, $dtype);
        return self::fromBytes($bytes, $shape, $dtype);
    }

    /** @param list<int> $shape The shape of the row-major elements in $bytes, as pack() writes them. */
    public static function fromBytes(string $bytes, array $shape, DType $dtype): self
    {
        [$code, $lengths] = [Elements::code($dtype), Native::integers($shape)];
        return self::make('pml_tensor_from_buffer', $code, $lengths, count($shape), new Bytes($bytes));
    }

    /**
     * A tensor of a safetensors file that stays in the file, so that processes share it. Writing to the
     * file while the tensor lives, as `cp` does, can kill the process.
     *
     * @param string|TensorFile $file A path, or what TensorFile::map() gave.
     */
    public static function fromMmap(string|TensorFile $file, string $name): self
    {
        return (is_string($file) ? TensorFile::map($file) : $file)->get($name);
    }

    /** @param list<int> $shape */
    public static function zeros(array $shape, DType $dtype = DType::F64): self
    {
        return self::make('pml_tensor_zeros', Elements::code($dtype), Native::integers($shape), count($shape));
    }

    /** @param list<self> $tensors */
    public static function concatenate(array $tensors, int $axis = 0): self
    {
        $handles = array_map(static fn (self $tensor): Handle => $tensor->handle, array_values($tensors));
        return self::make('pml_tensor_concatenate', Native::pointers('TensorC', $handles), count($handles), $axis);
    }

    /** @return list<int> */
    public function shape(): array
    {
        /** @var iterable<int> $lengths */
        $lengths = Native::field($this->handle->pointer(), 'shape');
        $shape = [];
        foreach ($lengths as $length) {
            $shape[] = $length;
        }
        return array_slice($shape, 0, $this->front('ndim'));
    }

    public function dtype(): DType
    {
        foreach (DType::cases() as $dtype) {
            if (Elements::code($dtype) === $this->front('dtype')) {
                return $dtype;
            }
        }
        throw new PmlException("This package is too old for the tensor's dtype; update it.", 'library');
    }

    /** Whether the elements lie in a mapped file. */
    public function isMapped(): bool
    {
        return Native::integer('bool', 'pml_tensor_is_mapped', $this->handle) === 1;
    }

    /** The number of elements. */
    public function size(): int
    {
        return $this->front('total_size');
    }

    /** The elements in row-major order, as unpack() reads them. */
    public function toBytes(): string
    {
        [$size, $dtype] = [$this->front('byte_size'), $this->front('dtype')];
        return Native::copied('char', $size, 'pml_tensor_read', $this->handle, $dtype);
    }

    /** @return list<mixed> Nested lists. A tensor without axes gives a list of one value. */
    public function toArray(): array
    {
        return Elements::nest(Elements::unpack($this->toBytes(), $this->dtype()), $this->shape());
    }

    /** The only element. */
    public function item(): int|float|bool
    {
        if ($this->size() !== 1) {
            throw new PmlException("item: the tensor has {$this->size()} elements, not one", 'shape');
        }
        return Elements::unpack($this->toBytes(), $this->dtype())[0];
    }

    /** A view of every $step-th index of an axis, from $start up to $end, or to the axis's end. */
    public function slice(int $axis, int $start, ?int $end = null, int $step = 1): self
    {
        if ($step < 1) {
            throw new PmlException("step is $step, but must be at least 1", 'setting');
        }
        $end ??= array_slice($this->shape(), $axis, 1)[0] ?? 0;
        return self::make('pml_tensor_slice', $this->handle, $axis, $start, $end, $step);
    }

    /** A view of one index of an axis, without that axis. */
    public function select(int $axis, int $index): self
    {
        return self::make('pml_tensor_select', $this->handle, $axis, $index);
    }

    public function transpose(int $first = -2, int $second = -1): self
    {
        return self::make('pml_tensor_transpose', $this->handle, $first, $second);
    }

    /** @param list<int> $shape Fails where it would need a copy(). */
    public function view(array $shape): self
    {
        return self::make('pml_tensor_view', $this->handle, Native::integers($shape), count($shape));
    }

    public function copy(): self
    {
        return self::make('pml_tensor_copy', $this->handle);
    }

    public function cast(DType $dtype): self
    {
        return self::make('pml_tensor_cast', $this->handle, Elements::code($dtype));
    }

    public function add(self|int|float $other): self
    {
        return $this->binary('add', $other);
    }

    public function sub(self|int|float $other): self
    {
        return $this->binary('sub', $other);
    }

    public function mul(self|int|float $other): self
    {
        return $this->binary('mul', $other);
    }

    public function div(self|int|float $other): self
    {
        return $this->binary('div', $other);
    }

    public function matmul(self $other): self
    {
        return self::make('pml_tensor_matmul', $this->handle, $other->handle);
    }

    /** @param int|list<int>|null $axes */
    public function sum(int|array|null $axes = null): self
    {
        return $this->reduce('sum', $axes);
    }

    /** @param int|list<int>|null $axes */
    public function mean(int|array|null $axes = null): self
    {
        return $this->reduce('mean', $axes);
    }

    /** An operation of pml_tensor_unary, such as 'exp'. */
    public function unary(string $operation): self
    {
        return self::make('pml_tensor_unary', $operation, $this->handle);
    }

    /** An operation of pml_tensor_binary, such as 'pow' or 'less'. A number takes this tensor's dtype. */
    public function binary(string $operation, self|int|float|bool $other): self
    {
        $other = $other instanceof self ? $other : self::fromArray($other, $this->dtype());
        return self::make('pml_tensor_binary', $operation, $this->handle, $other->handle);
    }

    /**
     * An operation of pml_tensor_reduce, such as 'max' or 'argmax'.
     *
     * @param int|list<int>|null $axes Null or none for all.
     */
    public function reduce(string $operation, int|array|null $axes = null, bool $keepAxes = false): self
    {
        $axes = is_int($axes) ? [$axes] : $axes ?? [];
        $listed = Native::integers($axes);
        return self::make('pml_tensor_reduce', $operation, $this->handle, $listed, count($axes), $keepAxes);
    }

    /** An operation of pml_tensor_along, such as 'softmax' or 'sort'. */
    public function along(string $operation, int $axis = -1): self
    {
        return self::make('pml_tensor_along', $operation, $this->handle, $axis);
    }

    private function front(string $field): int
    {
        return (int) Native::field($this->handle->pointer(), $field);
    }

    private static function make(string $function, Handle|Bytes|\FFI\CData|string|int|bool ...$arguments): self
    {
        return new self(Native::make('TensorC', $function, ...$arguments));
    }
}
