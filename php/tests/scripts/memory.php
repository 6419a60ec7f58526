<?php

declare(strict_types=1);

// Goes through the calls that pass handles both ways, for valgrind to watch.
require __DIR__ . '/../../autoload.php';
require __DIR__ . '/../../examples/Gain.php';
require __DIR__ . '/../../examples/PerGram.php';

use App\{Gain, PerGram};
use Pml\{Dataset, GBDTClassifier, Pipeline, PmlException, Tensor, Trainer, TreeLearner};
use Pml\Lib\{ModelStore, SafeTensorsIO};
use Pml\NeuralNetwork\Layers\{BatchNorm, Dense};
use Pml\NeuralNetwork\Sequential;

$folder = $argv[1];
$data = Dataset::fromCSV(__DIR__ . '/../../../data/penguins.csv', 'species')->dropNulls()->drop(['island', 'sex']);
$rows = $data->slice(0, 10)->toRows();

$layers = [new Dense(5, 4), new BatchNorm(4), new Gain(), new Dense(4, 3)];
$network = new Sequential([5], $layers, 'softmax_cross_entropy', trainer: new Trainer(['epochs' => 2]));
foreach ([new GBDTClassifier(rounds: 2), $network] as $estimator) {
    $settings = $estimator instanceof Sequential ? [] : ['preset' => 'plain'];
    $pipeline = new Pipeline([new PerGram('bill_length_mm')], $estimator, $settings);
    $pipeline->train($data, progress: static fn () => true)->save($folder);
    Pipeline::load($folder, mapped: true, allowed: [PerGram::class, Gain::class])->predict($rows);
}
$network->backward($network->forward(Tensor::zeros([2, 5])));

try {
    Pipeline::fit($data, 'species', ['preset' => 'plain'], progress: static fn () => false);
    exit(1);
} catch (PmlException) {
    $plain = Pipeline::fit($data, 'species', ['preset' => 'plain', 'rounds' => 2]);
    $plain->predictKeyed($rows);
}

$tree = (new TreeLearner($data->samples()))->grow($data->column('year'), $data->column('year'));
ModelStore::save((object) ['tree' => $tree, 'plain' => $plain, 'x' => $data->labels()], $folder);
$loaded = ModelStore::load($folder, [stdClass::class], mapped: true);
SafeTensorsIO::save("$folder.safetensors", ModelStore::extractTensors($loaded));
SafeTensorsIO::load("$folder.safetensors")['x']->toArray();
Pipeline::clearCache();
echo "done\n";
