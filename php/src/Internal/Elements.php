<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\DType;
use Pml\PmlException;

/**
 * Nested arrays to and from the bytes of a tensor.
 *
 * @internal
 */
final class Elements
{
    public static function code(DType $dtype): int
    {
        return Native::constant('PML_DTYPE_' . strtoupper($dtype->value));
    }

    /** @return array{list<int>, string} The shape and the bytes. */
    public static function pack(mixed $nested, DType $dtype): array
    {
        [$shape, $level] = [[], [$nested]];
        while (is_array($level[0] ?? null)) {
            /** @var array<mixed> $first */
            $first = $level[0];
            [$length, $next] = [count($first), []];
            foreach ($level as $part) {
                if (!is_array($part) || count($part) !== $length || !array_is_list($part)) {
                    $axis = count($shape);
                    throw new PmlException("Every part along axis $axis must be a list of $length values.", 'shape');
                }
                array_push($next, ...$part);
            }
            [$shape[], $level] = [$length, $next];
        }
        foreach ($level as $at => $value) {
            if (!self::fits($value, $dtype)) {
                $shown = is_scalar($value) ? var_export($value, true) : get_debug_type($value);
                throw new PmlException("Element $at is $shown, which $dtype->value cannot hold.", 'data');
            }
            $level[$at] = $value ?? NAN;
        }
        return [$shape, pack(self::format($dtype), ...$level)];
    }

    /** @return list<int|float|bool> */
    public static function unpack(string $bytes, DType $dtype): array
    {
        /** @var list<int|float> $values */
        $values = array_values(unpack(self::format($dtype), $bytes) ?: []);
        return $dtype === DType::Bool ? array_map(static fn (int|float $bit): bool => $bit !== 0, $values) : $values;
    }

    /**
     * @param list<mixed> $values
     * @param list<int> $shape
     * @return list<mixed>
     */
    public static function nest(array $values, array $shape): array
    {
        for ($axis = count($shape) - 1; $axis > 0; $axis--) {
            $length = $shape[$axis];
            $parts = (int) array_product(array_slice($shape, 0, $axis));
            $values = $length > 0 ? array_chunk($values, $length) : array_pad([], $parts, []);
        }
        return $values;
    }

    private static function fits(mixed $value, DType $dtype): bool
    {
        return match ($dtype) {
            DType::F32, DType::F64 => $value === null || is_numeric($value),
            DType::I64 => is_int($value),
            DType::I32 => is_int($value) && $value >= -2 ** 31 && $value < 2 ** 31,
            DType::U8 => is_int($value) && $value >= 0 && $value < 256,
            DType::Bool => is_bool($value),
        };
    }

    private static function format(DType $dtype): string
    {
        return match ($dtype) {
            DType::F32 => 'f*',
            DType::F64 => 'd*',
            DType::I32 => 'l*',
            DType::I64 => 'q*',
            DType::U8, DType::Bool => 'C*',
        };
    }
}
