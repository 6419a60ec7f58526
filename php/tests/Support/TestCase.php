<?php

declare(strict_types=1);

namespace Pml\Tests\Support;

use Pml\Dataset;
use Pml\Pipeline;
use Pml\PmlException;
use Pml\Warnings;

abstract class TestCase extends \PHPUnit\Framework\TestCase
{
    protected const PENGUINS = __DIR__ . '/../../../data/penguins.csv';
    protected const GENTOO = [
        'island' => 'Biscoe', 'bill_length_mm' => 48.7, 'bill_depth_mm' => 14.1,
        'flipper_length_mm' => 217, 'body_mass_g' => 5200, 'sex' => 'male', 'year' => 2008,
    ];

    private ?Scratch $scratch = null;

    protected function setUp(): void
    {
        Warnings::setHandler(static fn () => null);
    }

    protected function tearDown(): void
    {
        $this->scratch = null;
    }

    protected function path(string $name): string
    {
        $this->scratch ??= new Scratch();
        return "{$this->scratch->path}/$name";
    }

    /** @param array<string, mixed> $settings */
    protected static function species(array $settings = []): Pipeline
    {
        return Pipeline::fit(
            Dataset::read(self::PENGUINS),
            'species',
            $settings + ['preset' => 'plain', 'rounds' => 20],
        );
    }

    protected static function assertFails(string $kind, string $words, callable $action): PmlException
    {
        try {
            $action();
        } catch (PmlException $failure) {
            self::assertStringContainsString($words, $failure->getMessage());
            self::assertSame($kind, $failure->kind, $failure->getMessage());
            return $failure;
        }
        self::fail("expected a failure that mentions $words");
    }
}
