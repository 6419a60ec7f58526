<?php

declare(strict_types=1);

namespace Pml;

use Pml\Internal\Handle;
use Pml\Internal\Job;
use Pml\Internal\Json;
use Pml\Internal\Native;
use Pml\Internal\Storable;
use Pml\NeuralNetwork\Network;
use Pml\NeuralNetwork\Sequential;

/** Fits networks. One seed gives one network, whatever the number of threads. */
final class Trainer implements Storable
{
    private readonly Handle $handle;

    /** @param array<string, mixed> $settings Those of pml_trainer_new, such as `epochs` and `learning_rate`. */
    public function __construct(private readonly array $settings = [])
    {
        $this->handle = Native::make('PmlTrainer', 'pml_trainer_new', Json::settings($settings));
    }

    /**
     * Leaves $model as it is. With $validation, the network is that of the best epoch.
     *
     * @param (callable(Progress): mixed)|null $progress Returning false cancels.
     */
    public function fit(
        Sequential $model,
        TrainingData $data,
        ?TrainingData $validation = null,
        ?callable $progress = null,
    ): Network {
        $copy = clone $model;
        $trained = $this->run($copy, $data, $validation, $progress);
        $network = new Network($trained);
        if ($copy->isBuiltIn()) {
            return $network;
        }
        $copy->adoptWeights($trained);
        return new Network($copy, $network->describe());
    }

    /**
     * @internal
     * @param (callable(Progress): mixed)|null $progress
     */
    public function run(Sequential $model, TrainingData $data, ?TrainingData $validation, ?callable $progress): Handle
    {
        $arguments = [$this->handle, $model->compile($this->seed()), $data->handle, $validation?->handle];
        if ($progress === null && $model->isBuiltIn()) {
            return Native::make('PmlNetwork', 'pml_trainer_fit', ...$arguments);
        }
        $job = Job::run('pml_job_fit_network', $arguments, $progress, $model->layers());
        return Native::make('PmlNetwork', 'pml_job_network', $job);
    }

    /** @internal */
    public function seed(): int
    {
        return (int) ($this->settings['seed'] ?? 0);
    }

    public function toStored(): array
    {
        return ['settings' => $this->settings];
    }

    public static function fromStored(array $values, array $allowed): static
    {
        /** @var array{settings: array<string, mixed>} $values */
        return new self($values['settings']);
    }
}
