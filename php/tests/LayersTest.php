<?php

declare(strict_types=1);

namespace Pml\Tests;

use App\Gain;
use Pml\DType;
use Pml\Lib\ModelStore;
use Pml\NeuralNetwork\AbstractLayer;
use Pml\NeuralNetwork\Layer;
use Pml\NeuralNetwork\Layers;
use Pml\NeuralNetwork\Network;
use Pml\NeuralNetwork\Sequential;
use Pml\Tensor;
use Pml\Tests\Support\Wrapper;
use Pml\Trainer;
use Pml\TrainingData;

final class LayersTest extends Support\TestCase
{
    public function testADenseLayerShowsItsParametersAndGradients(): void
    {
        $dense = new Layers\Dense(2, 1);
        $dense->loadStateDict(['weight' => Tensor::fromArray([[2.0, 3.0]]), 'bias' => Tensor::fromArray([1.0])]);
        self::assertSame([[9.0], [19.0]], $dense->forward(Tensor::fromArray([[1.0, 2.0], [3.0, 4.0]]))->toArray());
        self::assertSame([[2.0, 3.0], [20.0, 30.0]], $dense->backward(Tensor::fromArray([[1.0], [10.0]]))->toArray());
        self::assertSame(['bias' => [11.0], 'weight' => [[31.0, 42.0]]], self::arrays($dense->gradients()));
        $misshapen = ['weight' => Tensor::zeros([2, 1])] + $dense->parameters();
        self::assertFails('shape', 'must have shape [1, 2]', static fn () => $dense->loadStateDict($misshapen));
        $dense->forward(Tensor::zeros([1, 2]), training: false);
        self::assertFails('argument', 'must follow', static fn () => $dense->backward(Tensor::zeros([1, 1])));
    }

    public function testBackwardAgreesWithFiniteDifferencesThroughEveryKindOfLayer(): void
    {
        $tanh = new Layers\Activation('tanh');
        $model = new Sequential([1, 2], [
            new Layers\Flatten(), new Layers\Embedding([0, 3], 2), new Layers\Scale(3), new Layers\Dense(3, 4), $tanh,
            new Layers\BatchNorm(4), new Gain(), new Layers\Residual(4, [new Layers\Dense(4, 4)]), $tanh,
            new Layers\LayerNorm(4), new Layers\LeakyRelu(1.0), new Layers\Dense(4, 1),
        ]);
        $input = Tensor::fromArray([[0.5, 0], [-1.0, 2], [2.0, 1], [0.1, 2]]);
        $factors = Tensor::fromArray([[1.0], [-2.0], [0.5], [1.5]], DType::F32);
        $model->forward($input);
        $model->backward($factors);
        self::assertSame(array_keys($model->parameters()), array_keys($model->gradients()));
        self::assertNotSame([0.0, 0.0, 0.0, 0.0], $model->getStateDict()['5.running_mean']->toArray());

        $start = $model->getStateDict();
        foreach ($model->gradients() as $name => $gradient) {
            $length = sqrt($gradient->mul($gradient)->sum()->item());
            $lossAt = static function (float $step) use ($model, $start, $name, $gradient, $length, $input, $factors) {
                $model->loadStateDict([$name => $start[$name]->add($gradient->mul($step / $length))] + $start);
                return $model->forward($input)->mul($factors)->sum()->item();
            };
            self::assertEqualsWithDelta($length, ($lossAt(0.002) - $lossAt(-0.002)) / 0.004, 0.02 * $length, $name);
        }
    }

    public function testDropoutDrawsAnewInTrainingAndBackwardUsesTheSameDraw(): void
    {
        $dropout = new Layers\Dropout(0.5);
        $ones = Tensor::zeros([4, 50], DType::F32)->add(1);
        $first = $dropout->forward($ones)->toArray();
        self::assertSame($first, $dropout->backward($ones)->toArray());
        self::assertNotSame($first, $dropout->forward($ones)->toArray());
        self::assertSame($ones->toArray(), $dropout->forward($ones, training: false)->toArray());
    }

