<?php

declare(strict_types=1);

// For `opcache.preload`. Under `ffi.enable=preload`, PHP's default, only preloaded code may use FFI.
require_once __DIR__ . '/autoload.php';

foreach (['/src/*.php', '/src/*/*.php', '/src/*/*/*.php'] as $pattern) {
    foreach (glob(__DIR__ . $pattern) ?: [] as $file) {
        require_once $file;
    }
}
Pml\Lib\TensorEngine::preload();
