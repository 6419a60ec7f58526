<?php

declare(strict_types=1);

namespace Pml;

use Pml\Internal\Handle;
use Pml\Internal\Native;

/**
 * Where scoring reports the cells that were unlike those of training, such as an unseen category.
 *
 * @phpstan-import-type Tolerated from Predictions
 */
final class Warnings
{
    private static ?\Closure $handler = null;

    /** @var array<string, true> The columns and kinds of fault that the error log has been told of. */
    private static array $logged = [];

    /**
     * Sends each warning to $handler, such as a PSR-3 logger's `$logger->warning(...)`. With null
     * they go to PHP's error log again, once for each column and kind of fault.
     *
     * @param (callable(string, Tolerated|array{}): mixed)|null $handler It takes the message and any counts.
     */
    public static function setHandler(?callable $handler): void
    {
        self::$handler = $handler === null ? null : $handler(...);
    }

    /** @internal */
    public static function report(Handle $scored): void
    {
        if (Native::integer('size_t', 'pml_predictions_warning_count', $scored) === 0) {
            return;
        }
        /** @var list<string> $messages */
        $messages = Native::json('pml_predictions_warnings', $scored);
        /** @var list<Tolerated> $tolerated */
        $tolerated = Native::json('pml_predictions_tolerated', $scored);
        $handler = self::$handler ?? self::logOnce(...);
        foreach ($tolerated as $at => $counts) {
            $handler($messages[$at], $counts);
        }
    }

    /**
     * Passes on the warnings about a file, which have no counts.
     *
     * @internal
     */
    public static function reportBatches(Handle $batches): void
    {
        /** @var list<string> $messages */
        $messages = Native::json('pml_batches_warnings', $batches);
        self::pass($messages);
    }

    /**
     * @internal
     * @param list<string> $messages
     */
    public static function pass(array $messages): void
    {
        foreach ($messages as $message) {
            if (self::$handler === null) {
                error_log("PML warning: $message");
            } else {
                (self::$handler)($message, []);
            }
        }
    }

    /**
     * Unlike trigger_error(), this prints nothing into a page, and no framework makes it an exception.
     *
     * @param Tolerated $counts
     */
    private static function logOnce(string $message, array $counts): void
    {
        $key = $counts['column'] . ' ' . implode(' ', array_keys(array_filter($counts)));
        if (!isset(self::$logged[$key])) {
            self::$logged[$key] = true;
            error_log("PML warning: $message");
        }
    }
}
