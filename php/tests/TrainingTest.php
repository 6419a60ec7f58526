<?php

declare(strict_types=1);

namespace Pml\Tests;

use Pml\Dataset;
use Pml\GBDTClassifier;
use Pml\GBDTRegressor;
use Pml\NeuralNetwork\Layer;
use Pml\NeuralNetwork\Sequential;
use Pml\Pipeline;
use Pml\Progress;
use Pml\Tensor;
use Pml\Trainer;
use Pml\TrainingData;
use Pml\TreeLearner;

/** Progress, cancelling, checkpoints, and boosting by hand. */
final class TrainingTest extends Support\TestCase
{
    private const SETTINGS = ['preset' => 'plain', 'rounds' => 20];

    public function testProgressCountsTheRoundsAndChangesNothing(): void
    {
        $data = Dataset::read(self::PENGUINS);
        $steps = [];
        $watch = static function (Progress $step) use (&$steps): void {
            $steps[] = [$step->done, $step->total];
        };
        $watched = Pipeline::fit($data, 'species', self::SETTINGS, progress: $watch);
        self::assertSame(self::species()->fingerprint(), $watched->fingerprint());
        self::assertSame(array_map(null, range(1, 20), array_fill(0, 20, 20)), $steps);

        $scores = Pipeline::crossValidate($data, 'species', 3, self::SETTINGS, $watch);
        self::assertSame(Pipeline::crossValidate($data, 'species', 3, self::SETTINGS), $scores);
        self::assertCount(4 * 20, $steps);
        self::assertFails('data', 'nope', static fn () => Pipeline::fit($data, 'nope', progress: $watch));
    }

    public function testFalseOrAnExceptionCancelsARunThatWouldTakeHours(): void
    {
        $model = new Sequential([1], [Layer::dense(1, 256), Layer::dense(256, 1)]);
        $fit = static fn (callable $progress) => (new Trainer(['epochs' => 10_000_000]))
            ->fit($model, self::parabola(), progress: $progress);
        self::assertFails('cancelled', 'cancelled', static fn () => $fit(static fn (Progress $at) => $at->done < 3));
        $this->expectException(\OverflowException::class);
        $fit(static fn () => throw new \OverflowException());
    }

    public function testACancelledNetworkResumesToTheBitsOfAnUnbrokenRun(): void
    {
        $model = new Sequential([1], [Layer::dense(1, 8), Layer::activation('tanh'), Layer::dense(8, 1)]);
        $data = self::parabola();
        $settings = ['epochs' => 60, 'checkpoint' => $this->path('checkpoint')];
        $broken = static fn () => (new Trainer($settings))->fit($model, $data, progress: static fn () => false);
        self::assertFails('cancelled', 'cancelled', $broken);
        $epochs = [];
        $watch = static function (Progress $step) use (&$epochs): void {
            $epochs[] = $step->done;
        };
        $resumed = (new Trainer($settings + ['resume' => true]))->fit($model, $data, progress: $watch);
        self::assertNotContains(1, $epochs);
        $unbroken = (new Trainer(['epochs' => 60]))->fit($model, $data);
        self::assertSame($unbroken->predict($data->samples)->toArray(), $resumed->predict($data->samples)->toArray());
    }

    public function testTreesAreAddedToAnEarlierModel(): void
    {
        $more = Pipeline::fit(Dataset::read(self::PENGUINS), 'species', ['rounds' => 5], start: self::species());
        self::assertSame(3 * 25, $more->describe()['trees']);
        $trees = new GBDTRegressor(rounds: 4);
        $trees->train(self::parabola(), start: GBDTRegressor::fit(self::parabola(), ['rounds' => 3]));
        self::assertSame(7, $trees->describe()['trees']);
    }

    public function testTreesFromTheGradientsOfSquaredErrorAreThoseOfBoosting(): void
    {
        $data = self::parabola();
        $learner = new TreeLearner($data->samples, ['leaves' => 4]);
        $ones = Tensor::zeros([100])->add(1);
        $scores = $ones->mul($data->target->mean());
        for ($round = 0; $round < 3; $round++) {
            $scores = $scores->add($learner->grow($scores->sub($data->target), $ones)->predict($data->samples));
        }
        $boosted = GBDTRegressor::fit($data, ['leaves' => 4, 'rounds' => 3])->predict($data->samples);
        self::assertEqualsWithDelta($boosted->toArray(), $scores->toArray(), 1e-6);
        self::assertFails('data', 'the hessian is -1.0', static fn () => $learner->grow($ones, $ones->mul(-1)));
        self::assertFails('setting', 'rounds', static fn () => new TreeLearner($data->samples, ['rounds' => 2]));
    }

    public function testTreesTrainOnALabelledTable(): void
    {
        $data = Dataset::fromCSV(self::PENGUINS, 'species')->drop(['island', 'sex']);
        $trees = new GBDTClassifier(['rounds' => 30]);
        self::assertFails('model', 'call train()', static fn () => $trees->predict($data));
        $trees->train($data);
        $expected = $data->labels()->slice(0, 10, 200)->toArray();
        self::assertEquals($expected, $trees->predict($data->slice(10, 200))->toArray());
        $reversed = $data->select(array_reverse($data->columns()));
        self::assertSame($trees->probabilities($data)->toArray(), $trees->probabilities($reversed)->toArray());

        $withoutAdelie = $data->slice(200);
        self::assertSame([2.0, 1.0], array_values(array_unique($withoutAdelie->labels()->toArray())));
        $trees->train($data, Dataset::fromRows($withoutAdelie->toRows())->withLabel('species'));
        self::assertLessThan(0.1, $trees->describe()['best_score']);
        $trees->save($this->path('model'));
        self::assertFails('argument', 'samples()', fn () => GBDTClassifier::load($this->path('model'))->predict($data));
    }

    private static function parabola(): TrainingData
    {
        $x = Tensor::fromArray(range(0, 99))->div(50);
        return new TrainingData($x->view([100, 1]), $x->mul($x));
    }
}
