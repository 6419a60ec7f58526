<?php

declare(strict_types=1);

namespace Pml\Tests\Support;

/** A temporary folder, which is removed with the object. */
final class Scratch
{
    public readonly string $path;

    public function __construct()
    {
        $this->path = sys_get_temp_dir() . '/pml-' . bin2hex(random_bytes(8));
        mkdir($this->path);
    }

    public function __destruct()
    {
        $entries = new \RecursiveDirectoryIterator($this->path, \FilesystemIterator::SKIP_DOTS);
        foreach (new \RecursiveIteratorIterator($entries, \RecursiveIteratorIterator::CHILD_FIRST) as $path => $entry) {
            $entry->isDir() && !$entry->isLink() ? rmdir($path) : unlink($path);
        }
        rmdir($this->path);
    }
}
