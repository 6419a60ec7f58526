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
