<?php

declare(strict_types=1);

namespace Pml;

use Pml\Internal\Handle;
use Pml\Internal\Json;
use Pml\Internal\Native;
use Pml\NeuralNetwork\Network;
use Pml\NeuralNetwork\Sequential;

/** Fits networks. One seed gives one network, whatever the number of threads. */
final class Trainer
{
    private readonly Handle $handle;

    /** @param array<string, mixed> $settings Those of pml_trainer_new, such as `epochs` and `learning_rate`. */
    public function __construct(array $settings = [])
    {
        $this->handle = Native::make('PmlTrainer', 'pml_trainer_new', Json::settings($settings));
    }

    /** With $validation, the network is that of the best epoch. */
    public function fit(Sequential $model, TrainingData $data, ?TrainingData $validation = null): Network
    {
        $arguments = [$this->handle, $model->handle, $data->handle, $validation?->handle];
        return new Network(Native::make('PmlNetwork', 'pml_trainer_fit', ...$arguments));
    }
}
