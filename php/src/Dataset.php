<?php

declare(strict_types=1);

namespace Pml;

use Pml\Internal\Bytes;
use Pml\Internal\Handle;
use Pml\Internal\Json;
use Pml\Internal\Native;

/** A table of named columns. Each step gives a new table. */
final class Dataset implements \Countable
{
    /**
     * @internal
     * @param bool $samplesHoldLabel As they do after fromTensors().
     * @param Handle|null $allLabels The label column before rows were left out, which decides the classes.
     */
    public function __construct(
        public readonly Handle $handle,
        private readonly ?string $label = null,
        private readonly bool $samplesHoldLabel = false,
        private readonly ?Handle $allLabels = null,
    ) {
    }

    /**
     * Reads a file, and marks the column to predict. A file of nothing but numbers is in tensor mode at
     * once, and any other in ETL mode until samples() is called.
     *
     * @param string|int|null $label A name, or a position from 0. A negative one counts from the end.
     * @param array<string, mixed> $options Those of read().
     */
    public static function fromCSV(string $path, string|int|null $label = null, array $options = []): self
    {
        $data = self::read($path, $options);
        if (is_int($label)) {
            $names = $data->columns();
            $label = $names[$label < 0 ? count($names) + $label : $label]
                ?? throw new PmlException("$path: there is no column at position $label", 'setting', $path);
        }
        return $label === null ? $data : $data->withLabel($label);
    }

    /**
     * Reads a table from a file, a folder or a pattern.
     *
     * @param array<string, mixed> $options
     */
    public static function read(string $path, array $options = []): self
    {
        return self::make('pml_dataset_read', $path, Json::settings($options));
    }

    /** @param array<string, mixed> $options */
    public static function fromBytes(string $contents, array $options = []): self
    {
        return self::make('pml_dataset_from_bytes', new Bytes($contents), Json::settings($options));
    }

    /**
     * A column of strings gets the type that it would have in a CSV file.
     *
     * @param iterable<array<array-key, mixed>|object> $rows
     * @param array<string, mixed> $options `types`, `date_order`, `infer_types`, `columns` and
     *     `missing_keys_as_gaps`.
     */
    public static function fromRows(iterable $rows, array $options = []): self
    {
        return self::make('pml_dataset_from_rows', Json::rows($rows), Json::settings($options));
    }

    /** The columns are named `column_1` and so on, and `label`. */
    public static function fromTensors(Tensor $samples, ?Tensor $labels = null): self
    {
        $handle = Native::make('PmlDataset', 'pml_dataset_from_tensors', $samples->handle, $labels?->handle);
        return new self($handle, $labels === null ? null : 'label', samplesHoldLabel: true);
    }

    /** @param array<array-key, Tensor|list<mixed>> $columns By name: a tensor with one axis, or a list of cells. */
    public static function fromColumns(array $columns): self
    {
        $table = self::fromRows([]);
        foreach ($columns as $name => $cells) {
            $table = $table->withColumns(self::ofColumn((string) $name, $cells));
        }
        return $table;
    }

    /** @param list<self> $tables Their columns are matched by name. */
    public static function stack(array $tables): self
    {
        $handles = array_map(static fn (self $table): Handle => $table->handle, array_values($tables));
        $pointers = Native::pointers('PmlDataset', $handles);
        $stacked = Native::make('PmlDataset', 'pml_dataset_stack', $pointers, count($handles));
        return $tables === [] ? new self($stacked) : reset($tables)->alike($stacked);
    }

    /** The number of rows. */
    public function count(): int
    {
        return Native::integer('size_t', 'pml_dataset_rows', $this->handle);
    }

    /** Whether the columns are views of tensors, and not Arrow arrays. */
    public function isTensorMode(): bool
    {
        return Native::integer('int', 'pml_dataset_mode', $this->handle) === Native::constant('PML_MODE_TENSOR');
    }

    /** @return array<array-key, mixed> `rows`, `columns`, and the read's `guesses` and `warnings`. */
    public function describe(): array
    {
        return Native::json('pml_dataset_describe', $this->handle);
    }

    /** @return array<array-key, mixed> For each column its `name`, range, and `quantiles` or `commonest` levels. */
    public function summary(): array
    {
        return Native::json('pml_dataset_summary', $this->handle);
    }

    /** @return list<string> The names of the columns. */
    public function columns(): array
    {
        return array_map(strval(...), array_keys($this->types()));
    }

    /** @return array<array-key, string> Each column's type, by its name. */
    public function types(): array
    {
        /** @var array{columns: list<array{name: string, type: string}>} $described */
        $described = $this->describe();
        return array_column($described['columns'], 'type', 'name');
    }

    /** The same table, with the column to predict marked. */
    public function withLabel(string $column): self
    {
        return new self($this->step('label', ['column' => $column])->handle, $this->spelling($column));
    }

