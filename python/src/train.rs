//! Training, cross-validation and tuning.

use crate::collective::PyCollective;
use crate::column::{PyColumn, columns_of};
use crate::job::{Job, watched};
use crate::model::Model;
use crate::objective::PyObjective;
use crate::source::Source;
use pml::gbdt::Link;
use pml::internal::describe::{cross_validation_json, trial_json};
use pml::internal::labeled_read_options;
use pml::model::internal::json::Given;
use pml::{Dataset, Pipeline, PipelineTrainer, ReadOptions, Result, Tuner};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;

/// A `pml_learn._request.Request`.
#[derive(FromPyObject)]
pub(crate) struct Request {
    targets: Vec<String>,
    /// JSON.
    settings: String,
    valid: Option<Source>,
    start: Option<Py<Model>>,
    /// The adapter, and whether its link is the exponential.
    objective: Option<(Py<PyAny>, bool)>,
    threads: Option<usize>,
    observer: Py<PyAny>,
}

impl Request {
    fn run<T: Send + 'static>(
        self,
        py: Python<'_>,
        work: impl FnOnce(&Self, &Job) -> Result<T> + Send + 'static,
    ) -> PyResult<T> {
        let observer = self.observer.clone_ref(py);
        watched(py, self.threads, Some(&observer), move |job| work(&self, job))
    }

    fn trainer(&self, job: &Job) -> Result<PipelineTrainer> {
        let trainer = PipelineTrainer::without_target().with_targets(&self.targets);
        let mut trainer = trainer.with_json(&self.settings)?.with_monitor(job.monitor());
        if let Some(start) = &self.start {
            trainer = trainer.with_start(&start.get().pipeline);
        }
        if let Some((adapter, is_exponential)) = &self.objective {
            let adapter = Python::attach(|py| adapter.clone_ref(py));
            let link = if *is_exponential { Link::Exp } else { Link::Identity };
            trainer = trainer.with_objective(PyObjective { adapter, link, job: job.clone() });
        }
        Ok(trainer)
    }

    /// Files are read as the model that is trained on from reads them.
    fn read_options(&self, trainer: &PipelineTrainer, given: &ReadOptions) -> ReadOptions {
        let Some(start) = &self.start else { return given.clone() };
        let given = given
            .clone()
            .given(trainer.settings().query().map(|query| [query]), ReadOptions::with_columns);
        let target = self.targets.first().map(String::as_str);
        let weight = trainer.settings().weight();
        labeled_read_options(&start.get().pipeline, &given, target, weight.as_deref())
    }

    fn validation(&self, job: &Job, like: &Dataset) -> Result<Option<Dataset>> {
        let rows = self.valid.as_ref().map(|valid| valid.load_like(like)).transpose()?;
        job.warn(rows.iter().flat_map(|rows| rows.report().warnings()));
        Ok(rows)
    }

    /// The trainer with its validation rows, and the whole table.
    fn load(&self, job: &Job, source: &Source) -> Result<(PipelineTrainer, Dataset)> {
        let trainer = self.trainer(job)?;
        let data = source.load(|given| Ok(self.read_options(&trainer, given)))?;
        job.warn(data.report().warnings());
        Ok((trainer.given(self.validation(job, &data)?, PipelineTrainer::with_validation), data))
    }
}

fn finished(job: &Job, pipeline: Pipeline) -> Model {
    job.warn(pipeline.summary().warnings());
    pipeline.into()
}

#[pyfunction]
pub(crate) fn train(py: Python<'_>, source: Source, request: Request) -> PyResult<Model> {
    request.run(py, move |request, job| {
        let Source::Files(files) = &source else {
            let (trainer, data) = request.load(job, &source)?;
            return Ok(finished(job, trainer.fit_owned(data)?));
        };
        let trainer = request.trainer(job)?;
        let table =
            trainer.read(&files.paths, &request.read_options(&trainer, &files.options()?))?;
        job.warn(table.warnings());
        let validation = request.validation(job, table.sample())?;
        let trainer = trainer.given(validation, PipelineTrainer::with_validation);
        Ok(finished(job, trainer.fit_table(table)?))
    })
}

/// Trains on this rank's `parts`. Warnings are left to the caller, who has one model of all ranks.
#[pyfunction]
pub(crate) fn train_parts(
    parts: Vec<Source>,
    request: Request,
    collective: Bound<'_, PyAny>,
) -> PyResult<Model> {
    let rank = collective.getattr("rank")?.extract()?;
    let size = collective.getattr("size")?.extract()?;
    let object = collective.clone().unbind();
    request.run(collective.py(), move |request, job| {
        let frames = parts.iter().map(|part| part.load_as_given().map(Dataset::into_frame));
        let frames = frames.collect::<Result<Vec<_>>>()?;
        let like = Dataset::from(frames.first().cloned().unwrap_or_default());
        let trainer = request
            .trainer(job)?
            .given(request.validation(job, &like)?, PipelineTrainer::with_validation)
            .with_collective(Arc::new(PyCollective { object, rank, size, job: job.clone() }));
        trainer.fit_parts(&frames).map(Model::from)
    })
}

/// The scores as JSON, and the out-of-fold predictions.
#[pyfunction]
pub(crate) fn cross_validate(
    py: Python<'_>,
    source: Source,
    request: Request,
    folds: usize,
) -> PyResult<(String, Vec<PyColumn>)> {
    request.run(py, move |request, job| {
        let (trainer, data) = request.load(job, &source)?;
        let folds = trainer.cross_validate(&data, folds)?;
        job.warn(folds.warnings());
        Ok((cross_validation_json(&folds, None).to_string(), columns_of(&folds.to_frame()?)))
    })
}

/// The best model, and its settings as JSON.
#[pyfunction]
pub(crate) fn tune(
    py: Python<'_>,
    source: Source,
    request: Request,
    trials: Option<usize>,
    space: Option<String>,
    log: Option<PathBuf>,
) -> PyResult<(Model, String)> {
    request.run(py, move |request, job| {
        let data = source.load_as_given()?;
        job.warn(data.report().warnings());
        let tuner = Tuner::new(request.targets.concat())
            .with_json(&request.settings)
            .with_monitor(job.monitor())
            .given(request.validation(job, &data)?, Tuner::with_validation)
            .given(trials, Tuner::with_trials)
            .given(space, Tuner::with_space)
            .given(log, Tuner::with_log);
        let tuned = tuner.tune(&data, |_, trial| job.trial(trial_json(trial).to_string()))?;
        Ok((finished(job, tuned.pipeline().clone()), tuned.settings_json()))
    })
}
