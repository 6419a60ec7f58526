<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork;

use Pml\Dataset;
use Pml\DType;
use Pml\Interfaces;
use Pml\Internal\Handle;
use Pml\Internal\Json;
use Pml\Internal\LayerCopy;
use Pml\Internal\Native;
use Pml\Internal\State;
use Pml\Internal\StateDict;
use Pml\Internal\Storable;
use Pml\PmlException;
use Pml\Progress;
use Pml\Tensor;
use Pml\TensorFile;
use Pml\Trainer;
use Pml\TrainingData;

/** Layers in a row, with a loss and an optimizer. Train it, give it to a Trainer, or write your own loop. */
final class Sequential implements Interfaces\Layer, Interfaces\Estimator, Storable
{
    /** @var list<Interfaces\Layer> */
    private array $layers = [];
    /** @var array{input: list<int>, loss: string|array<string, mixed>, ...<string, mixed>} */
    private array $settings;
    private Trainer $trainer;
    /** @var list<string>|null Those of the table that it was trained on. */
    private ?array $columns = null;

    /**
     * @param list<int> $input The shape of a row.
     * @param list<Interfaces\Layer|string|array<string, mixed>> $layers Objects, or settings as in C.
     * @param string|array<string, mixed> $loss A name, or settings with the name as `kind`.
     * @param string|array<string, mixed> $optimizer Likewise.
     * @param array<string, mixed> $settings `class_weights`, `gradient_clipping`, `rate_factor`, `decay_factor`.
     * @param TensorFile|null $weights Starting weights, named as in PyTorch.
     * @param Trainer|null $trainer The epochs and the like for train().
     */
    public function __construct(
        array $input,
        array $layers,
        string|array $loss = 'squared_error',
        string|array $optimizer = 'adam',
        array $settings = [],
        ?TensorFile $weights = null,
        ?Trainer $trainer = null,
    ) {
        $this->settings = ['input' => $input, 'loss' => $loss, 'optimizer' => $optimizer] + $settings;
        $this->trainer = $trainer ?? new Trainer();
        array_map($this->append(...), $layers);
        $this->seed($this->trainer->seed());
        if ($this->isBuiltIn()) {
            // Layers and weights that do not fit are reported at once.
            Native::make('PmlSequential', 'pml_sequential_new', $this->json(), $weights?->handle);
        }
        if ($weights !== null) {
            $this->loadStateDict($weights->tensors());
        }
    }

    public function __clone(): void
    {
        $this->layers = array_map(LayerCopy::of(...), $this->layers);
    }

    /** @return list<Interfaces\Layer> */
    public function layers(): array
    {
        return $this->layers;
    }

    /** A fixed copy: with the layers' weights if they have any, or else those that $seed draws. */
    public function build(int $seed = 0): Network
    {
        $copy = clone $this;
        $network = new Network(Native::make('PmlNetwork', 'pml_sequential_build', $copy->compile($seed), $seed));
        return $this->isBuiltIn() ? $network : new Network($copy, $network->describe());
    }

    /**
     * Trains the layers in place, from the weights that they have. A table must have a label.
     *
     * @param (callable(Progress): mixed)|null $progress Returning false cancels.
     */
    public function train(
        TrainingData|Dataset $data,
        TrainingData|Dataset|null $validation = null,
        ?callable $progress = null,
    ): void {
        $this->columns = $data instanceof Dataset ? $data->featureNames() : null;
        [$data, $validation] = TrainingData::pair($data, $validation, $this->hasClasses());
        $this->trainInPlace($data, $validation, $progress);
    }

    /**
     * @internal
     * @param (callable(Progress): mixed)|null $progress
     * @return Handle The trained network.
     */
    public function trainInPlace(TrainingData $data, ?TrainingData $validation, ?callable $progress): Handle
    {
        $network = $this->trainer->run($this, $data, $validation, $progress);
        $this->adoptWeights($network);
        return $network;
    }

    /** @internal */
    public function adoptWeights(Handle $network): void
    {
        $learnt = State::make('pml_network_weights', $network)->tensors();
        foreach ($this->layers as $index => $layer) {
            $untouched = $layer instanceof Layer ? [] : $layer->getStateDict();
            $layer->loadStateDict(StateDict::ofLayer($learnt, $index) + $untouched);
        }
    }

    /** The last layer's outputs, outside training. */
    public function predict(Tensor|Dataset $samples): Tensor
    {
        $samples = $samples instanceof Dataset ? $samples->features($this->columns) : $samples;
        return $this->forward($samples, training: false);
    }

    /** Those outputs as the probability of each class, of shape (N, classes). */
    public function probabilities(Tensor|Dataset $samples): Tensor
    {
        if (!$this->hasClasses()) {
            throw new PmlException('Only a network with a cross-entropy loss has probabilities.', 'setting');
        }
        $logits = $this->predict($samples)->cast(DType::F64);
        // A single logit is that of class 1, against 0 for class 0.
        $isSingle = $logits->shape()[1] === 1;
        $logits = $isSingle ? Tensor::concatenate([Tensor::zeros($logits->shape()), $logits], 1) : $logits;
        return $logits->along('softmax');
    }

    public function forward(Tensor $input, bool $training = true): Tensor
    {
        $shape = [$input->shape()[0] ?? 0, ...$this->settings['input']];
        if ($input->size() !== array_product($shape)) {
            $shapes = Json::encode($this->settings['input']) . ', but the batch is ' . Json::encode($input->shape());
            throw new PmlException("The network takes rows of shape $shapes.", 'shape');
        }
        $values = $input->shape() === $shape ? $input : $input->copy()->view($shape);
        foreach ($this->layers as $layer) {
            $values = $layer->forward(self::floats($values), $training);
        }
        return self::floats($values);
    }

