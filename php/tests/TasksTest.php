<?php

declare(strict_types=1);

namespace Pml\Tests;

use Pml\Dataset;
use Pml\Pipeline;

final class TasksTest extends Support\TestCase
{
    public function testClustersAreIntegersWithADistance(): void
    {
        $data = Dataset::read(self::PENGUINS);
        $pipeline = Pipeline::fit($data, null, ['clusters' => 3]);
        $rows = $pipeline->predictTable($data->toRows())->toRows();
        self::assertSame(array_column($rows, 'prediction'), $pipeline->predict($data));
        self::assertSame($pipeline->predict($data), $pipeline->score($data)->values);
        $squares = array_map(static fn (array $row): float => $row['distance'] ** 2, $rows);
        self::assertEqualsWithDelta(array_sum($squares), $pipeline->evaluate($data)['inertia'], 1e-6);
        self::assertStringContainsString('Cluster 2', $pipeline->report($data));
    }

    public function testAnomaliesAndEmbeddingsNeedNoTarget(): void
    {
        $data = Dataset::read(self::PENGUINS, ['text_nulls' => true])->dropNulls();
        $anomaly = Pipeline::fit($data, null, ['task' => 'anomaly', 'drop' => ['sex']]);
        $scores = array_column($anomaly->predictTable($data)->toRows(), 'prediction');
        self::assertSame($scores, $anomaly->predict($data->toRows()));
        self::assertArrayHasKey('auc', $anomaly->evaluate($data->toRows(), 'sex'));

        $embedding = Pipeline::fit($data, null, ['components' => 2]);
        self::assertSame(['component_1', 'component_2'], $embedding->predictTable($data)->columns());
        self::assertFails('setting', 'as a table', static fn () => $embedding->predict($data));
    }

    public function testSeveralTargetsAreScoredTogetherOrOneByOne(): void
    {
        $data = Dataset::read(self::PENGUINS);
        $pipeline = Pipeline::fit($data, ['species', 'body_mass_g'], ['rounds' => 20]);
        $labels = array_column($pipeline->predictTable($data)->toRows(), 'prediction_species');
        self::assertSame($labels, $pipeline->forTarget('species')->predict($data));
        self::assertSame(342, $pipeline->evaluate($data->toRows())['targets']['body_mass_g']['rows']);
        self::assertStringContainsString('Confusion matrix', $pipeline->report($data, 'species'));
    }

    public function testARankerIsEvaluatedWithinItsQueries(): void
    {
        $data = Dataset::read(dirname(self::PENGUINS) . '/searches.csv');
        $pipeline = Pipeline::fit($data, 'response', ['query' => 'search', 'rounds' => 20]);
        $scores = $pipeline->evaluate($data);
        self::assertGreaterThan(0.8, $scores['ndcg']);
        self::assertSame($scores, $pipeline->withQuery('id')->evaluate($data->rename('search', 'id')));
        self::assertEqualsWithDelta($scores['ndcg'], $pipeline->evaluate($data->toRows())['ndcg'], 1e-12);
    }
}
