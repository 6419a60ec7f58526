<?php

declare(strict_types=1);

namespace Pml\Internal;

use Pml\Interfaces\Layer;
use Pml\PmlException;
use Pml\Progress;

/**
 * Follows training that runs on a thread of the library, and runs PHP's share of it on this one.
 *
 * @internal
 */
final class Job
{
    /**
     * @param list<Handle|string|int|null> $arguments
     * @param (callable(Progress): mixed)|null $progress
     * @param list<Layer> $layers Those of the network, which the job names by their index.
     * @return Handle The finished job, which has the result.
     */
    public static function run(string $function, array $arguments, ?callable $progress, array $layers = []): Handle
    {
        $job = Native::make('PmlJob', $function, ...$arguments);
        try {
            while (Native::integer('bool', 'pml_job_next', $job) === 1) {
                [$request] = Native::handles(['PmlState'], 'pml_job_request', $job);
                if ($request !== null) {
                    $answer = self::answer(new State($request), $layers);
                    Native::call('pml_job_reply', $job, $answer->handle);
                } elseif ($progress !== null && $progress(self::progress($job)) === false) {
                    throw new PmlException('Training was cancelled.', 'cancelled');
                }
            }
        } catch (\Throwable $failure) {
            // The exception's trace may hold the job, which would train on meanwhile.
            $job->free();
            throw $failure;
        }
        return $job;
    }

    private static function progress(Handle $job): Progress
    {
        /** @var array{string, int, int, float} $values */
        $values = Native::values(['char*', 'size_t', 'size_t', 'double'], 'pml_job_progress', $job);
        [$stage, $done, $total, $score] = $values;
        return new Progress($stage, $done, $total, is_nan($score) ? null : $score);
    }

    /** @param list<Layer> $layers */
    private static function answer(State $request, array $layers): State
    {
        /** @var array{kind: string, settings: array{id: int, training?: bool}} $contents */
        $contents = $request->contents();
        $layer = $layers[$contents['settings']['id']];
        if ($contents['kind'] === 'backward') {
            $inputGradient = $layer->backward($request->tensor('output_gradient'));
            return State::of(['input_gradient' => $inputGradient], ['gradients' => State::of($layer->gradients())]);
        }
        $layer->loadStateDict($request->child('parameters')->tensors() + $layer->getStateDict());
        $isTraining = $contents['settings']['training'] ?? false;
        return State::of(['output' => $layer->forward($request->tensor('input'), $isTraining)]);
    }
}
