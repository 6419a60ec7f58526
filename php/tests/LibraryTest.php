<?php

declare(strict_types=1);

namespace Pml\Tests;

use Pml\Tensor;
use Pml\Threads;

final class LibraryTest extends Support\TestCase
{
    private const HEADER = __DIR__ . '/../../crates/pml-ffi/include/pml.h';

    public function testEveryFunctionOfTheHeaderRefusesNullPointers(): void
    {
        $header = file_get_contents(self::HEADER);
        $ffi = \FFI::cdef($header, getenv('PML_LIBRARY'));
        self::assertSame($header, $ffi->pml_header());
        preg_match_all('/^PmlStatus (\w+)\(([^)]*\*[^)]*)\)/m', $header, $functions, PREG_SET_ORDER);
        self::assertGreaterThan(80, count($functions));
        foreach ($functions as [, $name, $parameters]) {
            $blank = static fn (string $parameter): ?int => str_contains($parameter, '*') ? null : 0;
            $status = $ffi->$name(...array_map($blank, explode(',', $parameters)));
            self::assertSame(
                str_ends_with($name, '_free') ? $ffi->PML_STATUS_OK : $ffi->PML_STATUS_ARGUMENT,
                $status,
                $name,
            );
        }
    }

    public function testAMissingLibrarySaysHowToBuildIt(): void
    {
        $printed = self::php([__DIR__ . '/../examples/tour.php'], $this->path('absent.so'));
        self::assertStringContainsString($this->path('absent.so'), $printed);
        self::assertStringContainsString('cargo build --release -p pml-ffi', $printed);
    }

    public function testTheLibraryIsFoundInTheBuildFolder(): void
    {
        mkdir($this->path('target/release'), recursive: true);
        exec('cp -r ' . escapeshellarg(dirname(__DIR__)) . ' ' . escapeshellarg($this->path('php')));
        $script = ['-r', 'require $argv[1]; echo Pml\Tensor::fromArray(7)->item();', $this->path('php/autoload.php')];
        self::assertStringContainsString('cargo build --release -p pml-ffi', self::php($script, ''));
        symlink(getenv('PML_LIBRARY'), $this->path('target/release/libpml_ffi.so'));
        self::assertSame('7', self::php($script, ''));
    }

    public function testAForkedChildScoresALargeBatch(): void
    {
        self::species()->save($this->path('model'));
        $printed = self::php([__DIR__ . '/scripts/fork.php', $this->path('model'), self::PENGUINS]);
        self::assertSame('threads 4, child 0', $printed);
    }

    public function testDestructorsFreeHandles(): void
    {
        $resident = static fn (): int => (int) explode(' ', file_get_contents('/proc/self/statm'))[1] * 4096;
        $before = $resident();
        for ($round = 0; $round < 300; $round++) {
            $copy = clone Tensor::zeros([1 << 17])->add(1);
        }
        self::assertSame(1.0, $copy->select(0, -1)->item());
        self::assertLessThan(30 << 20, $resident() - $before);
    }

    public function testHandlesCannotBeSerialized(): void
    {
        self::assertFails('argument', 'cannot be serialized', static fn () => serialize(Tensor::zeros([1])));
    }

    public function testThreads(): void
    {
        $before = Threads::count();
        Threads::setCount(3);
        self::assertFails('setting', 'from 1 to 1024', static fn () => Threads::setCount(0));
        self::assertFails('setting', 'threads is -1', static fn () => Threads::setCount(-1));
        self::assertSame(3, Threads::count());
        Threads::setCount($before);
    }

    /** @param list<string> $arguments */
    private static function php(array $arguments, ?string $library = null): string
    {
        $environment = ['PML_LIBRARY' => $library ?? getenv('PML_LIBRARY')] + getenv();
        $streams = [1 => ['pipe', 'w'], 2 => ['redirect', 1]];
        $process = proc_open([PHP_BINARY, ...$arguments], $streams, $pipes, null, $environment);
        $printed = stream_get_contents($pipes[1]);
        proc_close($process);
        return $printed;
    }
}
