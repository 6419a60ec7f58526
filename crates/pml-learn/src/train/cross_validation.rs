//! Scoring a way of training by repeating it on folds.

use super::PipelineTrainer;
use crate::{Evaluation, Predictions};
use pml_frame::internal::labelled_rows;
use pml_frame::{Dataset, Tolerated};
use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::Tensor;
use std::sync::Arc;

/// The scores of pipelines on the folds that they were not trained on.
#[derive(Clone, Debug)]
pub struct CrossValidation {
    folds: Vec<Evaluation>,
    rows: Vec<usize>,
    fold_of_rows: Vec<usize>,
    predictions: Predictions,
}

impl CrossValidation {
    /// Each fold's scores.
    pub fn folds(&self) -> &[Evaluation] {
        &self.folds
    }

    /// A score's mean over the folds that have it.
    pub fn mean(&self, metric: Metric) -> Option<f64> {
        let count = self.scores(metric).count();
        (count > 0).then(|| self.scores(metric).sum::<f64>() / count as f64)
    }

    /// A score's sample standard deviation over the folds that have it.
    pub fn deviation(&self, metric: Metric) -> Option<f64> {
        let mean = self.mean(metric)?;
        let count = self.scores(metric).count();
        let squares: f64 = self.scores(metric).map(|score| (score - mean) * (score - mean)).sum();
        Some((squares / (count - 1).max(1) as f64).sqrt())
    }

    fn scores(&self, metric: Metric) -> impl Iterator<Item = f64> {
        self.folds.iter().filter_map(move |fold| fold.score(metric))
    }

    /// The rows that were predicted, counted from 0 and ascending: all, except those without a
    /// target and, by time, the earliest span.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The fold that held out each of those rows, counted from 0.
    pub fn fold_of_rows(&self) -> &[usize] {
        &self.fold_of_rows
    }

    /// The out-of-fold prediction for each of those rows.
    pub fn predictions(&self) -> &Predictions {
        &self.predictions
    }
}

impl PipelineTrainer {
    /// Trains `folds` pipelines, each without one part of `data`, and scores each on that part.
    ///
    /// Everything is fitted inside the fold: the transformers, and whatever `auto` chooses. Folds
    /// are stratified for classes, unless `valid_by_time` or `valid_by_group` is set.
    pub fn cross_validate(&self, data: &Dataset, folds: usize) -> Result<CrossValidation> {
        if !(2..=100).contains(&folds) {
            return Err(Error::setting("cv", folds, "from 2 to 100"));
        }
        if self.start.is_some() {
            let message = "cv cannot train on from a model, which may have seen the held-out rows";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        let (problem, rows, _) = self.pose(data)?;
        let mut scores = Vec::new();
        let mut found = Vec::new();
        let mut tolerated = Vec::new();
        let mut labels = Arc::default();
        for (fold, split) in
            rows.data.folds(&problem.split_by(), folds, problem.seed())?.iter().enumerate()
        {
            let trainer = self
                .clone()
                .with_monitor(self.monitor.in_stage(format!("fold {} of {folds}", fold + 1)));
            let pipeline = trainer.solve(&problem, rows.take(split.train())?)?.with_strict(false);
            let held_out = rows.take(split.valid())?;
            let transformed = pipeline.preprocessor().transform(&held_out.data)?;
            let predicted = pipeline.estimate_table(&held_out.data, transformed.samples())?;
            let predicted = predicted.to_vec::<f64>()?;
            labels = Arc::clone(&pipeline.labels);
            scores.push(Evaluation::new(
                &labels,
                &held_out.target,
                &predicted,
                held_out.data.weights(),
            )?);
            Tolerated::accumulate(&mut tolerated, transformed.tolerated());
            let predicted =
                split.valid().iter().zip(predicted.chunks_exact(problem.labels.width()));
            found.extend(predicted.map(|(&row, values)| (row, fold, values.to_vec())));
        }
        found.sort_by_key(|&(row, ..)| row);

        let original = labelled_rows(data, &problem.target)?;
        let values = found.iter().flat_map(|(.., values)| values).copied().collect();
        let values = Tensor::from_vec::<f64>(values, &[found.len(), problem.labels.width()])?;
        Ok(CrossValidation {
            folds: scores,
            rows: found.iter().map(|&(row, ..)| original[row]).collect(),
            fold_of_rows: found.iter().map(|&(_, fold, _)| fold).collect(),
            predictions: Predictions::new(labels, values, tolerated)?,
        })
    }
}
