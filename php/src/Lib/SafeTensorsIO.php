<?php

declare(strict_types=1);

namespace Pml\Lib;

use Pml\Tensor;
use Pml\TensorFile;

/** Whole safetensors files, whose bytes never pass through PHP's memory. */
final class SafeTensorsIO
{
    /**
     * Saves atomically, so tensors that are mapped from an earlier file stay as they are.
     *
     * @param array<array-key, Tensor> $tensors By name.
     * @param array<array-key, string> $metadata
     */
    public static function save(string $path, array $tensors, array $metadata = []): void
    {
        TensorFile::save($path, $tensors, $metadata);
    }

    /**
     * Maps the file: see Tensor::fromMmap(). `TensorFile::open($path)->tensors()` copies it instead.
     *
     * @return array<array-key, Tensor> By name.
     */
    public static function load(string $path): array
    {
        // One mapping serves all, so that a save meanwhile cannot mix two files.
        $file = TensorFile::map($path);
        $tensors = [];
        foreach ($file->names() as $name) {
            $tensors[$name] = Tensor::fromMmap($file, $name);
        }
        return $tensors;
    }
}
