<?php

declare(strict_types=1);

namespace Pml\Tests;

use Pml\Dataset;
use Pml\Pipeline;
use Pml\Warnings;

final class WebInputTest extends Support\TestCase
{
    public function testACheckboxsOnIsTrueHoweverTheColumnWasSpelt(): void
    {
        foreach ([[false, true], [0, 1], ['no', 'yes'], ['N', 'Y'], ['off', 'on'], ['FALSE', 'TRUE']] as $words) {
            $rows = array_map(static fn (int $at) => ['box' => $words[$at % 2], 'y' => $at % 2 * 10.5], range(1, 60));
            $pipeline = Pipeline::fit($rows, 'y', ['preset' => 'plain'])->withStrict();
            $expected = $pipeline->predict([['box' => $words[1]], ['box' => $words[0]]]);
            self::assertGreaterThan(10, $expected[0] - $expected[1]);
            self::assertSame($expected, $pipeline->predict([['box' => 'on'], ['box' => false]]));
            self::assertSame($expected, $pipeline->predict(Dataset::fromRows([['box' => 'on'], ['box' => 'off']])));
        }
    }

    public function testMissingKeysAreAllNamedOrTakenAsGaps(): void
    {
        $pipeline = self::species();
        $gaps = ['island' => null, 'sex' => null, 'year' => null];
        $lacking = array_diff_key(self::GENTOO, $gaps);
        $failure = self::assertFails('data', 'also "sex", "year"', static fn () => $pipeline->predict([$lacking]));
        self::assertSame('island', $failure->column);

        $lenient = $pipeline->withMissingKeysAsGaps();
        self::assertEquals($pipeline->score([$gaps + $lacking]), $lenient->score([$lacking]));
        self::assertEquals($pipeline->explain([$gaps + $lacking])->toRows(), $lenient->explain([$lacking])->toRows());
        self::assertFails('data', 'lacks', static fn () => $pipeline->predict([$lacking]));
    }

    public function testKeysAreKept(): void
    {
        $rows = ['b' => self::GENTOO, 7 => Dataset::read(self::PENGUINS)->toRows()[0]];
        self::assertSame(['b' => 'Gentoo', 7 => 'Adelie'], self::species()->predictKeyed($rows));
        $twice = (static function () use ($rows) {
            yield from $rows;
            yield from $rows;
        })();
        self::assertFails('argument', 'the key "b"', static fn () => self::species()->predictKeyed($twice));
    }

    public function testPlainArraysAreFittedAndEvaluatedLikeTables(): void
    {
        $data = Dataset::read(self::PENGUINS);
        $rows = $data->toRows();
        $pipeline = Pipeline::fit($rows, 'species', ['preset' => 'plain', 'rounds' => 20]);
        self::assertSame(self::species()->probabilities($data), $pipeline->probabilities($data));
        self::assertSame($pipeline->evaluate($data), $pipeline->evaluate($rows));
        self::assertSame($pipeline->evaluate($data), $pipeline->evaluate($data->rename('species', 'truth'), 'truth'));
        self::assertNotEquals($pipeline->evaluate($rows), $pipeline->evaluate($rows, weight: 'year'));
        $importance = $pipeline->permutationImportance($rows);
        self::assertSame('bill_length_mm', array_search(max($importance), $importance, true));
        unset($rows[5]['sex']);
        self::assertSame(6, self::assertFails('data', 'lacks', static fn () => $pipeline->evaluate($rows))->row);
    }

    public function testABatchByColumnGivesWhatItsRowsGiveOneByOne(): void
    {
        $pipeline = self::species();
        $rows = Dataset::read(self::PENGUINS)->slice(0, 30)->toRows();
        $rows[1]['bill_length_mm'] = 40;
        $rows[2]['bill_length_mm'] = INF;
        $rows[4]['bill_depth_mm'] = '18.5';
        $rows[5]['bill_depth_mm'] = NAN;
        $rows[6]['island'] = \Pml\DType::F32;
        $rows[7]['year'] = PHP_INT_MAX;
        $rows[8] = array_reverse($rows[8]);
        $rows[9]['species'] = ['passed', 'over'];
        $messages = [];
        Warnings::setHandler(static function (string $message) use (&$messages): void {
            $messages[] = $message;
        });
        self::assertSame($pipeline->probabilities(new \ArrayIterator($rows)), $pipeline->probabilities($rows));
        self::assertNotEmpty($messages);
        self::assertSame(...array_chunk($messages, count($messages) / 2));

        $rows[20]['island'] = "\xff";
        self::assertSame(21, self::assertFails('parse', 'UTF-8', static fn () => $pipeline->predict($rows))->row);
        $rows[20] = ['other' => 1] + array_diff_key($rows[0], ['sex' => 0]);
        self::assertSame(21, self::assertFails('data', 'lacks', static fn () => $pipeline->predict($rows))->row);
    }
}
