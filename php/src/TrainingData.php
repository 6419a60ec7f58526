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
        public readonly Tensor $samples,
        public readonly Tensor $target,
        public readonly ?int $classes = null,
        public readonly ?Tensor $weights = null,
        public readonly ?array $categoryCounts = null,
    ) {
        $options = Json::settings(['classes' => $classes, 'category_counts' => $categoryCounts]);
        $arguments = [$samples->handle, $target->handle, $weights?->handle, $options];
        $this->handle = Native::make('PmlTrainingData', 'pml_training_data_new', ...$arguments);
    }

    /**
     * Training and validation rows, from tables with a label where they are not yet of this class.
     *
     * @internal
     * @return array{self, ?self}
     */
    public static function pair(self|Dataset $data, self|Dataset|null $validation, bool $hasClasses): array
    {
        $table = $data instanceof Dataset ? $data : null;
        $data = $data instanceof Dataset ? self::ofTable($data, $data, $hasClasses, null) : $data;
        if ($validation instanceof Dataset) {
            $validation = self::ofTable($validation, $table ?? $validation, $hasClasses, $data->classes);
        }
        return [$data, $validation];
    }

    /** @param Dataset $training It decides the order of the columns and of the classes. */
    private static function ofTable(Dataset $data, Dataset $training, bool $hasClasses, ?int $classes): self
    {
        $label = $data->label() ?? throw new PmlException('The table has no label; call withLabel().', 'setting');
        $isText = $hasClasses && $training->hasTextLabel();
        $target = $isText ? $training->classIndicesOf($data) : $data->column($label);
        if ($hasClasses) {
            $classes ??= $isText ? count($training->classes()) : max((int) $target->reduce('max')->item() + 1, 2);
        }
        return new self($data->features($training->featureNames()), $target, $classes);
    }
}
