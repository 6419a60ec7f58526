//! Scoring a way of training by repeating it on folds.

use crate::labels::Labels;
use crate::task::{LabeledData, ResolvedTask};
use crate::{Evaluation, Pipeline, PipelineTrainer, Predictions};
use pml_frame::internal::labelled_rows;
use pml_frame::{Column, DataFrame, Dataset, Tolerated};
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
    /// The target of those rows.
    truth: Column,
    warnings: Vec<String>,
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

    /// What training warned of in the first fold, such as a column that gives the target away.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The columns `row` and `fold`, both counted from 1, those of [`Predictions::to_frame`], and last
    /// the target. If its name is taken, it gets `_input` added.
    ///
    /// # Errors
    /// As [`Predictions::to_frame`].
    pub fn to_frame(&self) -> Result<DataFrame> {
        let from_one = |name, indices: &[usize]| {
            Column::integers(name, indices.iter().map(|&index| index as i64 + 1))
        };
        let mut columns = vec![from_one("row", &self.rows), from_one("fold", &self.fold_of_rows)];
        columns.extend_from_slice(self.predictions.to_frame()?.columns());
        let name = self.truth.name();
        let suffix = if columns.iter().any(|column| column.name() == name) { "_input" } else { "" };
        columns.push(self.truth.clone().with_name(format!("{name}{suffix}")));
        DataFrame::new(columns)
    }
}

impl PipelineTrainer {
    /// Trains `folds` pipelines, each without one part of `data`, and scores each on that part.
    ///
    /// Everything is fitted inside the fold: the transformers, and whatever `auto` chooses. Folds
    /// are stratified for classes, unless `valid_by_time` or `valid_by_group` is set.
    ///
    /// # Errors
    /// As [`fit`](Self::fit); also if `folds` is not from 2 to 100, if the rows cannot fill that
    /// many, or if training goes on from a model.
    pub fn cross_validate(&self, data: &Dataset, folds: usize) -> Result<CrossValidation> {
        if !(2..=100).contains(&folds) {
            return Err(Error::setting("cv", folds, "from 2 to 100"));
        }
        if self.start.is_some() {
            let message = "cv cannot train on from a model, which may have seen the held-out rows";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        self.check_streaming(Some("cross-validation"))?;
        let ResolvedTask { spec, table, .. } = self.resolve_task(data.clone())?;
        let splits = table.data.folds(&spec.split_by(), folds, spec.seed())?;
        let mut scored = ScoredFolds::default();
        for (fold, split) in splits.iter().enumerate() {
            let monitor = self.monitor.in_stage(format!("fold {} of {folds}", fold + 1));
            let pipeline = self.fit_task(&spec, table.take(split.train())?, None, &monitor)?;
            scored.push(&pipeline.with_strict(false), &table, split.valid())?;
        }
        scored.finish(&labelled_rows(data, &spec.target)?, data.column(&spec.target)?)
    }
}

/// The folds so far.
#[derive(Default)]
struct ScoredFolds {
    scores: Vec<Evaluation>,
    predictions: Vec<HeldOutRow>,
    tolerated: Vec<Tolerated>,
    labels: Arc<Labels>,
    warnings: Vec<String>,
}

struct HeldOutRow {
    /// Among the rows that have a target.
    row: usize,
    fold: usize,
    values: Vec<f64>,
    ranges: Vec<f64>,
}

impl ScoredFolds {
    /// Scores the next fold: `pipeline` on the `rows` of `table` that it has not seen.
    fn push(&mut self, pipeline: &Pipeline, table: &LabeledData, rows: &[usize]) -> Result<()> {
        let fold = self.scores.len();
        if fold == 0 {
            self.warnings = pipeline.summary().warnings().into();
        }
        let valid = table.take(rows)?;
        let transformed = pipeline.preprocessor().transform(&valid.data)?;
        let values = pipeline.estimate_table(&valid.data, transformed.samples())?;
        let margins = pipeline.margins_of(&valid.data)?;
        let ranges = pipeline.ranges(transformed.samples(), margins.as_deref(), &values)?;
        let predicted = values.to_vec::<f64>()?;
        self.labels = Arc::clone(&pipeline.labels);
        self.scores.push(Evaluation::new(
            &self.labels,
            &valid.target,
            &predicted,
            valid.data.weights(),
        )?);
        Tolerated::accumulate(&mut self.tolerated, transformed.tolerated());
        let (width, range_width) = (self.labels.width(), self.labels.range_width());
        for (at, &row) in rows.iter().enumerate() {
            let values = predicted[at * width..][..width].into();
            let ranges = ranges[at * range_width..][..range_width].into();
            self.predictions.push(HeldOutRow { row, fold, values, ranges });
        }
        Ok(())
    }

    /// `source_rows` holds the place in the user's table of each row that has a target.
    fn finish(self, source_rows: &[usize], target: &Column) -> Result<CrossValidation> {
        let Self { scores, mut predictions, tolerated, labels, warnings } = self;
        predictions.sort_by_key(|held_out| held_out.row);
        let values = predictions.iter().flat_map(|held_out| &held_out.values).copied().collect();
        let values = Tensor::from_vec::<f64>(values, &[predictions.len(), labels.width()])?;
        let ranges = predictions.iter().flat_map(|held_out| &held_out.ranges).copied().collect();
        let rows: Vec<usize> =
            predictions.iter().map(|held_out| source_rows[held_out.row]).collect();
        Ok(CrossValidation {
            folds: scores,
            warnings,
            truth: target.take(&rows)?,
            rows,
            fold_of_rows: predictions.iter().map(|held_out| held_out.fold).collect(),
            predictions: Predictions::new(labels, values, ranges, tolerated)?,
        })
    }
}
