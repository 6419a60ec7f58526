<?php

declare(strict_types=1);

// Models as objects, with parts of your own: php php/examples/objects.php [FOLDER]
require __DIR__ . '/../autoload.php';
require __DIR__ . '/Gain.php';
require __DIR__ . '/PerGram.php';

use App\{Gain, PerGram};
use Pml\{Dataset, DType, GBDTClassifier, Pipeline, Progress, Tensor, TreeLearner};
use Pml\Lib\ModelStore;
use Pml\NeuralNetwork\Layers\{Activation, Dense};
use Pml\NeuralNetwork\Sequential;
use Pml\Transformers\{Imputer, OneHotEncoder};

$table = __DIR__ . '/../../data/penguins.csv';
$folder = $argv[1] ?? 'penguins-model';

[$train, $test] = Dataset::fromCSV($table, 'species')->split(0.2);
$pipeline = new Pipeline(
    [new PerGram('bill_length_mm'), new Imputer(fill: 'median'), new OneHotEncoder(['island'])],
    new GBDTClassifier(rounds: 100, learningRate: 0.1),
);
$pipeline->train($train)->save($folder);

$loaded = Pipeline::load($folder, allowed: [PerGram::class]);
printf("Accuracy %.3f\n", $loaded->evaluate($test)['accuracy']);

$deadline = time() + 600;
Pipeline::fit($train, 'species', progress: static function (Progress $step) use ($deadline): bool {
    fprintf(STDERR, "%s: %d of %d\r", $step->stage, $step->done, $step->total);
    return time() < $deadline;
});

$x = Tensor::fromArray([[-1.0], [-0.5], [0.0], [0.5], [1.0]], DType::F32);
$y = $x->mul($x);

$model = new Sequential([1], [new Dense(1, 16), new Activation('tanh'), new Gain(), new Dense(16, 1)]);
for ($step = 0; $step < 1000; $step++) {
    $error = $model->forward($x)->sub($y);
    $model->backward($error->mul(2 / 5)); // the gradient of the mean squared error
    $weights = $model->getStateDict();
    foreach ($model->gradients() as $name => $gradient) {
        $weights[$name] = $weights[$name]->sub($gradient->mul(0.05));
    }
    $model->loadStateDict($weights);
}

ModelStore::save($model, "$folder-network");
$again = ModelStore::load("$folder-network", allowed: [Gain::class]);

$truth = $y->cast(DType::F64)->view([5]);

$learner = new TreeLearner($x, ['learning_rate' => 0.5]);
$scores = Tensor::zeros([5]);
for ($round = 0; $round < 50; $round++) {
    $tree = $learner->grow(gradients: $scores->sub($truth), hessians: Tensor::zeros([5])->add(1));
    $scores = $scores->add($tree->predict($x));
}

$worst = static fn (Tensor $errors): float => (float) $errors->unary('abs')->reduce('max')->item();
printf("Network %.3f\n", $again instanceof Sequential ? $worst($again->predict($x)->sub($y)) : NAN);
printf("Trees %.3f\n", $worst($scores->sub($truth)));
