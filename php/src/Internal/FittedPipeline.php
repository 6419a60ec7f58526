<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\Dataset;
use Pml\Interfaces\Classifier;
use Pml\Interfaces\Estimator;
use Pml\NeuralNetwork\Sequential;
use Pml\Tensor;

/**
 * The library's pipeline, with the parts that PHP runs before and inside it.
 *
 * @internal
 * @phpstan-import-type Step from OwnTransformers
 */
final class FittedPipeline
{
    /** @var list<int|float|string|bool>|null */
    private ?array $classes = null;
    /** @var array<array-key, string>|null */
    private ?array $inputs = null;
    private bool $missingKeysAsGaps = false;

    public function __construct(
        public readonly Handle $handle,
        public readonly ?OwnTransformers $transformers = null,
        public readonly ?Estimator $estimator = null,
    ) {
    }

    /** @param list<string> $allowed */
    public static function loaded(Handle $handle, array $allowed): self
    {
        $parts = Native::handles(['PmlState', 'PmlState'], 'pml_pipeline_foreign_parts', $handle);
        /** @var array{steps: list<Step>, inputs: array<array-key, string>}|null $saved */
        $saved = $parts[0] === null ? null : ObjectReader::read(new State($parts[0]), $allowed);
        /** @var Estimator|null $estimator */
        $estimator = $parts[1] === null ? null : ObjectReader::read(new State($parts[1]), $allowed);
        $loaded = new self($handle, $saved === null ? null : new OwnTransformers($saved['steps']), $estimator);
        $loaded->inputs = $saved['inputs'] ?? null;
        return $loaded;
    }

    /** The library's pipeline with the present state of PHP's parts, to be saved. */
    public function whole(): Handle
    {
        if (!$this->hasOwnParts()) {
            return $this->handle;
        }
        $steps = $this->transformers?->steps;
        $saved = $steps === null ? null : ['steps' => $steps, 'inputs' => $this->inputs()];
        $state = static fn (mixed $part): ?Handle
            => $part === null ? null : (new ObjectWriter($part))->toState()->handle;
        $arguments = [$this->handle, $state($saved), $state($this->estimator)];
        return Native::make('PmlPipeline', 'pml_pipeline_with_foreign_parts', ...$arguments);
    }

    public function hasOwnParts(): bool
    {
        return $this->transformers !== null || $this->estimator !== null;
    }

    /**
     * @param array{
     *     strict?: bool, missing_keys_as_gaps?: bool, interval?: float, threshold?: float,
     *     target?: string, query?: string
     * } $options
     */
    public function withOptions(array $options): self
    {
        $handle = Native::make('PmlPipeline', 'pml_pipeline_with_options', $this->handle, Json::settings($options));
        $changed = new self($handle, $this->transformers, $this->estimator);
        $changed->inputs = $this->inputs;
        $changed->missingKeysAsGaps = $options['missing_keys_as_gaps'] ?? $this->missingKeysAsGaps;
        return $changed;
    }

    /** @return list<int|float|string|bool> */
    public function classes(): array
    {
        /** @var list<int|float|string|bool> $classes */
        $classes = $this->classes ?? Native::json('pml_pipeline_classes', $this->handle);
        return $this->classes = $classes;
    }

    /** @return array<array-key, string> The columns that scoring needs, with their types in training. */
    public function inputs(): array
    {
        if ($this->inputs === null) {
            /**
             * @var array{
             *     columns: list<array{name: string, type: string, role: string}>,
             *     settings: array{margin?: list<string>}
             * } $described
             */
            $described = Native::json('pml_pipeline_describe', $this->handle);
            $types = array_fill_keys($described['settings']['margin'] ?? [], 'float');
            foreach ($described['columns'] as $column) {
                if ($column['role'] !== 'ignored') {
                    $types[$column['name']] = $column['type'];
                }
            }
            $this->inputs = $this->transformers?->inputsFor($types) ?? $types;
        }
        return $this->inputs;
    }

    /**
     * The table that the library takes for $rows.
     *
     * @param Dataset|iterable<array<array-key, mixed>|object> $rows
     * @param list<string> $others The columns to keep beside those that scoring needs.
     */
    public function table(Dataset|iterable $rows, array $others = []): Dataset
    {
        if (!$rows instanceof Dataset) {
            $needed = array_map(strval(...), array_keys($this->inputs() + array_flip($others)));
            $rows = Dataset::fromRows($rows, [
                'infer_types' => false,
                'columns' => $needed,
                'missing_keys_as_gaps' => $this->missingKeysAsGaps,
            ]);
        }
        return $this->transformers?->apply($rows) ?? $rows;
    }

    /** The library's pipeline, ready to predict and evaluate what table() gave. */
    public function readyFor(Dataset $table): Handle
    {
        $estimator = $this->estimator;
        if ($estimator === null) {
            return $this->handle;
        }
        $features = new Tensor(Native::make('TensorC', 'pml_pipeline_features', $this->handle, $table->handle));
        $hasClasses = ($estimator instanceof Classifier || $estimator instanceof Sequential) && $this->classes() !== [];
        $outputs = $hasClasses ? $estimator->probabilities($features) : $estimator->predict($features);
        return Native::make('PmlPipeline', 'pml_pipeline_with_outputs', $this->handle, $outputs->handle);
    }

    /**
     * @param Dataset|iterable<array<array-key, mixed>|object> $rows
     * @return Handle The predictions.
     */
    public function score(Dataset|iterable $rows): Handle
    {
        if (!$rows instanceof Dataset && $this->hasOwnParts()) {
            $rows = iterator_to_array($rows, false);
        }
        if ($rows instanceof Dataset || ($this->hasOwnParts() && $rows !== [])) {
            $table = $this->table($rows);
            return Native::make('PmlPredictions', 'pml_pipeline_predict', $this->readyFor($table), $table->handle);
        }
        $columns = is_array($rows) ? Columns::of($rows) : null;
        if ($columns === null) {
            return Native::make('PmlPredictions', 'pml_pipeline_predict_rows', $this->handle, Json::rows($rows));
        }
        [$names, $numbers, $others] = $columns;
        $arguments = [$this->handle, $names, $numbers->handle, $others];
        return Native::make('PmlPredictions', 'pml_pipeline_predict_columns', ...$arguments);
    }
}
