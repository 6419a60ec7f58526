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
 * @phpstan-type Step array{transformer: Transformer, types: array<array-key, string>, outputs: list<string>}
 */
final class OwnTransformers
{
    /** @param list<Step> $steps Each with the types of its columns in training. */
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
            $step = ['transformer' => $transformer, 'types' => $input->types(), 'outputs' => $output->columns()];
            $steps[] = $step;
            $data = self::replace($data, $step, $output);
        }
        return [new self($steps), $data];
    }

    public function apply(Dataset $data): Dataset
    {
        foreach ($this->steps as $step) {
            $input = $data->select(array_map(strval(...), array_keys($step['types'])));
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
            $needed = $step['types'] + array_diff_key($needed, array_flip($step['outputs']));
        }
        return $needed;
    }

    /** @param array<array-key, string> $types */
    private static function typed(Dataset $data, array $types): Dataset
    {
        foreach ($types as $name => $type) {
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
        if (array_fill_keys($output->columns(), true) != array_fill_keys($step['outputs'], true)) {
            $names = Json::encode($output->columns()) . ', but in training gave ' . Json::encode($step['outputs']);
            throw self::fault($step['transformer'], "gives the columns $names");
        }
        $replaced = array_diff(array_map(strval(...), array_keys($step['types'])), $step['outputs']);
        return $data->withColumns($output)->drop(array_values($replaced));
    }

    private static function fault(Transformer $transformer, string $what): PmlException
    {
        return new PmlException(get_debug_type($transformer) . " $what.", 'shape');
    }
}
