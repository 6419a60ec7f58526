<?php

declare(strict_types=1);

namespace Pml\Tests\Support;

use Pml\Interfaces\Classifier;
use Pml\DType;
use Pml\Tensor;
use Pml\TrainingData;

/** Prefers the class whose mean is nearest. */
final class Centroids implements Classifier
{
    /** @var list<Tensor> */
    private array $means = [];

    public function train(TrainingData $data): void
    {
        for ($class = 0; $class < $data->classes; $class++) {
            $isIn = $data->target->binary('equal', $class)->cast(DType::F64);
            $this->means[$class] = $isIn->matmul($data->samples)->div($isIn->sum());
        }
    }

    public function probabilities(Tensor $samples): Tensor
    {
        $nearness = static fn (Tensor $mean) => $samples->sub($mean)->binary('pow', 2)->reduce('sum', 1, true)->mul(-1);
        return Tensor::concatenate(array_map($nearness, $this->means), 1)->along('softmax');
    }

    public function predict(Tensor $samples): Tensor
    {
        return $this->probabilities($samples)->reduce('argmax', 1);
    }
}
