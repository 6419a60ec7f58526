<?php

declare(strict_types=1);

namespace Pml\Tests;

use App\Gain;
use App\PerGram;
use Pml\Dataset;
use Pml\GBDTClassifier;
use Pml\GBDTRegressor;
use Pml\Interfaces\Estimator;
use Pml\NeuralNetwork\Layers\Activation;
use Pml\NeuralNetwork\Layers\Dense;
use Pml\NeuralNetwork\Sequential;
use Pml\Pipeline;
use Pml\Tensor;
use Pml\Tests\Support\Centroids;
use Pml\Tests\Support\Mapping;
use Pml\Trainer;
use Pml\TrainingData;
use Pml\Transformers as BuiltIn;

final class OwnPartsTest extends Support\TestCase
{
    private const PLAIN = ['preset' => 'plain'];

    public function testObjectsGiveTheModelOfTheSameSettings(): void
    {
        $transformers = [
            new BuiltIn\Imputer(['body_mass_g'], fill: 'median'),
            new BuiltIn\StandardScaler(['body_mass_g']),
            new BuiltIn\OneHotEncoder(),
        ];
        $pipeline = new Pipeline($transformers, new GBDTClassifier(rounds: 20, learningRate: 0.2), self::PLAIN);
        $imputer = ['kind' => 'imputer', 'fill' => 'median'];
        $chain = ['kind' => 'chain', 'first' => $imputer, 'second' => 'standard_scaler'];
        $same = self::species(['learning_rate' => 0.2, 'task' => 'classification', 'transformers' => [
            'body_mass_g' => $chain, 'island' => 'one_hot_encoder', 'sex' => 'one_hot_encoder',
        ]]);
        self::assertSame($same->fingerprint(), $pipeline->train(self::penguins())->fingerprint());
    }

    public function testEachBuiltInTransformerIsKnownToTheLibraryAndPassesOverIds(): void
    {
        $rows = array_map(static fn (int $at): array => [
            'id' => "row-$at", 'n' => $at % 17 + 0.5, 'kind' => 'k' . $at % 3, 'day' => date('Y-m-d', $at * 86400),
            'note' => "some longer words about thing number $at and about " . $at % 5 . ' others', 'y' => $at % 17,
        ], range(1, 200));
        $all = [
            new BuiltIn\Imputer(fill: 0.0, indicator: true), new BuiltIn\MinMaxScaler(),
            new BuiltIn\RobustScaler(smoothClipping: true), new BuiltIn\QuantileScaler(quantiles: 10),
            new BuiltIn\OrdinalEncoder(reservedCodes: true), new BuiltIn\CountEncoder(),
            new BuiltIn\TargetEncoder(folds: 3, priorWeight: 1.0), new BuiltIn\DateParts(),
            new BuiltIn\TfIdf(maxWords: 5, minRows: 1),
        ];
        $fingerprints = [];
        foreach ($all as $transformer) {
            $pipeline = (new Pipeline([$transformer], new GBDTRegressor(rounds: 1), self::PLAIN))->train($rows, 'y');
            self::assertSame('ignored', $pipeline->describe()['columns'][0]['role']);
            $fingerprints[$pipeline->fingerprint()] = true;
        }
        self::assertCount(count($all), $fingerprints);
    }

    public function testOwnPartsAreSavedInTheUsualLayoutAndScoreTheSame(): void
    {
        $data = self::penguins()->dropNulls();
        $pipeline = new Pipeline([new PerGram('bill_length_mm'), new BuiltIn\StandardScaler()], new Centroids());
        $pipeline->train($data)->save($folder = $this->path('model'));
        self::assertGreaterThan(0.85, $pipeline->evaluate($data)['accuracy']);
        foreach (['config.json', 'transformers.safetensors', 'estimator/config.json'] as $file) {
            self::assertFileExists("$folder/$file");
        }

        $allowed = [PerGram::class, Centroids::class];
        $expected = $pipeline->probabilities($data);
        $strings = array_map(static fn (array $row): array => array_map(strval(...), $row), $data->toRows());
        $copies = [
            Pipeline::load($folder, allowed: $allowed),
            Pipeline::load($folder, mapped: true, allowed: $allowed),
            Pipeline::fromBytes($pipeline->toBytes(), $allowed),
        ];
        foreach ($copies as $copy) {
            self::assertSame($expected, $copy->probabilities($strings));
            self::assertSame($pipeline->fingerprint(), $copy->fingerprint());
            self::assertSame([], $copy->predict([]));
            self::assertInstanceOf(PerGram::class, $copy->transformers()[0]);
            self::assertInstanceOf(Centroids::class, $copy->estimator());
        }
        self::assertFails('model', PerGram::class . '; list', static fn () => Pipeline::load($folder));
        self::assertFails('setting', 'built-in estimator', static fn () => $pipeline->report($data));
        self::assertFails('setting', 'from `new`', static fn () => $copies[0]->train($data));
    }

