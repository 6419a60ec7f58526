<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\PmlException;

/**
 * Settings and rows on their way to the library, without the loss of a bit.
 *
 * @internal
 */
final class Json
{
    /** Settings that are maps. PHP would write one that is empty, or has the keys 0 and 1, as a list. */
    private const MAPS = [
        'class_weight', 'decay_factor', 'levels', 'monotone', 'rate_factor', 'role', 'transformers', 'types',
    ];

    /** @param array<array-key, mixed> $settings */
    public static function settings(array $settings): string
    {
        foreach (self::MAPS as $name) {
            if (is_array($settings[$name] ?? null)) {
                $settings[$name] = (object) $settings[$name];
            }
        }
        return self::encode((object) $settings);
    }

    /**
     * Settings from a constructor's arguments: an array of them, or named ones such as `learningRate`.
     *
     * @param array<array-key, mixed> $arguments
     * @return array<array-key, mixed>
     */
    public static function named(array $arguments): array
    {
        $settings = [];
        foreach ($arguments as $name => $value) {
            if (is_string($name)) {
                $settings[strtolower((string) preg_replace('/[A-Z]/', '_$0', $name))] = $value;
            } elseif (is_array($value)) {
                $settings += $value;
            } else {
                throw new PmlException('Give settings by name, such as `rounds: 200`, or in an array.', 'setting');
            }
        }
        return $settings;
    }

    /** @param iterable<mixed> $rows */
    public static function rows(iterable $rows): string
    {
        $objects = [];
        foreach ($rows as $row) {
            if (!is_array($row) && !is_object($row)) {
                $number = count($objects) + 1;
                $message = "row $number is of type " . get_debug_type($row) . '; pass a list of rows, each by column';
                throw new PmlException($message, row: $number);
            }
            $cells = is_iterable($row) ? iterator_to_array($row) : get_object_vars($row);
            foreach ($cells as $name => $cell) {
                if (\is_object($cell) || (\is_float($cell) && !is_finite($cell))) {
                    $cells[$name] = self::spelt($cell);
                }
            }
            $objects[] = (object) $cells;
        }
        try {
            return self::encode($objects);
        } catch (PmlException $failure) {
            throw self::located($objects) ?? $failure;
        }
    }

    public static function encode(mixed $value): string
    {
        $digits = (string) ini_get('serialize_precision');
        $rounds = $digits !== '-1' && (int) $digits < 17;
        if ($rounds && (!function_exists('ini_set') || ini_set('serialize_precision', '-1') === false)) {
            throw new PmlException("serialize_precision is $digits, which would round numbers; set it to -1.");
        }
        try {
            return json_encode($value, JSON_THROW_ON_ERROR | JSON_PRESERVE_ZERO_FRACTION | JSON_UNESCAPED_UNICODE);
        } catch (\JsonException $cause) {
            throw new PmlException("Cannot pass this to PML: {$cause->getMessage()}", previous: $cause);
        } finally {
            if ($rounds) {
                ini_set('serialize_precision', $digits);
            }
        }
    }

    /** @return array<array-key, mixed> */
    public static function decode(string $json): array
    {
        /** @var array<array-key, mixed> */
        return json_decode($json, true, flags: JSON_THROW_ON_ERROR);
    }

    /** A cell that JSON has no form for, as the text that PML reads. */
    public static function spelt(object|float $cell): object|string|int|null
    {
        return match (true) {
            is_float($cell) => is_nan($cell) ? null : ($cell > 0 ? 'inf' : '-inf'),
            $cell instanceof \DateTimeInterface => $cell->format('Y-m-d\TH:i:s.uP'),
            $cell instanceof \BackedEnum => $cell->value,
            $cell instanceof \UnitEnum => $cell->name,
            $cell instanceof \Stringable => (string) $cell,
            default => $cell,
        };
    }

    /** @param list<object> $rows */
    private static function located(array $rows): ?PmlException
    {
        foreach ($rows as $at => $row) {
            foreach (get_object_vars($row) as $name => $cell) {
                if (json_encode($cell) === false) {
                    $message = sprintf('row %d, column "%s": %s', $at + 1, $name, json_last_error_msg());
                    return new PmlException($message, 'parse', row: $at + 1, column: (string) $name);
                }
            }
        }
        return null;
    }
}