    public function testAnOwnLayerTrainsLikeTheBuiltInOneThatDoesTheSame(): void
    {
        $trainer = new Trainer(['epochs' => 20, 'batch_size' => 8, 'learning_rate' => 0.01, 'schedule' => 'cosine']);
        $builtIn = new Sequential([1], [new Layers\Dense(1, 1), new Layers\Scale(1)], trainer: $trainer);
        $builtIn->parameters();
        $own = new Sequential([1], [new Layers\Dense(1, 1), new Gain()], trainer: $trainer);
        $before = self::arrays($own->parameters());
        $network = $trainer->fit($own, self::line());
        self::assertSame($before, self::arrays($own->parameters()));

        $builtIn->train(self::line());
        $own->train(self::line());
        self::assertNotEquals([1.0], $own->parameters()['1.gain']->toArray());
        $samples = self::line()->samples;
        self::assertEqualsWithDelta($builtIn->predict($samples)->toArray(), $own->predict($samples)->toArray(), 1e-4);
        $network->save($this->path('model'));
        $loaded = Network::load($this->path('model'), allowed: [Gain::class]);
        self::assertSame($own->predict($samples)->toArray(), $loaded->predict($samples)->toArray());
        self::assertFails('model', 'App\Gain, written in PHP', fn () => Network::load($this->path('model')));
    }

    public function testALayerInsideAnOwnLayerIsCopiedAndSavedWithIt(): void
    {
        $samples = self::line()->samples;
        foreach ([false, true] as $isFrozen) {
            $model = new Sequential([1], [new Layers\Dense(1, 1), new Wrapper(new Layers\Dense(1, 1), $isFrozen)]);
            $before = $model->predict($samples)->toArray();
            $network = (new Trainer())->fit($model, self::line());
            self::assertSame($before, $model->predict($samples)->toArray());
            $network->save($this->path('model'));
            $loaded = Network::load($this->path('model'), allowed: [Wrapper::class]);
            self::assertSame($network->predict($samples)->toArray(), $loaded->predict($samples)->toArray());
            self::assertCount(4, ModelStore::extractTensors($network));
        }
    }

    public function testLayersThatStandAloneStartFromOtherWeights(): void
    {
        $draw = static fn () => self::arrays((new Layers\Dense(2, 2))->parameters());
        self::assertNotSame($draw(), $draw());
    }

    public function testAnOwnLayersFaultEndsTrainingWithItsCause(): void
    {
        $layer = new class extends AbstractLayer {
            public bool $throws = false;

            public function forward(Tensor $input, bool $training = true): Tensor
            {
                return $input;
            }

            public function backward(Tensor $outputGradient): Tensor
            {
                return $this->throws ? throw new \LogicException('mine') : Tensor::zeros([1]);
            }
        };
        $model = new Sequential([1], [new Layers\Dense(1, 1), $layer], trainer: new Trainer(['epochs' => 1]));
        self::assertFails('shape', "layer 1: the input's gradient must", static fn () => $model->train(self::line()));
        $layer->throws = true;
        $this->expectExceptionMessage('mine');
        $model->train(self::line());
    }

    public function testLayersFromTheFactoriesAreOnlySettings(): void
    {
        $layers = [Layer::dense(1, 1)];
        $samples = self::line()->samples;
        $untrained = (new Sequential([1], $layers))->build(3)->predict($samples)->toArray();
        (new Sequential([1], $layers))->train(self::line());
        $asArrays = new Sequential([1], [['kind' => 'dense', 'inputs' => 1, 'outputs' => 1], 'flatten']);
        ModelStore::toArray($asArrays);
        self::assertSame($untrained, $asArrays->build(3)->predict($samples)->toArray());
        self::assertSame($untrained, (new Sequential([1], $layers))->build(3)->predict($samples)->toArray());
    }

    public function testMappedWeightsStayInTheirFileAndGiveTheSameBits(): void
    {
        $layers = [new Layers\Dense(1, 40), new Layers\Activation('gelu'), new Layers\Dense(40, 19)];
        $model = new Sequential([1], $layers);
        $samples = self::line()->samples;
        $expected = $model->predict($samples)->toArray();
        $model->build()->save($this->path('network'));
        $network = Network::load($this->path('network'), mapped: true);
        self::assertSame($expected, $network->predict($samples)->toArray());
        self::assertTrue(ModelStore::extractTensors($network)['2.weight']->isMapped());

        ModelStore::save($model, $this->path('layers'));
        $loaded = ModelStore::load($this->path('layers'), mapped: true);
        self::assertSame($expected, $loaded->predict($samples)->toArray());
        self::assertTrue($loaded->layers()[2]->parameters()['weight']->isMapped());
        self::assertSame([20, 1], $loaded->backward($loaded->forward($samples))->shape());
    }

    private static function line(): TrainingData
    {
        $x = Tensor::fromArray(range(0, 19))->div(10);
        return new TrainingData($x->view([20, 1]), $x->mul(3));
    }

    /** @param array<string, Tensor> $tensors */
    private static function arrays(array $tensors): array
    {
        return array_map(static fn (Tensor $tensor): array => $tensor->toArray(), $tensors);
    }
}
