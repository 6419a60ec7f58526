<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork;

/** The settings of one layer of a Sequential. */
final class Layer implements \JsonSerializable
{
    /** @param array<string, mixed> $settings */
    private function __construct(private readonly string $kind, private readonly array $settings = [])
    {
    }

    /** @param string|array<string, float>|null $init 'he', 'xavier', 'le_cun', or such as `['normal' => 0.1]`. */
    public static function dense(int $inputs, int $outputs, string|array|null $init = null, bool $bias = true): self
    {
        return new self('dense', ['inputs' => $inputs, 'outputs' => $outputs, 'init' => $init, 'bias' => $bias]);
    }

    /** @param string $function relu, gelu, silu, selu, mish, tanh, sigmoid or softmax. */
    public static function activation(string $function): self
    {
        return new self($function);
    }

    public static function leakyRelu(float $slope): self
    {
        return new self('leaky_relu', ['slope' => $slope]);
    }

    public static function dropout(float $share): self
    {
        return new self('dropout', ['share' => $share]);
    }

    public static function batchNorm(int $width): self
    {
        return new self('batch_norm', ['width' => $width]);
    }

    public static function layerNorm(int $width): self
    {
        return new self('layer_norm', ['width' => $width]);
    }

    /**
     * @param list<int> $categoryCounts Each feature's number of categories, or 0 for a number.
     * @param string|array<string, float>|null $init
     */
    public static function embedding(array $categoryCounts, int $size, string|array|null $init = null): self
    {
        return new self('embedding', ['category_counts' => $categoryCounts, 'size' => $size, 'init' => $init]);
    }

    /** Adds periodic features of the first $numbers inputs. */
    public static function periodic(int $inputs, int $numbers, float $spread): self
    {
        return new self('periodic', ['inputs' => $inputs, 'numbers' => $numbers, 'spread' => $spread]);
    }

    /** A learnt factor for each feature. */
    public static function scale(int $width): self
    {
        return new self('scale', ['width' => $width]);
    }

    /** @param list<self> $layers Their output is added to their input. */
    public static function residual(int $width, array $layers): self
    {
        return new self('residual', ['width' => $width, 'layers' => array_values($layers)]);
    }

    public static function flatten(): self
    {
        return new self('flatten');
    }

    /** @return array<string, mixed> */
    public function jsonSerialize(): array
    {
        return ['kind' => $this->kind] + $this->settings;
    }
}
