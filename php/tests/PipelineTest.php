<?php

declare(strict_types=1);

namespace Pml\Tests;

use Pml\Dataset;
use Pml\Pipeline;
use Pml\Warnings;

final class PipelineTest extends Support\TestCase
{
    public function testRowsComeInAnyForm(): void
    {
        $pipeline = self::species();
        $strings = array_map(strval(...), self::GENTOO);
        $rows = [self::GENTOO, $strings, (object) $strings, new \ArrayObject($strings)];
        $rows[] = array_reverse($strings) + ['tags' => ['a', 'b']];
        self::assertSame(array_fill(0, 5, 'Gentoo'), $pipeline->predict($rows));
        self::assertCount(1, array_unique($pipeline->probabilities(new \ArrayIterator($rows)), SORT_REGULAR));
        $gaps = array_map(static fn (mixed $gap): array => ['bill_length_mm' => $gap] + self::GENTOO, [null, '', NAN]);
        self::assertCount(1, array_unique($pipeline->probabilities($gaps), SORT_REGULAR));
        self::assertSame([[], []], [$pipeline->predict([]), $pipeline->probabilities([])]);
    }

    public function testDatesAndEnumsAreCells(): void
    {
        $row = static fn (int $day): array => ['at' => sprintf('2024-01-%02d', $day), 'y' => $day + 0.5];
        $settings = ['preset' => 'plain', 'min_leaf_rows' => 1];
        $pipeline = Pipeline::fit(Dataset::fromRows(array_map($row, range(1, 30))), 'y', $settings);
        $moment = new \DateTimeImmutable('2024-01-20T00:00:00Z');
        self::assertSame($pipeline->predict([$row(20)]), $pipeline->predict([['at' => $moment]]));
        self::assertEqualsWithDelta(20.5, $pipeline->predict([$row(20)])[0], 0.5);
        self::assertSame([['a' => 'f32']], Dataset::fromRows([['a' => \Pml\DType::F32]])->toRows());
    }

    public function testLabelsKeepTheirType(): void
    {
        foreach ([['07', '7', 'x'], [10, 20, 50], [false, true], [0.5, 2.0]] as $labels) {
            $rows = array_map(
                static fn (mixed $label, int $x): array => ['x' => $x, 'y' => $label],
                $labels,
                array_keys($labels),
            );
            $data = Dataset::fromRows(array_merge(...array_fill(0, 30, $rows)));
            Pipeline::fit($data, 'y', ['preset' => 'plain', 'task' => 'classification'])->save($this->path('model'));
            $scored = Pipeline::load($this->path('model'))->score($rows);
            self::assertSame([$labels, $labels], [$scored->classes, $scored->values]);
        }
    }

    public function testSettingsMayHaveNumbersAsKeys(): void
    {
        $data = Dataset::fromRows(array_map(static fn (int $at): array => [0 => 1, 1 => $at % 2], range(1, 40)));
        $pipeline = Pipeline::fit($data, '1', ['preset' => 'plain', 'class_weight' => [1, 9], 'role' => []]);
        self::assertEqualsWithDelta([[0.1, 0.9]], $pipeline->probabilities([[1]]), 0.01);
    }

    public function testALowSerializePrecisionRoundsNothing(): void
    {
        $before = ini_set('serialize_precision', '5');
        try {
            self::assertSame([['x' => M_PI]], Dataset::fromRows([['x' => M_PI]])->toRows());
            self::assertSame('5', ini_get('serialize_precision'));
        } finally {
            ini_set('serialize_precision', $before);
        }
    }

    public function testWhatWasToleratedIsCounted(): void
    {
        $rows = [['island' => 'Atlantis'] + self::GENTOO, ['island' => 'Mu', 'year' => null] + self::GENTOO];
        self::assertSame([
            ['column' => 'island', 'unseen' => 2, 'new_gaps' => 0, 'clipped' => 0],
            ['column' => 'year', 'unseen' => 0, 'new_gaps' => 1, 'clipped' => 0],
        ], self::species()->score($rows)->tolerated);
        self::assertSame(2, self::species()->score(Dataset::fromRows($rows))->tolerated[0]['unseen']);
        self::assertFails('data', 'Atlantis', static fn () => self::species(['strict' => true])->predict($rows));
    }

