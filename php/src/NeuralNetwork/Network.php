<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork;

use Pml\Internal\Handle;
use Pml\Internal\Native;
use Pml\Tensor;

/** A network with its weights. For tables, use a Pipeline with the model 'mlp'. */
final class Network
{
    /** @internal */
    public function __construct(private readonly Handle $handle)
    {
    }

    public static function load(string $folder): self
    {
        return new self(Native::make('PmlNetwork', 'pml_network_load', $folder));
    }

    /** Saves atomically. The folder must be missing, empty or a PML model. */
    public function save(string $folder): void
    {
        Native::call('pml_network_save', $this->handle, $folder);
    }

    /** The last layer's outputs, of shape (N, outputs). `along('softmax')` turns logits into probabilities. */
    public function predict(Tensor $samples): Tensor
    {
        return new Tensor(Native::make('TensorC', 'pml_network_predict', $this->handle, $samples->handle));
    }

    /** @return array<array-key, mixed> `inputs`, `outputs`, and if it came from a Trainer the `history`. */
    public function describe(): array
    {
        return Native::json('pml_network_describe', $this->handle);
    }
}
