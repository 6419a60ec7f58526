<?php

declare(strict_types=1);

namespace Pml;

use Pml\Interfaces\Estimator;
use Pml\Interfaces\Transformer;
use Pml\Internal\Bytes;
use Pml\Internal\FittedPipeline;
use Pml\Internal\Handle;
use Pml\Internal\Job;
use Pml\Internal\Json;
use Pml\Internal\Native;
use Pml\Internal\PipelineTraining;
use Pml\Internal\PredictionReader;
use Pml\Internal\State;
use Pml\Internal\Storable;
use Pml\Transformers\BuiltInTransformer;

/**
 * A schema, fitted transformers and a model: all that it takes to score raw rows.
 *
 * A row has its cells by column name. It needs every column that the model uses, with null or ''
 * for a missing value. Strings may spell numbers and ISO dates. Cells unlike those of training are scored,
 * and reported to Warnings.
 *
 * @phpstan-type Rows iterable<array<array-key, mixed>|object>
 */
final class Pipeline implements Storable
{
    /** Null unless it was made with `new`. */
    private ?PipelineTraining $training;
    private ?FittedPipeline $fitted = null;

    /**
     * A pipeline to train(). Columns without a transformer get those of their role.
     *
     * @param list<Transformer|BuiltInTransformer> $transformers
     * @param Estimator|null $estimator Without one, $settings choose the model.
     * @param array<string, mixed> $settings Those of `pml train`.
     */
    public function __construct(array $transformers = [], ?Estimator $estimator = null, array $settings = [])
    {
        $this->training = new PipelineTraining(array_values($transformers), $estimator, $settings);
    }

    /**
     * Learns to predict the column $target from the others, stopping early on $validation.
     *
     * @param Dataset|Rows $data
     * @param string|list<string>|null $target Several columns, or null for clustering, anomaly and embedding.
     * @param array<string, mixed> $settings Those of `pml train`.
     * @param Dataset|Rows|null $validation
     * @param (callable(Progress): mixed)|null $progress Returning false cancels.
     * @param self|null $start Keeps its transformers and trees, and adds more trees.
     */
    public static function fit(
        Dataset|iterable $data,
        string|array|null $target,
        array $settings = [],
        Dataset|iterable|null $validation = null,
        ?callable $progress = null,
        ?self $start = null,
    ): self {
        $validation = $validation === null ? null : self::table($validation);
        if (is_array($target)) {
            $settings['targets'] = $target;
            $target = null;
        }
        $training = new PipelineTraining([], null, $settings);
        $earlier = $start?->builtIn('start');
        return self::over($training->run(self::table($data), $target, $validation, $progress, $earlier));
    }

    /**
     * Trains what the constructor was given, to predict $target or else the table's label.
     *
     * @param Dataset|Rows $data
     * @param Dataset|Rows|null $validation
     * @param (callable(Progress): mixed)|null $progress Returning false cancels.
     */
    public function train(
        Dataset|iterable $data,
        ?string $target = null,
        Dataset|iterable|null $validation = null,
        ?callable $progress = null,
    ): self {
        $training = $this->training ?? throw new PmlException('Only a pipeline from `new` can train().', 'setting');
        $data = self::table($data);
        $target ??= $data->label() ?? throw new PmlException('Name the target, or give the table a label.', 'setting');
        $validation = $validation === null ? null : self::table($validation);
        if ($this->fitted?->hasOwnParts() === true) {
            // They are trained in place, so after a failure they would not fit the earlier model.
            $this->fitted = null;
        }
        $this->fitted = $training->run($data, $target, $validation, $progress);
        return $this;
    }

    /**
     * Repeats the whole training on $folds folds.
     *
     * @param Dataset|Rows $data
     * @param array<string, mixed> $settings Those of `pml train`.
     * @param (callable(Progress): mixed)|null $progress Returning false cancels.
     * @return array<array-key, mixed> The scores of the `folds`, and under each score's name its `mean` and `std`.
     */
    public static function crossValidate(
        Dataset|iterable $data,
        string $target,
        int $folds = 5,
        array $settings = [],
        ?callable $progress = null,
    ): array {
        $arguments = [self::table($data)->handle, $target, max($folds, 0), Json::settings($settings)];
        return $progress === null
            ? Native::json('pml_pipeline_cross_validate', ...$arguments)
            : Native::json('pml_job_scores', Job::run('pml_job_cross_validate', $arguments, $progress));
    }