    public function testAnOwnTransformerLeavesExplanationsAndTheReport(): void
    {
        $pipeline = new Pipeline([new PerGram('bill_length_mm')], new GBDTClassifier(rounds: 5), self::PLAIN);
        $pipeline->train(self::penguins(), validation: self::penguins()->slice(0, 300));
        self::assertContains('per_gram', $pipeline->explain([self::GENTOO])->columns());
        self::assertStringContainsString('per_gram', $pipeline->report($pipeline->read(self::PENGUINS)));
        self::assertSame(['Gentoo'], $pipeline->predict([['body_mass_g' => '5200.5'] + self::GENTOO]));
        $lacking = array_diff_key(self::GENTOO, ['bill_length_mm' => 0, 'sex' => 0]);
        $failure = self::assertFails('data', '"sex"', static fn () => $pipeline->predict([self::GENTOO, $lacking]));
        self::assertSame([2, 'bill_length_mm'], [$failure->row, $failure->column]);
        self::assertSame(['Gentoo'], $pipeline->withMissingKeysAsGaps()->predict([$lacking]));
    }

    public function testAnOwnTransformerSeesAFormsCellsAsItSawTheFiles(): void
    {
        $seen = [];
        $watch = static function (Dataset $data) use (&$seen): Dataset {
            $seen = $data->slice(0, 1)->toRows()[0];
            return $data;
        };
        $pipeline = new Pipeline([new Mapping(['sex', 'year', 'bill_depth_mm'], $watch)], null, self::PLAIN);
        $pipeline->train(self::penguins());
        $pipeline->predict([['sex' => '', 'year' => '2008', 'bill_depth_mm' => '14'] + self::GENTOO]);
        self::assertSame(['sex' => null, 'year' => 2008, 'bill_depth_mm' => 14.0], $seen);
        $pipeline->predict(self::penguins()->rename('year', 'Year'));
        self::assertSame(2007, $seen['year']);
    }

    public function testATransformerThatBreaksItsContractIsNamed(): void
    {
        $train = static fn (array $columns, \Closure $change)
            => (new Pipeline([new Mapping($columns, $change)], null, self::PLAIN))->train(self::penguins());
        $cases = [
            'gives 5 rows for 344' => [['year'], static fn (Dataset $data) => $data->slice(0, 5)],
            'not the target' => [['species'], static fn (Dataset $data) => $data],
            'which the table has' => [['year'], static fn (Dataset $data) => $data->rename('year', 'species')],
        ];
        foreach ($cases as $words => $case) {
            self::assertFails('shape', $words, static fn () => $train(...$case));
        }
        $fickle = $train(['year'], static fn (Dataset $data) => $data->rename('year', 'of ' . count($data)));
        self::assertFails('shape', 'in training gave ["of 344"]', static fn () => $fickle->predict([self::GENTOO]));
        $codes = $train(['year'], static fn (Dataset $data) => Dataset::fromRows(array_map(
            static fn (array $row): array => ['code' => $row['year'] === 2008 ? '1e2' : 'ABC'],
            $data->toRows(),
        )));
        self::assertFails('shape', '"code" as text in training', static fn () => $codes->predict([self::GENTOO]));
        $late = static fn () => new Pipeline([new BuiltIn\Imputer(), new PerGram('year')]);
        self::assertFails('setting', 'put App\PerGram before', $late);
    }

    public function testAnEstimatorsOutputsAreChecked(): void
    {
        $estimator = new class implements Estimator {
            public array $outputs = [];

            public function train(TrainingData $data): void
            {
            }

            public function predict(Tensor $samples): Tensor
            {
                return Tensor::fromArray($this->outputs);
            }
        };
        $pipeline = (new Pipeline([], $estimator))->train(self::penguins()->drop(['species']), 'year');
        $predict = static function (array $outputs) use ($estimator, $pipeline): array {
            $estimator->outputs = $outputs;
            return $pipeline->predict([self::GENTOO, self::GENTOO]);
        };
        self::assertSame([1.5, 2.5], $predict([1.5, 2.5]));
        self::assertSame(2, self::assertFails('data', 'not a finite number', static fn () => $predict([1, NAN]))->row);
        self::assertFails('shape', 'not [2, 1]', static fn () => $predict([1.0]));
    }

    public function testANetworkIsAnEstimatorWithOrWithoutLayersOfYourOwn(): void
    {
        $data = self::penguins()->drop(['island', 'sex', 'year'])->dropNulls()->shuffle();
        foreach ([[], [new Gain()]] as $own) {
            $layers = [new Dense(4, 8), new Activation('relu'), ...$own, new Dense(8, 3)];
            $trainer = new Trainer(['epochs' => 40, 'learning_rate' => 0.05, 'patience' => 20]);
            $network = new Sequential([4], $layers, 'softmax_cross_entropy', trainer: $trainer);
            $pipeline = new Pipeline([new BuiltIn\StandardScaler()], $network);
            $pipeline->train($data->slice(50), validation: $data->slice(0, 50))->save($this->path('model'));
            $loaded = Pipeline::load($this->path('model'), mapped: true, allowed: [Gain::class]);
            self::assertGreaterThan(0.95, $loaded->evaluate($data)['accuracy']);
            self::assertSame($pipeline->probabilities($data), $loaded->probabilities($data));
            self::assertSame($own === [], $loaded->estimator() === null);
            $pipeline->train($data->slice(50), validation: $data->slice(0, 50));
            self::assertSame($loaded->probabilities($data), $pipeline->probabilities($data));
        }
    }

    private static function penguins(): Dataset
    {
        return Dataset::fromCSV(self::PENGUINS, 'species');
    }
}
