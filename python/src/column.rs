//! Columns over Python's memory, and back.
#![allow(unsafe_code)]

use crate::cell::Cell;
use crate::error::exception;
use crate::job::detached;
use arrow_array::{StructArray, make_array};
use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType};
use bytemuck::Pod;
use pml::frame::arrow60::{self, FFI_ArrowArrayStream};
use pml::frame::{Column, ColumnType, DataFrame, SparseMatrix};
use pml::tensor::Element;
use pml::{Dataset, Tensor, Value};
use pyo3::IntoPyObjectExt;
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyByteArray, PyCapsule, PyList, PyString};
use serde::{Serialize, Serializer};
use std::collections::HashMap;
use std::sync::Arc;

#[pyclass(frozen, name = "Column", module = "pml_learn._native")]
pub(crate) struct PyColumn(pub(crate) Column);

pub(crate) fn columns_of(frame: &DataFrame) -> Vec<PyColumn> {
    frame.columns().iter().cloned().map(PyColumn).collect()
}

/// Contiguous bytes that Python keeps in place while this lives.
struct Lent(PyBuffer<u8>);

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: `lend` has checked that there are bytes and that they are contiguous. The manual
        // asks that they are not changed during a call.
        unsafe { std::slice::from_raw_parts(self.0.buf_ptr().cast(), self.0.len_bytes()) }
    }
}

fn lend(bytes: PyBuffer<u8>) -> PyResult<Buffer> {
    if !bytes.is_c_contiguous() {
        return Err(PyValueError::new_err("the bytes must be contiguous"));
    }
    Ok(match bytes.len_bytes() {
        0 => Buffer::from_vec(Vec::<u64>::new()),
        _ => bytes::Bytes::from_owner(Lent(bytes)).into(),
    })
}

fn values<T: ArrowNativeType>(bytes: PyBuffer<u8>) -> PyResult<ScalarBuffer<T>> {
    lend(bytes).map(ScalarBuffer::from)
}

fn tensor<T: ArrowNativeType + Element>(bytes: PyBuffer<u8>, shape: &[usize]) -> PyResult<Tensor> {
    Tensor::from_owner(values::<T>(bytes)?, shape).map_err(exception)
}

pub(crate) fn bytes_of<'py, T: Pod>(py: Python<'py>, values: &[T]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, bytemuck::cast_slice(values))
}

/// A row of one cell.
struct Named<'a>(&'a str, &'a Cell);

impl Serialize for Named<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([(self.0, self.1)])
    }
}

#[pymethods]
impl PyColumn {
    /// Over the buffers of an Arrow array whose type has the name `data_type`.
    #[staticmethod]
    fn of_buffer(
        name: &str,
        data_type: &str,
        rows: usize,
        cells: PyBuffer<u8>,
        validity: Option<PyBuffer<u8>>,
    ) -> PyResult<Self> {
        let refused = |cause: ArrowError| PyValueError::new_err(cause.to_string());
        let data = ArrayData::builder(data_type.parse::<DataType>().map_err(refused)?)
            .len(rows)
            .add_buffer(lend(cells)?)
            .null_bit_buffer(validity.map(lend).transpose()?);
        let array = make_array(data.build().map_err(refused)?);
        arrow60::from_array(name, array).map(Self).map_err(exception)
    }

    #[staticmethod]
    fn of_objects(name: &str, objects: &Bound<'_, PyList>) -> PyResult<Self> {
        if let Some(texts) = texts(name, objects) {
            return Ok(Self(texts));
        }
        let cells = objects.iter().map(|object| Cell::of(&object)?.supported());
        let cells = cells.collect::<PyResult<Vec<_>>>()?;
        let frame = detached(objects.py(), None, || {
            DataFrame::from_rows(cells.iter().map(|cell| Named(name, cell)))
        })?;
        Ok(Self(frame.columns().first().cloned().unwrap_or_else(|| Column::floats(name, []))))
    }

    /// One that fails only when it is used.
    #[staticmethod]
    fn unsupported(name: &str, rows: usize) -> PyResult<Self> {
        let array = Arc::new(StructArray::new_empty_fields(rows, None));
        arrow60::from_array(name, array).map(Self).map_err(exception)
    }

