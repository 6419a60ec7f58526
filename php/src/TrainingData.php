<?php

declare(strict_types=1);

namespace Pml;

use Pml\Internal\Handle;
use Pml\Internal\Json;
use Pml\Internal\Native;

/** Float samples of shape (N, D) with their target, for boosting or a network without a Pipeline. */
final class TrainingData
{
    public readonly Handle $handle;

    /**
     * @param int|null $classes Makes the targets class indices below this count.
     * @param list<int>|null $categoryCounts Each feature's number of categories, or 0 for a number.
     */
    public function __construct(
        Tensor $samples,
        Tensor $target,
        public readonly ?int $classes = null,
        ?Tensor $weights = null,
        ?array $categoryCounts = null,
    ) {
        $options = Json::settings(['classes' => $classes, 'category_counts' => $categoryCounts]);
        $arguments = [$samples->handle, $target->handle, $weights?->handle, $options];
        $this->handle = Native::make('PmlTrainingData', 'pml_training_data_new', ...$arguments);
    }
}
