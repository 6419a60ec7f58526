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
        $areTables = $data instanceof Dataset && $validation instanceof Dataset;
        if ($areTables && $data->hasTextLabel() && $data->classes() !== $validation->classes()) {
            throw new PmlException('The validation rows must have the classes of the training rows.', 'data');
        }
        $data = $data instanceof Dataset ? self::ofTable($data, $hasClasses, null) : $data;
        if ($validation instanceof Dataset) {
            $validation = self::ofTable($validation, $hasClasses, $data->classes);
        }
        return [$data, $validation];
    }

    private static function ofTable(Dataset $data, bool $hasClasses, ?int $classes): self
    {
        $label = $data->label() ?? throw new PmlException('The table has no label; call withLabel().', 'setting');
        $target = ($hasClasses ? $data->labels() : null) ?? $data->column($label);
        $classes ??= $hasClasses ? max((int) $target->reduce('max')->item() + 1, 2) : null;
        return new self($data->features(), $target, $classes);
    }
}
