<?php

declare(strict_types=1);

// A web page that scores the row in its query string.
require_once __DIR__ . '/../../autoload.php';

$pipeline = Pml\Pipeline::load($_GET['model']);
$ballast = Pml\Tensor::zeros([8192])->add(1);
if (isset($_GET['fail'])) {
    // A warning after the fatal error, and a shutdown function that still needs the model.
    register_shutdown_function(static function () use ($pipeline): void {
        trigger_error('late', E_USER_WARNING);
        echo 'still ', $pipeline->predict([$_GET['row']])[0];
    });
    ini_set('memory_limit', '16M');
    echo str_repeat('x', 1 << 30);
}
$scored = $pipeline->score([$_GET['row']]);
preg_match('/RssAnon:\s+(\d+)/', file_get_contents('/proc/self/status'), $memory);
echo json_encode([
    'answer' => [$scored->values[0], bin2hex(pack('d*', ...$scored->probabilities[0]))],
    'process' => getmypid(),
    'threads' => count(glob('/proc/self/task/*')),
    'kilobytes' => (int) $memory[1],
]);
