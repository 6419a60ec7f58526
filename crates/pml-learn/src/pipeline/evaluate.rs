//! Scoring a pipeline against the truth.

use super::{Confusion, Labels, Pipeline, Predictions};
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

impl Evaluation {
    /// Both `truth` and `predicted` are in the estimator's order of classes.
    pub(crate) fn new(
        labels: &Labels,
        truth: &Target,
        predicted: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        let decisions = (labels.width() == 2).then(|| positive_rows(labels, predicted));
        let mut scores = Vec::new();
        for metric in labels.metrics() {
            let score = match &decisions {
                // Accuracy goes by the threshold, not by the likelier class.
                Some(decisions) if metric == Metric::Accuracy => {
                    let sure = |&is_positive: &bool| [!is_positive, is_positive].map(f64::from);
                    let decided: Vec<f64> = decisions.iter().flat_map(sure).collect();
                    metric.score(truth, &decided, weights)?
                }
                _ => labels.loss().score(metric, truth, predicted, weights)?,
            };
            scores.extend(score.filter(|score| score.is_finite()).map(|score| (metric, score)));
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

    /// For each column of the [`schema`](Self::schema), how much the loss (the first of the
    /// [`scores`](Evaluation::scores)) on `data` rises when that column is shuffled. Use rows that
    /// the model was not trained on.
    pub fn permutation_importance(&self, data: &Dataset, seed: u64) -> Result<Vec<f64>> {
        let truth = self.labels.encode(data, self.target_in(data)?)?;
        let margins = self.margins_of(data)?;
        let predict = |samples: &Samples| self.estimate(samples, margins.as_deref())?.to_vec();
        let samples = self.preprocessor.transform(data)?.samples().clone();
        let scores = Evaluation::new(&self.labels, &truth, &predict(&samples)?, data.weights())?;
        let (metric, intact) =
            scores.scores().next().unwrap_or((self.labels.metrics()[0], f64::NAN));
        let loss = |samples: &Samples| -> Result<f64> {
            let score =
                self.labels.loss().score(metric, &truth, &predict(samples)?, data.weights());
            Ok(score?.unwrap_or(f64::NAN))
        };
        let mut rises = vec![0.0; self.schema().len()];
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

    pub(super) fn target_in<'a>(&'a self, data: &'a Dataset) -> Result<&'a str> {
        data.label().or(self.target()).ok_or_else(|| {
            Error::new(
                ErrorKind::Setting,
                "an imported model has no target; name it with Dataset::with_label",
            )
        })
    }
}
