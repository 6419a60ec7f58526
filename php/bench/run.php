<?php

declare(strict_types=1);

// A row's cost from PHP, loading in a php-fpm request, and the memory of four workers: cargo xtask bench php
require __DIR__ . '/../autoload.php';
require __DIR__ . '/../tests/Support/Scratch.php';
require __DIR__ . '/../tests/Support/Fpm.php';

use Pml\Dataset;
use Pml\Pipeline;
use Pml\Tests\Support\Fpm;
use Pml\Tests\Support\Scratch;

$median = static function (array $nanoseconds): float {
    sort($nanoseconds);
    return $nanoseconds[intdiv(count($nanoseconds), 2)] / 1000;
};

mt_srand(1);
$rows = [];
for ($at = 0; $at < 20_000; $at++) {
    $row = ['city' => 'city ' . mt_rand(1, 20)];
    for ($column = 1; $column < 28; $column++) {
        $row["x$column"] = mt_rand(0, 100_000) / 1000;
    }
    $rows[] = $row + ['y' => $row['x1'] * $row['x2'] / 50 + $row['x3'] + mt_rand(0, 50) > 120];
}
$scratch = new Scratch();
$folder = "$scratch->path/model";
Pipeline::fit(Dataset::fromRows($rows), 'y', ['preset' => 'plain', 'rounds' => 100, 'leaves' => 63])->save($folder);
$pipeline = Pipeline::load($folder);

echo 'PHP ', PHP_VERSION, "; 100 trees of 63 leaves on 28 columns; medians in microseconds\n\n";
$strings = array_map(static fn (array $row): array => array_map(strval(...), $row), $rows);
$cases = [
    'one row of numbers' => array_chunk($rows, 1),
    'one row of strings' => array_chunk($strings, 1),
    'each of 1,000 rows of numbers' => array_chunk($rows, 1000),
    'each of 1,000 rows of strings' => array_chunk($strings, 1000),
];
foreach ($cases as $name => $batches) {
    $times = [];
    foreach ($batches as $batch) {
        $start = hrtime(true);
        $pipeline->predict($batch);
        $times[] = (hrtime(true) - $start) / count($batch);
    }
    printf("%-30s %8.1f\n", $name, $median($times));
}

printf("\n%-30s %8s %12s %12s %10s\n", 'in a php-fpm request', 'declare', 'load, kept', 'load, anew', 'first row');
foreach (Fpm::setups() as $name => $ini) {
    $fpm = new Fpm($ini);
    $times = [];
    foreach ([0, 1] as $cache) {
        foreach (array_slice($rows, 0, 500) as $row) {
            $page = $fpm->get(
                __DIR__ . '/request.php',
                ['model' => $folder, 'cache' => $cache, 'row' => json_encode($row)],
            );
            $times[$cache][] = json_decode($page) ?? throw new RuntimeException($page);
        }
    }
    $of = static fn (int $cache, int $stage): float => $median(array_column($times[$cache], $stage));
    printf("%-30s %8.1f %12.1f %12.1f %10.1f\n", $name, $of(1, 0), $of(1, 1), $of(0, 1), $of(1, 2));
}

// The proportional set size counts a shared page once, divided among the processes that use it.
$megabytes = static function (int $process): float {
    preg_match('/^Pss:\s+(\d+)/m', file_get_contents("/proc/$process/smaps_rollup"), $found);
    return $found[1] * 1024 / 1e6;
};
$large = [
    'trees' => ['rounds' => 9600, 'leaves' => 255, 'min_leaf_rows' => 1, 'learning_rate' => 0.001],
    'network' => ['model' => 'mlp', 'hidden' => [5000, 5000], 'epochs' => 1],
];
printf("\n%-30s %8s %12s %12s %10s\n", 'four workers', 'MB saved', 'MB in all', 'first load', 'one row');
foreach ($large as $name => $settings) {
    $table = Dataset::fromRows($name === 'trees' ? $rows : array_slice($rows, 0, 256))->drop(['y']);
    Pipeline::fit($table, 'x27', $settings + ['preset' => 'plain'])->save($folder);
    foreach (['copied' => 0, 'mapped' => 1] as $how => $mapped) {
        $fpm = new Fpm(Fpm::setups()['preload.php'], workers: 4);
        $byWorker = [];
        for ($request = 0; $request < 100 || count($byWorker) < 4; $request++) {
            $query = ['model' => $folder, 'cache' => 1, 'mapped' => $mapped, 'row' => json_encode($rows[$request])];
            $page = $fpm->get(__DIR__ . '/request.php', $query);
            $reply = json_decode($page) ?? throw new RuntimeException($page);
            $byWorker[$reply[3]][] = $reply;
        }
        printf(
            "%-30s %8.0f %12.0f %12.0f %10.0f\n",
            "$name, $how",
            filesize("$folder/estimator/state.safetensors") / 1e6,
            array_sum(array_map($megabytes, array_keys($byWorker))),
            $median(array_column(array_column($byWorker, 0), 1)),
            $median(array_column(array_merge(...$byWorker), 2)),
        );
        unset($fpm);
    }
}
