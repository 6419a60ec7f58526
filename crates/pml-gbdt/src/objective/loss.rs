//! What boosting needs to know of a loss.

use super::chunk::{GradientChunk, LossChunk};
use super::statistics::Weighted;
use crate::labels::{Labels, RowLabels};
use crate::model::Link;
use crate::scale::GradientScale;
use crate::settings::GbdtSettings;
use fearless_simd::Level;
use pml_model::internal::Weights;
use pml_model::internal::power_of_two_above;
use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::level;

/// Squares of larger targets would overflow when summed.
const MAX_TARGET: f64 = 1e100;
/// Losses are summed in chunks of this fixed size, so that the number of threads does not matter.
const LOSS_CHUNK_ROWS: usize = 1 << 12;

/// A loss with its parameters. It is called once for a chunk of rows, never for a row.
pub(crate) trait Loss: Send + Sync {
    /// The name of its score in the history.
    fn score_name(&self) -> &'static str;

    /// The best constant raw score for each output.
    fn init_score(&self, labels: Labels<'_>) -> Result<Vec<f64>>;

    /// Writes each row's loss.
    fn losses(&self, chunk: &mut LossChunk);

    /// Writes each row's gradient and hessian, before its weight.
    fn gradients(&self, chunk: &mut GradientChunk<'_>);

    /// For a loss whose rows depend on each other, writes those of all rows before any chunk is seen.
    fn gradients_across_rows(&self, _: Level, _scores: &[f64], _: &mut [f32], _: &mut [f32]) {}

    /// For such a loss, the score from 0 to 1 that stands in for it. Higher is better.
    fn metric(&self) -> Option<Metric> {
        None
    }

    /// Whether no target can make a row's gradient large.
    fn bounds_gradients(&self) -> bool;

    /// The settings that name it.
    fn settings(&self) -> GbdtSettings {
        GbdtSettings::new()
    }

    /// The raw scores of a row, and so the trees of a round.
    fn outputs(&self) -> usize {
        1
    }

    fn link(&self) -> Link {
        Link::Identity
    }

    /// Fails on a target that it cannot take.
    fn check_targets(&self, targets: &[f64]) -> Result<()> {
        check_range(targets, -MAX_TARGET, "targets must be from -1e100 to 1e100")
    }

    /// The score that a mean loss is reported as.
    fn score_of_mean(&self, mean_loss: f64) -> f64 {
        mean_loss
    }

    /// A scale that keeps its gradients within `f32`, given the targets and the starting scores.
    fn gradient_scale(&self, _targets: &[f64], _scores: &[f64]) -> GradientScale {
        GradientScale::ONE
    }

    /// A leaf's Newton `step`, cut short where it would pass the leaf's least loss.
    ///
    /// Under a log link the step grows with the ratio of the leaf's targets to its predictions, and
    /// the best value only with the logarithm of that ratio, which the step itself gives away.
    fn limit_step(&self, step: f64) -> f64 {
        step
    }

    /// For a loss whose Newton step says too little, what gives leaves their values in its place.
    fn leaf_renewal(&self) -> Option<&dyn LeafRenewal> {
        None
    }

    /// What to tell the user when its gradients are not finite.
    fn divergence_message(&self) -> &'static str {
        "training diverged; lower learning_rate, raise l2 or set max_step"
    }
}

/// Friedman's line search: a leaf's value is fitted to its residuals once the tree has grown.
pub(crate) trait LeafRenewal: Sync {
    /// The constant with the least loss. Reorders `residuals`, which must not be empty.
    fn best_constant(&self, residuals: &mut [Weighted]) -> f64;
}

impl dyn Loss + '_ {
    /// The weighted mean loss, as it is reported. `raw` gives a row's score for an output.
    pub(crate) fn mean(&self, labels: Labels<'_>, raw: impl Fn(usize, usize) -> f64 + Sync) -> f64 {
        if let Some(metric) = self.metric() {
            let scores: Vec<f64> = (0..labels.rows()).map(|row| raw(row, 0)).collect();
            let score = metric.score(labels.target, &scores, labels.weights);
            return 1.0 - score.ok().flatten().unwrap_or(f64::NAN);
        }
        let parts = parallel::map(true, (0..labels.rows()).step_by(LOSS_CHUNK_ROWS), |first| {
            self.sum(labels.into(), first..labels.rows().min(first + LOSS_CHUNK_ROWS), &raw)
        });
        let [loss, weight] = [0, 1].map(|at| parts.iter().map(|part| part[at]).sum::<f64>());
        self.score_of_mean(loss / weight)
    }

    /// The weighted loss of some `rows`, and their weight.
    pub(crate) fn sum(
        &self,
        labels: RowLabels<'_>,
        rows: impl Iterator<Item = usize> + Clone,
        raw: impl Fn(usize, usize) -> f64,
    ) -> [f64; 2] {
        let targets = labels.targets;
        let outputs = self.outputs();
        let own = |row: usize| if outputs > 1 { raw(row, targets[row] as usize) } else { 0.0 };
        let own: Vec<f64> = rows.clone().map(own).collect();
        let scores =
            |output| rows.clone().zip(&own).map(|(row, own)| raw(row, output) - own).collect();
        let mut chunk = LossChunk {
            level: level(),
            values: rows.clone().map(|row| targets[row]).collect(),
            scores: (0..outputs).map(scores).collect(),
        };
        self.losses(&mut chunk);
        let weights = Weights(labels.weights);
        rows.zip(chunk.values).fold([0.0; 2], |[losses, total], (row, loss)| {
            [losses + weights.of(row) * loss, total + weights.of(row)]
        })
    }
}

/// Fails on a target below `min` or too large, with the `need` as its message.
pub(super) fn check_range(targets: &[f64], min: f64, need: &str) -> Result<()> {
    let is_outside = |target: &f64| !(min..=MAX_TARGET).contains(target);
    let Some(first) = targets.iter().position(is_outside) else { return Ok(()) };
    let count = targets.iter().filter(|target| is_outside(target)).count();
    let value = targets[first];
    let message = format!("{need}, but {count} are not; the first is {value:?}");
    Err(Error::new(ErrorKind::Data, message).at_row(first as u64 + 1))
}

/// The starting score of a loss with one output. Fails unless it is finite.
pub(super) fn single_init_score(score: f64) -> Result<Vec<f64>> {
    if !score.is_finite() {
        let message = "the objective has no finite starting score; is every target 0?";
        return Err(Error::new(ErrorKind::Data, message));
    }
    Ok(vec![score])
}

/// The unit in which a gradient of this `size` comes to about 2^40, which leaves most of the range
/// of `f32` for the small ones.
pub(super) fn unit_for(size: f64) -> f64 {
    power_of_two_above(size.max(1e-200)) / (1u64 << 40) as f64
}
