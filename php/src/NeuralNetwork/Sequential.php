<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork;

use Pml\Internal\Handle;
use Pml\Internal\Json;
use Pml\Internal\Native;
use Pml\TensorFile;

/** Layers in a row, with a loss and an optimizer. A Trainer fits it. */
final class Sequential
{
    public readonly Handle $handle;

    /**
     * @param list<int> $input The shape of a row.
     * @param list<Layer> $layers
     * @param string|array<string, mixed> $loss A name, or settings with the name as `kind`.
     * @param string|array<string, mixed> $optimizer Likewise.
     * @param array<string, mixed> $settings `class_weights`, `gradient_clipping`, `rate_factor`, `decay_factor`.
     * @param TensorFile|null $weights Starting weights, named as in PyTorch.
     */
    public function __construct(
        array $input,
        array $layers,
        string|array $loss,
        string|array $optimizer = 'adam',
        array $settings = [],
        ?TensorFile $weights = null,
    ) {
        $parts = ['input' => $input, 'layers' => array_values($layers), 'loss' => $loss, 'optimizer' => $optimizer];
        $json = Json::settings($parts + $settings);
        $this->handle = Native::make('PmlSequential', 'pml_sequential_new', $json, $weights?->handle);
    }

    /** The network without training: with the starting weights, or else those that $seed draws. */
    public function build(int $seed = 0): Network
    {
        return new Network(Native::make('PmlNetwork', 'pml_sequential_build', $this->handle, $seed));
    }
}
