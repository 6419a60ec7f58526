<?php

declare(strict_types=1);

namespace Pml\Tests;

use Pml\Dataset;
use Pml\Pipeline;
use Pml\Tests\Support\Fpm;

final class FpmTest extends Support\TestCase
{
    private const PAGE = __DIR__ . '/scripts/request.php';

    /** @return array<string, array{array<string, string>}> */
    public static function setups(): array
    {
        return array_map(static fn (array $ini): array => [$ini], Fpm::setups());
    }

    /**
     * @dataProvider setups
     * @param array<string, string> $ini
     */
    public function testAWorkerAnswers2000RequestsInFlatMemory(array $ini): void
    {
        $rows = Dataset::read(self::PENGUINS)->dropNulls()->toRows();
        $models = [self::species(), self::species(['rounds' => 5])];
        $fpm = new Fpm($ini);
        $replies = [];
        for ($request = 0; $request < 2000; $request++) {
            $model = $models[intdiv($request, 250) % 2];
            if ($request % 250 === 0) {
                $model->save($this->path('model'));
            }
            $row = $rows[$request % count($rows)];
            $replies[] = $reply = $this->ask($fpm, $row);
            self::assertSame(self::answer($model, $row), $reply['answer']);
        }
        self::assertCount(1, array_unique(array_column($replies, 'process')));
        self::assertSame([1], array_unique(array_column($replies, 'threads')));
        // A leak of 80 bytes a request would show. Both readings come after a replacement by the same model.
        self::assertLessThan(72, $replies[1999]['kilobytes'] - $replies[999]['kilobytes']);
    }

    public function testAWorkerKeepsItsModelBetweenRequests(): void
    {
        $model = self::species();
        $model->save($this->path('model'));
        $fpm = new Fpm(Fpm::setups()['preload.php']);
        $this->ask($fpm, self::GENTOO);
        unlink($this->path('model/estimator/state.safetensors'));
        self::assertSame(self::answer($model, self::GENTOO), $this->ask($fpm, self::GENTOO)['answer']);
    }

    public function testAFatalErrorLeaksNothing(): void
    {
        self::species()->save($this->path('model'));
        $fpm = new Fpm(Fpm::setups()['preload.php']);
        $before = $this->ask($fpm, self::GENTOO);
        for ($request = 0; $request < 200; $request++) {
            $page = $fpm->get(self::PAGE, ['model' => $this->path('model'), 'row' => self::GENTOO, 'fail' => 1]);
            self::assertMatchesRegularExpression('/Allowed memory size.*still Gentoo$/s', $page);
        }
        $after = $this->ask($fpm, self::GENTOO);
        self::assertSame($before['process'], $after['process']);
        // Each request holds 64 kB when it fails.
        self::assertLessThan(1000, $after['kilobytes'] - $before['kilobytes']);
    }

    public function testAHostThatForbidsFfiIsToldWhatToSet(): void
    {
        $page = (new Fpm(['ffi.enable' => 'preload']))->get(self::PAGE, ['model' => 'any']);
        self::assertStringContainsString('Set opcache.preload to ' . dirname(__DIR__) . '/preload.php', $page);
    }

    /**
     * @param array<string, mixed> $row
     * @return array<string, mixed>
     */
    private function ask(Fpm $fpm, array $row): array
    {
        $page = $fpm->get(self::PAGE, ['model' => $this->path('model'), 'row' => $row]);
        return json_decode($page, true) ?? self::fail($page);
    }

    /**
     * @param array<string, mixed> $row
     * @return array{string, string}
     */
    private static function answer(Pipeline $model, array $row): array
    {
        return [$model->predict([$row])[0], bin2hex(pack('d*', ...$model->probabilities([$row])[0]))];
    }
}
