<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\PmlException;
use Pml\Tensor;
use Pml\TrainingData;

/**
 * What the two boosted models share.
 *
 * @internal
 */
abstract class Boosting
{
    final protected function __construct(protected readonly Handle $handle)
    {
    }

    /**
     * Trains on all of $data, stopping early on $validation.
     *
     * @param array<string, mixed> $settings
     */
    public static function fit(TrainingData $data, array $settings = [], ?TrainingData $validation = null): static
    {
        if (($data->classes !== null) !== static::hasClasses()) {
            $needs = static::hasClasses() ? 'with' : 'without';
            throw new PmlException(static::class . " needs TrainingData $needs classes", 'setting');
        }
        $json = Json::settings($settings);
        return new static(Native::make('PmlGbdt', 'pml_gbdt_fit', $data->handle, $validation?->handle, $json));
    }

    public static function load(string $folder): static
    {
        $model = new static(Native::make('PmlGbdt', 'pml_gbdt_load', $folder));
        if (($model->describe()['classes'] !== null) !== static::hasClasses()) {
            throw new PmlException("$folder: the model is not a " . static::class, 'model', $folder);
        }
        return $model;
    }

    /** Saves atomically. The folder must be missing, empty or a PML model. */
    public function save(string $folder): void
    {
        Native::call('pml_gbdt_save', $this->handle, $folder);
    }

    /** For each row, a number or the index of its likeliest class. */
    public function predict(Tensor $samples): Tensor
    {
        return new Tensor(Native::make('TensorC', 'pml_gbdt_predict', $this->handle, $samples->handle));
    }

    /** SHAP values of shape (N, outputs, D + 1), with the base last. */
    public function explain(Tensor $samples): Tensor
    {
        return new Tensor(Native::make('TensorC', 'pml_gbdt_explain', $this->handle, $samples->handle));
    }

    /** @return array<array-key, mixed> Its `trees` and `importance`, and training's `rounds` and `warnings`. */
    public function describe(): array
    {
        return Native::json('pml_gbdt_describe', $this->handle);
    }

    abstract protected static function hasClasses(): bool;
}
