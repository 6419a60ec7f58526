//! The ranks of a job, joined by a Python object.

use crate::job::Job;
use pml::{Collective, Error, ErrorKind, Reduction, Result};
use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

pub(crate) struct PyCollective {
    pub(crate) object: Py<PyAny>,
    pub(crate) rank: usize,
    pub(crate) size: usize,
    pub(crate) job: Job,
}

impl PyCollective {
    fn call<T>(&self, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> Result<T> {
        Python::attach(|py| call(self.object.bind(py))).map_err(|raised| {
            self.job.fail(raised);
            Error::new(ErrorKind::Io, "a rank cannot be reached")
        })
    }
}

impl Collective for PyCollective {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn all_reduce(&self, values: &mut [i64], reduction: Reduction) -> Result<()> {
        self.call(|object| {
            let own = PyBytes::new(object.py(), bytemuck::cast_slice(values));
            let all = object.call_method1("all_reduce", (own, reduction == Reduction::Sum))?;
            PyBuffer::<u8>::get(&all)?.copy_to_slice(object.py(), bytemuck::cast_slice_mut(values))
        })
    }

    fn all_gather(&self, bytes: &[u8]) -> Result<Vec<Vec<u8>>> {
        self.call(|object| {
            let all = object.call_method1("all_gather", (PyBytes::new(object.py(), bytes),))?;
            let all: Vec<Bound<'_, PyBytes>> = all.extract()?;
            Ok(all.iter().map(|own| own.as_bytes().to_vec()).collect())
        })
    }
}
