<?php

declare(strict_types=1);

namespace Pml\NeuralNetwork;

use Pml\Internal\Handle;
use Pml\Internal\Native;
use Pml\Internal\State;
use Pml\Internal\Storable;
use Pml\Lib\ModelStore;
use Pml\PmlException;
use Pml\Tensor;

/** A network with fixed weights. For tables, use a Pipeline. */
final class Network implements Storable
{
    /**
     * @internal
     * @param Handle|Sequential $model The latter if it has layers that PHP must run.
     * @param array<array-key, mixed> $description What describe() then gives.
     */
    public function __construct(private readonly Handle|Sequential $model, private readonly array $description = [])
    {
    }

    /**
     * @param bool $mapped Leaves the weights in their file: see Pipeline::load().
     * @param list<class-string> $allowed The classes of any layers of your own.
     */
    public static function load(string $folder, bool $mapped = false, array $allowed = []): self
    {
        if ($allowed === []) {
            $function = $mapped ? 'pml_network_load_mapped' : 'pml_network_load';
            return new self(Native::make('PmlNetwork', $function, $folder));
        }
        $loaded = ModelStore::load($folder, $allowed, $mapped);
        if (!$loaded instanceof self) {
            throw new PmlException("$folder: the model is not a " . self::class, 'model', $folder);
        }
        return $loaded;
    }

    /** Saves atomically. The folder must be missing, empty or a PML model. */
    public function save(string $folder): void
    {
        ModelStore::save($this, $folder);
    }

    /** The last layer's outputs, of shape (N, outputs). `along('softmax')` turns logits into probabilities. */
    public function predict(Tensor $samples): Tensor
    {
        return $this->model instanceof Sequential
            ? $this->model->predict($samples)
            : new Tensor(Native::make('TensorC', 'pml_network_predict', $this->model, $samples->handle));
    }

    /** @return array<array-key, mixed> `inputs`, `outputs`, and if it came from a Trainer the `history`. */
    public function describe(): array
    {
        return $this->model instanceof Sequential
            ? $this->description
            : Native::json('pml_network_describe', $this->model);
    }

    public function toStored(): array
    {
        return $this->model instanceof Sequential
            ? ['layers' => $this->model, 'description' => $this->description]
            : ['model' => State::make('pml_network_to_state', $this->model)];
    }

    public static function fromStored(array $values, array $allowed): static
    {
        /** @var array{model?: State, layers: Sequential, description: array<array-key, mixed>} $values */
        return isset($values['model'])
            ? new self(Native::make('PmlNetwork', 'pml_network_from_state', $values['model']->handle))
            : new self($values['layers'], $values['description']);
    }
}
