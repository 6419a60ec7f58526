//! Errors as exceptions, and warnings as Python's.

use pml::Error;
use pyo3::prelude::*;

const MODULE: &str = "pml_learn._errors";

/// The exception of the package for `error`, with its place as attributes.
pub(crate) fn exception(error: Error) -> PyErr {
    Python::attach(|py| {
        let kind = format!("{:?}", error.kind());
        let file = error.file().map(|file| file.as_os_str());
        let parts = (kind, error.to_string(), file, error.line(), error.row(), error.column());
        let made = py.import(MODULE).and_then(|module| module.call_method1("exception", parts));
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}

pub(crate) fn warn(py: Python<'_>, warnings: impl IntoIterator<Item: ToString>) -> PyResult<()> {
    for warning in warnings {
        py.import(MODULE)?.call_method1("warn", (warning.to_string(),))?;
    }
    Ok(())
}
