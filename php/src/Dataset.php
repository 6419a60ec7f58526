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
    /** @internal */
    public function __construct(public readonly Handle $handle)
    {
    }

    /**
     * Reads CSV or Parquet from a file, a folder or a pattern.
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
     * @param array<string, mixed> $options `types`, `date_order` and `infer_types`.
     */
    public static function fromRows(iterable $rows, array $options = []): self
    {
        return self::make('pml_dataset_from_rows', Json::rows($rows), Json::settings($options));
    }

    /** The columns are named `column_1` and so on, and `label`. */
    public static function fromTensors(Tensor $samples, ?Tensor $labels = null): self
    {
        return self::make('pml_dataset_from_tensors', $samples->handle, $labels?->handle);
    }

    /** @param list<self> $tables Their columns are matched by name. */
    public static function stack(array $tables): self
    {
        $handles = array_map(static fn (self $table): Handle => $table->handle, array_values($tables));
        return self::make('pml_dataset_stack', Native::pointers('PmlDataset', $handles), count($handles));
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

    /** @return list<array<array-key, int|float|string|bool|null>> A missing value is null, and a date ISO text. */
    public function toRows(): array
    {
        $json = Native::text('pml_dataset_to_rows', $this->handle);
        /** @var list<array<array-key, int|float|string|bool|null>> $rows */
        $rows = Json::decode($json);
        /** @var list<array{name: string, type: string}> $columns */
        $columns = str_contains($json, 'inf"') ? $this->describe()['columns'] : [];
        foreach ($columns as ['name' => $name, 'type' => $type]) {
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

    /** Switches to tensor mode, and gives all columns as one matrix. Text is an error. */
    public function samples(): Tensor
    {
        return new Tensor(Native::makeTwo('TensorC', 'pml_dataset_tensors', $this->handle, null)[0]);
    }

    /** @return array{Tensor, Tensor} Like samples(), but with the column $label apart, and second. */
    public function tensors(string $label): array
    {
        [$samples, $labels] = Native::makeTwo('TensorC', 'pml_dataset_tensors', $this->handle, $label);
        return [new Tensor($samples), new Tensor($labels)];
    }

    /**
     * @param array<string, mixed> $options `seed`, and `by`, such as `['stratified' => 'species']`.
     * @return array{self, self} The rows to train on, and those held out.
     */
    public function split(float $validFraction, array $options = []): array
    {
        $json = Json::settings($options);
        [$train, $valid] = Native::makeTwo('PmlDataset', 'pml_dataset_split', $this->handle, $validFraction, $json);
        return [new self($train), new self($valid)];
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
        return $this->step('rename', ['column' => $column, 'to' => $to]);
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

    /** @param array<string, mixed> $settings */
    private function step(string $kind, array $settings): self
    {
        return self::make('pml_dataset_apply', $this->handle, Json::encode([['kind' => $kind] + $settings]));
    }

    private static function make(string $function, Handle|Bytes|\FFI\CData|string|int|null ...$arguments): self
    {
        return new self(Native::make('PmlDataset', $function, ...$arguments));
    }
}