    public function testWhatWasToleratedGoesToTheHandler(): void
    {
        [$pipeline, $rows, $heard] = [self::species(), [['island' => 'Atlantis'] + self::GENTOO], []];
        Warnings::setHandler(static function (string $message, array $counts) use (&$heard): void {
            $heard[] = [$message, $counts];
        });
        $pipeline->predict([self::GENTOO]);
        $scored = $pipeline->score($rows);
        self::assertSame([], $heard);
        $pipeline->predict($rows);
        $pipeline->probabilities(Dataset::fromRows($rows));
        $pipeline->explain($rows);
        self::assertSame(array_fill(0, 3, [$scored->warnings[0], $scored->tolerated[0]]), $heard);
        self::assertStringContainsString('"Atlantis"', $scored->warnings[0]);
    }

    public function testAnExportImportsAgain(): void
    {
        $heard = [];
        Warnings::setHandler(static function (string $message) use (&$heard): void {
            $heard[] = $message;
        });
        $pipeline = self::species();
        file_put_contents($this->path('model.txt'), $pipeline->export('lightgbm'));
        self::assertStringContainsString('Adelie, Chinstrap, Gentoo', implode(' ', $heard));
        self::assertSame([2], Pipeline::import($this->path('model.txt'))->predict([self::GENTOO]));
        self::assertFails('setting', 'onnx or lightgbm', static fn () => $pipeline->export('pmml'));
    }

    public function testWithoutAHandlerItIsLoggedOnce(): void
    {
        Warnings::setHandler(null);
        $before = ini_set('error_log', $this->path('log'));
        try {
            $pipeline = self::species();
            $pipeline->predict([['body_mass_g' => 5e6] + self::GENTOO]);
            $pipeline->predict([['body_mass_g' => 6e6] + self::GENTOO]);
        } finally {
            ini_set('error_log', $before);
        }
        $log = file($this->path('log'));
        self::assertCount(1, $log);
        self::assertStringContainsString('column "body_mass_g": 1 row has a value far outside', $log[0]);
    }

    public function testBooleansMatchYesAndNo(): void
    {
        $row = static fn (int $at): array => ['owner' => ['no', 'yes'][$at % 2], 'y' => $at % 2 * 10 + 0.5];
        $pipeline = Pipeline::fit(Dataset::fromRows(array_map($row, range(1, 80))), 'y', ['preset' => 'plain']);
        $rows = array_map(static fn (mixed $cell): array => ['owner' => $cell], [false, 0, 'No', true, '1', 'Yes']);
        $scored = $pipeline->score($rows);
        self::assertEqualsWithDelta([0.5, 0.5, 0.5, 10.5, 10.5, 10.5], $scored->values, 0.01);
        self::assertSame([], $scored->warnings);
    }

    public function testAFileThatTheModelReadCanBeEvaluated(): void
    {
        $pipeline = self::species();
        $expected = $pipeline->evaluate(Dataset::read(self::PENGUINS));
        self::assertSame($expected, $pipeline->evaluate($pipeline->read(self::PENGUINS)));
    }

    public function testAFileIsScoredInBatches(): void
    {
        $pipeline = self::species();
        $lines = file(self::PENGUINS);
        $body = str_repeat(implode('', array_slice($lines, 1)), 100);
        file_put_contents($this->path('many.csv'), $lines[0] . str_replace('Dream', 'Atlantis', $body));
        $expected = $pipeline->predict($pipeline->read($this->path('many.csv')));
        $heard = [];
        Warnings::setHandler(static function (string $message) use (&$heard): void {
            $heard[] = $message;
        });
        $options = ['keep' => ['year'], 'batch_bytes' => 100_000];
        $batches = iterator_to_array($pipeline->predictBatches($this->path('many.csv'), $options));
        $rows = Dataset::stack($batches)->toRows();
        self::assertGreaterThan(1, count($batches));
        self::assertSame($expected, array_column($rows, 'prediction'));
        self::assertSame('2007', $rows[0]['year']);
        self::assertStringContainsString('"Atlantis"', implode($heard));
    }

    public function testCrossValidationAndTheReportNeedNoCommand(): void
    {
        $data = Dataset::read(self::PENGUINS);
        $scores = Pipeline::crossValidate($data, 'species', 3, ['preset' => 'plain', 'rounds' => 20]);
        self::assertSame(344, array_sum(array_column($scores['folds'], 'rows')));
        self::assertGreaterThan(0.9, $scores['accuracy']['mean']);
        self::assertFails('setting', 'from 2 to 100', static fn () => Pipeline::crossValidate($data, 'species', 1));
        self::assertStringContainsString('<h3>Confusion matrix</h3>', self::species()->report($data));
    }