    /**
     * Searches for the settings that do best on held-out rows, as `pml tune` does.
     *
     * @param Dataset|Rows $data
     * @param array<string, mixed> $settings Those that do not vary.
     * @param array<string, mixed> $options `trials`, `space`, and `log`, a file from which a second call goes on.
     * @param Dataset|Rows|null $validation
     * @return array{model: self, settings: mixed, trials: mixed}
     */
    public static function tune(
        Dataset|iterable $data,
        string $target,
        array $settings = [],
        array $options = [],
        Dataset|iterable|null $validation = null,
    ): array {
        [$handle, $found] = Native::makeWithJson(
            'PmlPipeline',
            'pml_pipeline_tune',
            self::table($data)->handle,
            $target,
            $validation === null ? null : self::table($validation)->handle,
            Json::settings($settings),
            Json::settings($options),
        );
        $model = self::over(new FittedPipeline($handle));
        return ['model' => $model, 'settings' => $found['settings'] ?? [], 'trials' => $found['trials'] ?? []];
    }

    /**
     * @param bool $cache Keeps the model between requests, until the one in $folder is replaced.
     * @param bool $mapped Leaves trees and weights in their files, so that processes share one copy. Writing to
     *     those files meanwhile, as `cp` does, can kill the process; save() is safe.
     * @param list<class-string> $allowed The classes of any parts of your own.
     */
    public static function load(string $folder, bool $cache = true, bool $mapped = false, array $allowed = []): self
    {
        $options = (string) json_encode(['cache' => $cache, 'mapped' => $mapped, 'foreign' => true]);
        $handle = Native::make('PmlPipeline', 'pml_pipeline_open', $folder, $options);
        return self::over(FittedPipeline::loaded($handle, $allowed));
    }

    /** Lets go of the models that load() kept. */
    public static function clearCache(): void
    {
        Native::call('pml_pipeline_clear_cache');
    }

    /** @param list<class-string> $allowed The classes of any parts of your own. */
    public static function fromBytes(string $bytes, array $allowed = []): self
    {
        return self::fromStored(['model' => State::make('pml_state_from_bytes', new Bytes($bytes))], $allowed);
    }

    /**
     * Reads a LightGBM, XGBoost or CatBoost model.
     *
     * @param array<string, mixed> $options `names`, `levels`, `targets`, `all_rounds` and `missing`.
     */
    public static function import(string $path, array $options = []): self
    {
        $handle = Native::make('PmlPipeline', 'pml_pipeline_import', $path, Json::settings($options));
        return self::over(new FittedPipeline($handle));
    }

    /** Saves atomically. The folder must be missing, empty or a PML model. */
    public function save(string $folder): void
    {
        Native::call('pml_pipeline_save', $this->fitted()->whole(), $folder);
    }

    public function toBytes(): string
    {
        return Native::text('pml_pipeline_to_bytes', $this->fitted()->whole());
    }

    /** The contents of a file in the format `onnx` or `lightgbm`. Notes on its use go to Warnings. */
    public function export(string $format): string
    {
        [$file, $notes] = Native::twoTexts('pml_pipeline_export', $this->fitted()->whole(), $format);
        /** @var list<string> $messages */
        $messages = Json::decode($notes);
        Warnings::pass($messages);
        return $file;
    }

    /** The same pipeline, but a key that a row lacks is a missing value, and no error. It is not saved. */
    public function withMissingKeysAsGaps(bool $asGaps = true): self
    {
        return self::over($this->fitted()->withOptions(['missing_keys_as_gaps' => $asGaps]));
    }

    /** The same pipeline, but a cell unlike those of training is an error, and no warning. It is saved. */
    public function withStrict(bool $strict = true): self
    {
        return self::over($this->fitted()->withOptions(['strict' => $strict]));
    }

    /** The same pipeline, but score() gives bounds or sets that hold the truth for this share of rows. */
    public function withInterval(float $level): self
    {
        return self::over($this->fitted()->withOptions(['interval' => $level]));
    }

    /** The same pipeline, but it predicts the positive class from this probability. It is saved. */
    public function withThreshold(float $threshold): self
    {
        return self::over($this->fitted()->withOptions(['threshold' => $threshold]));
    }

