//! Scoring a pipeline against the truth.

use super::{Labels, Pipeline, Predictions};
use pml_frame::Dataset;
use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, Result, Samples, Target};
use pml_tensor::Rng;
use std::fmt;

/// Permutation importance is the mean of this many shuffles.
const SHUFFLES: u64 = 3;

/// How well some predictions match the truth.
#[derive(Clone, Debug, PartialEq)]
pub struct Evaluation {
    pub(super) rows: usize,
    pub(super) scores: Vec<(Metric, f64)>,
    pub(super) confusion: Option<Confusion>,
}

/// The rows of two classes, counted by truth and prediction. Weights play no part.
#[derive(Clone, Debug, PartialEq)]
pub struct Confusion {
    pub(super) true_positives: usize,
    pub(super) false_positives: usize,
    pub(super) false_negatives: usize,
    pub(super) true_negatives: usize,
}

impl Confusion {
    /// Positive rows that were predicted positive.
    pub fn true_positives(&self) -> usize {
        self.true_positives
    }

    /// Negative rows that were predicted positive.
    pub fn false_positives(&self) -> usize {
        self.false_positives
    }

    /// Positive rows that were predicted negative.
    pub fn false_negatives(&self) -> usize {
        self.false_negatives
    }

    /// Negative rows that were predicted negative.
    pub fn true_negatives(&self) -> usize {
        self.true_negatives
    }

    /// The share of the positive predictions that are right, if there are any.
    pub fn precision(&self) -> Option<f64> {
        self.hits_among(self.false_positives)
    }

    /// The share of the positive rows that were found, if there are any.
    pub fn recall(&self) -> Option<f64> {
        self.hits_among(self.false_negatives)
    }

    fn hits_among(&self, misses: usize) -> Option<f64> {
        let hits = self.true_positives as f64;
        Some(hits / (hits + misses as f64)).filter(|share| !share.is_nan())
    }
}

impl Evaluation {
    /// Both `truth` and `predicted` are in the estimator's order of classes.
    pub(crate) fn new(
        labels: &Labels,
        truth: &Target,
        predicted: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        use Metric::{Accuracy, Auc, AveragePrecision, LogLoss, Mae, R2, Rmse};
        let (mut decided, mut confusion) = (predicted.to_vec(), None);
        if labels.width() == 2 {
            let mut counts = Confusion {
                true_positives: 0,
                false_positives: 0,
                false_negatives: 0,
                true_negatives: 0,
            };
            labels.reorder(&mut decided);
            for (row, &truth) in decided.chunks_exact_mut(2).zip(truth.values()) {
                let is_positive = labels.choose(row) == labels.positive();
                row.copy_from_slice(&[f64::from(!is_positive), f64::from(is_positive)]);
                *match (truth > 0.0, is_positive) {
                    (true, true) => &mut counts.true_positives,
                    (false, true) => &mut counts.false_positives,
                    (true, false) => &mut counts.false_negatives,
                    (false, false) => &mut counts.true_negatives,
                } += 1;
            }
            confusion = Some(counts);
        }
        let metrics = match labels.classes {
            Some(_) => &[LogLoss, Accuracy, Auc, AveragePrecision][..],
            None => &[Rmse, Mae, R2],
        };
        let mut scores = Vec::new();
        for &metric in metrics {
            let score = metric.score(
                truth,
                if metric == Accuracy { &decided } else { predicted },
                weights,
            )?;
            scores.extend(score.filter(|score| score.is_finite()).map(|score| (metric, score)));
        }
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

    /// Every score that has a meaning, the loss first.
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

/// Each class's total weight; empty for regression.
pub(crate) fn class_totals(target: &Target, weights: Option<&[f64]>) -> Vec<f64> {
    let Some(classes) = target.class_count() else { return Vec::new() };
    let mut totals = vec![0.0; classes];
    for (row, &class) in target.values().iter().enumerate() {
        totals[class as usize] += weights.map_or(1.0, |weights| weights[row]);
    }
    totals
}

/// The weighted mean of a regression target, or each class's share.
pub(crate) fn mean_answer(target: &Target, weights: Option<&[f64]>) -> Vec<f64> {
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let rows = target.values().iter().enumerate();
    let total: f64 = (0..rows.len()).map(weight).sum();
    match target.class_count() {
        Some(_) => class_totals(target, weights).iter().map(|class| class / total).collect(),
        None => vec![rows.map(|(row, value)| value * (weight(row) / total)).sum()],
    }
}

impl Predictions {
    /// Compares with the column `target` of the table that was scored, under the table's weights.
    pub fn evaluate(&self, data: &Dataset, target: &str) -> Result<Evaluation> {
        let mut predicted = self.flat().to_vec();
        self.labels.reorder(&mut predicted);
        Evaluation::new(
            &self.labels,
            &self.labels.encode(data, target)?,
            &predicted,
            data.weights(),
        )
    }
}

impl Pipeline {
    /// Scores `data` and compares with its target: its label, else the column named as in training.
    pub fn evaluate(&self, data: &Dataset) -> Result<Evaluation> {
        self.predict(data)?.evaluate(data, self.target_in(data)?)
    }

    /// The scores on `data` of always answering with its own mean or class shares: what a model has
    /// to beat. The target is found as in [`evaluate`](Self::evaluate).
    pub fn constant_guess(&self, data: &Dataset) -> Result<Evaluation> {
        let truth = self.labels.encode(data, self.target_in(data)?)?;
        let guess = mean_answer(&truth, data.weights()).repeat(data.rows());
        Evaluation::new(&self.labels, &truth, &guess, data.weights())
    }

    /// For each column of the [`schema`](Self::schema), how much the loss (RMSE or log loss) on
    /// `data` rises when that column is shuffled. Use rows that the model was not trained on.
    pub fn permutation_importance(&self, data: &Dataset, seed: u64) -> Result<Vec<f64>> {
        let (truth, margins) =
            (self.labels.encode(data, self.target_in(data)?)?, self.margins_of(data)?);
        let metric = if self.classes().is_some() { Metric::LogLoss } else { Metric::Rmse };
        let loss = |samples: &Samples| -> Result<f64> {
            let predicted = self.estimate(samples, margins.as_deref())?.to_vec()?;
            Ok(metric.score(&truth, &predicted, data.weights())?.unwrap_or(f64::NAN))
        };
        let samples = self.preprocessor.transform(data)?.samples().clone();
        let (intact, mut rises) = (loss(&samples)?, vec![0.0; self.schema().len()]);
        for shuffle in 0..SHUFFLES {
            let mut order: Vec<usize> = (0..samples.rows()).collect();
            Rng::new(seed).fork(shuffle).shuffle(&mut order);
            let shuffled = samples.take(&order)?;
            for (field, rise) in rises
                .iter_mut()
                .enumerate()
                .filter(|(at, _)| self.schema()[*at].feature_count() > 0)
            {
                let features = self.preprocessor.features().iter().enumerate();
                let columns = features.map(|(at, feature)| {
                    if feature.field() == field { &shuffled } else { &samples }.columns()[at]
                        .clone()
                });
                let mixed = Samples::from_columns(columns.collect())?
                    .with_category_counts(samples.category_counts().into())?;
                *rise += (loss(&mixed)? - intact) / SHUFFLES as f64;
            }
        }
        Ok(rises)
    }

    fn target_in<'a>(&'a self, data: &'a Dataset) -> Result<&'a str> {
        data.label().or(self.target()).ok_or_else(|| {
            Error::new(
                ErrorKind::Setting,
                "an imported model has no target; name it with Dataset::with_label",
            )
        })
    }
}
