<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\Tensor;

/**
 * A network's tensors under PyTorch's names, such as `2.weight` for the `weight` of layer 2.
 *
 * @internal
 */
final class StateDict
{
    /**
     * @param list<array<array-key, Tensor>> $layers
     * @return array<string, Tensor>
     */
    public static function joined(array $layers): array
    {
        $all = [];
        foreach ($layers as $index => $tensors) {
            foreach ($tensors as $name => $tensor) {
                $all["$index.$name"] = $tensor;
            }
        }
        return $all;
    }

    /**
     * @param array<array-key, Tensor> $all
     * @return array<array-key, Tensor>
     */
    public static function ofLayer(array $all, int $index): array
    {
        $tensors = [];
        foreach ($all as $name => $tensor) {
            if (str_starts_with((string) $name, "$index.")) {
                $tensors[substr((string) $name, strlen("$index."))] = $tensor;
            }
        }
        return $tensors;
    }
}
