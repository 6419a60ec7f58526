<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\Dataset;
use Pml\Interfaces\Estimator;
use Pml\PmlException;
use Pml\Progress;
use Pml\Tensor;
use Pml\TrainingData;

/**
 * What the two boosted models share.
 *
 * @internal
 */
abstract class Boosting implements Estimator, Storable
{
    /** @var array<array-key, mixed> */
    public readonly array $settings;
    private ?Handle $handle = null;
    /** @var list<string>|null Those of the table that it was trained on. */
    private ?array $columns = null;

    /** Takes the settings of boosting by name, such as `learningRate: 0.05`, or in an array. */
    final public function __construct(mixed ...$settings)
    {
        $this->settings = Json::named($settings);
    }

    /**
     * Trains on all of $data, stopping early on $validation.
     *
     * @param array<string, mixed> $settings
     */
    public static function fit(TrainingData $data, array $settings = [], ?TrainingData $validation = null): static
    {
        $model = new static($settings);
        $model->train($data, $validation);
        return $model;
    }

    public static function load(string $folder): static
    {
        $model = static::over(Native::make('PmlGbdt', 'pml_gbdt_load', $folder));
        if (($model->describe()['classes'] !== null) !== static::hasClasses()) {
            throw new PmlException("$folder: the model is not a " . static::class, 'model', $folder);
        }
        return $model;
    }

    /** @internal */
    public static function over(Handle $handle): static
    {
        $model = new static();
        $model->handle = $handle;
        return $model;
    }

    /**
     * Trains afresh, or adds trees to those of $start. A table must have a label.
     *
     * @param (callable(Progress): mixed)|null $progress Returning false cancels.
     */
    public function train(
        TrainingData|Dataset $data,
        TrainingData|Dataset|null $validation = null,
        ?callable $progress = null,
        ?self $start = null,
    ): void {
        $columns = $data instanceof Dataset ? $data->featureNames() : null;
        [$data, $validation] = TrainingData::pair($data, $validation, static::hasClasses());
        if (($data->classes !== null) !== static::hasClasses()) {
            $needs = static::hasClasses() ? 'with' : 'without';
            throw new PmlException(static::class . " needs TrainingData $needs classes", 'setting');
        }
        $json = Json::settings($this->settings);
        if ($progress === null && $start === null) {
            $this->handle = Native::make('PmlGbdt', 'pml_gbdt_fit', $data->handle, $validation?->handle, $json);
        } else {
            $arguments = [$data->handle, $validation?->handle, $start?->handle(), $json];
            $job = Job::run('pml_job_fit_gbdt', $arguments, $progress);
            $this->handle = Native::make('PmlGbdt', 'pml_job_gbdt', $job);
        }
        $this->columns = $columns;
    }

    /** Saves atomically. The folder must be missing, empty or a PML model. */
    public function save(string $folder): void
    {
        Native::call('pml_gbdt_save', $this->handle(), $folder);
    }

    /** For each row, a number or the index of its likeliest class. */
    public function predict(Tensor|Dataset $samples): Tensor
    {
        return $this->score('pml_gbdt_predict', $samples);
    }

    /** SHAP values of shape (N, outputs, D + 1), with the base last. */
    public function explain(Tensor|Dataset $samples): Tensor
    {
        return $this->score('pml_gbdt_explain', $samples);
    }

    /** @return array<array-key, mixed> Its `trees` and `importance`, and training's `rounds` and `warnings`. */
    public function describe(): array
    {
        return Native::json('pml_gbdt_describe', $this->handle());
    }

    public function toStored(): array
    {
        $model = $this->handle === null ? [] : ['model' => State::make('pml_gbdt_to_state', $this->handle)];
        return ['settings' => $this->settings] + $model;
    }

    public static function fromStored(array $values, array $allowed): static
    {
        /** @var array{settings?: array<array-key, mixed>, model?: State} $values */
        $model = new static($values['settings'] ?? []);
        if (isset($values['model'])) {
            $model->handle = Native::make('PmlGbdt', 'pml_gbdt_from_state', $values['model']->handle);
        }
        return $model;
    }

    protected function score(string $function, Tensor|Dataset $samples): Tensor
    {
        $trees = $this->handle();
        $samples = $samples instanceof Dataset ? $samples->features($this->columns) : $samples;
        return new Tensor(Native::make('TensorC', $function, $trees, $samples->handle));
    }

    private function handle(): Handle
    {
        return $this->handle ?? throw new PmlException('The model has no trees yet; call train() first.', 'model');
    }

    abstract protected static function hasClasses(): bool;
}
