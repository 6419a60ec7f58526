//! Predictions beside their truth, and every figure that follows from them.

use crate::labels::Labels;
use crate::task::Truth;
use crate::{Evaluation, Prediction, Predictions};
use pml_frame::Dataset;
use pml_model::internal::{Tie, Weights, calibration_bins, rank, weighted_mean};
use pml_model::metrics::likeliest;
use pml_model::{OutputKind, Result, Target};
use std::sync::Arc;

/// Figures by name. Those that have no meaning on the rows are left out.
pub(super) type Figures = Vec<(&'static str, f64)>;

pub(super) fn find(figures: &Figures, name: &str) -> Option<f64> {
    figures.iter().find(|(own, _)| *own == name).map(|&(_, value)| value)
}

pub(super) struct Scored {
    pub(super) labels: Arc<Labels>,
    pub(super) truth: Truth,
    /// Row-major, in the estimator's order of classes.
    pub(super) predicted: Vec<f64>,
    /// The figures of ranges, which are means of a value for each row.
    by_row: Vec<(&'static str, Vec<f64>)>,
}

impl Scored {
    pub(super) fn new(predictions: &Predictions, data: &Dataset, target: &str) -> Result<Self> {
        let labels = predictions.labels.clone();
        let target = labels.encode(data, target)?;
        let mut predicted = predictions.flat().to_vec();
        labels.reorder(&mut predicted);

        let each = |figure: &dyn Fn(Prediction<'_>, f64) -> f64| {
            predictions
                .iter()
                .zip(target.values())
                .map(|(row, &truth)| figure(row, truth))
                .collect()
        };
        let mut by_row = Vec::new();
        if !labels.quantiles.is_empty() {
            by_row.push((
                "pinball",
                each(&|row, truth| pinball(&labels.quantiles, row.quantiles(), truth)),
            ));
        }
        if labels.range_width() > 0 {
            by_row.push((
                "coverage",
                each(&|row, truth| f64::from(outer_range(row).contains(&truth))),
            ));
            by_row
                .push(("width", each(&|row, _| outer_range(row).end() - outer_range(row).start())));
        } else if labels.interval.is_some() {
            let as_shown =
                |truth: f64| if labels.is_swapped { 1 - truth as usize } else { truth as usize };
            by_row.push((
                "coverage",
                each(&|row, truth| f64::from(row.set().any(|class| class == as_shown(truth)))),
            ));
            by_row.push(("width", each(&|row, _| row.set().count() as f64)));
        }
        let truth = Truth { target, weights: data.weights().map(Vec::from), rows: None };
        Ok(Self { labels, truth, predicted, by_row })
    }

    pub(super) fn rows(&self) -> usize {
        self.truth.target.values().len()
    }

    /// One or more `parts` of one pipeline, end to end.
    pub(super) fn concat(parts: Vec<Self>) -> Result<Self> {
        let values = parts.iter().flat_map(|part| part.truth.target.values()).copied();
        let target = match parts[0].truth.target.class_count() {
            Some(count) => Target::classes(&Vec::from_iter(values.map(|at| at as u32)), count)?,
            None => Target::numbers(values.collect())?,
        };
        let mut parts = parts.into_iter();
        let mut all = parts.next().expect("there is a part");
        for part in parts {
            all.predicted.extend(part.predicted);
            if let Some((all, own)) = all.truth.weights.as_mut().zip(part.truth.weights) {
                all.extend(own);
            }
            all.by_row.iter_mut().zip(part.by_row).for_each(|(all, own)| all.1.extend(own.1));
        }
        all.truth.target = target;
        Ok(all)
    }

    pub(super) fn take(&self, rows: &[usize]) -> Result<Self> {
        let width = self.labels.width();
        let taken = |values: &[f64]| rows.iter().map(|&row| values[row]).collect();
        Ok(Self {
            labels: self.labels.clone(),
            truth: self.truth.take(rows)?,
            predicted: rows
                .iter()
                .flat_map(|row| &self.predicted[row * width..][..width])
                .copied()
                .collect(),
            by_row: self.by_row.iter().map(|(name, values)| (*name, taken(values))).collect(),
        })
    }

    pub(super) fn evaluation(&self) -> Result<Evaluation> {
        Evaluation::new(
            &self.labels,
            &self.truth.target,
            &self.predicted,
            self.truth.weights.as_deref(),
        )
    }

    /// The figures that a bootstrap can give an interval, the model's own loss first.
    pub(super) fn figures(&self) -> Result<Figures> {
        let evaluation = self.evaluation()?;
        let mut figures: Figures =
            evaluation.scores().map(|(metric, score)| (metric.name(), score)).collect();
        if let Some(counts) = evaluation.confusion() {
            figures.extend(counts.precision().map(|share| ("precision", share)));
            figures.extend(counts.recall().map(|share| ("recall", share)));
        }
        if self.labels.output_kind() == OutputKind::Number {
            let truth = self.truth.target.values();
            let error = |row: usize| (self.predicted[row] - truth[row]).abs();
            figures.push(("mape", self.mean(|row| error(row) / truth[row].abs())));
            figures.push(("wape", self.mean(error) / self.mean(|row| truth[row].abs())));
        }
        figures
            .extend(self.by_row.iter().map(|(name, values)| (*name, self.mean(|row| values[row]))));
        figures.retain(|(_, value)| value.is_finite());
        Ok(figures)
    }

    fn weight(&self, row: usize) -> f64 {
        Weights(self.truth.weights.as_deref()).of(row)
    }

    fn weighted_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.rows()).filter(|&row| self.weight(row) > 0.0)
    }

    fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        weighted_mean(self.weighted_rows().map(|row| (value(row), self.weight(row))))
    }

    /// A classifier's rows by the probability of the positive class; with more classes, of the
    /// likeliest.
    pub(super) fn ranking(&self) -> Vec<Tie> {
        let width = self.labels.width();
        let tie = |row: usize| {
            let probabilities = &self.predicted[row * width..][..width];
            let class = if width == 2 { 1 } else { likeliest(probabilities) };
            let is_hit = self.truth.target.values()[row] as usize == class;
            Tie::of_row(probabilities[class], is_hit, self.weight(row))
        };
        rank(self.weighted_rows().map(tie).collect())
    }
}

/// The expected calibration error: the mean gap between a probability and how often it came true.
pub(super) fn calibration_error(ranking: &[Tie], rows: usize) -> f64 {
    let bins = calibration_bins(ranking, rows);
    weighted_mean(bins.iter().map(|bin| ((bin.predicted - bin.observed).abs(), bin.weight)))
}

/// The bounds, or without them the outermost quantiles.
fn outer_range(row: Prediction<'_>) -> std::ops::RangeInclusive<f64> {
    let (lower, upper) = row.bounds().unwrap_or((row.ranges[0], row.ranges[row.ranges.len() - 1]));
    lower..=upper
}

/// The mean pinball loss of one row's `quantiles`.
fn pinball(levels: &[f64], quantiles: &[f64], truth: f64) -> f64 {
    let loss = |(level, quantile): (&f64, &f64)| {
        (level * (truth - quantile)).max((level - 1.0) * (truth - quantile))
    };
    levels.iter().zip(quantiles).map(loss).sum::<f64>() / levels.len() as f64
}
