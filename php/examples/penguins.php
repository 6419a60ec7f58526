<?php

declare(strict_types=1);

// Trains, saves, loads and predicts: php php/examples/penguins.php [FOLDER]
require __DIR__ . '/../autoload.php';

use Pml\Dataset;
use Pml\Pipeline;

$table = __DIR__ . '/../../data/penguins.csv';
$folder = $argv[1] ?? 'penguins-model';

Pipeline::fit(Dataset::read($table), 'species')->save($folder);

$penguin = [
    'island' => 'Biscoe', 'bill_length_mm' => '48.7', 'bill_depth_mm' => 14.1,
    'flipper_length_mm' => 217, 'body_mass_g' => 5200, 'sex' => null, 'year' => 2008,
];
[$species] = Pipeline::load($folder)->predict([$penguin]);
echo $species, "\n"; // Gentoo
