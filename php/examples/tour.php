<?php

declare(strict_types=1);

// Three ways to a model, each scored on held-out rows: php php/examples/tour.php
require __DIR__ . '/../autoload.php';

use Pml\{Dataset, DType, GBDTClassifier, Pipeline, Tensor, Trainer, TrainingData};
use Pml\NeuralNetwork\{Layer, Sequential};

$table = __DIR__ . '/../../data/penguins.csv';

[$train, $test] = Dataset::read($table)->drop(['year'])->split(0.2, ['by' => ['stratified' => 'species']]);
$pipeline = Pipeline::fit($train, 'species', [
    'rounds' => 100,
    'transformers' => ['island' => 'one_hot_encoder', 'body_mass_g' => ['kind' => 'imputer', 'fill' => 'median']],
]);
printf("Pipeline %.3f\n", $pipeline->evaluate($test)['accuracy']);

// Whether two numbers have the same sign.
$points = static function (float $step): Tensor {
    $rows = [];
    for ($at = 1; $at <= 500; $at++) {
        $rows[] = [sin($at * $step), cos($at * $step * M_E)];
    }
    return Tensor::fromArray($rows);
};
$signs = static fn (Tensor $points): Tensor => $points->select(1, 0)->mul($points->select(1, 1))->binary('greater', 0);
[$samples, $classes, $unseen] = [$points(1.0), $signs($points(1.0)), $points(0.7)];

$data = new TrainingData($samples, $classes, classes: 2);
$byTrees = GBDTClassifier::fit($data, ['rounds' => 200])->predict($unseen);

$model = new Sequential(
    input: [2],
    layers: [Layer::dense(2, 32), Layer::activation('relu'), Layer::dense(32, 2)],
    loss: 'softmax_cross_entropy',
    optimizer: ['kind' => 'adam_w', 'weight_decay' => 0.001],
);
$network = (new Trainer(['epochs' => 100, 'learning_rate' => 0.02]))->fit($model, $data);
$byNetwork = $network->predict($unseen)->reduce('argmax', 1);

foreach (['Trees' => $byTrees, 'Network' => $byNetwork] as $name => $predicted) {
    $isRight = $predicted->cast(DType::Bool)->binary('equal', $signs($unseen));
    printf("%s %.3f\n", $name, (float) $isRight->cast(DType::F64)->mean()->item());
}
