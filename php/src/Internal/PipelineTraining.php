<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\Dataset;
use Pml\Interfaces\Classifier;
use Pml\Interfaces\Estimator;
use Pml\Interfaces\Transformer;
use Pml\NeuralNetwork\Sequential;
use Pml\PmlException;
use Pml\Progress;
use Pml\Tensor;
use Pml\TrainingData;
use Pml\Transformers\BuiltInTransformer;

/**
 * Trains a pipeline that is given as objects. The built-in ones become settings for the library.
 *
 * @internal
 */
final class PipelineTraining
{
    /** The settings that have a say in the columns' roles. */
    private const OF_ROLES = ['role', 'weight', 'task', 'drop_missing_target', 'time_zone', 'valid_by_group'];

    /** @var array<array-key, Tensor>|null Those that a Sequential had before the first run. */
    private ?array $firstWeights = null;

    /**
     * @param list<Transformer|BuiltInTransformer> $transformers
     * @param array<array-key, mixed> $settings
     */
    public function __construct(
        public readonly array $transformers,
        public readonly ?Estimator $estimator,
        public readonly array $settings,
    ) {
        $earlier = [];
        foreach ($transformers as $transformer) {
            self::checkOrder($earlier, $transformer);
            $earlier[] = $transformer;
        }
    }

    /** @param (callable(Progress): mixed)|null $progress */
    public function run(
        Dataset $data,
        ?string $target,
        ?Dataset $validation,
        ?callable $progress,
        ?Handle $start = null,
    ): FittedPipeline {
        $own = array_filter($this->transformers, static fn (object $step): bool => $step instanceof Transformer);
        $transformers = null;
        if ($own !== [] && $target !== null) {
            [$transformers, $data] = OwnTransformers::fit(array_values($own), $data, $data->spelling($target));
            $validation = $validation === null ? null : $transformers->apply($validation);
        }
        $settings = $this->withEstimator();
        $json = Json::settings($target === null ? $settings : $this->withTransformers($settings, $data, $target));
        $arguments = [$data->handle, $target, $validation?->handle];
        if ($this->estimator instanceof Sequential) {
            // Each run starts afresh, as it does for trees.
            $this->estimator->loadStateDict($this->firstWeights ??= $this->estimator->getStateDict());
        }
        if ($this->estimator !== null && !$this->estimator instanceof Boosting) {
            return self::trainEstimator($this->estimator, [...$arguments, $json], $transformers, $progress);
        }
        if ($progress === null && $start === null) {
            $pipeline = Native::make('PmlPipeline', 'pml_pipeline_fit', ...[...$arguments, $json]);
            return new FittedPipeline($pipeline, $transformers);
        }
        $job = Job::run('pml_job_fit_pipeline', [...$arguments, $start, $json], $progress);
        return new FittedPipeline(Native::make('PmlPipeline', 'pml_job_pipeline', $job), $transformers);
    }

    /**
     * @param list<Handle|string|null> $arguments Those of pml_pipeline_fit.
     * @param (callable(Progress): mixed)|null $progress
     */
    private static function trainEstimator(
        Estimator $estimator,
        array $arguments,
        ?OwnTransformers $transformers,
        ?callable $progress,
    ): FittedPipeline {
        $arguments[] = $estimator instanceof Sequential;
        /** @var array{Handle, Handle} $prepared */
        $prepared = Native::handles(['PmlPipeline', 'PmlState'], 'pml_pipeline_prepare', ...$arguments);
        $pipeline = $prepared[0];
        $rows = new State($prepared[1]);
        $data = self::trainingData($rows->child('training'));
        $hasValidation = in_array('validation', $rows->contents()['children'], true);
        if (!$estimator instanceof Sequential) {
            if ($hasValidation) {
                throw new PmlException('Your own estimator takes no validation rows; evaluate() them.', 'setting');
            }
            $estimator->train($data);
            return new FittedPipeline($pipeline, $transformers, $estimator);
        }
        $validation = $hasValidation ? self::trainingData($rows->child('validation')) : null;
        $network = $estimator->trainInPlace($data, $validation, $progress);
        // The library's own estimator has a logit for each class.
        if (!$estimator->isBuiltIn() || $estimator->lossName() === 'binary_cross_entropy') {
            return new FittedPipeline($pipeline, $transformers, $estimator);
        }
        $whole = Native::make('PmlPipeline', 'pml_pipeline_with_network', $pipeline, $network);
        return new FittedPipeline($whole, $transformers);
    }

