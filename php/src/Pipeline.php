<?php

declare(strict_types=1);

namespace Pml;

use Pml\Internal\Bytes;
use Pml\Internal\Handle;
use Pml\Internal\Json;
use Pml\Internal\Native;

/**
 * A schema, fitted transformers and a model: all that it takes to score raw rows.
 *
 * A row has its cells by column name. It needs every column that the model uses, with null or ''
 * for a missing value. Strings may spell numbers and ISO dates. Cells unlike those of training are scored,
 * and reported to Warnings.
 *
 * @phpstan-import-type Tolerated from Predictions
 */
final class Pipeline
{
    /** @var list<int|float|string|bool>|null */
    private ?array $classes = null;

    private function __construct(private readonly Handle $handle)
    {
    }

    /**
     * Learns to predict the column $target from the others, stopping early on $validation.
     *
     * @param array<string, mixed> $settings Those of `pml train`.
     */
    public static function fit(Dataset $data, string $target, array $settings = [], ?Dataset $validation = null): self
    {
        return self::make('pml_pipeline_fit', $data->handle, $target, $validation?->handle, Json::settings($settings));
    }

    /**
     * Repeats the whole training on $folds folds.
     *
     * @param array<string, mixed> $settings Those of `pml train`.
     * @return array<array-key, mixed> The scores of the `folds`, and under each score's name its `mean` and `std`.
     */
    public static function crossValidate(Dataset $data, string $target, int $folds = 5, array $settings = []): array
    {
        $json = Json::settings($settings);
        return Native::json('pml_pipeline_cross_validate', $data->handle, $target, max($folds, 0), $json);
    }

    /** With $cache, the process keeps the model between requests until the one in $folder is replaced. */
    public static function load(string $folder, bool $cache = true): self
    {
        return self::make($cache ? 'pml_pipeline_load_cached' : 'pml_pipeline_load', $folder);
    }

    /** Lets go of the models that load() kept. */
    public static function clearCache(): void
    {
        Native::call('pml_pipeline_clear_cache');
    }

    public static function fromBytes(string $bytes): self
    {
        return self::make('pml_pipeline_from_bytes', new Bytes($bytes));
    }

    /**
     * Reads a LightGBM or XGBoost model.
     *
     * @param array<string, mixed> $options `names`, `levels`, `all_rounds` and `missing`.
     */
    public static function import(string $path, array $options = []): self
    {
        return self::make('pml_pipeline_import', $path, Json::settings($options));
    }

    /** Saves atomically. The folder must be missing, empty or a PML model. */
    public function save(string $folder): void
    {
        Native::call('pml_pipeline_save', $this->handle, $folder);
    }

    public function toBytes(): string
    {
        return Native::text('pml_pipeline_to_bytes', $this->handle);
    }

    /**
     * Reads a file of rows to score: the needed columns, with the types of training, and the target
     * if it is there.
     *
     * @param array<string, mixed> $options
     */
    public function read(string $path, array $options = []): Dataset
    {
        $json = Json::settings($options);
        return new Dataset(Native::make('PmlDataset', 'pml_pipeline_read', $this->handle, $path, $json));
    }

    /**
     * @param Dataset|iterable<array<array-key, mixed>|object> $rows
     * @return list<int|float|string|bool> Each row's number, or its label with the type of training.
     */
    public function predict(Dataset|iterable $rows): array
    {
        return $this->valuesOf($this->runAndWarn($rows));
    }

    /**
     * @param Dataset|iterable<array<array-key, mixed>|object> $rows
     * @return list<list<float>> For each row, in the order of classes().
     */
    public function probabilities(Dataset|iterable $rows): array
    {
        return self::probabilitiesOf($this->runAndWarn($rows));
    }

    /**
     * Labels and probabilities at once, with what was tolerated. It reports nothing to Warnings.
     *
     * @param Dataset|iterable<array<array-key, mixed>|object> $rows
     */
    public function score(Dataset|iterable $rows): Predictions
    {
        $scored = $this->run($rows);
        /** @var list<Tolerated> $tolerated */
        $tolerated = Native::json('pml_predictions_tolerated', $scored);
        /** @var list<string> $warnings */
        $warnings = $tolerated === [] ? [] : Native::json('pml_predictions_warnings', $scored);
        $probabilities = $this->classes() === [] ? [] : self::probabilitiesOf($scored);
        return new Predictions($this->valuesOf($scored), $this->classes(), $probabilities, $tolerated, $warnings);
    }

