<?php

declare(strict_types=1);

// Prints the bits of each prediction: score.php MODEL TABLE table|values|strings
require __DIR__ . '/../../autoload.php';

[, $folder, $table, $form] = $argv;
$pipeline = Pml\Pipeline::load($folder);
$lines = array_map(str_getcsv(...), file($table, FILE_IGNORE_NEW_LINES));
$names = array_shift($lines);
$scored = $pipeline->score(match ($form) {
    'table' => $pipeline->read($table),
    'values' => $pipeline->read($table)->toRows(),
    'strings' => array_map(static fn (array $cells): array => array_combine($names, $cells), $lines),
});
foreach (array_merge(...$scored->probabilities) ?: $scored->values as $value) {
    echo bin2hex(pack('E', $value)), "\n";
}
