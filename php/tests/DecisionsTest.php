<?php

declare(strict_types=1);

namespace Pml\Tests;

use Pml\Dataset;
use Pml\Pipeline;

final class DecisionsTest extends Support\TestCase
{
    private const QUICK = ['rounds' => 30, 'drop_missing_target' => true];

    public function testRowsAndTablesGetTheSameBoundsAndQuantiles(): void
    {
        $data = Dataset::read(self::PENGUINS)->dropNulls();
        $plain = Pipeline::fit($data, 'body_mass_g', ['quantile' => [0.1, 0.5, 0.9]] + self::QUICK);
        self::assertSame([], $plain->score($data)->bounds);
        $pipeline = $plain->withInterval(0.9);
        $scored = $pipeline->score($data);
        self::assertEquals($scored, $pipeline->score($data->toRows()));
        self::assertSame($scored->values, array_column($scored->quantiles, 1));
        [$lower, $upper] = $scored->bounds[0];
        self::assertTrue($lower < $scored->values[0] && $scored->values[0] < $upper);
        self::assertGreaterThan(0.85, $pipeline->evaluateWith($data)['coverage']);
        self::assertFails('setting', 'between 0 and 1', static fn () => $plain->withInterval(1.5));
        self::assertFails('setting', 'two classes', static fn () => $plain->evaluateWith($data, 'fp=1,fn=5'));
    }

    public function testTheBestThresholdCostsWhatItSaysAndSetsHoldThePrediction(): void
    {
        $data = Dataset::read(self::PENGUINS, ['text_nulls' => true])->dropNulls();
        $pipeline = Pipeline::fit($data, 'sex', self::QUICK);
        $scores = $pipeline->evaluateWith($data->toRows(), cost: 'fp=1,fn=5', by: 'island');
        self::assertSame(['Biscoe', 'Dream', 'Torgersen'], array_column($scores['segments'], 'segment'));
        $counts = $pipeline->withThreshold($scores['best_threshold'])->evaluate($data);
        self::assertEquals($counts['false_positives'] + 5 * $counts['false_negatives'], $scores['best_cost']);
        self::assertStringContainsString('At the given costs', $pipeline->report($data, cost: 'fp=1,fn=5'));

        $scored = $pipeline->withInterval(0.99)->score($data);
        self::assertContains(['female', 'male'], $scored->sets);
        foreach ($scored->values as $row => $label) {
            self::assertContains($label, $scored->sets[$row]);
        }
    }

    public function testFilesAreSplitAndEvaluatedWithoutBeingHeld(): void
    {
        [$train, $test] = [$this->path('train.csv'), $this->path('test.csv')];
        $options = ['test_share' => 0.25, 'by' => ['stratified' => 'species']];
        $expected = ['train_rows' => 258, 'test_rows' => 86, 'warnings' => []];
        self::assertSame($expected, Dataset::splitFile(self::PENGUINS, $train, $test, $options));
        self::assertEqualsCanonicalizing(file(self::PENGUINS), [...file($train), ...array_slice(file($test), 1)]);
        self::assertFails('setting', 'replace an input', static fn () => Dataset::splitFile($train, $train, $test));

        $pipeline = Pipeline::fit(Dataset::read($train), 'species', self::QUICK);
        $streamed = $pipeline->evaluateFile($test, ['by' => 'island']);
        $held = $pipeline->evaluateWith(Dataset::read($test), by: 'island');
        foreach (['rows', 'log_loss', 'intervals', 'segments'] as $key) {
            self::assertSame($held[$key], $streamed[$key]);
        }
    }

    public function testDriftComparisonsReasonsAndSummaries(): void
    {
        $data = Dataset::read(self::PENGUINS);
        $pipeline = self::species();
        self::assertFalse($pipeline->drift(self::PENGUINS)['drifted']);
        $oneIsland = $data->filter('island', 'equal', 'Dream')->drop(['species']);
        self::assertTrue($pipeline->drift($oneIsland->toRows())['drifted']);
        self::assertStringContainsString('differ from those of training', $pipeline->report($oneIsland));

        $compared = Pipeline::compare(['one' => self::species(['rounds' => 1]), 'many' => $pipeline], $data);
        self::assertStringStartsWith('many is better than one', $compared['verdict']);

        $reasons = $pipeline->reasons([self::GENTOO], 2)->toRows()[0];
        self::assertSame('Gentoo', $reasons['prediction']);
        self::assertEquals(self::GENTOO[$reasons['reason_1']], $reasons['value_1']);
        self::assertSame(['level' => 'Adelie', 'rows' => 152], $data->summary()[0]['commonest'][0]);
    }
}
