//! What is said about a table, with a model or without. Each result is JSON or HTML.

use crate::job::{Job, watched};
use crate::model::Model;
use crate::source::{Files, Source};
use pml::frame::{FileSplit, SplitBy};
use pml::internal::describe::{table_json, tensors_json};
use pml::internal::{
    Evaluating, compared_read_options, labeled, labeled_read_options, report_target, rises_in_loss,
    with_optional_truth,
};
use pml::model::internal::json::{Given, parse_settings};
use pml::store::TensorFile;
use pml::{Comparison, Dataset, EvalOptions, Pipeline, ReadOptions, Result};
use pml_report::Report;
use pyo3::prelude::*;
use serde_json::Value;
use std::path::PathBuf;

/// A `pml_learn._model.Truth`.
#[derive(FromPyObject)]
pub(crate) struct Truth {
    target: Option<String>,
    weight: Option<String>,
    by: Option<String>,
    cost: Option<String>,
    /// JSON of these four, and of what else `Evaluating` takes.
    options: String,
}

impl Truth {
    fn options(&self) -> Result<EvalOptions> {
        parse_settings::<Evaluating>(&self.options, "the options")?.options()
    }

    fn read_options(&self, pipeline: &Pipeline, given: &ReadOptions) -> ReadOptions {
        let given = given.clone().given(self.by.as_ref().map(|by| [by]), ReadOptions::with_columns);
        labeled_read_options(pipeline, &given, self.target.as_deref(), self.weight.as_deref())
    }

    fn label(&self, job: &Job, data: Dataset, pipeline: &Pipeline) -> Result<Dataset> {
        job.warn(data.report().warnings());
        labeled(data, pipeline, &self.options()?)
    }
}

#[pyfunction]
pub(crate) fn evaluate(
    py: Python<'_>,
    model: &Model,
    source: Source,
    truth: Truth,
    importance: bool,
) -> PyResult<String> {
    let pipeline = model.pipeline.clone();
    watched(py, model.threads, None, move |job| {
        let pipeline = &pipeline;
        if let (Source::Files(files), false) = (&source, importance) {
            let report =
                pipeline.evaluate_files(&files.paths, &files.options()?, &truth.options()?)?;
            job.warn(report.warnings());
            return Ok(report.to_json());
        }
        let data = source.load(|given| Ok(truth.read_options(pipeline, given)))?;
        let data = truth.label(job, data, pipeline)?;
        let report = pipeline.evaluate_with(&data, &truth.options()?)?;
        job.warn(report.warnings());
        let mut object: Value = report.to_json().parse().unwrap_or_default();
        if importance {
            object["importance"] = Value::from_iter(rises_in_loss(pipeline, &data)?);
        }
        Ok(object.to_string())
    })
}

#[pyfunction]
pub(crate) fn compare(
    py: Python<'_>,
    models: Vec<(String, Py<Model>)>,
    source: Source,
    truth: Truth,
) -> PyResult<String> {
    watched(py, None, None, move |job| {
        let models =
            Vec::from_iter(models.iter().map(|(name, own)| (name.as_str(), &own.get().pipeline)));
        let (target, weight) = (truth.target.as_deref(), truth.weight.as_deref());
        let mut data =
            source.load(|given| compared_read_options(&models, given, target, weight))?;
        if let Some((_, first)) = models.first() {
            data = truth.label(job, data, first)?;
        }
        let comparison = Comparison::new(&models, &data)?;
        job.warn(comparison.warnings());
        Ok(comparison.to_json())
    })
}

#[pyfunction]
pub(crate) fn drift(py: Python<'_>, model: &Model, source: Source) -> PyResult<String> {
    let pipeline = model.pipeline.clone();
    watched(py, model.threads, None, move |job| {
        let drift = match &source {
            Source::Files(files) => pipeline.drift_of_files(&files.paths, &files.options()?),
            Source::Columns(_) => pipeline.drift(&source.load_as_given()?),
        }?;
        job.warn(drift.warnings());
        Ok(drift.to_json())
    })
}

#[pyfunction]
pub(crate) fn report(
    py: Python<'_>,
    model: &Model,
    source: Source,
    truth: Truth,
) -> PyResult<String> {
    let pipeline = model.pipeline.clone();
    watched(py, model.threads, None, move |job| {
        let pipeline = &pipeline;
        let data = source
            .load(|given| Ok(with_optional_truth(pipeline, truth.read_options(pipeline, given))))?;
        let data = truth.label(job, data, pipeline)?;
        let mut report = match report_target(pipeline, &data, truth.target.as_deref())? {
            Some(target) => Report::new(pipeline, &data, target)?,
            None => Report::without_target(pipeline, &data)?,
        };
        if let Some(costs) = &truth.cost {
            report = report.with_costs(costs.parse()?)?;
        }
        job.warn(report.warnings());
        report.to_html()
    })
}

#[pyfunction]
pub(crate) fn inspect(py: Python<'_>, source: Source) -> PyResult<String> {
    watched(py, None, None, move |job| {
        if let Source::Files(files) = &source
            && let [path] = &files.paths[..]
            && path.extension().is_some_and(|ending| ending == "safetensors")
        {
            return Ok(tensors_json(&TensorFile::open(path)?).to_string());
        }
        let data = source.load_as_given()?;
        job.warn(data.report().warnings());
        Ok(table_json(&data).to_string())
    })
}

/// A `pml_learn._tables.Split`.
#[derive(FromPyObject)]
pub(crate) struct Split {
    train: PathBuf,
    test: PathBuf,
    test_share: f64,
    stratify: Option<String>,
    by_time: Option<String>,
    by_group: Option<String>,
    seed: u64,
    spreadsheet: bool,
}

/// The rows of the two files.
#[pyfunction]
pub(crate) fn split(py: Python<'_>, files: Files, split: Split) -> PyResult<(usize, usize)> {
    let by = split.stratify.map(SplitBy::Stratified);
    let by = by.or(split.by_time.map(SplitBy::Time)).or(split.by_group.map(SplitBy::Group));
    let by = by.unwrap_or(SplitBy::Random);
    watched(py, None, None, move |job| {
        let plan =
            FileSplit::plan(&files.paths, &files.options()?, &by, split.test_share, split.seed)?;
        job.check()?;
        let summary = plan.save(&split.train, &split.test, split.spreadsheet)?;
        job.warn(summary.warnings);
        Ok((summary.train_rows, summary.test_rows))
    })
}