    private static function trainingData(State $rows): TrainingData
    {
        /** @var array{classes: ?int, category_counts: list<int>} $settings */
        $settings = $rows->contents()['settings'];
        /** @var array{samples: Tensor, target: Tensor, weights?: Tensor} $tensors */
        $tensors = $rows->tensors();
        ['classes' => $classes, 'category_counts' => $counts] = $settings;
        $weights = $tensors['weights'] ?? null;
        return new TrainingData($tensors['samples'], $tensors['target'], $classes, $weights, $counts);
    }

    /** @return array<array-key, mixed> The settings, with those that the estimator implies. */
    private function withEstimator(): array
    {
        $estimator = $this->estimator;
        if ($estimator === null) {
            return $this->settings;
        }
        $hasClasses = $estimator instanceof Sequential ? $estimator->hasClasses() : $estimator instanceof Classifier;
        $implied = ['task' => $hasClasses ? 'classification' : 'regression'];
        $implied += $estimator instanceof Boosting ? ['model' => 'gbdt'] + $estimator->settings : [];
        foreach (array_keys(array_intersect_key($implied, $this->settings)) as $name) {
            if ($implied[$name] !== $this->settings[$name]) {
                throw new PmlException("The estimator and the settings disagree about $name.", 'setting');
            }
        }
        return $implied + $this->settings;
    }

    /**
     * @param array<array-key, mixed> $settings
     * @return array<array-key, mixed> Them, with the built-in transformers by column.
     */
    private function withTransformers(array $settings, Dataset $data, string $target): array
    {
        $chains = [];
        $roles = null;
        foreach ($this->transformers as $transformer) {
            if (!$transformer instanceof BuiltInTransformer) {
                continue;
            }
            ['columns' => $columns, 'role' => $role, 'settings' => $step] = $transformer->toStored();
            $columns ??= array_keys($roles ??= self::roles($settings, $data, $target), $role, true);
            foreach ($columns as $column) {
                $name = $data->spelling((string) $column);
                $first = $chains[$name] ?? null;
                $chains[$name] = $first === null ? $step : ['kind' => 'chain', 'first' => $first, 'second' => $step];
            }
        }
        if ($chains !== [] && isset($settings['transformers'])) {
            throw new PmlException('Give built-in transformers as objects or as a setting, not both.', 'setting');
        }
        return $chains === [] ? $settings : ['transformers' => $chains] + $settings;
    }

    /**
     * @param array<array-key, mixed> $settings
     * @return array<array-key, string> The role that training would give each column, so that ids stay out.
     */
    private static function roles(array $settings, Dataset $data, string $target): array
    {
        $json = Json::settings(array_intersect_key($settings, array_flip(self::OF_ROLES)));
        $types = ['PmlPipeline', 'PmlState'];
        [$pipeline] = Native::handles($types, 'pml_pipeline_prepare', $data->handle, $target, null, $json, false);
        /** @var array{columns: list<array{name: string, role: string}>} $described */
        $described = Native::json('pml_pipeline_describe', $pipeline);
        /** @var array{margin?: string|list<string>} $settings */
        $margins = (array) ($settings['margin'] ?? []);
        return array_diff_key(array_column($described['columns'], 'role', 'name'), array_flip($margins));
    }

    /**
     * Transformers in PHP run before the library's, so they must not seem to follow one.
     *
     * @param list<Transformer|BuiltInTransformer> $earlier
     */
    private static function checkOrder(array $earlier, Transformer|BuiltInTransformer $transformer): void
    {
        $columns = $transformer instanceof Transformer ? $transformer->columns() : [];
        foreach ($earlier as $other) {
            $shared = $other instanceof BuiltInTransformer ? $other->toStored()['columns'] ?? $columns : [];
            if (array_intersect($shared, $columns) !== []) {
                $advice = 'put ' . $transformer::class . ' before ' . $other::class . ', or give them other columns';
                throw new PmlException("Transformers of your own run first; $advice.", 'setting');
            }
        }
    }
}
