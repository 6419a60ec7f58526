//! One round of boosting: gradients, a tree for each output, and new scores.

use super::binned_tree::BinnedTree;
use super::data::BinnedTrainingData;
use super::early_stopping::TrainingScores;
use super::gradients::GradientTable;
use super::leaf_values::{
    MAX_STREAMED_RESIDUALS, Residuals, newton_leaf_values, renew_leaf_values,
};
use super::sampling::Bag;
use super::scores::{Router, RunScores, ScoredRows, Scores, add_values};
use super::sketch::Sketch;
use crate::binning::Columns;
use crate::grow::{GrowthPolicy, RowBuffers, RunContext, TreeGrower, TreeTask, growth_policy};
use crate::objective::Loss;
use crate::paging::Buffer;
use crate::placement::Placement;
use pml_model::Result;
use pml_model::internal::CHUNK_ROWS;
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::parallel;
use pml_tensor::threads;
use std::sync::{Mutex, PoisonError};

/// Everything that changes from round to round.
pub(super) struct Booster<'a> {
    run: &'a RunContext<'a>,
    loss: &'a dyn Loss,
    data: &'a BinnedTrainingData,
    scores: RunScores,
    bag: Bag<'a>,
    gradients: GradientTable<'a>,
    /// Only for vector leaves.
    sketch: Option<Sketch>,
    /// One for each tree of a round.
    policies: Vec<Box<dyn GrowthPolicy>>,
    /// One for each tree that may grow at a time.
    scratch: Vec<TreeScratch>,
}

/// The memory that a tree needs for each row.
struct TreeScratch {
    rows: RowBuffers,
    leaves: Buffer<u16>,
}

impl TreeScratch {
    fn new(placement: &Placement) -> Result<Self> {
        Ok(Self { rows: RowBuffers::new(placement)?, leaves: placement.scratch(placement.rows)? })
    }
}

/// What the trees of a round read.
struct Round<'a> {
    run: &'a RunContext<'a>,
    loss: &'a dyn Loss,
    targets: &'a [f64],
    bag: &'a Bag<'a>,
    gradients: &'a GradientTable<'a>,
    is_streamed: bool,
    validation_columns: Option<&'a Columns>,
    key: u64,
}

/// What one output's tree changes.
struct OutputState<'a> {
    output: usize,
    scores: &'a mut [f64],
    validation_scores: Option<&'a mut [f64]>,
    policy: &'a mut dyn GrowthPolicy,
}

impl<'a> Booster<'a> {
    pub(super) fn new(
        run: &'a RunContext<'a>,
        loss: &'a dyn Loss,
        data: &'a BinnedTrainingData,
        scores: RunScores,
    ) -> Result<Self> {
        let placement = &data.dataset.placement;
        let labels = data.row_labels();
        let trees = if run.settings.vector_leaves { 1 } else { loss.outputs() };
        let policies = (0..trees).map(|_| growth_policy(run.settings)).collect();
        let trees_at_once = if placement.is_batched() { 1 } else { trees.min(threads::count()) };
        // What is written most comes first, while there is memory for it.
        let scratch =
            (0..trees_at_once).map(|_| TreeScratch::new(placement)).collect::<Result<_>>()?;
        let bag = Bag::new(placement, labels, run.settings.row_sample)?;
        let gradients =
            GradientTable::new(placement, loss, labels.targets, &scores.training, &bag)?;
        let sketch = run.settings.vector_leaves.then(|| Sketch::new(placement)).transpose()?;
        Ok(Self { run, loss, data, scores, bag, gradients, sketch, policies, scratch })
    }

    pub(super) fn training(&self) -> TrainingScores<'_> {
        TrainingScores { data: self.data, scores: &self.scores.training }
    }

    pub(super) fn validation(&self) -> Option<ScoredRows<'_>> {
        let labels = self.data.validation.as_ref()?.labels.view();
        Some(ScoredRows { labels, scores: self.scores.validation.as_ref()? })
    }

    /// Moves the scores by a tree that an earlier run of the same fit grew.
    pub(super) fn replay(&mut self, tree: &BinnedTree) {
        let RunContext { level, dataset, .. } = *self.run;
        let placement = &dataset.placement;
        let leaf_count = tree.splits.len() + 1;
        let router = Router::new(level, &tree.splits, &dataset.columns);
        let leaves = &mut self.scratch[0].leaves;
        parallel::for_each(true, leaves.chunks_mut(CHUNK_ROWS).enumerate(), |(chunk, leaves)| {
            router.route_copied(chunk * CHUNK_ROWS, leaves, || placement.touch(2));
        });
        let outputs = self.scores.training.outputs_mut().skip(tree.output);
        for (scores, values) in outputs.zip(tree.values.chunks(leaf_count)) {
            add_to_all(placement, scores, leaves, values);
        }
        if let Some((rows, scores)) =
            self.data.validation.as_ref().zip(self.scores.validation.as_mut())
        {
            let outputs = scores.outputs_mut().skip(tree.output).collect();
            Router::new(level, &tree.splits, &rows.columns).add_to(outputs, &tree.values);
        }
    }

    /// Grows a tree for each output, or one for all, and moves the scores. `key` seeds its random choices.
    pub(super) fn round(&mut self, key: u64) -> Result<Vec<BinnedTree>> {
        let Self { run, loss, data, .. } = *self;
        let targets = data.row_labels().targets;
        self.bag.resample(run.level, key as u32)?;
        self.gradients.update(run.level, loss, targets, &self.scores.training, &self.bag)?;

        let round = Round {
            run,
            loss,
            targets,
            bag: &self.bag,
            gradients: &self.gradients,
            is_streamed: data.streamed.is_some(),
            validation_columns: data.validation.as_ref().map(|rows| &rows.columns),
            key,
        };
        if let Some(sketch) = &mut self.sketch {
            let policy = &mut *self.policies[0];
            let tree = round.vector_tree(sketch, policy, &mut self.scores, &mut self.scratch[0])?;
            return Ok(vec![tree]);
        }
        let mut validation_scores = self.scores.validation.as_mut().map(Scores::outputs_mut);
        let outputs = self.scores.training.outputs_mut().zip(&mut self.policies).enumerate();
        let states = outputs.map(|(output, (scores, policy))| {
            let validation_scores = validation_scores.as_mut().and_then(Iterator::next);
            OutputState { output, scores, validation_scores, policy: policy.as_mut() }
        });
        // Each scratch takes the next output when it is free, so memory grows with the threads, not
        // with the classes.
        let states = Mutex::new(states);
        let next_state = || states.lock().unwrap_or_else(PoisonError::into_inner).next();
        let trees = parallel::map(true, &mut self.scratch, |scratch| {
            std::iter::from_fn(next_state)
                .map(|state| round.tree(state, scratch))
                .collect::<Result<Vec<_>>>()
        });
        let trees = trees.into_iter().collect::<Result<Vec<_>>>()?;
        let mut trees: Vec<BinnedTree> = trees.into_iter().flatten().collect();
        trees.sort_by_key(|tree| tree.output);
        Ok(trees)
    }
}

