//! A result for each row.

use crate::cell::Row;
use crate::column::{PyColumn, bytes_of, columns_of};
use crate::error::{exception, warn};
use crate::job::{detached, watched};
use crate::model::Model;
use crate::source::{Files, Source};
use pml::frame::internal::{regular_files, save_frames};
use pml::{Dataset, Predictions, Result};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};
use std::path::PathBuf;

#[pyclass(frozen, module = "pml_learn._native")]
pub(crate) struct Scored(Predictions);

#[pymethods]
impl Scored {
    /// Row-major `f64`: see `Predictions::values`.
    fn values<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        bytes_of(py, self.0.values().as_slice::<f64>().expect("predictions are contiguous"))
    }

    /// The index of each row's class, as `i64`.
    fn classes<'py>(&self, py: Python<'py>) -> Bound<'py, PyByteArray> {
        let classes = self.0.iter().filter_map(|row| row.class());
        bytes_of(py, &Vec::from_iter(classes.map(|class| class as i64)))
    }

    fn columns(&self, py: Python<'_>) -> PyResult<Vec<PyColumn>> {
        Ok(columns_of(&detached(py, None, || self.0.to_frame())?))
    }
}

/// What `work` makes of the rows that `model` scores.
fn with_rows<T: Send>(
    py: Python<'_>,
    model: &Model,
    source: &Source,
    work: impl FnOnce(&Dataset) -> Result<T> + Send,
) -> PyResult<T> {
    let (result, report) = detached(py, model.threads, || {
        let data = source.load(|given| Ok(model.pipeline.read_options(given)))?;
        Ok((work(&data)?, data.report().clone()))
    })?;
    warn(py, report.warnings())?;
    Ok(result)
}

#[pyfunction]
pub(crate) fn predict(py: Python<'_>, model: &Model, source: Source) -> PyResult<Scored> {
    let predictions = with_rows(py, model, &source, |data| model.pipeline.predict(data))?;
    warn(py, predictions.tolerated())?;
    Ok(Scored(predictions))
}

/// Scores dictionaries, without the cost of making a table of them.
#[pyfunction]
pub(crate) fn predict_rows(
    py: Python<'_>,
    model: &Model,
    rows: Vec<Bound<'_, PyDict>>,
) -> PyResult<Scored> {
    let rows = rows.iter().map(Row::of).collect::<PyResult<Vec<_>>>()?;
    let predictions =
        py.detach(|| model.pipeline.scorer().predict_all(&rows)).map_err(exception)?;
    warn(py, predictions.tolerated())?;
    Ok(Scored(predictions))
}

#[pyfunction]
pub(crate) fn explain(
    py: Python<'_>,
    model: &Model,
    source: Source,
    top: Option<usize>,
) -> PyResult<Vec<PyColumn>> {
    let frame = with_rows(py, model, &source, |data| match top {
        Some(top) => model.pipeline.reasons(data, top),
        None => model.pipeline.explain(data),
    })?;
    crate::error::warn(py, pml::internal::explanation_caveat(&model.pipeline).as_slice())?;
    Ok(columns_of(&frame))
}

/// A `pml_learn._model.Output`.
#[derive(FromPyObject)]
pub(crate) struct Output {
    path: PathBuf,
    keep: Vec<String>,
    spreadsheet: bool,
}

/// From files to a file, a batch at a time.
#[pyfunction]
pub(crate) fn score_files(
    py: Python<'_>,
    model: &Model,
    files: Files,
    output: Output,
    explains: bool,
    top: Option<usize>,
) -> PyResult<()> {
    let pipeline = model.pipeline.clone();
    watched(py, model.threads, None, move |job| {
        let options = files.options()?.with_keep(&output.keep);
        let mut batches = match (explains, top) {
            (false, _) => pipeline.predict_batches(&files.paths, &options),
            (true, None) => pipeline.explain_batches(&files.paths, &options),
            (true, Some(top)) => pipeline.reason_batches(&files.paths, &options, top),
        }?;
        let inputs = files.paths.iter().filter_map(|path| regular_files(&[path])).flatten();
        let inputs = Vec::from_iter(inputs.map(|(path, _)| path));
        let frames = batches.by_ref().map(|frame| job.check().and(frame));
        job.warn(save_frames(&output.path, &inputs, output.spreadsheet, frames)?);
        job.warn(batches.warnings());
        Ok(())
    })
}
