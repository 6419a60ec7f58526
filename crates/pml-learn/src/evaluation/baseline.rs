//! The constant guess: what a model has to beat.

use super::Evaluation;
use crate::labels::Labels;
use pml_model::internal::Weights;
use pml_model::metrics::Metric;
use pml_model::{OutputKind, Result, Target};

/// On fewer rows, a good model too often loses to the constant by chance.
const MIN_ROWS: usize = 30;
/// A smaller gain is never worth a model.
const MIN_REQUIRED_GAIN: f64 = 0.002;
/// A larger gain always counts.
const MAX_REQUIRED_GAIN: f64 = 0.1;

/// What the scored rows were to the model.
#[derive(Clone, Copy)]
pub(crate) enum ScoredOn {
    /// They played no part in training.
    TestRows,
    /// They chose its rounds and its blend, which flatters it.
    ValidationRows,
}

impl ScoredOn {
    /// A model of noise seldom gains more than this, divided by the rows.
    fn gain_by_chance(self, metric: Metric) -> f64 {
        match (self, metric) {
            (Self::TestRows, _) => 5.0,
            // It rests on the rows of the rarer class, so it varies more.
            (Self::ValidationRows, Metric::Auc) => 30.0,
            (Self::ValidationRows, _) => 15.0,
        }
    }
}

/// Each class's total weight; empty for regression.
pub(crate) fn class_totals(target: &Target, weights: Option<&[f64]>) -> Vec<f64> {
    let OutputKind::Classes(classes) = target.output_kind() else { return Vec::new() };
    let mut totals = vec![0.0; classes];
    for (row, &class) in target.values().iter().enumerate() {
        totals[class as usize] += Weights(weights).of(row);
    }
    totals
}

/// The one prediction with the least loss on these rows: a number, or each class's share.
pub(crate) fn best_constant(
    labels: &Labels,
    target: &Target,
    weights: Option<&[f64]>,
) -> Result<Vec<f64>> {
    if target.output_kind() == OutputKind::Number {
        return Ok(vec![labels.loss().best_constant(target, weights)?.unwrap_or(f64::NAN)]);
    }
    if target.output_kind() == OutputKind::Ranking {
        return Ok(vec![0.0]);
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

/// A warning if `scores` are not clearly better than those of the `constant_guess`. A classifier whose
/// probabilities are not meant to be true `goes_by_order`.
pub(crate) fn baseline_warning(
    scores: &Evaluation,
    constant_guess: &Evaluation,
    goes_by_order: bool,
    scored_on: ScoredOn,
) -> Option<String> {
    let rows = scores.rows();
    let has_order = constant_guess.score(Metric::Ndcg).is_some_and(|ndcg| ndcg < 1.0 - 1e-9);
    let target_varies =
        has_order || scores.score(Metric::R2).or(scores.score(Metric::Auc)).is_some();
    if rows < MIN_ROWS || !target_varies {
        return None;
    }
    let metric = if goes_by_order { Metric::Auc } else { scores.scores().next()?.0 };
    let found = scores.score(metric)?;
    let guessed = constant_guess.score(metric)?;
    let gain = skill_score(metric, found, guessed);
    let by_chance = scored_on.gain_by_chance(metric) / rows as f64;
    let required = by_chance.clamp(MIN_REQUIRED_GAIN, MAX_REQUIRED_GAIN);
    (gain < required).then(|| {
        format!(
            "the model is {} better than a constant guess on {rows} rows: its {metric} is {} \
             against {}; the columns may say little about the target, or these rows may differ \
             from those that it learnt from",
            if gain > 0.0 { "hardly" } else { "no" },
            four_digits(found),
            four_digits(guessed),
        )
    })
}

/// The share of the constant's loss that the model removes: like R², whatever the metric.
fn skill_score(metric: Metric, found: f64, guessed: f64) -> f64 {
    match metric {
        Metric::Rmse => 1.0 - (found / guessed).powi(2),
        Metric::Auc => (2.0 * found - 1.0).max(0.0).powi(2),
        Metric::Ndcg => (found - guessed) / (1.0 - guessed),
        _ => 1.0 - found / guessed,
    }
}

fn four_digits(score: f64) -> String {
    format!("{:?}", format!("{score:.3e}").parse().unwrap_or(score))
}
