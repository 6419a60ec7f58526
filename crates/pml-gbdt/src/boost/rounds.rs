//! One round of boosting.

use super::bag::Bag;
use super::data::BinnedTrainingData;
use super::gradients::GradientTable;
use super::loss::Loss;
use super::scores::{Router, RunScores, Scores, add_values};
use super::{CHUNK_ROWS, leaves};
use crate::bins::Columns;
use crate::forest::Tree;
use crate::labels::Labels;
use crate::tree::{Grower, Workspace, grow};
use pml_model::Result;
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::memory::AlignedBuffer;
use pml_tensor::internal::parallel;
use pml_tensor::threads;
use std::sync::{Mutex, PoisonError};

/// The rows that only measure the model.
pub(super) struct Validation<'a> {
    pub(super) labels: Labels<'a>,
    pub(super) scores: Scores,
    columns: &'a Columns,
}

/// Everything that changes from round to round.
pub(super) struct Booster<'a> {
    pub(super) scores: Scores,
    pub(super) validation: Option<Validation<'a>>,
    grower: &'a Grower<'a>,
    loss: &'a Loss,
    targets: &'a [f64],
    bag: Bag,
    gradients: GradientTable,
    /// For each output, the gain that a split of its next tree will probably need.
    bars: Vec<f64>,
    /// One for each tree that may grow at a time.
    benches: Vec<Bench>,
}

struct Bench {
    workspace: Workspace,
    leaves: AlignedBuffer<u16>,
}

/// What one output's tree changes.
struct Job<'a> {
    output: usize,
    scores: &'a mut [f64],
    validation_scores: Option<&'a mut [f64]>,
    bar: &'a mut f64,
}

/// What the trees of a round read.
struct Round<'a> {
    grower: &'a Grower<'a>,
    loss: &'a Loss,
    targets: &'a [f64],
    bag: &'a Bag,
    gradients: &'a GradientTable,
    validation_columns: Option<&'a Columns>,
    key: u64,
}

impl<'a> Booster<'a> {
    pub(super) fn new(
        grower: &'a Grower<'a>,
        loss: &'a Loss,
        data: &'a BinnedTrainingData,
        scores: RunScores,
    ) -> Result<Self> {
        let labels = data.labels.view();
        let rows = labels.rows();
        let targets = labels.targets();
        let validation = data.validation.as_deref().zip(scores.validation).map(|(rows, scores)| {
            Validation { labels: rows.labels.view(), scores, columns: &rows.columns }
        });
        let scores = scores.training;
        let bench = |_| {
            Ok(Bench { workspace: Workspace::new(rows)?, leaves: AlignedBuffer::zeroed(rows)? })
        };
        Ok(Self {
            validation,
            grower,
            loss,
            targets,
            bag: Bag::new(rows, labels.weights, grower.settings.row_sample),
            gradients: GradientTable::new(loss, targets, &scores)?,
            scores,
            bars: vec![f64::INFINITY; loss.outputs()],
            benches: (0..loss.outputs().min(threads::count())).map(bench).collect::<Result<_>>()?,
        })
    }

    /// Grows a tree for each output and moves the scores by it. `key` seeds its random choices.
    pub(super) fn round(&mut self, key: u64) -> Result<Vec<Tree>> {
        let Self { grower, loss, targets, .. } = *self;
        self.bag.draw(grower.level, key as u32);
        self.gradients.update(grower.level, loss, targets, &self.scores, &self.bag)?;

        let (validation_columns, mut validation_scores) =
            self.validation.as_mut().map(|held| (held.columns, held.scores.outputs_mut())).unzip();
        let bag = &self.bag;
        let gradients = &self.gradients;
        let round = Round { grower, loss, targets, bag, gradients, validation_columns, key };
        let jobs = self.scores.outputs_mut().zip(&mut self.bars).enumerate().map(
            |(output, (scores, bar))| {
                let validation_scores = validation_scores.as_mut().and_then(Iterator::next);
                Job { output, scores, validation_scores, bar }
            },
        );
        // Benches take jobs as they come free, which bounds memory by threads, not by classes.
        let jobs = Mutex::new(jobs);
        let next_job = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let trees = parallel::map(true, &mut self.benches, |bench| {
            std::iter::from_fn(next_job).map(|job| round.tree(job, bench)).collect::<Vec<_>>()
        });
        let mut trees: Vec<Tree> = trees.into_iter().flatten().collect();
        trees.sort_by_key(|tree| tree.output);
        Ok(trees)
    }
}

impl Round<'_> {
    fn tree(&self, job: Job<'_>, bench: &mut Bench) -> Tree {
        let Grower { level, settings, features, columns, .. } = *self.grower;
        let (gradients, magnitudes) = self.gradients.output(job.output);
        let ids = self.bag.ids();
        let key = mix(self.key, job.output as u64);
        let tree =
            grow(self.grower, gradients, magnitudes, ids, key, *job.bar, &mut bench.workspace);
        *job.bar = tree.next_bar(settings.leaves);

        let router = Router::new(level, &tree.steps, columns);
        let mut values =
            leaves::route_and_step(&router, &tree, gradients, settings, &mut bench.leaves);
        if self.loss.centres_leaves() {
            let residual = |row: usize| self.targets[row] - job.scores[row];
            values = leaves::centre(self.loss, &tree, self.bag, &bench.leaves, residual);
        }
        for value in &mut values {
            *value = self.loss.without_overshoot(*value) * settings.learning_rate;
        }

        let tasks = job.scores.chunks_mut(CHUNK_ROWS).zip(bench.leaves.chunks(CHUNK_ROWS));
        parallel::for_each(true, tasks, |(scores, leaves)| add_values(scores, leaves, &values));
        if let Some((columns, scores)) = self.validation_columns.zip(job.validation_scores) {
            Router::new(level, &tree.steps, columns).add_to(scores, &values);
        }
        leaves::finish(&tree, features, job.output, values)
    }
}
