<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\DType;
use Pml\PmlException;
use Pml\Tensor;

/**
 * A batch of rows, taken apart by column. Writing floats as JSON would take longer than scoring them.
 *
 * Functions in the loops are named in full, so that PHP compiles them to single instructions.
 *
 * @internal
 */
final class Columns
{
    /** Fewer rows are quicker as JSON. */
    private const MIN_ROWS = 8;
    private const MAX_EXACT_INTEGER = 2 ** 53;

    /**
     * @param array<array-key, mixed> $rows
     * @return array{string, Tensor, string}|null The arguments of pml_pipeline_predict_columns, unless
     *     the rows are few or irregular.
     */
    public static function of(array $rows): ?array
    {
        $first = reset($rows);
        if (\count($rows) < self::MIN_ROWS || !\is_array($first)) {
            return null;
        }
        foreach ($rows as $row) {
            if (!\is_array($row) || \count($row) !== \count($first)) {
                return null;
            }
        }
        /** @var array<array-key, array<array-key, mixed>> $rows */
        $names = [];
        $numbers = '';
        $others = [];
        foreach (array_keys($first) as $name) {
            $cells = array_column($rows, $name);
            if (\count($cells) !== \count($rows)) {
                return null;
            }
            $packed = self::packed($cells);
            if ($packed === null) {
                $others[$name] = self::spelt($cells);
            } else {
                $names[] = (string) $name;
                $numbers .= $packed;
            }
        }
        $matrix = Tensor::fromBytes($numbers, [\count($names), \count($rows)], DType::F64);
        try {
            return [Json::encode($names), $matrix, Json::encode((object) $others)];
        } catch (PmlException) {
            // Row by row, the error can say where.
            return null;
        }
    }

    /**
     * @param array<array-key, mixed> $cells
     * @return string|null Doubles, if there are floats, and every other cell fits one or is missing.
     */
    private static function packed(array $cells): ?string
    {
        $hasFloats = false;
        foreach ($cells as $at => $cell) {
            if (\is_float($cell)) {
                $hasFloats = true;
            } elseif ($cell === null) {
                $cells[$at] = NAN;
            } elseif (!\is_int($cell) || $cell > self::MAX_EXACT_INTEGER || $cell < -self::MAX_EXACT_INTEGER) {
                return null;
            }
        }
        return $hasFloats ? pack('d*', ...$cells) : null;
    }

    /**
     * @param array<array-key, mixed> $cells
     * @return array<array-key, mixed>
     */
    private static function spelt(array $cells): array
    {
        foreach ($cells as $at => $cell) {
            if (\is_object($cell) || (\is_float($cell) && !is_finite($cell))) {
                $cells[$at] = Json::spelt($cell);
            }
        }
        return $cells;
    }
}
