<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\Dataset;
use Pml\Interfaces\Transformer;
use Pml\PmlException;

/**
 * A pipeline's fitted transformers that are written in PHP. They change a table before the library sees it.
 *
 * @internal
 * @phpstan-type Step array{
 *     transformer: Transformer, types: array<array-key, string>, outputs: array<array-key, string>
 * }
 */
final class OwnTransformers
{
    /** @param list<Step> $steps Each with the types that its columns and its outputs had in training. */
    public function __construct(public readonly array $steps)
    {
    }

    /**
     * @param list<Transformer> $transformers
     * @return array{self, Dataset} Them, and what they make of $data.
     */
    public static function fit(array $transformers, Dataset $data, string $target): array
    {
        $steps = [];
        foreach ($transformers as $transformer) {
            $input = $data->select($transformer->columns());
            if ($input->types() === [] || isset($input->types()[$target])) {
                throw self::fault($transformer, 'must read at least one column, and not the target');
            }
            $input = self::typed($input, $input->types());
            $transformer->fit($input->withColumns($data->select([$target]))->withLabel($target));
            $output = $transformer->transform($input);
            foreach (array_diff(array_intersect($output->columns(), $data->columns()), $input->columns()) as $name) {
                throw self::fault($transformer, "gives the column \"$name\", which the table has already");
            }
            $step = ['transformer' => $transformer, 'types' => $input->types(), 'outputs' => $output->types()];
            $steps[] = $step;
            $data = self::replace($data, $step, $output);
        }
        return [new self($steps), $data];
    }

    public function apply(Dataset $data): Dataset
    {
        foreach ($this->steps as $step) {
            $input = $data->select(self::names($step['types']));
            $input = self::typed($input, $step['types']);
            $data = self::replace($data, $step, $step['transformer']->transform($input));
        }
        return $data;
    }

    /**
     * @param array<array-key, string> $needed The type of each column that is needed after them.
     * @return array<array-key, string> The same before them.
     */
    public function inputsFor(array $needed): array
    {
        foreach (array_reverse($this->steps) as $step) {
            $needed = $step['types'] + array_diff_key($needed, $step['outputs']);
        }
        return $needed;
    }

    /** @param array<array-key, string> $types */
    private static function typed(Dataset $data, array $types): Dataset
    {
        $given = $data->types();
        foreach ($types as $name => $type) {
            // The table may spell the name in another case.
            $data = isset($given[$name]) ? $data : $data->rename((string) $name, (string) $name);
            try {
                $data = $data->cast((string) $name, $type);
            } catch (PmlException $failure) {
                // As for built-in transformers, a column that had only whole numbers may now have fractions.
                $data = $type === 'integer' ? $data->cast((string) $name, 'float') : throw $failure;
            }
            $data = $type === 'text' ? $data->step('blanks_to_nulls', ['column' => (string) $name]) : $data;
        }
        return $data;
    }

    /** @param Step $step */
    private static function replace(Dataset $data, array $step, Dataset $output): Dataset
    {
        if (count($output) !== count($data)) {
            throw self::fault($step['transformer'], 'gives ' . count($output) . ' rows for ' . count($data));
        }
        $types = $output->types();
        if (count($types) !== count($step['outputs']) || array_diff_key($types, $step['outputs']) !== []) {
            $now = Json::encode($output->columns());
            $before = Json::encode(self::names($step['outputs']));
            throw self::fault($step['transformer'], "gives the columns $now, but in training gave $before");
        }
        // Text that was read as a number has lost its spelling.
        foreach (self::names(array_diff_assoc(array_intersect($step['outputs'], ['text']), $types)) as $name) {
            if (count($output->dropNulls([$name])) > 0) {
                $advice = 'give strings, through fromColumns() or without infer_types';
                throw self::fault($step['transformer'], "gave \"$name\" as text in training, but not now; $advice");
            }
        }
        $replaced = self::names(array_diff_key($step['types'], $step['outputs']));
        return $data->withColumns($output)->drop($replaced);
    }

    /**
     * @param array<array-key, string> $types
     * @return list<string>
     */
    private static function names(array $types): array
    {
        return array_map(strval(...), array_keys($types));
    }

    private static function fault(Transformer $transformer, string $what): PmlException
    {
        return new PmlException(get_debug_type($transformer) . " $what.", 'shape');
    }
}
