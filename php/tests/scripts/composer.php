<?php

declare(strict_types=1);

// Installs the package into a fresh project, from `vcs URL` or `artifact FOLDER`. There it trains a pipeline with a
// transformer of its own, and prints what a php-fpm worker predicts with it. Nothing names the library.
require __DIR__ . '/../Support/Scratch.php';
require __DIR__ . '/../Support/Fpm.php';

use Pml\Tests\Support\Fpm;
use Pml\Tests\Support\Scratch;

[, $type, $source] = $argv;
$scratch = new Scratch();
$project = $scratch->path;
putenv('PML_LIBRARY');
putenv("COMPOSER_HOME=$project/home");
$run = static function (string ...$command) use ($project): void {
    $process = proc_open($command, [1 => STDERR], $pipes, $project);
    proc_close($process) === 0 || throw new RuntimeException(implode(' ', $command) . ' failed');
};

mkdir("$project/src");
copy(__DIR__ . '/../../examples/PerGram.php', "$project/src/PerGram.php");
copy(__DIR__ . '/../../../data/penguins.csv', "$project/penguins.csv");
file_put_contents("$project/composer.json", json_encode([
    'repositories' => ['packagist.org' => false],
    'autoload' => ['psr-4' => ['App\\' => 'src/']],
]));
file_put_contents("$project/train.php", <<<'PHP'
    <?php
    require __DIR__ . '/vendor/autoload.php';
    $pipeline = new Pml\Pipeline([new App\PerGram('bill_length_mm')], new Pml\GBDTClassifier(rounds: 30));
    $pipeline->train(Pml\Dataset::fromCSV('penguins.csv', 'species'))->save('model');
    PHP);
file_put_contents("$project/score.php", <<<'PHP'
    <?php
    require __DIR__ . '/vendor/autoload.php';
    $pipeline = Pml\Pipeline::load(__DIR__ . '/model', mapped: true, allowed: [App\PerGram::class]);
    $isMapped = str_contains(file_get_contents('/proc/self/maps'), '/model/estimator/state.safetensors');
    echo $pipeline->predict([$_GET])[0], $isMapped ? ', mapped' : ', copied', ' in ', PHP_SAPI;
    PHP);

$run('composer', '-nq', 'config', 'repositories.pml', $type, $source);
$run('composer', '-nq', 'require', $type === 'vcs' ? 'pml/pml:dev-main' : 'pml/pml');
$run(PHP_BINARY, 'train.php');

$preload = ['opcache.preload' => "$project/vendor/pml/pml/php/preload.php"];
$fpm = new Fpm($preload + Fpm::setups()['preload.php'], namesLibrary: false);
echo $fpm->get("$project/score.php", [
    'island' => 'Biscoe', 'bill_length_mm' => '48.7', 'bill_depth_mm' => '14.1',
    'flipper_length_mm' => '217', 'body_mass_g' => '5200', 'sex' => 'male', 'year' => '2008',
]), "\n";
