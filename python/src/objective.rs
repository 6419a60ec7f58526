//! A loss that a Python function gives for many rows at once.

use crate::column::bytes_of;
use crate::job::Job;
use pml::gbdt::{Link, Objective};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;

pub(crate) struct PyObjective {
    /// A `pml_learn._objective.Adapter`.
    pub(crate) adapter: Py<PyAny>,
    pub(crate) link: Link,
    pub(crate) job: Job,
}

impl PyObjective {
    /// The `count` floats that `method` gives. If it raises, they are NaN, which ends training.
    fn call(&self, method: &str, targets: &[f64], scores: &[f64], count: usize) -> Vec<f64> {
        let mut results = vec![f64::NAN; count];
        if self.job.check().is_ok() {
            let called = Python::attach(|py| {
                let arrays = (bytes_of(py, targets), bytes_of(py, scores));
                let returned = self.adapter.bind(py).call_method1(method, arrays)?;
                PyBuffer::<f64>::get(&returned)?.copy_to_slice(py, &mut results)
            });
            called.unwrap_or_else(|raised| self.job.fail(raised));
        }
        results
    }
}

impl Objective for PyObjective {
    fn loss(&self, target: f64, score: f64) -> f64 {
        self.call("losses", &[target], &[score], 1)[0]
    }

    fn gradient(&self, target: f64, score: f64) -> f64 {
        self.derivatives(&[target], &[score])[0].0
    }

    fn hessian(&self, target: f64, score: f64) -> f64 {
        self.derivatives(&[target], &[score])[0].1
    }

    fn losses(&self, targets: &mut [f64], scores: &[f64]) {
        let losses = self.call("losses", targets, scores, targets.len());
        targets.copy_from_slice(&losses);
    }

    fn derivatives(&self, targets: &[f64], scores: &[f64]) -> Vec<(f64, f64)> {
        let both = self.call("derivatives", targets, scores, 2 * targets.len());
        let (gradients, hessians) = both.split_at(targets.len());
        gradients.iter().copied().zip(hessians.iter().copied()).collect()
    }

    fn start(&self, targets: &[f64]) -> f64 {
        self.call("start", targets, &[], 1)[0]
    }

    fn link(&self) -> Link {
        self.link
    }
}
