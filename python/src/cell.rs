//! Python objects as the cells of a table.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyString};
use serde::{Serialize, Serializer};

pub(crate) enum Cell {
    Missing,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Text(PyBackedStr),
    /// It is an error only if a model reads it.
    Unsupported(String),
}

impl Cell {
    pub(crate) fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        if let Some(cell) = Self::of_builtin(object)? {
            return Ok(cell);
        }
        let plain = object.py().import("pml_learn._cells")?.call_method1("plain", (object,))?;
        match Self::of_builtin(&plain)? {
            Some(cell) => Ok(cell),
            None => Ok(Self::Unsupported(format!(
                "each cell of the argument must be a string, a number, a date or None, not {}",
                object.get_type().name()?
            ))),
        }
    }

    fn of_builtin(object: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        Ok(Some(if let Ok(float) = object.cast::<PyFloat>() {
            Some(float.value()).filter(|value| !value.is_nan()).map_or(Self::Missing, Self::Float)
        } else if object.is_instance_of::<PyString>() {
            Self::Text(object.extract()?)
        } else if object.is_none() {
            Self::Missing
        } else if let Ok(boolean) = object.cast::<PyBool>() {
            Self::Boolean(boolean.is_true())
        } else if object.is_instance_of::<PyInt>() {
            // Longer ones are codes, and stay exact as text.
            match object.extract() {
                Ok(integer) => Self::Integer(integer),
                Err(_) => Self::Text(object.str()?.extract()?),
            }
        } else {
            return Ok(None);
        }))
    }

    pub(crate) fn supported(self) -> PyResult<Self> {
        match self {
            Self::Unsupported(message) => Err(PyTypeError::new_err(message)),
            cell => Ok(cell),
        }
    }
}

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Missing => serializer.serialize_none(),
            Self::Boolean(value) => serializer.serialize_bool(*value),
            Self::Integer(value) => serializer.serialize_i64(*value),
            Self::Float(value) => serializer.serialize_f64(*value),
            Self::Text(text) => serializer.serialize_str(text),
            Self::Unsupported(message) => Err(serde::ser::Error::custom(message)),
        }
    }
}

/// A dictionary's cells by name.
pub(crate) struct Row(Vec<(PyBackedStr, Cell)>);

impl Row {
    pub(crate) fn of(cells: &Bound<'_, PyDict>) -> PyResult<Self> {
        let named = |(name, cell): (Bound<'_, PyAny>, Bound<'_, PyAny>)| {
            Ok((name.str()?.extract()?, Cell::of(&cell)?))
        };
        cells.iter().map(named).collect::<PyResult<_>>().map(Self)
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, cell)| (&**name, cell)))
    }
}
