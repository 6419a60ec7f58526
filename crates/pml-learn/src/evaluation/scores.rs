//! The scores of some predictions.

use super::Confusion;
use crate::labels::Labels;
use pml_model::metrics::Metric;
use pml_model::{Result, Target};
use std::fmt;

/// How well some predictions match the truth.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    pub(crate) rows: usize,
    pub(crate) scores: Vec<(Metric, f64)>,
    pub(crate) confusion: Option<Confusion>,
}

impl Evaluation {
    /// Both `truth` and `predicted` are in the estimator's order of classes.
    pub(crate) fn new(
        labels: &Labels,
        truth: &Target,
        predicted: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        let decisions = labels.is_binary().then(|| positive_rows(labels, predicted));
        let mut scores = Vec::new();
        for metric in labels.metrics() {
            let score = match &decisions {
                // Accuracy goes by the threshold, not by the likelier class.
                Some(decisions) if metric == Metric::Accuracy => {
                    let one_hot = |&is_positive: &bool| [!is_positive, is_positive].map(f64::from);
                    let decided: Vec<f64> = decisions.iter().flat_map(one_hot).collect();
                    metric.score(truth, &decided, weights)?
                }
                _ => labels.loss().score(metric, truth, predicted, weights)?,
            };
            if let Some(score) = score.filter(|score| score.is_finite()) {
                scores.push((metric, score));
            }
        }
        let confusion = decisions.map(|decisions| Confusion::new(truth, &decisions, weights));
        Ok(Self { rows: truth.values().len(), scores, confusion })
    }

    /// The number of rows scored.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// One score, unless it is for the other task or has no meaning on these rows.
    pub fn score(&self, metric: Metric) -> Option<f64> {
        self.scores.iter().find(|(found, _)| *found == metric).map(|&(_, score)| score)
    }

    /// Every score that has a meaning, the model's own loss first.
    pub fn scores(&self) -> impl Iterator<Item = (Metric, f64)> {
        self.scores.iter().copied()
    }

    /// For two classes, the counts at the pipeline's threshold.
    pub fn confusion(&self) -> Option<&Confusion> {
        self.confusion.as_ref()
    }
}

/// Every score by name, such as `rmse 0.25, mae 0.125, r2 0.9`. A precision applies to each.
impl fmt::Display for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.scores().enumerate().try_for_each(|(at, (metric, score))| {
            write!(f, "{}{metric} ", if at == 0 { "" } else { ", " })?;
            fmt::Display::fmt(&score, f)
        })
    }
}

/// Whether each row of two probabilities is predicted to be of the positive class.
fn positive_rows(labels: &Labels, predicted: &[f64]) -> Vec<bool> {
    let is_positive = |row: &[f64]| {
        let mut row = [row[0], row[1]];
        labels.reorder(&mut row);
        labels.choose(&row) == labels.positive()
    };
    predicted.chunks_exact(2).map(is_positive).collect()
}
