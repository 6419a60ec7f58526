//! A fitted pipeline: opening, saving and describing it.

use crate::column::PyColumn;
use crate::error::{exception, warn};
use crate::job::detached;
use pml::internal::describe::model_facts;
use pml::internal::{Importing, with_class_labels};
use pml::model::internal::json::{Given, parse_settings};
use pml::{OutputKind, Pipeline};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Deserialize;
use std::path::PathBuf;

#[pyclass(frozen, module = "pml_learn._native")]
pub(crate) struct Model {
    pub(crate) pipeline: Pipeline,
    /// For scoring.
    pub(crate) threads: Option<usize>,
}

impl From<Pipeline> for Model {
    fn from(pipeline: Pipeline) -> Self {
        Self { pipeline, threads: None }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Scoring {
    target: Option<String>,
    query: Option<String>,
    interval: Option<f64>,
    threshold: Option<f64>,
    strict: Option<bool>,
    threads: Option<usize>,
}

#[derive(FromPyObject)]
enum Foreign {
    Bytes(PyBackedBytes),
    File(PathBuf),
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python<'_>, folder: PathBuf) -> PyResult<Self> {
        detached(py, None, || Pipeline::load(folder)).map(Self::from)
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        detached(py, None, || Pipeline::from_bytes(bytes)).map(Self::from)
    }

    #[staticmethod]
    fn imported(
        py: Python<'_>,
        model: Foreign,
        options: &str,
        classes: Option<Py<PyColumn>>,
    ) -> PyResult<Self> {
        let pipeline = detached(py, None, || {
            let options = parse_settings::<Importing>(options, "the options")?.options();
            let pipeline = match &model {
                Foreign::File(file) => Pipeline::import(file, &options)?,
                Foreign::Bytes(bytes) => Pipeline::from_imported(&options.parse(bytes)?)?,
            };
            classes.iter().try_fold(pipeline, |own, labels| with_class_labels(own, &labels.get().0))
        })?;
        warn(py, pipeline.summary().warnings())?;
        Ok(pipeline.into())
    }

    fn save(&self, py: Python<'_>, folder: PathBuf) -> PyResult<()> {
        detached(py, None, || self.pipeline.save(folder))
    }

    fn to_bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        detached(py, None, || self.pipeline.to_bytes())
    }

    fn export(&self, py: Python<'_>, format: &str) -> PyResult<Vec<u8>> {
        let exported = detached(py, None, || pml_export::export(&self.pipeline, format.parse()?))?;
        warn(py, &exported.warnings)?;
        Ok(exported.bytes)
    }

    fn fingerprint(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, None, || Ok(self.pipeline.fingerprint()?.to_string()))
    }

    fn with_options(&self, py: Python<'_>, options: &str) -> PyResult<Self> {
        detached(py, None, || {
            let given: Scoring = parse_settings(options, "the options")?;
            let pipeline = self.pipeline.clone().given(given.strict, Pipeline::with_strict);
            let pipeline =
                given.target.iter().try_fold(pipeline, |all, name| all.for_target(name))?;
            let pipeline = given.query.into_iter().try_fold(pipeline, Pipeline::with_query)?;
            let pipeline =
                given.interval.into_iter().try_fold(pipeline, Pipeline::with_interval)?;
            let pipeline =
                given.threshold.into_iter().try_fold(pipeline, Pipeline::with_threshold)?;
            Ok(Self { pipeline, threads: given.threads })
        })
    }

    fn describe(&self, py: Python<'_>) -> String {
        py.detach(|| self.pipeline.describe())
    }

    fn facts(&self, py: Python<'_>) -> Vec<(&'static str, String)> {
        py.detach(|| model_facts(&self.pipeline))
    }

    fn columns(&self) -> Vec<&str> {
        self.pipeline.schema().iter().map(|field| field.name()).collect()
    }

    fn classes(&self) -> Option<PyColumn> {
        self.pipeline.classes().map(|classes| PyColumn(classes.labels().clone()))
    }

    /// The index of the class of each of `labels`.
    fn class_indices(&self, labels: &PyColumn) -> PyResult<Vec<usize>> {
        let Some(classes) = self.pipeline.classes() else { return Ok(Vec::new()) };
        labels.0.values().map(|label| classes.index_of(label).map_err(exception)).collect()
    }

    /// Whether a prediction is one float.
    fn gives_a_number(&self) -> bool {
        matches!(self.pipeline.output_kind(), OutputKind::Number | OutputKind::Ranking)
    }
}