    public function testTuningGivesTheModelOfTheBestSettings(): void
    {
        $data = Dataset::read(self::PENGUINS);
        $options = ['trials' => 2, 'space' => ['leaves' => [2, 4]]];
        $tuned = Pipeline::tune($data, 'species', ['rounds' => 10], $options);
        self::assertCount(2, $tuned['trials']);
        self::assertContains($tuned['settings']['leaves'], [2, 4]);
        self::assertSame(Pipeline::fit($data, 'species', $tuned['settings'])->toBytes(), $tuned['model']->toBytes());
        self::assertFails('setting', 'trails', static fn () => Pipeline::tune($data, 'species', [], ['trails' => 2]));
    }

    public function testEveryTransformerGoesByName(): void
    {
        $day = static fn (array $row): array => $row + ['day' => "{$row['year']}-06-01"];
        $data = Dataset::fromRows(array_map($day, Dataset::read(self::PENGUINS)->toRows()));
        $cases = [
            'body_mass_g' => [
                'standard_scaler', 'min_max_scaler', ['kind' => 'robust_scaler', 'smooth_clipping' => true],
                ['kind' => 'quantile_scaler', 'quantiles' => 10], ['kind' => 'imputer', 'fill' => 'mean'],
                ['kind' => 'imputer', 'fill' => ['constant' => 1], 'indicator' => true],
                ['kind' => 'chain', 'first' => ['kind' => 'imputer', 'fill' => 'median'], 'second' => 'min_max_scaler'],
            ],
            'island' => [
                'one_hot_encoder', ['kind' => 'ordinal_encoder', 'reserved_codes' => true], 'count_encoder',
                'target_encoder', ['kind' => 'target_encoder', 'folds' => 3, 'prior_weight' => 5],
                ['kind' => 'tf_idf', 'max_words' => 2], ['one_hot_encoder', 'count_encoder'],
            ],
            'day' => [['date_parts', 'count_encoder']],
        ];
        $fit = static fn (array $given): Pipeline =>
            Pipeline::fit($data, 'species', ['preset' => 'plain', 'rounds' => 10, 'transformers' => $given]);
        $seen = [$fit([])->fingerprint()];
        foreach ($cases as $column => $transformers) {
            foreach ($transformers as $transformer) {
                $pipeline = Pipeline::fromBytes($fit([$column => $transformer])->toBytes());
                self::assertSame(['Gentoo'], $pipeline->predict([$day(self::GENTOO)]));
                self::assertNotContains($pipeline->fingerprint(), $seen);
                $seen[] = $pipeline->fingerprint();
            }
        }
        self::assertFails('setting', 'one_hot_encoder', static fn () => $fit(['island' => 'one_hot']));
        self::assertFails(
            'setting',
            'words',
            static fn () => $fit(['island' => ['kind' => 'count_encoder', 'words' => 1]]),
        );
    }

    public function testExplanationsAddUpToThePrediction(): void
    {
        [$train, $valid] = Dataset::read(self::PENGUINS)->dropNulls()->split(0.2);
        $pipeline = Pipeline::fit($train, 'body_mass_g', ['preset' => 'plain'], $valid);
        $rows = $valid->slice(0, 3)->toRows();
        self::assertEqualsWithDelta(
            $pipeline->predict($rows),
            array_map(array_sum(...), $pipeline->explain($rows)->toRows()),
            1e-6,
        );
        self::assertEqualsWithDelta($pipeline->describe()['validation'], $pipeline->evaluate($valid), 1e-9);
        self::assertGreaterThan(0.7, $pipeline->evaluate($valid)['r2']);
        self::assertFails('setting', 'regression', static fn () => $pipeline->probabilities($rows));
        unset($rows[1]['sex']);
        self::assertFails('data', 'row 2, column "sex"', static fn () => $pipeline->explain($rows));
    }

    public function testAModelIsScoredByItsObjectiveAndAgainstAConstant(): void
    {
        $line = static fn (int $slope): Dataset => Dataset::fromRows(
            array_map(static fn (int $x): array => ['x' => $x, 'y' => $slope * $x + $x % 7], range(-100, 100)),
        );
        $settings = ['preset' => 'plain', 'objective' => 'quantile', 'quantile' => 0.9];
        $pipeline = Pipeline::fit($line(1), 'y', $settings);
        $scores = $pipeline->evaluate($line(1));
        self::assertArrayHasKey('pinball_loss', $scores);
        self::assertEqualsWithDelta(0.9, $scores['coverage'], 0.1);
        self::assertArrayNotHasKey('warnings', $scores);

        $warning = 'better than a constant guess';
        self::assertStringContainsString($warning, (string) json_encode($pipeline->evaluate($line(-1))['warnings']));
        $misled = Pipeline::fit($line(1), 'y', $settings, $line(-1));
        self::assertStringContainsString($warning, (string) json_encode($misled->describe()['warnings']));
    }