    /** The name of the column to predict. */
    public function label(): ?string
    {
        return $this->label;
    }

    /** That column as floats, if there is one. Text becomes each row's index in classes(). */
    public function labels(): ?Tensor
    {
        if ($this->label === null || !$this->hasTextLabel()) {
            return $this->label === null ? null : $this->column($this->label);
        }
        return $this->classIndicesOf($this);
    }

    /**
     * The index of each label of $other among this table's classes.
     *
     * @internal
     */
    public function classIndicesOf(self $other): Tensor
    {
        $arguments = [$other->handle, $this->label, $this->allLabels ?? $this->handle];
        return new Tensor(Native::make('TensorC', 'pml_dataset_class_indices', ...$arguments));
    }

    /** @return list<int|float|string|bool> The label's distinct values, sorted. A subset keeps all of them. */
    public function classes(): array
    {
        $labels = $this->allLabels ?? $this->handle;
        /** @var list<int|float|string|bool> */
        return $this->label === null ? [] : Native::json('pml_dataset_classes', $labels, $this->label);
    }

    /** @internal */
    public function hasTextLabel(): bool
    {
        return $this->label !== null && $this->types()[$this->label] === 'text';
    }

    /** @return list<array<array-key, int|float|string|bool|null>> A missing value is null, and a date ISO text. */
    public function toRows(): array
    {
        $json = Native::text('pml_dataset_to_rows', $this->handle);
        /** @var list<array<array-key, int|float|string|bool|null>> $rows */
        $rows = Json::decode($json);
        foreach (str_contains($json, 'inf"') ? $this->types() : [] as $name => $type) {
            foreach ($type === 'float' ? $rows : [] as $at => $row) {
                if (is_string($row[$name])) {
                    $rows[$at][$name] = $row[$name] === 'inf' ? INF : -INF;
                }
            }
        }
        return $rows;
    }

    /** One column as floats, with NaN for a missing value. */
    public function column(string $name): Tensor
    {
        return new Tensor(Native::make('TensorC', 'pml_dataset_column', $this->handle, $name));
    }

    /**
     * Switches to tensor mode, and gives the columns as one matrix. Text is an error. A label from
     * fromCSV() or withLabel() is left out.
     */
    public function samples(): Tensor
    {
        if ($this->hasTextLabel()) {
            return $this->select($this->featureNames())->samples();
        }
        return $this->matrices($this->samplesHoldLabel ? null : $this->label)[0];
    }

    /**
     * @internal
     * @return list<string> All columns but the label.
     */
    public function featureNames(): array
    {
        return array_values(array_filter($this->columns(), fn (string $name): bool => $name !== $this->label));
    }

    /**
     * The samples for a model that takes numbers alone.
     *
     * @internal
     * @param list<string>|null $columns Those that it was trained on, if it knows them.
     */
    public function features(?array $columns): Tensor
    {
        if ($columns === null) {
            throw new PmlException('The model knows no column names; pass it samples(), in the order of training.');
        }
        return $columns === $this->featureNames() && !$this->samplesHoldLabel
            ? $this->samples()
            : $this->select($columns)->samples();
    }

    /** @return array{Tensor, Tensor} Like samples(), but with the column $label apart, and second. */
    public function tensors(string $label): array
    {
        /** @var array{Tensor, Tensor} */
        return $this->matrices($label);
    }

    /**
     * @param array<string, mixed> $options `seed`, and `by`, such as `['stratified' => 'species']`.
     * @return array{self, self} The rows to train on, and those held out.
     */
    public function split(float $validFraction, array $options = []): array
    {
        $json = Json::settings($options);
        $types = ['PmlDataset', 'PmlDataset'];
        /** @var array{Handle, Handle} $parts */
        $parts = Native::handles($types, 'pml_dataset_split', $this->handle, $validFraction, $json);
        return [$this->subset($parts[0]), $this->subset($parts[1])];
    }

    /**
     * Divides a file of any size into the files $train and $test, as `pml split` does.
     *
     * @param array<string, mixed> $options Those of split(), `test_share` and `spreadsheet`.
     * @param array<string, mixed> $reading Those of read().
     * @return array{train_rows: int, test_rows: int, warnings: list<string>}
     */
    public static function splitFile(
        string $path,
        string $train,
        string $test,
        array $options = [],
        array $reading = [],
    ): array {
        /** @var array{train_rows: int, test_rows: int, warnings: list<string>} */
        return Native::json('pml_split_file', $path, $train, $test, Json::settings($options), Json::settings($reading));
    }

    /** With the columns of $other, each in place of any of its name. */
    public function withColumns(self $other): self
    {
        return $this->alike(Native::make('PmlDataset', 'pml_dataset_with_columns', $this->handle, $other->handle));
    }