    public function backward(Tensor $outputGradient): Tensor
    {
        $gradient = $outputGradient;
        foreach (array_reverse($this->layers) as $layer) {
            $gradient = $layer->backward(self::floats($gradient));
        }
        return self::floats($gradient);
    }

    /** Named as in PyTorch, such as `2.weight`. */
    public function parameters(): array
    {
        return $this->gather('parameters');
    }

    public function gradients(): array
    {
        return $this->gather('gradients');
    }

    public function getStateDict(): array
    {
        return $this->gather('getStateDict');
    }

    public function loadStateDict(array $tensors): void
    {
        $byLayer = [];
        foreach (array_keys($this->layers) as $index) {
            $byLayer[] = StateDict::ofLayer($tensors, $index);
        }
        foreach (array_keys(array_diff_key($tensors, StateDict::joined($byLayer))) as $name) {
            throw new PmlException("No layer has a parameter \"$name\".", 'shape');
        }
        foreach ($this->layers as $index => $layer) {
            $layer->loadStateDict($byLayer[$index] ?? []);
        }
    }

    /** @internal */
    public function hasClasses(): bool
    {
        return str_ends_with($this->lossName(), 'cross_entropy');
    }

    /** @internal */
    public function lossName(): string
    {
        $loss = $this->settings['loss'];
        return is_array($loss) ? (string) ($loss['kind'] ?? '') : $loss;
    }

    /** @internal */
    public function isBuiltIn(): bool
    {
        $isOwn = static fn (Interfaces\Layer $layer): bool => !$layer instanceof Layer;
        return array_filter($this->layers, $isOwn) === [];
    }

    /**
     * The model as the library trains it. Layers without weights get those that $seed draws.
     *
     * @internal
     */
    public function compile(int $seed): Handle
    {
        $this->seed($seed);
        $hasWeights = static fn (Interfaces\Layer $layer): bool => !$layer instanceof Layer || $layer->hasWeights();
        $model = Native::make('PmlSequential', 'pml_sequential_new', $this->json(), null);
        if (array_filter($this->layers, $hasWeights) === []) {
            return $model;
        }
        $weights = State::of($this->gather('trained'));
        return Native::make('PmlSequential', 'pml_sequential_with_weights', $model, $weights->handle);
    }

    public function toStored(): array
    {
        return ['layers' => $this->layers, 'settings' => $this->settings, 'trainer' => $this->trainer];
    }

    public static function fromStored(array $values, array $allowed): static
    {
        /**
         * @var array{
         *     layers: list<Interfaces\Layer>, trainer: Trainer,
         *     settings: array{input: list<int>, loss: string|array<string, mixed>}
         * } $values
         */
        $model = (new \ReflectionClass(self::class))->newInstanceWithoutConstructor();
        ['layers' => $model->layers, 'settings' => $model->settings, 'trainer' => $model->trainer] = $values;
        $model->seed($model->trainer->seed());
        return $model;
    }

    /**
     * A layer remembers its last batch, so one that is listed twice is copied.
     *
     * @param Interfaces\Layer|string|array<string, mixed> $layer
     */
    private function append(Interfaces\Layer|string|array $layer): void
    {
        $layer = $layer instanceof Interfaces\Layer ? $layer : Layer::named($layer);
        $isCopied = $layer::class === Layer::class || in_array($layer, $this->layers, true);
        $this->layers[] = $isCopied ? LayerCopy::of($layer) : $layer;
    }

    private function seed(int $seed): void
    {
        foreach ($this->layers as $index => $layer) {
            if ($layer instanceof Layer || $layer instanceof self) {
                $layer->seed(crc32("$seed $index"));
            }
        }
    }

    private function json(): string
    {
        $layers = $this->isBuiltIn() ? $this->layers : $this->describeLayers();
        return Json::settings(['layers' => $layers] + $this->settings);
    }

    /** @return list<Layer|array<string, mixed>> Two rows of zeros show the shapes around the user's layers. */
    private function describeLayers(): array
    {
        $described = [];
        $input = Tensor::zeros([2, ...$this->settings['input']], DType::F32);
        foreach ($this->layers as $index => $layer) {
            $output = $layer->forward($input, false);
            $shapes = [];
            foreach ($layer->parameters() as $name => $parameter) {
                $shapes[$name] = $parameter->shape();
            }
            $described[] = $layer instanceof Layer ? $layer : [
                'kind' => 'foreign',
                'id' => $index,
                'input' => array_slice($input->shape(), 1),
                'output' => array_slice($output->shape(), 1),
                'parameters' => (object) $shapes,
            ];
            $input = Tensor::zeros($output->shape(), DType::F32);
        }
        return $described;
    }

    /**
     * @param 'parameters'|'gradients'|'getStateDict'|'trained' $which
     * @return array<string, Tensor>
     */
    private function gather(string $which): array
    {
        $byLayer = [];
        foreach ($this->layers as $layer) {
            $byLayer[] = match ($which) {
                'parameters' => $layer->parameters(),
                'gradients' => $layer->gradients(),
                'getStateDict' => $layer->getStateDict(),
                // What a layer of the user's tracks by itself stays with it.
                'trained' => $layer instanceof Layer ? $layer->getStateDict() : $layer->parameters(),
            };
        }
        return StateDict::joined($byLayer);
    }

    private static function floats(Tensor $tensor): Tensor
    {
        return $tensor->dtype() === DType::F32 ? $tensor : $tensor->cast(DType::F32);
    }
}
