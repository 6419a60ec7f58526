<?php

declare(strict_types=1);

namespace Pml\Internal;

use FFI;
use FFI\CData;
use Pml\Lib\TensorEngine;
use Pml\PmlException;

/**
 * Calls into the library. The methods that return something pass the last arguments themselves.
 *
 * @internal
 */
final class Native
{
    public static function call(string $function, Handle|Bytes|CData|string|int|float|bool|null ...$arguments): void
    {
        $plain = [];
        foreach ($arguments as $argument) {
            if ($argument instanceof Handle) {
                $plain[] = $argument->pointer();
            } elseif ($argument instanceof Bytes) {
                array_push($plain, $argument->contents, strlen($argument->contents));
            } else {
                $plain[] = is_string($argument) ? self::whole($argument) : $argument;
            }
        }
        if (self::invoke(TensorEngine::get(), $function, ...$plain) !== 0) {
            throw self::lastError();
        }
    }

    public static function make(
        string $type,
        string $function,
        Handle|Bytes|CData|string|int|float|bool|null ...$arguments,
    ): Handle {
        $out = self::new("$type*");
        self::call($function, ...$arguments, ...[FFI::addr($out)]);
        return new Handle($out, $type);
    }

    /**
     * The handles that a function gives, with null where it has none.
     *
     * @param list<string> $types
     * @return list<Handle|null>
     */
    public static function handles(array $types, string $function, Handle|string|float|bool|null ...$arguments): array
    {
        $outs = [];
        foreach ($types as $type) {
            $outs[] = self::new("$type*");
        }
        self::call($function, ...$arguments, ...self::addresses($outs));
        $handles = [];
        foreach ($outs as $at => $out) {
            $handles[] = FFI::isNull($out) ? null : new Handle($out, $types[$at]);
        }
        return $handles;
    }

    /**
     * The numbers that a function gives. For a `char*`, it is the text.
     *
     * @param list<string> $types
     * @return list<mixed>
     */
    public static function values(array $types, string $function, Handle $handle): array
    {
        $outs = array_map(self::new(...), $types);
        self::call($function, $handle, ...self::addresses($outs));
        $read = static fn (CData $out, string $type): mixed
            => $type === 'char*' ? FFI::string($out) : self::field($out, 'cdata');
        return array_map($read, $outs, $types);
    }

    public static function text(string $function, Handle|CData|string|int|null ...$arguments): string
    {
        $buffer = self::new('PmlBuffer*');
        self::call($function, ...$arguments, ...[FFI::addr($buffer)]);
        return self::take($buffer);
    }

    /** @return array{string, string} */
    public static function twoTexts(string $function, Handle|string ...$arguments): array
    {
        $buffers = [self::new('PmlBuffer*'), self::new('PmlBuffer*')];
        self::call($function, ...$arguments, ...self::addresses($buffers));
        return [self::take($buffers[0]), self::take($buffers[1])];
    }

    /** @return array{Handle, array<array-key, mixed>} A handle of $type, and the JSON that comes with it. */
    public static function makeWithJson(string $type, string $function, Handle|string|null ...$arguments): array
    {
        $outs = [self::new("$type*"), self::new('PmlBuffer*')];
        self::call($function, ...$arguments, ...self::addresses($outs));
        return [new Handle($outs[0], $type), Json::decode(self::take($outs[1]))];
    }

    /** The contents of a buffer, which is then freed. */
    private static function take(CData $buffer): string
    {
        [$contents, $size] = [self::new('char*'), self::new('size_t')];
        try {
            self::call('pml_buffer_contents', $buffer, FFI::addr($contents), FFI::addr($size));
            return FFI::string($contents, (int) self::field($size, 'cdata'));
        } finally {
            self::call('pml_buffer_free', $buffer);
        }
    }

    /** @return array<array-key, mixed> */
    public static function json(string $function, Handle|CData|string|int|null ...$arguments): array
    {
        return Json::decode(self::text($function, ...$arguments));
    }

