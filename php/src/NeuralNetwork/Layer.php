<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork;

use Pml\Interfaces;
use Pml\Internal\Handle;
use Pml\Internal\Json;
use Pml\Internal\Native;
use Pml\Internal\State;
use Pml\Internal\StateDict;
use Pml\Internal\Storable;
use Pml\PmlException;
use Pml\Tensor;

/**
 * A built-in layer. A Sequential copies one that these factories made, and trains one of the classes in
 * Layers in place. To write a layer of your own, extend AbstractLayer.
 */
class Layer implements Interfaces\Layer, Storable, \JsonSerializable
{
    private const STATISTIC = '/(^|\.)running_(mean|var)$/';

    /** Gives each layer that stands alone other first weights. */
    private static int $made = 0;

    /** @var array<array-key, Tensor>|null Null until they are drawn or given. */
    private ?array $tensors = null;
    /** @var array<array-key, Tensor> */
    private array $gradients = [];
    /** @var array<string, Handle> This layer as a network, by the shape of the rows that it takes. */
    private array $networks = [];
    private ?Tensor $lastInput = null;
    private int $seed = 0;
    private int $passes = 0;

    /**
     * @internal
     * @param array<string, mixed> $settings With its `kind`.
     */
    protected function __construct(private array $settings)
    {
        if (!str_starts_with(static::class, __NAMESPACE__ . '\\') || str_contains(static::class, '@anonymous')) {
            throw new PmlException('For a layer of your own, extend AbstractLayer.');
        }
        $this->seed = self::$made++;
    }

    /**
     * @internal
     * @param string|array<string, mixed> $settings A kind, or settings with one, as in C.
     */
    public static function named(string|array $settings): self
    {
        return new self(is_array($settings) ? $settings : ['kind' => $settings]);
    }

    /** @param string|array<string, float>|null $init 'he', 'xavier', 'le_cun', or such as `['normal' => 0.1]`. */
    public static function dense(int $inputs, int $outputs, string|array|null $init = null, bool $bias = true): self
    {
        $settings = ['inputs' => $inputs, 'outputs' => $outputs, 'init' => $init, 'bias' => $bias];
        return new self(['kind' => 'dense'] + $settings);
    }

    /** @param string $function relu, gelu, silu, selu, mish, tanh, sigmoid or softmax. */
    public static function activation(string $function): self
    {
        return new self(['kind' => $function]);
    }

    public static function leakyRelu(float $slope): self
    {
        return new self(['kind' => 'leaky_relu', 'slope' => $slope]);
    }

    public static function dropout(float $share): self
    {
        return new self(['kind' => 'dropout', 'share' => $share]);
    }

    public static function batchNorm(int $width): self
    {
        return new self(['kind' => 'batch_norm', 'width' => $width]);
    }

    public static function layerNorm(int $width): self
    {
        return new self(['kind' => 'layer_norm', 'width' => $width]);
    }

    /**
     * @param list<int> $categoryCounts Each feature's number of categories, or 0 for a number.
     * @param string|array<string, float>|null $init
     */
    public static function embedding(array $categoryCounts, int $size, string|array|null $init = null): self
    {
        $settings = ['category_counts' => $categoryCounts, 'size' => $size, 'init' => $init];
        return new self(['kind' => 'embedding'] + $settings);
    }

    /** Adds periodic features of the first $numbers inputs. */
    public static function periodic(int $inputs, int $numbers, float $spread): self
    {
        return new self(['kind' => 'periodic', 'inputs' => $inputs, 'numbers' => $numbers, 'spread' => $spread]);
    }

    /** A learnt factor for each feature. */
    public static function scale(int $width): self
    {
        return new self(['kind' => 'scale', 'width' => $width]);
    }

    /** @param list<self> $layers Their output is added to their input. */
    public static function residual(int $width, array $layers): self
    {
        $inner = array_map(self::settingsOf(...), array_values($layers));
        return new self(['kind' => 'residual', 'width' => $width, 'layers' => $inner]);
    }

    public static function flatten(): self
    {
        return new self(['kind' => 'flatten']);
    }

