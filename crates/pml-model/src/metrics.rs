//! Scores of predictions against the truth.

use crate::{Error, ErrorKind, Result, Target};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Probabilities are held above this in the log loss, so that one sure miss stays finite.
const LEAST_PROBABILITY: f64 = 1e-15;

/// A way to score predictions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// Root mean squared error.
    Rmse,
    /// Mean absolute error.
    Mae,
    /// The share of the target's variance that is explained.
    R2,
    /// The mean negative logarithm of the true class's probability.
    LogLoss,
    /// The share of rows whose likeliest class is the true one.
    Accuracy,
    /// Area under the ROC curve. With more than two classes, the mean of each against the rest.
    Auc,
    /// Area under the precision-recall steps of class 1. With more than two classes, the mean of
    /// each against the rest.
    AveragePrecision,
}

impl Metric {
    /// The name in settings and reports, such as `log_loss`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Rmse => "rmse",
            Self::Mae => "mae",
            Self::R2 => "r2",
            Self::LogLoss => "log_loss",
            Self::Accuracy => "accuracy",
            Self::Auc => "auc",
            Self::AveragePrecision => "average_precision",
        }
    }

    /// Whether a higher score is a better one.
    pub fn higher_is_better(self) -> bool {
        !matches!(self, Self::Rmse | Self::Mae | Self::LogLoss)
    }

    /// Whether it scores class probabilities rather than numbers.
    pub fn is_for_classes(self) -> bool {
        !matches!(self, Self::Rmse | Self::Mae | Self::R2)
    }

    /// Scores `predicted`: a number for each row, or row-major probabilities of every class.
    ///
    /// Gives `None` where the score has no meaning: without rows, R² of a constant target, or a
    /// ranking of one class. Fails if the lengths or the kind of target do not fit.
    pub fn score(
        self,
        truth: &Target,
        predicted: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Option<f64>> {
        if self.is_for_classes() != truth.class_count().is_some() {
            let task = if self.is_for_classes() { "classification" } else { "regression" };
            return Err(Error::new(ErrorKind::Setting, format!("the metric {self} is for {task}")));
        }
        let rows = Rows::new(truth, predicted, weights)?;
        let error = |row: usize| predicted[row] - rows.truth[row];
        let score = match self {
            Self::Rmse => rows.mean(|row| error(row) * error(row)).sqrt(),
            Self::Mae => rows.mean(|row| error(row).abs()),
            Self::R2 => {
                // Measured from one of the values, so that a constant has no variance at all.
                let shifted = |row: usize| rows.truth[row] - rows.truth[0];
                let centre = rows.mean(shifted);
                let variance = rows.mean(|row| (shifted(row) - centre) * (shifted(row) - centre));
                let explained = 1.0 - rows.mean(|row| error(row) * error(row)) / variance;
                if variance > 0.0 { explained } else { f64::NAN }
            }
            Self::LogLoss => rows.mean(|row| {
                -libm::log(rows.chances(row)[rows.class(row)].clamp(LEAST_PROBABILITY, 1.0))
            }),
            Self::Accuracy => {
                rows.mean(|row| f64::from(likeliest(rows.chances(row)) == rows.class(row)))
            }
            Self::Auc => rows.mean_over_classes(roc_area),
            Self::AveragePrecision => rows.mean_over_classes(precision_area),
        };
        Ok(Some(score).filter(|score| !score.is_nan()))
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The index of the highest probability; the first, on a tie.
pub fn likeliest(probabilities: &[f64]) -> usize {
    let classes = 1..probabilities.len();
    classes.fold(0, |best, at| if probabilities[at] > probabilities[best] { at } else { best })
}

struct Rows<'a> {
    truth: &'a [f64],
    predicted: &'a [f64],
    weights: Option<&'a [f64]>,
    width: usize,
}

/// The weight of the rows that share one predicted probability.
#[derive(Default)]
struct Tie {
    hits: f64,
    misses: f64,
}

impl<'a> Rows<'a> {
    fn new(truth: &'a Target, predicted: &'a [f64], weights: Option<&'a [f64]>) -> Result<Self> {
        let (rows, width) = (truth.values().len(), truth.class_count().unwrap_or(1));
        if Some(predicted.len()) != rows.checked_mul(width) {
            let message = format!("{} predictions for {rows} rows of {width}", predicted.len());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        if let Some(weights) = weights.filter(|weights| weights.len() != rows) {
            let message = format!("{} weights for {rows} rows", weights.len());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(Self { truth: truth.values(), predicted, weights, width })
    }

    fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    fn class(&self, row: usize) -> usize {
        self.truth[row] as usize
    }

    fn chances(&self, row: usize) -> &[f64] {
        &self.predicted[row * self.width..][..self.width]
    }

    fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        let (sum, total) = (0..self.truth.len()).fold((0.0, 0.0), |(sum, total), row| {
            (sum + self.weight(row) * value(row), total + self.weight(row))
        });
        sum / total
    }

    fn mean_over_classes(&self, area: fn(&[Tie]) -> f64) -> f64 {
        let classes = usize::from(self.width == 2)..self.width;
        let areas = classes.map(|class| area(&self.ranking(class)));
        let areas: Vec<f64> = areas.filter(|area| !area.is_nan()).collect();
        areas.iter().sum::<f64>() / areas.len() as f64
    }

    /// The rows from the likeliest to be of `class` to the least likely.
    fn ranking(&self, class: usize) -> Vec<Tie> {
        let mut order: Vec<(f64, usize)> =
            (0..self.truth.len()).map(|row| (self.chances(row)[class], row)).collect();
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        let tally = |tied: &[(f64, usize)]| {
            let mut tie = Tie::default();
            for &(_, row) in tied {
                let side = if self.class(row) == class { &mut tie.hits } else { &mut tie.misses };
                *side += self.weight(row);
            }
            tie
        };
        order.chunk_by(|a, b| a.0 == b.0).map(tally).collect()
    }
}

fn roc_area(ranking: &[Tie]) -> f64 {
    let (mut hits, mut misses, mut area) = (0.0, 0.0, 0.0);
    for tie in ranking {
        area += tie.misses * (hits + tie.hits / 2.0);
        hits += tie.hits;
        misses += tie.misses;
    }
    area / (hits * misses)
}

fn precision_area(ranking: &[Tie]) -> f64 {
    let (mut hits, mut seen, mut area) = (0.0, 0.0, 0.0);
    for tie in ranking {
        hits += tie.hits;
        seen += tie.hits + tie.misses;
        if tie.hits > 0.0 {
            area += tie.hits * hits / seen;
        }
    }
    area / hits
}

#[cfg(test)]
mod tests {
    use super::*;

    fn close(metric: Metric, truth: &Target, predicted: &[f64], expected: f64) {
        let score = metric.score(truth, predicted, None).unwrap().unwrap();
        assert!((score - expected).abs() < 1e-12, "{metric}: {score} is not {expected}");
    }

    #[test]
    fn regression_scores_match_worked_values() {
        let truth = Target::numbers(vec![1.0, 2.0, 6.0]).unwrap();
        close(Metric::Rmse, &truth, &[2.0, 2.0, 4.0], (5.0f64 / 3.0).sqrt());
        close(Metric::Mae, &truth, &[2.0, 2.0, 4.0], 1.0);
        close(Metric::R2, &truth, &[2.0, 2.0, 4.0], 1.0 - 5.0 / 14.0);
        let weighted = Metric::Mae.score(&truth, &[2.0, 2.0, 4.0], Some(&[1.0, 0.0, 3.0]));
        assert_eq!(weighted.unwrap(), Some(1.75));
    }

    #[test]
    fn class_scores_match_worked_values_with_a_tie() {
        let truth = Target::classes(&[0, 0, 1, 1], 2).unwrap();
        let chances = [0.9, 0.1, 0.6, 0.4, 0.6, 0.4, 0.2, 0.8];
        close(Metric::LogLoss, &truth, &chances, -(0.9f64 * 0.6 * 0.4 * 0.8).ln() / 4.0);
        close(Metric::Accuracy, &truth, &chances, 0.75);
        close(Metric::Auc, &truth, &chances, 3.5 / 4.0);
        close(Metric::AveragePrecision, &truth, &chances, (1.0 + 2.0 / 3.0) / 2.0);
    }

    #[test]
    fn meaningless_scores_are_none_and_misfits_are_errors() {
        let constant = Target::numbers(vec![0.1; 3]).unwrap();
        assert_eq!(Metric::R2.score(&constant, &[0.0; 3], None).unwrap(), None);
        let one_class = Target::classes(&[1, 1], 2).unwrap();
        assert_eq!(Metric::Auc.score(&one_class, &[0.5; 4], None).unwrap(), None);
        assert!(Metric::Auc.score(&constant, &[0.0; 3], None).is_err());
        assert!(Metric::Mae.score(&constant, &[0.0; 2], None).is_err());
    }
}
