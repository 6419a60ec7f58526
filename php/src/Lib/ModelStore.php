<?php

declare(strict_types=1);

namespace Pml\Lib;

use Pml\GBDTClassifier;
use Pml\GBDTRegressor;
use Pml\Internal\Native;
use Pml\Internal\ObjectReader;
use Pml\Internal\ObjectWriter;
use Pml\Internal\State;
use Pml\Internal\Storable;
use Pml\NeuralNetwork\Network;
use Pml\Pipeline;
use Pml\PmlException;
use Pml\Tensor;

/** Saves any object as a model folder: its plain state in config.json, and its tensors as safetensors. */
final class ModelStore
{
    /** The models that every language can load, by their kind. */
    private const NATIVE = [
        'pipeline' => Pipeline::class,
        'gbdt.regressor' => GBDTRegressor::class,
        'gbdt.classifier' => GBDTClassifier::class,
        'nn.network' => Network::class,
    ];

    /** @return array<array-key, mixed> Its properties, with arrays for objects, and without tensors and handles. */
    public static function toArray(object $object): array
    {
        /** @var array<array-key, mixed>|string $plain An enum or a time is a string. */
        $plain = (new ObjectWriter($object, asksStateful: false))->toPlain();
        return (array) $plain;
    }

    /** @return array<array-key, Tensor> By path, such as `layers.0.weight`. A Stateful names its own. */
    public static function extractTensors(object $object): array
    {
        return self::nativePart($object)?->tensors() ?? (new ObjectWriter($object))->tensors();
    }

    /** Saves atomically. The folder must be missing, empty or a PML model. */
    public static function save(object $object, string $folder): void
    {
        $state = self::nativePart($object) ?? (new ObjectWriter($object))->toState();
        Native::call('pml_state_save', $state->handle, $folder);
    }

    /**
     * @param list<class-string> $allowed The classes that it may build, beside PML's own.
     * @param bool $mapped Leaves tensors in their files: see Pipeline::load().
     */
    public static function load(string $folder, array $allowed = [], bool $mapped = false): object
    {
        $state = State::make('pml_state_load', $folder, $mapped);
        $native = self::NATIVE[$state->contents()['kind']] ?? null;
        try {
            /** @var object */
            return $native === null
                ? ObjectReader::read($state, $allowed)
                : $native::fromStored(['model' => $state], $allowed);
        } catch (PmlException $failure) {
            throw new PmlException("$folder: {$failure->getMessage()}", $failure->kind, $folder, previous: $failure);
        }
    }

    /** The whole of a trained pipeline, network or set of trees. */
    private static function nativePart(object $object): ?State
    {
        /** @var array{model?: State} $stored */
        $stored = $object instanceof Storable ? $object->toStored() : [];
        return $stored['model'] ?? null;
    }
}