    public static function integer(string $type, string $function, Handle ...$arguments): int
    {
        $out = self::new($type);
        self::call($function, ...$arguments, ...[FFI::addr($out)]);
        return (int) self::field($out, 'cdata');
    }

    /** @return array{int, int} */
    public static function twoSizes(string $function, Handle $handle): array
    {
        [$first, $second] = [self::new('size_t'), self::new('size_t')];
        self::call($function, $handle, FFI::addr($first), FFI::addr($second));
        return [(int) self::field($first, 'cdata'), (int) self::field($second, 'cdata')];
    }

    /** The bytes of the $count values that a function copies out. */
    public static function copied(string $type, int $count, string $function, Handle|int ...$arguments): string
    {
        $out = self::new($type . '[' . max($count, 1) . ']');
        self::call($function, ...$arguments, ...[$out, $count]);
        return $count === 0 ? '' : FFI::string($out, FFI::sizeof($out));
    }

    /** @param array<int> $values */
    public static function integers(array $values): CData
    {
        // FFI would truncate a fraction.
        if (array_filter($values, is_int(...)) !== $values) {
            throw new PmlException('Lengths and axes must be integers.', 'shape');
        }
        return self::filled('int64_t', array_values($values));
    }

    /** @param list<Handle> $handles They must outlive the call that takes the array. */
    public static function pointers(string $type, array $handles): CData
    {
        return self::filled("$type*", array_map(static fn (Handle $handle): CData => $handle->pointer(), $handles));
    }

    /**
     * @param list<string> $texts
     * @return array{CData, list<CData>} The array, and the memory that it points into.
     */
    public static function texts(array $texts): array
    {
        [$copies, $pointers] = [[], []];
        foreach ($texts as $text) {
            $copies[] = $copy = self::new('char[' . (strlen($text) + 1) . ']');
            FFI::memcpy($copy, self::whole($text), strlen($text));
            $pointers[] = TensorEngine::get()->cast('char*', $copy);
        }
        return [self::filled('char*', $pointers), $copies];
    }

    public static function constant(string $name): int
    {
        return (int) self::field(TensorEngine::get(), $name);
    }

    /** A field or constant that the header declares, where no type checker can see it. */
    public static function field(FFI|CData $owner, string $name): mixed
    {
        return $owner->$name;
    }

    /** The same for a function. */
    public static function invoke(FFI $ffi, string $function, mixed ...$arguments): mixed
    {
        return $ffi->$function(...$arguments);
    }

    /**
     * @param list<CData> $values
     * @return list<CData>
     */
    private static function addresses(array $values): array
    {
        $addresses = [];
        // FFI::addr() would take over the memory of a value that no variable holds.
        foreach ($values as $value) {
            $addresses[] = FFI::addr($value);
        }
        return $addresses;
    }

    /** @param list<int|CData|null> $values */
    private static function filled(string $type, array $values): CData
    {
        $array = self::new($type . '[' . max(count($values), 1) . ']');
        /** @var \ArrayAccess<int, int|CData|null> $elements */
        $elements = $array;
        foreach ($values as $at => $value) {
            $elements[$at] = $value;
        }
        return $array;
    }

    /** C would stop at a zero byte, and so open another file or find another column. */
    private static function whole(string $text): string
    {
        if (str_contains($text, "\0")) {
            throw new PmlException('A name or path holds a zero byte: ' . addcslashes($text, "\0"));
        }
        return $text;
    }

    private static function new(string $type): CData
    {
        return TensorEngine::get()->new($type) ?? throw new PmlException("Cannot allocate a $type.", 'limit');
    }

    private static function lastError(): PmlException
    {
        $message = (string) self::invoke(TensorEngine::get(), 'pml_last_error');
        /** @var array{kind: string, file: ?string, line: ?int, row: ?int, column: ?string} $at */
        $at = Json::decode((string) self::invoke(TensorEngine::get(), 'pml_last_error_details'));
        return new PmlException($message, $at['kind'], $at['file'], $at['line'], $at['row'], $at['column']);
    }
}
