<?php

declare(strict_types=1);

namespace Pml;

use Pml\Internal\Native;

/** The pool that large jobs use. No result depends on its size. */
final class Threads
{
    public static function count(): int
    {
        return Native::integer('size_t', 'pml_threads_count');
    }

    /** Sets the size for the process, from 1 to 1024. With 1, no thread is started. */
    public static function setCount(int $count): void
    {
        if ($count < 0) {
            throw new PmlException("threads is $count, but must be from 1 to 1024", 'setting');
        }
        Native::call('pml_threads_set_count', $count);
    }
}
