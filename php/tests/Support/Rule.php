<?php

declare(strict_types=1);

namespace Pml\Tests\Support;

use Pml\Interfaces\Persistable;

/** It holds a closure, so only it can save itself. */
final class Rule implements Persistable
{
    public readonly \Closure $applies;

    public function __construct(private readonly string $word)
    {
        $this->applies = static fn (string $text): bool => str_contains($text, $word);
    }

    public function saveBlobs(): array
    {
        return ['word.txt' => $this->word];
    }

    public static function loadBlobs(array $blobs): static
    {
        return new self($blobs['word.txt']);
    }
}