    /// Views of a row-major matrix of floats of `item_bytes` each.
    #[staticmethod]
    fn of_matrix(
        names: Vec<String>,
        rows: usize,
        item_bytes: usize,
        cells: PyBuffer<u8>,
    ) -> PyResult<Vec<Self>> {
        let shape = [rows, names.len()];
        let matrix = if item_bytes == 4 {
            tensor::<f32>(cells, &shape)
        } else {
            tensor::<f64>(cells, &shape)
        };
        Ok(renamed(Dataset::from_tensors(matrix?, None).map_err(exception)?.frame(), names))
    }

    /// From compressed sparse columns.
    #[staticmethod]
    fn of_sparse(
        py: Python<'_>,
        names: Vec<String>,
        rows: usize,
        offsets: Vec<usize>,
        indices: PyBuffer<u8>,
        cells: PyBuffer<u8>,
    ) -> PyResult<Vec<Self>> {
        let indices = values::<u32>(indices)?;
        let cells = values::<f64>(cells)?;
        let frame = detached(py, None, || {
            DataFrame::from_sparse(SparseMatrix::from_csc(rows, &offsets, &indices, &cells)?)
        })?;
        Ok(renamed(&frame, names))
    }

    /// Drains what `__arrow_c_stream__` gave.
    #[staticmethod]
    fn of_stream(capsule: &Bound<'_, PyCapsule>) -> PyResult<Vec<Self>> {
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds a stream, which its consumer may move out.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
        Ok(columns_of(&detached(capsule.py(), None, || arrow60::from_stream(stream))?))
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    fn renamed(&self, name: &str) -> Self {
        Self(self.0.clone().with_name(name))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    /// The name of a NumPy dtype, with the bytes of the cells or with a list of them.
    fn export<'py>(&self, py: Python<'py>) -> PyResult<(&'static str, Bound<'py, PyAny>)> {
        let column = &self.0;
        let counts = || {
            let count = |value| match value {
                Value::Integer(count) | Value::Timestamp(count) => count,
                Value::Date(days) => days.into(),
                // NumPy's NaT.
                _ => i64::MIN,
            };
            bytes_of(py, &Vec::from_iter(column.values().map(count))).into_any()
        };
        Ok(match column.column_type() {
            ColumnType::Float => {
                ("float64", bytes_of(py, &column.to_numbers().map_err(exception)?).into_any())
            }
            ColumnType::Date => ("datetime64[D]", counts()),
            ColumnType::Timestamp => ("datetime64[us]", counts()),
            ColumnType::Integer if column.null_count() == 0 => ("int64", counts()),
            ColumnType::Boolean if column.null_count() == 0 => ("bool", objects(py, column)?),
            _ => ("object", objects(py, column)?),
        })
    }
}

/// The quick way for the usual column of objects: strings, with `None` or NaN for the gaps.
fn texts(name: &str, objects: &Bound<'_, PyList>) -> Option<Column> {
    let mut is_text = true;
    let cells = objects.iter().map_while(|object| match object.cast_exact::<PyString>() {
        Ok(_) => object.extract::<PyBackedStr>().inspect_err(|_| is_text = false).ok().map(Some),
        Err(_) => {
            is_text = matches!(Cell::of(&object), Ok(Cell::Missing));
            is_text.then_some(None)
        }
    });
    let column = Column::texts(name, cells);
    (is_text && column.null_count() < column.len()).then_some(column)
}

fn renamed(frame: &DataFrame, names: Vec<String>) -> Vec<PyColumn> {
    let columns = frame.columns().iter().zip(names);
    columns.map(|(column, name)| PyColumn(column.clone().with_name(name))).collect()
}

/// A list of the cells, in which equal texts share one string.
fn objects<'py>(py: Python<'py>, column: &Column) -> PyResult<Bound<'py, PyAny>> {
    let mut strings = HashMap::new();
    let object = |value| match value {
        Value::Integer(integer) => integer.into_bound_py_any(py),
        Value::Boolean(boolean) => boolean.into_bound_py_any(py),
        Value::Text(text) => {
            Ok(strings.entry(text).or_insert_with(|| PyString::new(py, text)).clone().into_any())
        }
        _ => Ok(py.None().into_bound(py)),
    };
    column.values().map(object).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
}
