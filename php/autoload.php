<?php

declare(strict_types=1);

// Loads the package without Composer.
spl_autoload_register(static function (string $class): void {
    $file = __DIR__ . '/src/' . strtr(substr($class, strlen('Pml\\')), '\\', '/') . '.php';
    if (str_starts_with($class, 'Pml\\') && is_file($file)) {
        require $file;
    }
});
