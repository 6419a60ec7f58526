<?php

declare(strict_types=1);

namespace Pml\Internal;

use FFI\CData;
use Pml\PmlException;

/**
 * Owns one pointer from the library, and frees it once.
 *
 * @internal
 */
final class Handle
{
    private const PROBE = 'probe';
    private const FREE = [
        'TensorC' => 'pml_tensor_free',
        'PmlTensorFile' => 'pml_tensor_file_free',
        'PmlDataset' => 'pml_dataset_free',
        'PmlPipeline' => 'pml_pipeline_free',
        'PmlBatches' => 'pml_batches_free',
        'PmlPredictions' => 'pml_predictions_free',
        'PmlTrainingData' => 'pml_training_data_free',
        'PmlGbdt' => 'pml_gbdt_free',
        'PmlSequential' => 'pml_sequential_free',
        'PmlTrainer' => 'pml_trainer_free',
        'PmlNetwork' => 'pml_network_free',
        'PmlTreeLearner' => 'pml_tree_learner_free',
        'PmlState' => 'pml_state_free',
        'PmlJob' => 'pml_job_free',
    ];

    /** @var array<int, \WeakReference<self>> */
    private static array $alive = [];
    private static ?self $probe = null;
    private static bool $destructorsRun = false;

    public function __construct(private ?CData $pointer, private readonly string $type)
    {
        if (self::$probe === null && $type !== self::PROBE) {
            self::$probe = new self(null, self::PROBE);
            // Registered in two steps, so that it follows the application's shutdown functions.
            register_shutdown_function(register_shutdown_function(...), self::freeAfterFatalError(...));
        }
        self::$alive[spl_object_id($this)] = \WeakReference::create($this);
    }

    public function __destruct()
    {
        self::$destructorsRun = self::$destructorsRun || $this->type === self::PROBE;
        unset(self::$alive[spl_object_id($this)]);
        $this->free();
    }

    /** @return array<never, never> */
    public function __serialize(): array
    {
        throw new PmlException('PML objects cannot be serialized; use save() or toBytes().');
    }

    public function pointer(): CData
    {
        // At the end of a script, PHP runs destructors in any order.
        return $this->pointer ?? throw new PmlException('This object was freed, because the script is ending.');
    }

    public function free(): void
    {
        [$pointer, $this->pointer] = [$this->pointer, null];
        if ($pointer !== null) {
            Native::call(self::FREE[$this->type], $pointer);
        }
    }

    /** PHP runs no destructor after a fatal error or a timeout, but its worker lives on. */
    private static function freeAfterFatalError(): void
    {
        // A later warning would hide the error from error_get_last(), so a destructor is tried instead.
        self::$probe = null;
        if (self::$destructorsRun) {
            return;
        }
        foreach (self::$alive as $reference) {
            $reference->get()?->free();
        }
    }

    private function __clone(): void
    {
    }
}