    /** The pipeline of one of several targets, with all that a model of one target has. */
    public function forTarget(string $target): self
    {
        return self::over($this->fitted()->withOptions(['target' => $target]));
    }

    /** The same ranker, but evaluated within the queries of this column. An imported one needs it. */
    public function withQuery(string $column): self
    {
        return self::over($this->fitted()->withOptions(['query' => $column]));
    }

    /**
     * Reads a file of rows to score: the needed columns, with the types of training, and the target
     * if it is there.
     *
     * @param array<string, mixed> $options
     */
    public function read(string $path, array $options = []): Dataset
    {
        $fitted = $this->fitted();
        if ($fitted->transformers !== null) {
            // The library knows only the columns that those transformers give. Text keeps its spelling.
            /** @var array{types?: array<array-key, string>} $options */
            $types = ($options['types'] ?? []) + array_intersect($fitted->inputs(), ['text']);
            return Dataset::read($path, ['types' => $types] + $options);
        }
        $json = Json::settings($options);
        return new Dataset(Native::make('PmlDataset', 'pml_pipeline_read', $fitted->handle, $path, $json));
    }

    /**
     * @param Dataset|Rows $rows
     * @return list<int|float|string|bool> Each row's number or cluster, or its label with the type of training.
     */
    public function predict(Dataset|iterable $rows): array
    {
        return $this->runAndWarn($rows)->values();
    }

    /**
     * All that is predicted, with the columns of `pml predict`. Several targets and embeddings need this.
     *
     * @param Dataset|Rows $rows
     */
    public function predictTable(Dataset|iterable $rows): Dataset
    {
        $scored = $this->fitted()->score($rows);
        Warnings::report($scored);
        return new Dataset(Native::make('PmlDataset', 'pml_predictions_table', $scored));
    }

    /**
     * Like predict(), but each prediction is under the key of its row.
     *
     * @param iterable<array-key, array<array-key, mixed>|object> $rows
     * @return array<array-key, int|float|string|bool>
     */
    public function predictKeyed(iterable $rows): array
    {
        $keyed = [];
        foreach ($rows as $key => $row) {
            if (isset($keyed[$key])) {
                throw new PmlException("Two rows have the key \"$key\".", row: count($keyed) + 1);
            }
            $keyed[$key] = $row;
        }
        return array_combine(array_keys($keyed), $this->predict($keyed));
    }

    /**
     * @param Dataset|Rows $rows
     * @return list<list<float>> For each row, in the order of classes().
     */
    public function probabilities(Dataset|iterable $rows): array
    {
        return $this->runAndWarn($rows)->probabilities();
    }

    /**
     * Labels, probabilities and ranges at once, with what was tolerated. It reports nothing to Warnings.
     *
     * @param Dataset|Rows $rows
     */
    public function score(Dataset|iterable $rows): Predictions
    {
        return (new PredictionReader($this->fitted()->score($rows), $this->classes()))->all();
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
        $pipeline = $this->builtIn('predictBatches()');
        $batches = Native::make('PmlBatches', 'pml_pipeline_predict_batches', $pipeline, $path, $json);
        while (($batch = Native::handles(['PmlDataset'], 'pml_batches_next', $batches)[0]) !== null) {
            yield new Dataset($batch);
        }
        Warnings::reportBatches($batches);
    }

    /**
     * SHAP values: `base`, and each used column's contribution. With more than
     * two classes, each row gets a row for each `class`.
     *
     * @param Dataset|Rows $rows
     */
    public function explain(Dataset|iterable $rows): Dataset
    {
        return $this->explained('pml_pipeline_explain', $rows);
    }

    /**
     * Each row's prediction and its $top strongest reasons, with the columns of `pml explain --top`.
     *
     * @param Dataset|Rows $rows
     */
    public function reasons(Dataset|iterable $rows, int $top = 3): Dataset
    {
        return $this->explained('pml_pipeline_reasons', $rows, max($top, 0));
    }

    /**
     * @param Dataset|Rows $data
     * @param string|null $target The column with the truth, if it is not the one of training.
     * @param string|null $weight The column of row weights.
     * @return array{warnings?: list<string>, ...<string, int|float>}
     *     `rows`, and each score that has a meaning, such as `rmse`. If there are any, as for a model that
     *     does not beat a constant guess, also `warnings`.
     */
    public function evaluate(Dataset|iterable $data, ?string $target = null, ?string $weight = null): array
    {
        $table = $this->labelled($data, $target, $weight);
        /** @var array{warnings?: list<string>, ...<string, int|float>} */
        return Native::json('pml_pipeline_evaluate', $this->fitted()->readyFor($table), $table->handle);
    }

