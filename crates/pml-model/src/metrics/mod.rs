//! Scores of predictions against the truth.

pub(crate) mod by_query;
pub(crate) mod log_loss;
pub(crate) mod ranking;
mod regression_loss;

pub use regression_loss::RegressionLoss;

use crate::statistics::Weights;
use crate::{Error, ErrorKind, OutputKind, Result, Target};
use by_query::{NDCG_CUTOFF, average_precision, mean_over_queries, ndcg_at, reciprocal_rank};
use log_loss::log_loss_of;
use pml_tensor::internal::parallel;
use ranking::{Tie, precision_area, rank, roc_area};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Fewer probabilities are ranked too quickly to be worth a thread.
const MIN_PARALLEL_PROBABILITIES: usize = 10_000;

/// A way to score predictions.
///
/// Those that have a parameter take it from a [`RegressionLoss`], and are scored through it.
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
    /// The mean pinball loss of a quantile.
    PinballLoss,
    /// The share of the targets that are at or below a predicted quantile. It should be neither
    /// high nor low, but near that quantile.
    Coverage,
    /// The mean Huber loss: half the squared error up to a delta, and linear beyond.
    HuberLoss,
    /// The mean Poisson deviance.
    PoissonDeviance,
    /// The mean gamma deviance.
    GammaDeviance,
    /// The mean Tweedie deviance of a variance power between 1 and 2.
    TweedieDeviance,
    /// The normalised discounted cumulative gain of each query's top 10 rows.
    Ndcg,
    /// The mean over the queries of the average precision. A row with a grade above 0 is relevant.
    Map,
    /// The mean over the queries of one over the place of the first relevant row.
    Mrr,
    /// The sum of the squared distances from the rows to the centres of their clusters.
    Inertia,
    /// How much nearer rows are to their own cluster than to the next, from -1 to 1.
    Silhouette,
    /// The share of the features' variance that an embedding keeps.
    ExplainedVariance,
    /// The share of the rows that are called outliers. It is neither better high nor low.
    OutlierShare,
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
            Self::PinballLoss => "pinball_loss",
            Self::Coverage => "coverage",
            Self::HuberLoss => "huber_loss",
            Self::PoissonDeviance => "poisson_deviance",
            Self::GammaDeviance => "gamma_deviance",
            Self::TweedieDeviance => "tweedie_deviance",
            Self::Ndcg => "ndcg",
            Self::Map => "map",
            Self::Mrr => "mrr",
            Self::Inertia => "inertia",
            Self::Silhouette => "silhouette",
            Self::ExplainedVariance => "explained_variance",
            Self::OutlierShare => "outlier_share",
        }
    }

    /// Whether a higher score is a better one.
    pub fn higher_is_better(self) -> bool {
        matches!(self, Self::R2 | Self::Accuracy | Self::Auc | Self::AveragePrecision)
            || matches!(self, Self::Silhouette | Self::ExplainedVariance)
            || self.is_for_ranking()
    }

    fn is_for_ranking(self) -> bool {
        matches!(self, Self::Ndcg | Self::Map | Self::Mrr)
    }

    /// Fails unless it scores predictions of this `kind`.
    fn check_task(self, kind: OutputKind) -> Result<()> {
        let (task, fits) = match self {
            Self::Inertia | Self::Silhouette | Self::ExplainedVariance | Self::OutlierShare => {
                ("models without a target", false)
            }
            _ if self.is_for_classes() => ("classification", kind.class_count().is_some()),
            _ if self.is_for_ranking() => ("ranking", kind == OutputKind::Ranking),
            _ => ("regression", kind == OutputKind::Number),
        };
        if fits {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Setting, format!("the metric {self} is for {task}")))
    }

    /// Whether it scores class probabilities rather than numbers.
    pub fn is_for_classes(self) -> bool {
        matches!(self, Self::LogLoss | Self::Accuracy | Self::Auc | Self::AveragePrecision)
    }

    /// Scores `predicted`: a number for each row, or row-major probabilities of every class.
    ///
    /// Gives `None` where the score has no meaning: without rows, R² of a constant target, a
    /// ranking of one class, or a deviance of numbers outside its range. Fails if the lengths or
    /// the kind of target do not fit, or if the metric needs a [`RegressionLoss`].
    ///
    /// # Errors
    /// If the lengths differ, or the metric is for another kind of target.
    pub fn score(
        self,
        truth: &Target,
        predicted: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Option<f64>> {
        self.score_under(RegressionLoss::Squared, truth, predicted, weights)
    }

    fn score_under(
        self,
        loss: RegressionLoss,
        truth: &Target,
        predicted: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Option<f64>> {
        self.check_task(truth.output_kind())?;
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
            Self::LogLoss => rows.mean(|row| log_loss_of(rows.probabilities(row)[rows.class(row)])),
            Self::Accuracy => {
                rows.mean(|row| f64::from(likeliest(rows.probabilities(row)) == rows.class(row)))
            }
            Self::Auc => rows.mean_over_classes(roc_area),
            Self::AveragePrecision => rows.mean_over_classes(precision_area),
            Self::Ndcg => ndcg_at(NDCG_CUTOFF, truth, predicted, rows.weights),
            Self::Map => mean_over_queries(truth, predicted, rows.weights, average_precision),
            Self::Mrr => mean_over_queries(truth, predicted, rows.weights, reciprocal_rank),
            Self::PoissonDeviance => rows.mean_loss(RegressionLoss::Poisson),
            Self::GammaDeviance => rows.mean_loss(RegressionLoss::Gamma),
            _ if !loss.metrics().contains(&self) => {
                let message = format!(
                    "the metric {self} takes its parameter from an objective, and cannot be chosen \
                     alone; leave metric out to go by the objective's own loss"
                );
                return Err(Error::new(ErrorKind::Setting, message));
            }
            Self::Coverage => rows.mean(|row| f64::from(error(row) >= 0.0)),
            _ => rows.mean_loss(loss),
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
    weights: Weights<'a>,
    width: usize,
}

impl<'a> Rows<'a> {
    fn new(truth: &'a Target, predicted: &'a [f64], weights: Option<&'a [f64]>) -> Result<Self> {
        let rows = truth.values().len();
        let width = truth.output_kind().width();
        if Some(predicted.len()) != rows.checked_mul(width) {
            let message = format!("{} predictions for {rows} rows of {width}", predicted.len());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        if let Some(weights) = weights.filter(|weights| weights.len() != rows) {
            let message = format!("{} weights for {rows} rows", weights.len());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(Self { truth: truth.values(), predicted, weights: Weights(weights), width })
    }

    fn weight(&self, row: usize) -> f64 {
        self.weights.of(row)
    }

    fn class(&self, row: usize) -> usize {
        self.truth[row] as usize
    }

    fn probabilities(&self, row: usize) -> &[f64] {
        &self.predicted[row * self.width..][..self.width]
    }

    fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        self.weights.mean(self.truth.len(), value)
    }

    fn mean_loss(&self, loss: RegressionLoss) -> f64 {
        self.mean(|row| loss.of_row(self.truth[row], self.predicted[row]))
    }

    fn mean_over_classes(&self, area: fn(&[Tie]) -> f64) -> f64 {
        let classes = usize::from(self.width == 2)..self.width;
        let is_large = self.predicted.len() >= MIN_PARALLEL_PROBABILITIES;
        let mut areas = parallel::map(is_large, classes, |class| area(&self.ranking(class)));
        areas.retain(|area| !area.is_nan());
        areas.iter().sum::<f64>() / areas.len() as f64
    }

    /// The rows from the likeliest to be of `class` to the least likely.
    fn ranking(&self, class: usize) -> Vec<Tie> {
        let outcome = |row| {
            Tie::of_row(self.probabilities(row)[class], self.class(row) == class, self.weight(row))
        };
        rank((0..self.truth.len()).map(outcome).collect())
    }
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
    fn a_sure_miss_costs_what_it_does_in_scikit_learn() {
        let truth = Target::classes(&[1], 2).unwrap();
        close(Metric::LogLoss, &truth, &[1.0, 0.0], 36.043_653_389_117_15);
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
