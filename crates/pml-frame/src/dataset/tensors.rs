//! A dataset as tensors.

use super::Dataset;
use crate::arena::ColumnArena;
use crate::column::Formatting;
use crate::parse::number::EXACT_INTEGERS;
use crate::{Column, ColumnType, DataFrame, Error, ErrorKind, Result, Value};
use pml_tensor::internal::parallel;
use pml_tensor::{DType, Tensor};
use std::ops::Range;

const BLOCK_CELLS: usize = 1 << 15;

/// The numbers of a [`Dataset`], with NaN for a missing value.
#[derive(Clone, Debug)]
pub struct Tensors {
    samples: Tensor,
    labels: Option<Tensor>,
}

impl Tensors {
    /// Every column but the label, as `[N, D]`.
    pub fn samples(&self) -> &Tensor {
        &self.samples
    }

    /// The label column as `[N]`, if there is one.
    pub fn labels(&self) -> Option<&Tensor> {
        self.labels.as_ref()
    }

    pub(super) fn slice(&self, rows: Range<usize>) -> Result<Self> {
        let labels =
            self.labels.as_ref().map(|labels| labels.slice(0, rows.clone())).transpose()?;
        Ok(Self { samples: self.samples.slice(0, rows)?, labels })
    }
}

/// The type that a column has once its cells are floats.
fn type_as_floats(column: &Column) -> Result<ColumnType> {
    column.check_usable()?;
    let is_inexact =
        |value| matches!(value, Value::Integer(n) if n.unsigned_abs() > EXACT_INTEGERS);
    let why = match column.column_type() {
        ColumnType::Text => {
            "text has no place in a tensor; drop it, or encode it as a pipeline does"
        }
        ColumnType::Integer if column.values().any(is_inexact) => {
            "its integers are too large to stay exact in a tensor; cast it to float if that is fine"
        }
        of if of.is_time() => return Ok(ColumnType::Float),
        of => return Ok(of),
    };
    Err(Error::new(ErrorKind::Data, why).in_column(column.name()))
}

/// The columns side by side, a row at a time.
fn row_major(columns: &[&Column], rows: usize) -> Result<Tensor> {
    let width = columns.len().max(1);
    let mut arena = ColumnArena::<f64>::new(columns.len(), rows)?;
    let block_rows = BLOCK_CELLS.div_ceil(width);
    let readers: Vec<_> = columns.iter().map(|column| column.reader()).collect();
    parallel::for_each(
        true,
        arena.as_mut_slice().chunks_mut(block_rows * width).enumerate(),
        |(block, slots)| {
            for (at, read) in readers.iter().enumerate() {
                let cells = slots[at..].iter_mut().step_by(width).zip(block * block_rows..);
                cells.for_each(|(slot, row)| *slot = read(row).number().unwrap_or(f64::NAN));
            }
        },
    );
    Tensor::from_owner(arena.freeze(), &[rows, columns.len()])
}

impl Dataset {
    /// Wraps `[N, D]` samples and `[N]` labels, each `f32` or `f64`, without a copy. The columns are
    /// named `column_1` and so on, and `label`.
    ///
    /// # Errors
    /// If a tensor has another shape or dtype.
    pub fn from_tensors(samples: Tensor, labels: Option<Tensor>) -> Result<Self> {
        let is_float = |tensor: &Tensor| matches!(tensor.dtype(), DType::F32 | DType::F64);
        let (rows, width) = match *samples.shape() {
            [rows, width]
                if is_float(&samples)
                    && labels.iter().all(|l| is_float(l) && l.shape() == [rows]) =>
            {
                (rows, width)
            }
            _ => {
                let message = format!(
                    "expected floats of shapes [N, D] and [N], not {samples:?} and {labels:?}"
                );
                return Err(Error::new(ErrorKind::Shape, message));
            }
        };
        crate::frame::check_width(width)?;
        let view = |at| {
            Ok(Column::over_tensor(
                &format!("column_{}", at + 1),
                ColumnType::Float,
                samples.select(1, at)?,
            ))
        };
        let mut columns = (0..width).map(view).collect::<Result<Vec<_>>>()?;
        columns.extend(
            labels.clone().map(|labels| Column::over_tensor("label", ColumnType::Float, labels)),
        );
        let label = labels.as_ref().map(|_| "label".into());
        Ok(Self {
            label,
            tensors: Some(Tensors { samples, labels }),
            ..DataFrame::with_rows(rows, columns)?.into()
        })
    }

    /// The samples and labels. The first call lays them out as row-major `f64`, so that a batch is
    /// contiguous, and frees the old columns, which become views. If it fails, nothing changes.
    ///
    /// Booleans become 0 and 1, and dates seconds since 1970. Text is an error.
    ///
    /// # Errors
    /// If a column holds text, or there is no memory for the copy.
    pub fn tensors(&mut self) -> Result<&Tensors> {
        let tensors = match self.tensors.take() {
            Some(tensors) => tensors,
            None => self.convert()?,
        };
        Ok(self.tensors.insert(tensors))
    }

    fn convert(&mut self) -> Result<Tensors> {
        let columns = self.frame.columns();
        let types: Vec<_> = columns.iter().map(type_as_floats).collect::<Result<_>>()?;
        let is_label = |column: &Column| Some(column.name()) == self.label();
        let features: Vec<&Column> = columns.iter().filter(|column| !is_label(column)).collect();
        let samples = row_major(&features, self.rows())?;
        let labels = self.label().map(|name| self.numbers(name).map(Tensor::from)).transpose()?;
        let mut views = Vec::new();
        let mut feature = 0;
        for (column, of) in columns.iter().zip(types) {
            let label = labels.clone().filter(|_| is_label(column));
            let values = label.map_or_else(|| samples.select(1, feature), Ok)?;
            feature += usize::from(!is_label(column));
            let view = Column::over_tensor(column.name(), of, values);
            // As floats, timestamps have no offsets.
            views.push(
                view.with_formatting(Formatting { offsets: None, ..column.formatting.clone() }),
            );
        }
        self.frame = DataFrame::with_rows(self.rows(), views)?;
        Ok(Tensors { samples, labels })
    }
}