    /**
     * Evaluates in depth: with intervals on the scores, percentage errors, and the coverage of ranges.
     *
     * @param Dataset|Rows $data As for evaluate().
     * @param string|null $cost Such as 'fp=1,fn=5', to find the cheapest threshold.
     * @param string|null $by A column whose values make the `segments`.
     * @return array<array-key, mixed> The keys of `pml eval --json`.
     */
    public function evaluateWith(
        Dataset|iterable $data,
        ?string $cost = null,
        ?string $by = null,
        ?string $target = null,
        ?string $weight = null,
    ): array {
        $table = $this->labelled($data, $target, $weight, $by);
        $options = Json::settings(['cost' => $cost, 'by' => $by]);
        return Native::json('pml_pipeline_evaluate_with', $this->fitted()->readyFor($table), $table->handle, $options);
    }

    /**
     * As evaluateWith(), on a file that is read a batch at a time.
     *
     * @param array<string, mixed> $options `cost`, `by`, `target`, `weight` and `drop_missing_target`.
     * @param array<string, mixed> $reading Those of Dataset::read().
     * @return array<array-key, mixed> The keys of `pml eval --json`.
     */
    public function evaluateFile(string $path, array $options = [], array $reading = []): array
    {
        $pipeline = $this->builtIn('evaluateFile()');
        $json = [Json::settings($options), Json::settings($reading)];
        return Native::json('pml_pipeline_evaluate_file', $pipeline, $path, ...$json);
    }

    /**
     * Scores pipelines on the same rows, each against the first.
     *
     * @param array<array-key, self> $pipelines By name.
     * @param Dataset|Rows $data
     * @return array<array-key, mixed> The keys of `pml compare --json`.
     */
    public static function compare(array $pipelines, Dataset|iterable $data): array
    {
        $handles = array_map(static fn (self $own): Handle => $own->builtIn('compare()'), array_values($pipelines));
        $names = Json::encode(array_map(strval(...), array_keys($pipelines)));
        $pointers = Native::pointers('PmlPipeline', $handles);
        return Native::json('pml_pipeline_compare', $pointers, count($handles), $names, self::table($data)->handle);
    }

    /**
     * Compares new rows, which need no target, with those of training.
     *
     * @param Dataset|Rows|string $rows Or the path of a file of any size.
     * @param array<string, mixed> $options For a file, those of Dataset::read().
     * @return array<array-key, mixed> The keys of `pml drift --json`.
     */
    public function drift(Dataset|iterable|string $rows, array $options = []): array
    {
        if (is_string($rows)) {
            $pipeline = $this->builtIn('drift() of a file');
            return Native::json('pml_pipeline_drift_of_files', $pipeline, $rows, Json::settings($options));
        }
        return Native::json('pml_pipeline_drift', $this->fitted()->handle, $this->fitted()->table($rows)->handle);
    }

    /**
     * @param Dataset|Rows $data As for evaluate().
     * @return array<array-key, float> How much the loss rises when each column is shuffled.
     */
    public function permutationImportance(Dataset|iterable $data, ?string $target = null, ?string $weight = null): array
    {
        $table = $this->labelled($data, $target, $weight);
        /** @var list<array{name: string, importance: float}> $columns */
        $columns = Native::json('pml_pipeline_permutation_importance', $this->fitted()->handle, $table->handle, 0);
        return array_column($columns, 'importance', 'name');
    }

    /**
     * The page of `pml report`, as HTML. An imported model needs the name of its $target.
     *
     * @param string|null $cost As for evaluateWith().
     */
    public function report(Dataset $data, ?string $target = null, ?string $cost = null): string
    {
        $fitted = $this->fitted();
        $options = Json::settings(['target' => $target, 'cost' => $cost]);
        return Native::text('pml_pipeline_report_with', $fitted->handle, $fitted->table($data)->handle, $options);
    }

    /** @return list<Transformer> Those of your own, as they were fitted. */
    public function transformers(): array
    {
        return array_column($this->fitted()->transformers->steps ?? [], 'transformer');
    }

