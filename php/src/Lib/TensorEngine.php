<?php

declare(strict_types=1);

namespace Pml\Lib;

use FFI;
use Pml\Internal\Json;
use Pml\Internal\Native;
use Pml\PmlException;

/** Finds the library, and declares the C interface from the header that the library carries. */
final class TensorEngine
{
    private const ABI_VERSION = 1;
    private const SCOPE = 'PML';
    private const HOW_TO_BUILD = 'Build it with `cargo build --release -p pml-ffi` in a clone of PML, '
        . 'and set PML_LIBRARY to the file.';

    private static ?FFI $ffi = null;

    /** Every function and type of pml.h. The process loads the library on the first call. */
    public static function get(): FFI
    {
        return self::$ffi ??= self::load();
    }

    private static function load(): FFI
    {
        if (!extension_loaded('ffi')) {
            throw new PmlException('PML needs the FFI extension; add `extension=ffi` to php.ini.', 'library');
        }
        try {
            $ffi = FFI::scope(self::SCOPE);
        } catch (FFI\Exception $cause) {
            if (str_contains($cause->getMessage(), 'ffi.enable')) {
                $advice = 'Set opcache.preload to ' . dirname(__DIR__, 2) . '/preload.php and ffi.enable '
                    . 'to preload, or set ffi.enable to true.';
                throw new PmlException("PHP does not let PML use FFI. $advice", 'library', previous: $cause);
            }
            $path = self::path();
            $ffi = self::declare(self::header($path), $path);
        }
        $version = (int) Native::invoke($ffi, 'pml_abi_version');
        if ($version !== self::ABI_VERSION) {
            $message = "The library has ABI version $version, but this package needs " . self::ABI_VERSION;
            throw new PmlException("$message. " . self::HOW_TO_BUILD, 'library');
        }
        return $ffi;
    }

    /** Declares the functions for all requests where PHP allows it. Otherwise each request does. */
    public static function preload(): void
    {
        try {
            FFI::scope(self::SCOPE);
            return;
        } catch (FFI\Exception) {
            $path = self::path();
        }
        $header = str_replace('FFI_LIB "libpml_ffi.so"', "FFI_LIB \"$path\"", self::header($path));
        // FFI::load reads nothing but a file.
        $file = tempnam(sys_get_temp_dir(), 'pml');
        if ($file === false) {
            return;
        }
        try {
            file_put_contents($file, $header);
            FFI::load($file);
        } catch (FFI\Exception $cause) {
            // Before PHP 8.3, it is refused when preloading runs as another user.
            if (!str_contains($cause->getMessage(), 'opcache.preload_user')) {
                throw $cause;
            }
        } finally {
            unlink($file);
        }
    }

    private static function path(): string
    {
        $named = getenv('PML_LIBRARY');
        if (is_string($named) && $named !== '') {
            return $named;
        }
        $name = match (PHP_OS_FAMILY) {
            'Windows' => 'pml_ffi.dll',
            'Darwin' => 'libpml_ffi.dylib',
            default => 'libpml_ffi.so',
        };
        $root = dirname(__DIR__, 3);
        $found = self::builtIn($root, $name) ?? self::builtIn(self::clonedFrom($root) ?? $root, $name);
        $message = "PML_LIBRARY is not set, and there is no $root/target/release/$name.";
        return $found ?? throw new PmlException("$message " . self::HOW_TO_BUILD, 'library');
    }

    private static function builtIn(string $root, string $name): ?string
    {
        // An archive has it in lib. In a clone, `cargo test` leaves it in deps alone.
        foreach (['lib', 'target/release', 'target/debug', 'target/debug/deps'] as $folder) {
            if (is_file("$root/$folder/$name")) {
                return "$root/$folder/$name";
            }
        }
        return null;
    }

    /** The clone on this machine from which Composer installed the package into $root, if any. */
    private static function clonedFrom(string $root): ?string
    {
        $installed = dirname($root, 2) . '/composer/installed.json';
        /** @var array{packages?: list<array{name: string, source?: array{url: string}}>} $listed */
        $listed = is_file($installed) ? Json::decode((string) file_get_contents($installed)) : [];
        foreach ($listed['packages'] ?? [] as $package) {
            $url = $package['name'] === 'pml/pml' ? $package['source']['url'] ?? '' : '';
            $folder = str_starts_with($url, 'file://') ? substr($url, strlen('file://')) : $url;
            if ($folder !== '' && !str_contains($folder, '://') && is_dir($folder)) {
                return $folder;
            }
        }
        return null;
    }

    private static function header(string $path): string
    {
        return (string) Native::invoke(self::declare('const char *pml_header(void);', $path), 'pml_header');
    }

    private static function declare(string $declarations, string $path): FFI
    {
        try {
            return FFI::cdef($declarations, $path);
        } catch (FFI\Exception $cause) {
            $message = "Cannot use $path as PML's library: {$cause->getMessage()}. " . self::HOW_TO_BUILD;
            throw new PmlException($message, 'library', previous: $cause);
        }
    }
}