    public function forward(Tensor $input, bool $training = true): Tensor
    {
        $this->passes += (int) $training;
        $this->lastInput = $training ? $input : null;
        $arguments = [$this->networkFor($input), $input->handle, $training, $this->passSeed()];
        return new Tensor(Native::make('TensorC', 'pml_network_forward', ...$arguments));
    }

    /** It also moves a batch normalisation's running statistics. */
    public function backward(Tensor $outputGradient): Tensor
    {
        $input = $this->lastInput ?? throw new PmlException('backward() must follow a forward() in training.');
        $arguments = [$this->networkFor($input), $input->handle, $outputGradient->handle, $this->passSeed()];
        $found = State::make('pml_network_backward', ...$arguments);
        $this->gradients = StateDict::ofLayer($found->child('gradients')->tensors(), 0);
        $statistics = StateDict::ofLayer($found->child('statistics')->tensors(), 0);
        if ($statistics !== []) {
            $this->loadStateDict($statistics + $this->getStateDict());
        }
        return $found->tensor('input_gradient');
    }

    /** Named and shaped as in PyTorch: a dense layer's `weight` is (outputs, inputs). */
    public function parameters(): array
    {
        $isLearnt = static fn (int|string $name): bool => preg_match(self::STATISTIC, (string) $name) !== 1;
        return array_filter($this->getStateDict(), $isLearnt, ARRAY_FILTER_USE_KEY);
    }

    public function gradients(): array
    {
        return $this->gradients;
    }

    public function getStateDict(): array
    {
        return $this->tensors ??= $this->adopt(null);
    }

    public function loadStateDict(array $tensors): void
    {
        $this->tensors = $this->adopt($tensors);
    }

    /**
     * Sets the seed of its first weights and of dropout.
     *
     * @internal
     */
    public function seed(int $seed): void
    {
        $this->seed = $seed;
    }

    /** @internal */
    public function hasWeights(): bool
    {
        return ($this->tensors ?? []) !== [];
    }

    /** @return array<string, mixed> */
    public function jsonSerialize(): array
    {
        return $this->settings;
    }

    public function toStored(): array
    {
        return ['settings' => $this->settings];
    }

    public static function fromStored(array $values, array $allowed): self
    {
        /** @var array{settings: array<string, mixed>} $values */
        $layer = (new \ReflectionClass(static::class))->newInstanceWithoutConstructor();
        $layer->settings = $values['settings'];
        $layer->seed = self::$made++;
        return $layer;
    }

    /**
     * @param array<array-key, Tensor>|null $weights
     * @return array<array-key, Tensor> $weights once they are known to fit, or else new ones.
     */
    private function adopt(?array $weights): array
    {
        /** @var array{inputs?: int, width?: int, category_counts?: list<int>} $settings */
        $settings = $this->settings;
        // A layer with weights knows the width of its rows, and the others take any.
        $shape = [$settings['inputs'] ?? $settings['width'] ?? count($settings['category_counts'] ?? [0])];
        $network = $this->build($shape, $weights);
        $this->networks = [implode(',', $shape) => $network];
        return StateDict::ofLayer(State::make('pml_network_weights', $network)->tensors(), 0);
    }

    private function networkFor(Tensor $input): Handle
    {
        $tensors = $this->getStateDict();
        $shape = array_slice($input->shape(), 1);
        return $this->networks[implode(',', $shape)] ??= $this->build($shape, $tensors);
    }

    /**
     * @param list<int> $shape
     * @param array<array-key, Tensor>|null $weights
     */
    private function build(array $shape, ?array $weights): Handle
    {
        $state = $weights === null ? null : State::of(StateDict::joined([$weights]));
        $json = Json::settings(['input' => $shape, 'layers' => [$this->settings], 'seed' => $this->seed]);
        return Native::make('PmlNetwork', 'pml_network_new', $json, $state?->handle);
    }

    /** @return array<string, mixed> */
    private static function settingsOf(self $layer): array
    {
        return $layer->settings;
    }

    private function passSeed(): int
    {
        return crc32("$this->seed $this->passes");
    }
}
