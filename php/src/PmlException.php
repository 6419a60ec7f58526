<?php

declare(strict_types=1);

namespace Pml;

/** Every failure of PML. Its message says where, and what to do. */
final class PmlException extends \RuntimeException
{
    /**
     * @param string $kind argument, io, parse, shape, setting, data, model, limit or internal;
     *     cancelled; or library, if the library cannot be loaded. More may follow.
     * @param int|null $dataLine The line of $dataFile, counted from 1.
     * @param int|null $row The row of the data, counted from 1.
     */
    public function __construct(
        string $message,
        public readonly string $kind = 'argument',
        public readonly ?string $dataFile = null,
        public readonly ?int $dataLine = null,
        public readonly ?int $row = null,
        public readonly ?string $column = null,
        ?\Throwable $previous = null,
    ) {
        parent::__construct($message, 0, $previous);
    }
}
