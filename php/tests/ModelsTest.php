<?php

declare(strict_types=1);

namespace Pml\Tests;

use Pml\GBDTClassifier;
use Pml\GBDTRegressor;
use Pml\NeuralNetwork\Layer;
use Pml\NeuralNetwork\Network;
use Pml\NeuralNetwork\Sequential;
use Pml\Tensor;
use Pml\TensorFile;
use Pml\Trainer;
use Pml\TrainingData;

/** Boosting and networks on tensors. The samples are a category from 0 to 2, and a number from 0 to 1. */
final class ModelsTest extends Support\TestCase
{
    public function testARegressorFitsExplainsAndReloads(): void
    {
        $samples = self::samples();
        $target = $samples->sum(1);
        $model = GBDTRegressor::fit(new TrainingData($samples, $target, categoryCounts: [3, 0]), ['rounds' => 80]);
        $predicted = $model->predict($samples)->toArray();
        self::assertEqualsWithDelta($target->toArray(), $predicted, 0.2);
        self::assertEqualsWithDelta($predicted, $model->explain($samples)->sum([1, 2])->toArray(), 1e-9);
        self::assertSame(80, $model->describe()['trees']);
        $model->save($folder = $this->path('model'));
        self::assertSame($predicted, GBDTRegressor::load($folder)->predict($samples)->toArray());
        self::assertFails('model', 'not a Pml\GBDTClassifier', static fn () => GBDTClassifier::load($folder));
    }

    public function testAClassifierUsesWeightsAndValidation(): void
    {
        [$samples, $classes] = [self::samples(), self::samples()->select(1, 0)];
        $data = new TrainingData($samples, $classes, 3);
        GBDTClassifier::fit($data, ['rounds' => 20], $data)->save($this->path('model'));
        $model = GBDTClassifier::load($this->path('model'));
        self::assertEquals($classes->toArray(), $model->predict($samples)->toArray());
        self::assertIsFloat($model->describe()['best_score']);

        $weighted = new TrainingData(Tensor::zeros([300, 1]), $classes, 3, weights: $classes->add(1));
        $shares = GBDTClassifier::fit($weighted)->probabilities(Tensor::zeros([1, 1]))->toArray();
        self::assertEqualsWithDelta([[1 / 6, 2 / 6, 3 / 6]], $shares, 0.01);
    }

    public function testANetworkOfEveryLayerLearnsAndReloads(): void
    {
        $model = new Sequential([2], [
            Layer::embedding([3, 0], 3), Layer::periodic(4, 1, 0.1), Layer::scale(7), Layer::flatten(),
            Layer::dense(7, 8, 'he', bias: false), Layer::batchNorm(8), Layer::leakyRelu(0.1), Layer::dropout(0.05),
            Layer::residual(8, [Layer::layerNorm(8), Layer::dense(8, 8, ['normal' => 0.1]), Layer::activation('gelu')]),
            Layer::dense(8, 3),
        ], 'softmax_cross_entropy', settings: ['gradient_clipping' => 1, 'decay_factor' => ['bias' => 0]]);
        [$samples, $classes] = [self::samples(), self::samples()->select(1, 0)];
        $data = new TrainingData($samples, $classes, 3);
        $trainer = new Trainer(['epochs' => 15, 'batch_size' => 32, 'learning_rate' => 0.02, 'metric' => 'log_loss']);
        $network = $trainer->fit($model, $data, $data);
        self::assertEquals($classes->toArray(), $network->predict($samples)->reduce('argmax', 1)->toArray());
        self::assertCount(15, $network->describe()['history']['scores']);

        $network->save($this->path('model'));
        self::assertSame(
            $network->predict($samples)->toBytes(),
            Network::load($this->path('model'))->predict($samples)->toBytes(),
        );
    }

