<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\Predictions;

/**
 * Copies the library's predictions into arrays.
 *
 * @internal
 * @phpstan-import-type Tolerated from Predictions
 */
final class PredictionReader
{
    private readonly int $rows;
    /** Clusters are named as classes are, but have no probabilities. */
    private readonly bool $hasClasses;

    /** @param list<int|float|string|bool> $classes None for regression. */
    public function __construct(private readonly Handle $scored, private readonly array $classes)
    {
        [$this->rows, $classCount] = Native::twoSizes('pml_predictions_shape', $scored);
        $this->hasClasses = $classCount > 0;
    }

    /** @return list<int|float|string|bool> */
    public function values(): array
    {
        if ($this->classes === []) {
            return $this->doubles('pml_predictions_values', $this->rows);
        }
        /** @var array<int, int> $indices */
        $indices = unpack('Q*', Native::copied('size_t', $this->rows, 'pml_predictions_classes', $this->scored));
        $values = [];
        foreach ($indices as $index) {
            $values[] = $this->classes[$index];
        }
        return $values;
    }

    /** @return list<list<float>> */
    public function probabilities(): array
    {
        return $this->matrix('pml_predictions_probabilities', count($this->classes));
    }

    public function all(): Predictions
    {
        /** @var list<Tolerated> $tolerated */
        $tolerated = Native::json('pml_predictions_tolerated', $this->scored);
        /** @var list<string> $warnings */
        $warnings = $tolerated === [] ? [] : Native::json('pml_predictions_warnings', $this->scored);
        [$quantiles, $interval] = Native::twoSizes('pml_predictions_range_shape', $this->scored);
        $hasClasses = $this->hasClasses;
        return new Predictions(
            $this->values(),
            $this->classes,
            $hasClasses ? $this->probabilities() : [],
            $tolerated,
            $warnings,
            bounds: $interval > 0 && !$hasClasses ? $this->matrix('pml_predictions_bounds', 2) : [],
            sets: $interval > 0 && $hasClasses ? $this->sets() : [],
            quantiles: $quantiles > 0 ? $this->matrix('pml_predictions_quantiles', $quantiles) : [],
        );
    }

    /** @return list<list<int|float|string|bool>> */
    private function sets(): array
    {
        $width = count($this->classes);
        $flags = Native::copied('bool', $this->rows * $width, 'pml_predictions_sets', $this->scored);
        $sets = [];
        for ($row = 0; $row < $this->rows; $row++) {
            $isMember = static fn (int $class): bool => $flags[$row * $width + $class] !== "\0";
            $sets[] = array_values(array_filter($this->classes, $isMember, ARRAY_FILTER_USE_KEY));
        }
        return $sets;
    }

    /** @return list<list<float>> */
    private function matrix(string $function, int $width): array
    {
        return array_chunk($this->doubles($function, $this->rows * $width), max($width, 1));
    }

    /** @return list<float> */
    private function doubles(string $function, int $count): array
    {
        /** @var array<int, float> $values */
        $values = unpack('d*', Native::copied('double', $count, $function, $this->scored));
        return array_values($values);
    }
}