    /** The trained estimator, if PHP runs it. */
    public function estimator(): ?Estimator
    {
        return $this->fitted()->estimator;
    }

    /** @return list<int|float|string|bool> The labels in the order of the probabilities; none for regression. */
    public function classes(): array
    {
        return $this->fitted()->classes();
    }

    /** @return array<array-key, mixed> Its `target` and `columns`, and training's `validation` and `warnings`. */
    public function describe(): array
    {
        return Native::json('pml_pipeline_describe', $this->fitted()->handle);
    }

    /** Equal for equal pipelines, before a save and after a load. */
    public function fingerprint(): string
    {
        return Native::text('pml_pipeline_fingerprint', $this->fitted()->whole());
    }

    public function toStored(): array
    {
        if ($this->fitted !== null) {
            return ['model' => State::make('pml_pipeline_to_state', $this->fitted->whole())];
        }
        return $this->training === null ? [] : [
            'transformers' => $this->training->transformers,
            'estimator' => $this->training->estimator,
            'settings' => $this->training->settings,
        ];
    }

    public static function fromStored(array $values, array $allowed): static
    {
        /**
         * @var array{
         *     model?: State, transformers?: list<Transformer|BuiltInTransformer>, estimator?: ?Estimator,
         *     settings?: array<string, mixed>
         * } $values
         */
        if (!isset($values['model'])) {
            return new self($values['transformers'] ?? [], $values['estimator'] ?? null, $values['settings'] ?? []);
        }
        $handle = Native::make('PmlPipeline', 'pml_pipeline_from_state', $values['model']->handle);
        return self::over(FittedPipeline::loaded($handle, $allowed));
    }

    private static function over(FittedPipeline $fitted): self
    {
        $pipeline = new self();
        $pipeline->training = null;
        $pipeline->fitted = $fitted;
        return $pipeline;
    }

    private function fitted(): FittedPipeline
    {
        return $this->fitted ?? throw new PmlException('The pipeline is not trained yet; call train() first.', 'model');
    }

    /** The library's pipeline, for a job that it does alone. */
    private function builtIn(string $job): Handle
    {
        if ($this->fitted()->hasOwnParts()) {
            throw new PmlException("$job takes no pipeline with parts of your own.", 'setting');
        }
        return $this->fitted()->handle;
    }

    /** @param Dataset|Rows $rows */
    private static function table(Dataset|iterable $rows): Dataset
    {
        return $rows instanceof Dataset ? $rows : Dataset::fromRows($rows);
    }

    /** @param Dataset|Rows $data */
    private function labelled(Dataset|iterable $data, ?string $target, ?string $weight, ?string $by = null): Dataset
    {
        /** @var array{target: ?string, query?: string, targets?: array<array-key, mixed>} $described */
        $described = $this->describe();
        $trained = $described['target'];
        $several = array_map(strval(...), array_keys($described['targets'] ?? []));
        if ($several !== [] && $target !== null) {
            throw new PmlException('Choose one of several targets with forTarget().', 'setting');
        }
        $target ??= $trained ?? ($data instanceof Dataset ? $data->label() : null);
        $others = array_filter([$target, $weight, $by, $described['query'] ?? null, ...$several], is_string(...));
        $table = $this->fitted()->table($data, array_values($others));
        if ($target !== null && $trained !== null && $target !== $trained) {
            $table = $table->withColumns($table->select([$target])->rename($target, $trained));
        }
        $table = $target === null ? $table : $table->withLabel($target);
        return $weight === null ? $table : $table->step('weight', ['column' => $weight]);
    }

    /** @param Dataset|Rows $rows */
    private function runAndWarn(Dataset|iterable $rows): PredictionReader
    {
        $scored = $this->fitted()->score($rows);
        Warnings::report($scored);
        return new PredictionReader($scored, $this->classes());
    }

    /** @param Dataset|Rows $rows */
    private function explained(string $function, Dataset|iterable $rows, int ...$arguments): Dataset
    {
        $fitted = $this->fitted();
        $table = $fitted->table($rows);
        $explained = new Dataset(Native::make('PmlDataset', $function, $fitted->handle, $table->handle, ...$arguments));
        Warnings::report(Native::make('PmlPredictions', 'pml_pipeline_predict', $fitted->handle, $table->handle));
        return $explained;
    }
}