    public function testAnImportedModelAgreesWithItsSource(): void
    {
        $file = __DIR__ . '/../../crates/pml-gbdt/tests/fixtures/lightgbm-regression.txt';
        $case = json_decode(file_get_contents("$file.case"), true);
        $row = array_combine($case['names'], array_slice($case['rows'], 0, count($case['names'])));
        foreach ($case['levels'] as $column => $levels) {
            $row[$column] = $levels[(int) $row[$column]];
        }
        self::assertEqualsWithDelta($case['predictions'][0], Pipeline::import($file)->predict([$row])[0], 1e-9);
        $renamed = Pipeline::import($file, ['names' => range('a', 'e')]);
        self::assertSame(range('a', 'e'), array_column($renamed->describe()['columns'], 'name'));
    }

    public function testAnImportTakesAValueAsMissing(): void
    {
        $file = __DIR__ . '/../../crates/pml-gbdt/tests/fixtures/raw-rows/sentinel.json';
        [$sentinel, $gap, $lower] = Pipeline::import($file, ['missing' => -999.9])
            ->predict([['amount' => -999.9], ['amount' => null], ['amount' => -2000.0]]);
        self::assertSame($gap, $sentinel);
        self::assertNotSame($lower, $sentinel);
        self::assertNotSame($gap, Pipeline::import($file)->predict([['amount' => -999.9]])[0]);
    }

    public function testTheCacheFollowsAReplacedLinkAndCanBeCleared(): void
    {
        [$old, $new, $link] = [self::species(), self::species(['rounds' => 3]), $this->path('current')];
        $old->save($this->path('old'));
        $new->save($this->path('new'));
        symlink($this->path('old'), $link);
        $held = Pipeline::load($link);
        unlink($link);
        symlink($this->path('new'), $link);
        self::assertSame($new->fingerprint(), Pipeline::load($link)->fingerprint());
        self::assertSame($old->fingerprint(), $held->fingerprint());

        unlink("$link/estimator/state.safetensors");
        self::assertSame($new->fingerprint(), Pipeline::load($link)->fingerprint());
        self::assertFails('io', 'state.safetensors', static fn () => Pipeline::load($link, cache: false));
        Pipeline::clearCache();
        self::assertFails('io', 'state.safetensors', static fn () => Pipeline::load($link));
    }

    public function testTheCacheKeepsThe32FoldersUsedLast(): void
    {
        self::species()->save($this->path('model'));
        foreach ([...range(0, 31), 0, 32] as $name) {
            is_link($this->path("$name")) || symlink($this->path('model'), $this->path("$name"));
            Pipeline::load($this->path("$name"));
        }
        unlink($this->path('model/estimator/state.safetensors'));
        self::assertSame(['Gentoo'], Pipeline::load($this->path('0'))->predict([self::GENTOO]));
        self::assertFails('io', 'state.safetensors', fn () => Pipeline::load($this->path('1')));
    }

    public function testBadInput(): void
    {
        $second = static fn (array $row): \Closure => static fn () => self::species()->predict([self::GENTOO, $row]);
        $failure = self::assertFails(
            'parse',
            '"heavy" is not a number',
            $second(['body_mass_g' => 'heavy'] + self::GENTOO),
        );
        self::assertSame([2, 'body_mass_g'], [$failure->row, $failure->column]);
        self::assertFails('data', 'row 2, column "island"', $second(array_slice(self::GENTOO, 1)));
        self::assertFails('data', 'not nested', $second(['island' => ['Biscoe']] + self::GENTOO));
        self::assertFails(
            'parse',
            'row 2, column "island": Malformed UTF-8',
            $second(['island' => "\xE9"] + self::GENTOO),
        );
        self::assertFails('argument', 'list of rows', static fn () => self::species()->predict(self::GENTOO));
        self::assertFails('setting', 'learning_rate', static fn () => self::species(['lerning_rate' => 0.1]));
        self::assertFails('argument', 'folder is empty', static fn () => Pipeline::load(''));
    }
}
