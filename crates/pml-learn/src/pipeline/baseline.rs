//! The constant guess: what a model has to beat.

use super::{Evaluation, Labels, Pipeline};
use pml_frame::Dataset;
use pml_model::metrics::Metric;
use pml_model::{Result, Target};

/// On fewer rows, a good model too often loses to the constant by chance.
const LEAST_ROWS: usize = 30;
/// Stopping at the best round gains up to about this, divided by the rows, even on noise.
const GAIN_BY_CHANCE: f64 = 5.0;
/// A gain below the first is never worth a model, and one above the second always counts.
const NEEDED_GAIN: (f64, f64) = (0.002, 0.1);

/// Each class's total weight; empty for regression.
pub(crate) fn class_totals(target: &Target, weights: Option<&[f64]>) -> Vec<f64> {
    let Some(classes) = target.class_count() else { return Vec::new() };
    let mut totals = vec![0.0; classes];
    for (row, &class) in target.values().iter().enumerate() {
        totals[class as usize] += weights.map_or(1.0, |weights| weights[row]);
    }
    totals
}

/// The one prediction with the least loss on these rows: a number, or each class's share.
pub(crate) fn best_constant(
    labels: &Labels,
    target: &Target,
    weights: Option<&[f64]>,
) -> Result<Vec<f64>> {
    if target.class_count().is_none() {
        return Ok(vec![labels.loss().best_constant(target, weights)?.unwrap_or(f64::NAN)]);
    }
    let totals = class_totals(target, weights);
    let all: f64 = totals.iter().sum();
    Ok(totals.iter().map(|total| total / all).collect())
}

impl Evaluation {
    /// The scores of predicting `constant` for every row.
    pub(crate) fn of_constant(
        labels: &Labels,
        truth: &Target,
        constant: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        // Under a threshold it might always name the rarer class, which would flatter the model.
        let labels = Labels { threshold: None, ..labels.clone() };
        Self::new(&labels, truth, &constant.repeat(truth.values().len()), weights)
    }
}

impl Pipeline {
    /// The scores on `data` of the constant with the least loss on it: its mean, the median or
    /// quantile that the [`objective`](Self::objective) asks for, or its class shares and commonest
    /// class. The target is found as in [`evaluate`](Self::evaluate).
    pub fn constant_guess(&self, data: &Dataset) -> Result<Evaluation> {
        let truth = self.labels.encode(data, self.target_in(data)?)?;
        let constant = best_constant(&self.labels, &truth, data.weights())?;
        Evaluation::of_constant(&self.labels, &truth, &constant, data.weights())
    }

    /// A warning if this pipeline's `scores` are not clearly better than those of the
    /// [`constant_guess`](Self::constant_guess) on the same rows.
    ///
    /// There is none for under 30 rows, or for rows that all have the same target.
    pub fn baseline_warning(
        &self,
        scores: &Evaluation,
        constant_guess: &Evaluation,
    ) -> Option<String> {
        let target_varies = scores.score(Metric::R2).or(scores.score(Metric::Auc)).is_some();
        if scores.rows() < LEAST_ROWS || !target_varies {
            return None;
        }
        // Class weights shift the probabilities on purpose, so only their order can be judged.
        let is_shifted = self.summary.settings.contains_key("class_weight");
        let metric = if is_shifted { Metric::Auc } else { scores.scores().next()?.0 };
        let found = scores.score(metric)?;
        let guessed = constant_guess.score(metric)?;
        let gain = gain(metric, found, guessed);
        let needed = (GAIN_BY_CHANCE / scores.rows() as f64).clamp(NEEDED_GAIN.0, NEEDED_GAIN.1);
        (gain < needed).then(|| {
            format!(
                "the model is {} better than a constant guess on {} rows: its {metric} is {} \
                 against {}; the columns may say little about the target, or these rows may differ \
                 from those that it learnt from",
                if gain > 0.0 { "hardly" } else { "no" },
                scores.rows(),
                four_digits(found),
                four_digits(guessed),
            )
        })
    }
}

/// The share of the constant's loss that the model removes: like R², whatever the metric.
fn gain(metric: Metric, found: f64, guessed: f64) -> f64 {
    match metric {
        Metric::Rmse => 1.0 - (found / guessed).powi(2),
        Metric::Auc => (2.0 * found - 1.0).max(0.0).powi(2),
        _ => 1.0 - found / guessed,
    }
}

fn four_digits(score: f64) -> String {
    format!("{:?}", format!("{score:.3e}").parse().unwrap_or(score))
}
