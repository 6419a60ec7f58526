<?php

declare(strict_types=1);

require_once __DIR__ . '/../autoload.php';
require_once __DIR__ . '/../examples/Gain.php';
require_once __DIR__ . '/../examples/PerGram.php';
foreach (glob(__DIR__ . '/Support/*.php') as $file) {
    require_once $file;
}