    public function testEveryNameAndSettingChangesTheRun(): void
    {
        $samples = self::samples();
        $numbers = new TrainingData($samples, $samples->sum(1));
        $classes = new TrainingData($samples, $samples->select(1, 0)->binary('greater', 0), 2);
        $cases = [
            [], ['loss' => 'absolute_error'], ['loss' => ['kind' => 'huber', 'delta' => 0.5]],
            ['loss' => 'binary_cross_entropy', 'data' => $classes],
            ['loss' => ['kind' => 'binary_cross_entropy', 'label_smoothing' => 0.1], 'data' => $classes],
            ['loss' => 'binary_cross_entropy', 'data' => $classes, 'model' => ['class_weights' => [1, 5]]],
            ['model' => ['rate_factor' => [0.5]]], ['model' => ['gradient_clipping' => 0.001]],
        ];
        $optimizers = [
            'sgd', 'adam_w', 'rms_prop', ['kind' => 'sgd', 'momentum' => 0.9],
            ['kind' => 'sgd', 'momentum' => 0.9, 'nesterov' => true], ['kind' => 'adam', 'betas' => [0.5, 0.9]],
            ['kind' => 'rms_prop', 'alpha' => 0.5],
        ];
        $schedules = ['cosine', 'one_cycle', 'four_cycles', ['kind' => 'exponential', 'factor' => 0.5]];
        $runs = [['warm_up' => 3], ['seed' => 1], ['shuffle' => false], ['batch_size' => 50]];
        foreach ([...$schedules, ['kind' => 'step', 'epochs' => 2, 'factor' => 0.5]] as $schedule) {
            $runs[] = ['schedule' => $schedule];
        }
        $activations = ['relu', 'gelu', 'silu', 'selu', 'mish', 'sigmoid', 'softmax'];
        foreach (['optimizer' => $optimizers, 'run' => $runs, 'activation' => $activations] as $key => $choices) {
            array_push($cases, ...array_map(static fn (mixed $choice): array => [$key => $choice], $choices));
        }
        $seen = [];
        foreach ($cases as $case) {
            $layers = [Layer::dense(2, 4), Layer::activation($case['activation'] ?? 'tanh'), Layer::dense(4, 1)];
            $model = new Sequential(
                [2],
                $layers,
                $case['loss'] ?? 'squared_error',
                $case['optimizer'] ?? 'adam',
                $case['model'] ?? [],
            );
            $network = (new Trainer(($case['run'] ?? []) + ['epochs' => 4]))->fit($model, $case['data'] ?? $numbers);
            $outputs = md5($network->predict($samples)->toBytes());
            self::assertNotContains($outputs, $seen, json_encode($case));
            $seen[] = $outputs;
        }
    }

    public function testStartingWeightsComeFromAFile(): void
    {
        $weights = ['0.weight' => Tensor::fromArray([[2, 3]]), '0.bias' => Tensor::fromArray([1])];
        TensorFile::save($path = $this->path('weights.safetensors'), $weights);
        $model = new Sequential([2], [Layer::dense(2, 1)], 'squared_error', weights: TensorFile::open($path));
        self::assertSame(321.0, $model->build()->predict(Tensor::fromArray([[10, 100]]))->item());
    }

    public function testBadInput(): void
    {
        $samples = self::samples();
        $data = new TrainingData($samples, $samples->sum(1));
        self::assertFails(
            'data',
            'row 2: the class is 1.003',
            static fn () => new TrainingData($samples, $samples->sum(1), 3),
        );
        $classes = $samples->reduce('argmax', 1);
        self::assertFails('setting', 'at most', static fn () => new TrainingData($samples, $classes, 2 ** 31));
        self::assertFails('shape', 'one axis', static fn () => new TrainingData($samples, $samples));
        self::assertFails('setting', 'with classes', static fn () => GBDTClassifier::fit($data));
        self::assertFails('setting', 'round', static fn () => GBDTRegressor::fit($data, ['round' => 5]));
        self::assertFails(
            'shape',
            'features',
            static fn () => GBDTRegressor::fit($data)->predict(Tensor::zeros([1, 3])),
        );
        self::assertFails(
            'shape',
            'layer 0',
            static fn () => new Sequential([2], [Layer::dense(3, 1)], 'squared_error'),
        );
        self::assertFails('setting', 'squared_error', static fn () => new Sequential([2], [], 'mse'));
        self::assertFails('setting', '"epochs":-1', static fn () => new Trainer(['epochs' => -1]));
    }

    private static function samples(): Tensor
    {
        return Tensor::fromArray(array_map(static fn (int $at): array => [$at % 3, $at / 300], range(0, 299)));
    }
}