    /** @param list<string> $columns */
    public function select(array $columns): self
    {
        return $this->step('select', ['columns' => array_values($columns)]);
    }

    /** @param list<string> $columns */
    public function drop(array $columns): self
    {
        return $this->step('drop', ['columns' => array_values($columns)]);
    }

    public function rename(string $column, string $to): self
    {
        $renamed = $this->step('rename', ['column' => $column, 'to' => $to]);
        $wasLabel = $this->label !== null && $renamed->label === null;
        return $wasLabel ? new self($renamed->handle, $to, $this->samplesHoldLabel) : $renamed;
    }

    /** @param string $to integer, float, boolean, text, date or timestamp. */
    public function cast(string $column, string $to): self
    {
        return $this->step('cast', ['column' => $column, 'to' => $to]);
    }

    /** @param string $is equal, not_equal, less, less_equal, greater or greater_equal. A missing value never passes. */
    public function filter(string $column, string $is, int|float|string|bool $value): self
    {
        return $this->step('filter', ['column' => $column, 'is' => $is, 'value' => $value]);
    }

    /** @param list<string>|null $columns Null for all. */
    public function dropNulls(?array $columns = null): self
    {
        return $this->step('drop_nulls', ['columns' => $columns === null ? null : array_values($columns)]);
    }

    public function fillNulls(string $column, int|float|string|bool $value): self
    {
        return $this->step('fill_nulls', ['column' => $column, 'value' => $value]);
    }

    /** Ties keep their order, and missing values come last. */
    public function sort(string $column, bool $descending = false): self
    {
        return $this->step('sort', ['column' => $column, 'descending' => $descending]);
    }

    /** The rows from $start up to $end, cut to the table's length. */
    public function slice(int $start, ?int $end = null): self
    {
        return $this->step('slice', ['start' => $start, 'end' => $end]);
    }

    /** @param list<int> $rows Counted from 0. */
    public function take(array $rows): self
    {
        return $this->step('take', ['rows' => array_values($rows)]);
    }

    public function shuffle(int $seed = 0): self
    {
        return $this->step('shuffle', ['seed' => $seed]);
    }

    /**
     * @internal
     * @param array<string, mixed> $settings
     */
    public function step(string $kind, array $settings): self
    {
        $json = Json::encode([['kind' => $kind] + $settings]);
        $handle = Native::make('PmlDataset', 'pml_dataset_apply', $this->handle, $json);
        $changesLabels = in_array($kind, ['cast', 'fill_nulls'], true) && $this->label !== null
            && $this->spelling((string) $settings['column']) === $this->label;
        return $changesLabels ? $this->alike($handle) : $this->subset($handle);
    }

    /**
     * A column's name as the table spells it, which may differ in case or spacing.
     *
     * @internal
     */
    public function spelling(string $column): string
    {
        return (new self($this->handle))->select([$column])->columns()[0];
    }

    /** @param Tensor|list<mixed> $cells */
    private static function ofColumn(string $name, Tensor|array $cells): self
    {
        if (is_array($cells)) {
            $rows = array_map(static fn (mixed $cell): object => (object) [$name => $cell], $cells);
            return self::fromRows($rows, ['infer_types' => false]);
        }
        if (count($cells->shape()) !== 1) {
            throw new PmlException("The tensor for the column \"$name\" must have one axis.", 'shape', column: $name);
        }
        $matrix = $cells->cast(DType::F64)->copy()->view([$cells->size(), 1]);
        return self::fromTensors($matrix)->rename('column_1', $name);
    }

    /** Another table with this one's label, if it still has that column. */
    private function alike(Handle $handle, ?Handle $allLabels = null): self
    {
        $table = new self($handle);
        $keepsLabel = $this->label !== null && isset($table->types()[$this->label]);
        return $keepsLabel ? new self($handle, $this->label, $this->samplesHoldLabel, $allLabels) : $table;
    }

    /** The same for one whose labels are some of this one's, and so keep their classes. */
    private function subset(Handle $handle): self
    {
        if ($this->label === null) {
            return new self($handle);
        }
        return $this->alike($handle, $this->allLabels ?? (new self($this->handle))->select([$this->label])->handle);
    }

    /** @return list<Tensor> The samples, and the labels if there is a $label. */
    private function matrices(?string $label): array
    {
        $handles = array_filter(Native::handles(['TensorC', 'TensorC'], 'pml_dataset_tensors', $this->handle, $label));
        return array_values(array_map(static fn (Handle $handle): Tensor => new Tensor($handle), $handles));
    }

    private static function make(string $function, Handle|Bytes|\FFI\CData|string|int|null ...$arguments): self
    {
        return new self(Native::make('PmlDataset', $function, ...$arguments));
    }
}
