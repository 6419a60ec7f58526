//! A named column of one type.

mod arrow;
mod build;
mod categories;
mod concat;
mod distinct;
mod formatting;
mod integers;
mod sparse;

pub(crate) use build::{dictionary, validity};
pub use categories::Categories;
pub(crate) use distinct::Distinct;
pub(crate) use formatting::{Formatting, offset_array};

use crate::arena::ColumnArena;
use crate::parse::NullRule;
use crate::parse::convert::Converter;
use crate::{ColumnType, Error, ErrorKind, Result, Value};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, UInt64Array};
use arrow_buffer::ArrowNativeType;
use bytemuck::Pod;
use pml_tensor::internal::bytes::strided;
use pml_tensor::internal::simd::level;
use pml_tensor::{DType, Element, Tensor};
use sparse::{SparseCells, TakenRows};
use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A name and a list of cells of one [`ColumnType`]. Cloning and slicing copy no cells.
#[derive(Clone)]
pub struct Column {
    name: String,
    column_type: ColumnType,
    cells: Cells,
    pub(crate) formatting: Formatting,
}

#[derive(Clone)]
enum Cells {
    Arrow(ArrayRef),
    /// `f32` or `f64` with NaN for a missing value, whether the column holds floats, integers or
    /// booleans.
    Tensor(Tensor),
    Sparse(Arc<SparseCells>),
}

/// Gives the cell of a row. Making one settles the type once for the whole column.
pub(crate) type CellReader<'a> = Box<dyn Fn(usize) -> Value<'a> + Send + Sync + 'a>;

impl Column {
    pub(crate) fn over_array(name: &str, column_type: ColumnType, array: ArrayRef) -> Self {
        Self {
            name: name.into(),
            column_type,
            cells: Cells::Arrow(array),
            formatting: Formatting::default(),
        }
    }

    /// `values` must have one axis of `f32` or `f64`.
    pub(crate) fn over_tensor(name: &str, column_type: ColumnType, values: Tensor) -> Self {
        Self {
            name: name.into(),
            column_type,
            cells: Cells::Tensor(values),
            formatting: Formatting::default(),
        }
    }

    fn with_cells(&self, cells: Cells, formatting: Formatting) -> Self {
        Self { name: self.name.clone(), column_type: self.column_type, cells, formatting }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same cells under another name.
    #[must_use]
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self
    }

    /// The type of the cells.
    pub fn column_type(&self) -> ColumnType {
        self.column_type
    }

    /// The number of cells.
    pub fn len(&self) -> usize {
        match &self.cells {
            Cells::Arrow(array) => array.len(),
            Cells::Tensor(values) => values.len(),
            Cells::Sparse(cells) => cells.len,
        }
    }

    /// Whether there are no cells.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of missing cells: nulls and NaN.
    pub fn null_count(&self) -> usize {
        match &self.cells {
            Cells::Arrow(array) if self.column_type != ColumnType::Float => {
                array.logical_null_count()
            }
            _ => self.values().filter(|value| value.is_missing()).count(),
        }
    }

