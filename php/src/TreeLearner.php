<?php

declare(strict_types=1);

namespace Pml;

use Pml\Internal\Handle;
use Pml\Internal\Json;
use Pml\Internal\Native;

/** Grows one tree at a time, for a boosting loop of your own. The samples are binned once. */
final class TreeLearner
{
    private readonly Handle $handle;

    /**
     * @param array<string, mixed> $settings Those of boosting that shape a tree, such as `leaves`.
     * @param list<int>|null $categoryCounts Each feature's number of categories, or 0 for a number.
     */
    public function __construct(Tensor $samples, array $settings = [], ?array $categoryCounts = null)
    {
        $counts = $categoryCounts === null ? null : Json::encode($categoryCounts);
        $json = Json::settings($settings);
        $this->handle = Native::make('PmlTreeLearner', 'pml_tree_learner_new', $samples->handle, $counts, $json);
    }

    /** A tree whose leaves hold the Newton step times the learning rate. Add its predictions to your scores. */
    public function grow(Tensor $gradients, Tensor $hessians): GBDTRegressor
    {
        $arguments = [$this->handle, $gradients->handle, $hessians->handle];
        return GBDTRegressor::over(Native::make('PmlGbdt', 'pml_tree_learner_grow', ...$arguments));
    }
}