impl Round<'_> {
    /// Grows one output's tree, gives its leaves their values, and adds those to the scores.
    fn tree(&self, state: OutputState<'_>, scratch: &mut TreeScratch) -> Result<BinnedTree> {
        let RunContext { level, settings, dataset, .. } = *self.run;
        let placement = &dataset.placement;
        let gradients = self.gradients.gradients(state.output);
        let task = TreeTask {
            gradients,
            magnitudes: self.gradients.magnitudes(state.output),
            bag: self.bag.rows(),
            key: mix(self.key, state.output as u64),
        };
        let tree = TreeGrower::grow(self.run, task, state.policy, &mut scratch.rows)?;

        let router = Router::new(level, &tree.splits, &dataset.columns);
        let mut values =
            newton_leaf_values(&router, &tree, &[gradients], settings, &mut scratch.leaves)?;
        if let Some(renewal) = self.loss.leaf_renewal() {
            let residuals = Residuals {
                placement,
                bag: self.bag,
                leaves: &scratch.leaves,
                of_row: |row: usize| self.targets[row] - state.scores[row],
                max_rows: if self.is_streamed { MAX_STREAMED_RESIDUALS } else { usize::MAX },
                seed: mix(task.key, 3) as u32,
            };
            values = renew_leaf_values(renewal, &tree, residuals)?;
        }
        for value in &mut values {
            *value = self.loss.limit_step(*value) * settings.learning_rate;
        }

        add_to_all(placement, state.scores, &scratch.leaves, &values);
        if let Some((columns, scores)) = self.validation_columns.zip(state.validation_scores) {
            Router::new(level, &tree.splits, columns).add_to(vec![scores], &values);
        }
        Ok(BinnedTree::new(tree, state.output, values))
    }

    /// The same for one tree that is shaped by a `sketch`, and has a value for each output in each leaf.
    fn vector_tree(
        &self,
        sketch: &mut Sketch,
        policy: &mut dyn GrowthPolicy,
        scores: &mut RunScores,
        scratch: &mut TreeScratch,
    ) -> Result<BinnedTree> {
        let RunContext { level, settings, dataset, .. } = *self.run;
        let outputs = self.loss.outputs();
        let (gradients, magnitudes) =
            sketch.project(level, self.gradients, outputs, mix(self.key, 1))?;
        let task = TreeTask { gradients, magnitudes, bag: self.bag.rows(), key: mix(self.key, 0) };
        let tree = TreeGrower::grow(self.run, task, policy, &mut scratch.rows)?;

        let router = Router::new(level, &tree.splits, &dataset.columns);
        let gradients: Vec<_> =
            (0..outputs).map(|output| self.gradients.gradients(output)).collect();
        let mut values =
            newton_leaf_values(&router, &tree, &gradients, settings, &mut scratch.leaves)?;
        for value in &mut values {
            *value = self.loss.limit_step(*value) * settings.learning_rate;
        }

        let leaves = &scratch.leaves[..];
        let tasks = scores.training.outputs_mut().zip(values.chunks(tree.leaves.len()));
        parallel::for_each(leaves.len() * outputs > 4 * CHUNK_ROWS, tasks, |(scores, values)| {
            add_to_all(&dataset.placement, scores, leaves, values);
        });
        if let Some((columns, scores)) = self.validation_columns.zip(scores.validation.as_mut()) {
            Router::new(level, &tree.splits, columns)
                .add_to(scores.outputs_mut().collect(), &values);
        }
        Ok(BinnedTree::new(tree, 0, values))
    }
}

fn add_to_all(placement: &Placement, scores: &mut [f64], leaves: &[u16], values: &[f64]) {
    let tasks = scores.chunks_mut(CHUNK_ROWS).zip(leaves.chunks(CHUNK_ROWS));
    parallel::for_each(true, tasks, |(scores, leaves)| {
        placement.touch(2);
        add_values(scores, leaves, values);
    });
}