    /**
     * Scores a file of any size, a batch at a time, with the columns that `pml predict` writes. Warnings
     * come after the last batch.
     *
     * @param array<string, mixed> $options Those of Dataset::read(). `keep` lists columns to copy.
     * @return \Generator<int, Dataset>
     */
    public function predictBatches(string $path, array $options = []): \Generator
    {
        $json = Json::settings($options);
        $batches = Native::make('PmlBatches', 'pml_pipeline_predict_batches', $this->handle, $path, $json);
        while (($batch = Native::next('PmlDataset', 'pml_batches_next', $batches)) !== null) {
            yield new Dataset($batch);
        }
        Warnings::reportBatches($batches);
    }

    /**
     * The SHAP values of boosted trees: `base`, and each used column's contribution. With more than
     * two classes, each row gets a row for each `class`.
     *
     * @param Dataset|iterable<array<array-key, mixed>|object> $rows
     */
    public function explain(Dataset|iterable $rows): Dataset
    {
        $rows = $rows instanceof Dataset ? $rows : iterator_to_array($rows, false);
        // Before it is a table, which would take a column that some rows lack for a missing value.
        $this->runAndWarn($rows);
        if (!$rows instanceof Dataset) {
            $rows = Dataset::fromRows($rows, ['infer_types' => false]);
        }
        return new Dataset(Native::make('PmlDataset', 'pml_pipeline_explain', $this->handle, $rows->handle));
    }

    /**
     * @return array{warnings?: list<string>, ...<string, int|float>}
     *     `rows`, and each score that has a meaning, such as `rmse`. If there are any, as for a model that
     *     does not beat a constant guess, also `warnings`.
     */
    public function evaluate(Dataset $data): array
    {
        /** @var array{warnings?: list<string>, ...<string, int|float>} */
        return Native::json('pml_pipeline_evaluate', $this->handle, $data->handle);
    }

    /** The page of `pml report`, as HTML. An imported model needs the name of its $target. */
    public function report(Dataset $data, ?string $target = null): string
    {
        return Native::text('pml_pipeline_report', $this->handle, $data->handle, $target);
    }

    /** @return list<int|float|string|bool> The labels in the order of the probabilities; none for regression. */
    public function classes(): array
    {
        /** @var list<int|float|string|bool> $classes */
        $classes = $this->classes ?? Native::json('pml_pipeline_classes', $this->handle);
        return $this->classes = $classes;
    }

    /** @return array<array-key, mixed> Its `target` and `columns`, and training's `validation` and `warnings`. */
    public function describe(): array
    {
        return Native::json('pml_pipeline_describe', $this->handle);
    }

    /** Equal for equal pipelines, before a save and after a load. */
    public function fingerprint(): string
    {
        return Native::text('pml_pipeline_fingerprint', $this->handle);
    }

    /** @param Dataset|iterable<array<array-key, mixed>|object> $rows */
    private function run(Dataset|iterable $rows): Handle
    {
        return $rows instanceof Dataset
            ? Native::make('PmlPredictions', 'pml_pipeline_predict', $this->handle, $rows->handle)
            : Native::make('PmlPredictions', 'pml_pipeline_predict_rows', $this->handle, Json::rows($rows));
    }

    /** @param Dataset|iterable<array<array-key, mixed>|object> $rows */
    private function runAndWarn(Dataset|iterable $rows): Handle
    {
        $scored = $this->run($rows);
        Warnings::report($scored);
        return $scored;
    }

    /** @return list<int|float|string|bool> */
    private function valuesOf(Handle $scored): array
    {
        [$rows, $classes] = Native::twoSizes('pml_predictions_shape', $scored);
        if ($classes === 0) {
            return self::doubles('pml_predictions_values', $scored, $rows);
        }
        /** @var array<int, int> $indices */
        $indices = unpack('Q*', Native::copied('size_t', $rows, 'pml_predictions_classes', $scored));
        [$labels, $values] = [$this->classes(), []];
        foreach ($indices as $index) {
            $values[] = $labels[$index];
        }
        return $values;
    }

    /** @return list<list<float>> */
    private static function probabilitiesOf(Handle $scored): array
    {
        [$rows, $classes] = Native::twoSizes('pml_predictions_shape', $scored);
        return array_chunk(self::doubles('pml_predictions_probabilities', $scored, $rows * $classes), max($classes, 1));
    }

    /** @return list<float> */
    private static function doubles(string $function, Handle $scored, int $count): array
    {
        /** @var array<int, float> $values */
        $values = unpack('d*', Native::copied('double', $count, $function, $scored));
        return array_values($values);
    }

    private static function make(string $function, Handle|Bytes|string|null ...$arguments): self
    {
        return new self(Native::make('PmlPipeline', $function, ...$arguments));
    }
}