    /// The cell at `row`, counted from 0, or `None` past the end.
    pub fn get(&self, row: usize) -> Option<Value<'_>> {
        (row < self.len()).then(|| self.reader()(row))
    }

    /// Every cell. Those of an unsupported type read as missing.
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        (0..self.len()).map(self.reader())
    }

    pub(crate) fn is_tensor(&self) -> bool {
        matches!(self.cells, Cells::Tensor(_))
    }

    pub(crate) fn is_all_missing(&self) -> bool {
        self.column_type != ColumnType::Unsupported && self.values().all(Value::is_missing)
    }

    pub(crate) fn reader(&self) -> CellReader<'_> {
        let values = match &self.cells {
            Cells::Arrow(_) if self.column_type == ColumnType::Unsupported => {
                return Box::new(|_| Value::Missing);
            }
            Cells::Arrow(array) => return arrow::reader(array.as_ref()),
            Cells::Tensor(values) => values,
            Cells::Sparse(cells) => return Box::new(|row| cells.view().get(row).into()),
        };
        let stride = values.strides()[0];
        let column_type = self.column_type;
        let typed = move |value: f64| match column_type {
            _ if value.is_nan() => Value::Missing,
            ColumnType::Integer => Value::Integer(value as i64),
            ColumnType::Boolean => Value::Boolean(value != 0.0),
            _ => Value::Float(value),
        };
        match strided::<f32>(values) {
            Some(values) => Box::new(move |row| typed(values[row * stride].into())),
            None => {
                let values = strided::<f64>(values).unwrap_or_default();
                Box::new(move |row| typed(values[row * stride]))
            }
        }
    }

    /// Fails for a nested or otherwise unsupported column.
    pub(crate) fn check_usable(&self) -> Result<()> {
        match (&self.cells, self.column_type) {
            (Cells::Arrow(array), ColumnType::Unsupported) => {
                let message = format!(
                    "the type {} is nested or otherwise unsupported; drop or flatten the column",
                    array.data_type()
                );
                Err(Error::new(ErrorKind::Data, message).in_column(&self.name))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn locate(&self, error: Error, row: usize) -> Error {
        error.in_column(&self.name).at_row(row as u64 + 1)
    }

    pub(crate) fn converter<'r>(&self, nulls: &'r NullRule) -> Converter<'r> {
        Converter { to: self.column_type, order: self.formatting.date_order, nulls }
    }

    /// The cells as numbers, with NaN for a missing value: see [`Value::number`]. Text is parsed,
    /// and fails with its row if it is not a number.
    ///
    /// # Errors
    /// If a cell is no number, or the type is unsupported.
    pub fn to_numbers(&self) -> Result<Vec<f64>> {
        self.numbers(self.converter(&NullRule::default())).map(Cow::into_owned)
    }

    pub(crate) fn numbers(&self, converter: Converter<'_>) -> Result<Cow<'_, [f64]>> {
        self.check_usable()?;
        if self.column_type.is_number() && converter.to.is_number() {
            return Ok(self.plain_numbers());
        }
        let read = self.reader();
        let number = |row| converter.number(read(row)).map_err(|error| self.locate(error, row));
        if self.column_type != ColumnType::Text {
            return (0..self.len()).map(number).collect();
        }
        let Distinct { first_rows, codes } = self.distinct();
        let levels: Vec<f64> = first_rows.into_iter().map(number).collect::<Result<_>>()?;
        Ok(codes.iter().map(|&code| levels[code as usize]).collect())
    }

    pub(crate) fn plain_numbers(&self) -> Cow<'_, [f64]> {
        let array = match &self.cells {
            Cells::Tensor(values) => match (values.as_slice(), values.as_slice::<f32>()) {
                (Some(wide), _) => return Cow::Borrowed(wide),
                (_, Some(narrow)) => return narrow.iter().map(|&value| f64::from(value)).collect(),
                _ => None,
            },
            Cells::Arrow(array) => Some(array),
            Cells::Sparse(cells) => return cells.view().to_vec(cells.len).into(),
        };
        let mut values: Cow<'_, [f64]> = if let Some(floats) =
            array.and_then(|array| array.as_primitive_opt::<Float64Type>())
        {
            Cow::Borrowed(floats.values())
        } else if let Some(floats) = array.and_then(|array| array.as_primitive_opt::<Float32Type>())
        {
            floats.values().iter().map(|&value| f64::from(value)).collect()
        } else if let Some(ints) = array.and_then(|array| array.as_primitive_opt::<Int64Type>()) {
            integers::to_floats(level(), ints.values()).into()
        } else {
            return self.values().map(|value| value.number().unwrap_or(f64::NAN)).collect();
        };
        if let Some(nulls) = array.and_then(|array| array.nulls()) {
            for row in (!nulls.inner()).set_indices() {
                // The CSV reader leaves NaN under its nulls, which saves the copy.
                if !values[row].is_nan() {
                    values.to_mut()[row] = f64::NAN;
                }
            }
        }
        values
    }

    /// The cells as a tensor of `dtype` with NaN for a missing value, if they are held that way
    /// already.
    pub(crate) fn shared_tensor(&self, dtype: DType) -> Option<Tensor> {
        let tensor = match &self.cells {
            Cells::Tensor(values) => values.clone(),
            Cells::Sparse(_) => return None,
            Cells::Arrow(array) if array.null_count() > 0 => return None,
            Cells::Arrow(array) => match array.as_primitive_opt::<Float32Type>() {
                Some(floats) => Tensor::from_owner(floats.values().clone(), &[array.len()]).ok()?,
                None => {
                    let floats = array.as_primitive_opt::<Float64Type>()?;
                    Tensor::from_owner(floats.values().clone(), &[array.len()]).ok()?
                }
            },
        };
        (tensor.dtype() == dtype).then_some(tensor)
    }

    /// The cells of `rows`, without a copy. The range is cut to the column's length.
    #[must_use]
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let end = rows.end.min(self.len());
        let start = rows.start.min(end);
        let cells = match &self.cells {
            Cells::Arrow(array) => Cells::Arrow(array.slice(start, end - start)),
            Cells::Tensor(values) => {
                Cells::Tensor(values.slice(0, start..end).expect("the range was cut to fit"))
            }
            Cells::Sparse(cells) => Cells::Sparse(cells.slice(start..end)),
        };
        self.with_cells(cells, self.formatting.slice(start..end))
    }

    /// A copy of the given rows, in the given order.
    ///
    /// # Errors
    /// If a row is out of range.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        self.take_indices(&indices(rows, self.len())?)
    }

    pub(crate) fn take_indices(&self, taken: &TakenRows) -> Result<Self> {
        // In an arena, because the allocator may keep what a fold's copy of the table frees.
        fn pick<T: Element + Pod + ArrowNativeType>(
            values: &Tensor,
            rows: &[u64],
        ) -> Result<Tensor> {
            let stride = values.strides()[0];
            let values = strided::<T>(values).expect("a column's tensor holds floats");
            let mut arena = ColumnArena::new(1, rows.len())?;
            for (slot, &row) in arena.as_mut_slice().iter_mut().zip(rows) {
                *slot = values[row as usize * stride];
            }
            Tensor::from_owner(arena.freeze(), &[rows.len()])
        }
        let rows = &taken.indices;
        let cells = match &self.cells {
            Cells::Sparse(cells) => Cells::Sparse(cells.take(taken)),
            Cells::Arrow(array) => {
                Cells::Arrow(arrow_select::take::take(array, rows, None).map_err(arrow_error)?)
            }
            Cells::Tensor(values) => Cells::Tensor(match values.dtype() {
                DType::F32 => pick::<f32>(values, rows.values())?,
                _ => pick::<f64>(values, rows.values())?,
            }),
        };
        Ok(self.with_cells(cells, self.formatting.take(rows)?))
    }
}

/// `rows` for Arrow's `take`, checked against the table's length.
pub(crate) fn indices(rows: &[usize], len: usize) -> Result<TakenRows> {
    match rows.iter().find(|&&row| row >= len) {
        Some(row) => Err(Error::new(ErrorKind::Shape, format!("no index {row} among {len} rows"))),
        None => Ok(UInt64Array::from_iter_values(rows.iter().map(|&row| row as u64)).into()),
    }
}

pub(crate) fn arrow_error(cause: arrow_schema::ArrowError) -> Error {
    Error::new(ErrorKind::Data, cause.to_string()).caused_by(cause)
}

/// Columns are equal when their names, types and cells are, however they are stored.
impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.column_type) == (&other.name, other.column_type)
            && match self.column_type {
                ColumnType::Unsupported => *self.to_array() == *other.to_array(),
                _ => self.values().eq(other.values()),
            }
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {} x {} ", self.name, self.len(), self.column_type)?;
        f.debug_list().entries(self.values().take(10)).finish()
    }
}
