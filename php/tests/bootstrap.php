<?php

declare(strict_types=1);

require_once __DIR__ . '/../autoload.php';
require_once __DIR__ . '/Support/Scratch.php';
require_once __DIR__ . '/Support/Fpm.php';
require_once __DIR__ . '/Support/TestCase.php';
