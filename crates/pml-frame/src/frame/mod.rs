//! The table in memory.

mod describe;
mod display;
mod from_rows;
mod reshape;

pub use describe::ColumnSummary;
pub use reshape::SortKey;

use crate::column::indices;
use crate::limits::MAX_COLUMNS;
use crate::{Column, Error, ErrorKind, Result, names};
use pml_model::internal::column_view;
use pml_model::{Samples, SparseMatrix};
use pml_tensor::internal::parallel;
use std::ops::Range;

/// Named columns of equal length, held in Arrow arrays. Cloning copies no cells, and every
/// operation returns a new frame.
///
/// A name is matched exactly or, failing that, without regard to case. To get a frame from a file,
/// read a [`Dataset`](crate::Dataset), which also reports what was guessed.
///
/// ```
/// use pml_frame::{Column, DataFrame};
///
/// let frame = DataFrame::new(vec![
///     Column::texts("city", [Some("Oslo"), Some("Lima"), None]),
///     Column::floats("rain", [763.0, 6.4, 20.0]),
/// ])?;
/// let dry = frame.filter_by("rain", |rain| rain.number() < Some(100.0))?;
/// assert_eq!(dry.drop_nulls(&["city"])?.rows(), 1);
/// # Ok::<(), pml_frame::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DataFrame {
    rows: usize,
    columns: Vec<Column>,
}

pub(crate) fn check_width(columns: usize) -> Result<()> {
    if columns <= MAX_COLUMNS {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Limit, format!("a table may have at most {MAX_COLUMNS} columns")))
}

impl DataFrame {
    /// A frame of these columns.
    ///
    /// # Errors
    /// If the columns differ in length or share a name.
    pub fn new(columns: Vec<Column>) -> Result<Self> {
        Self::with_rows(columns.first().map_or(0, Column::len), columns)
    }

    /// The columns of `matrix`, named `column_1` and so on. Trees and linear models keep them sparse.
    ///
    /// # Errors
    /// If it has no column, or too many.
    pub fn from_sparse(matrix: SparseMatrix) -> Result<Self> {
        check_width(matrix.columns())?;
        let samples = Samples::from_sparse(matrix)?;
        let rows = samples.rows();
        let column =
            |at| Column::sparse(format!("column_{}", at + 1), column_view(&samples, at), rows);
        Self::with_rows(rows, (0..samples.features()).map(column).collect())
    }

    pub(crate) fn with_rows(rows: usize, columns: Vec<Column>) -> Result<Self> {
        check_width(columns.len())?;
        if let Some(odd) = columns.iter().find(|column| column.len() != rows) {
            let message = format!("it has {} rows, but the table has {rows}", odd.len());
            return Err(Error::new(ErrorKind::Shape, message).in_column(odd.name()));
        }
        if let Some(name) = names::repeated(columns.iter().map(Column::name)) {
            let message = "two columns have this name; rename one";
            return Err(Error::new(ErrorKind::Data, message).in_column(name));
        }
        Ok(Self { rows, columns })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns, in order.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub(crate) fn into_columns(self) -> Vec<Column> {
        self.columns
    }

    /// The names of the columns, in order.
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(Column::name).collect()
    }

    /// The column of this name.
    ///
    /// # Errors
    /// If there is none. The message suggests the nearest name.
    pub fn column(&self, name: &str) -> Result<&Column> {
        Ok(&self.columns[self.position(name)?])
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize> {
        match self.columns.iter().position(|column| column.name() == name) {
            Some(position) => Ok(position),
            None => Ok(self.positions(&[name])?[0]),
        }
    }

    pub(crate) fn positions(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        names::bind(&self.names(), names)
    }

    /// Whether work on every cell is worth spreading over threads.
    pub(crate) fn is_large(&self) -> bool {
        self.rows * self.columns.len() > 1 << 16
    }

    /// The named columns, in the given order.
    ///
    /// # Errors
    /// If a name is unknown or repeated.
    pub fn select(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        let columns = self.positions(names)?.into_iter().map(|at| self.columns[at].clone());
        Self::with_rows(self.rows, columns.collect())
    }

    /// All columns but the named ones.
    ///
    /// # Errors
    /// If a name is unknown.
    pub fn drop(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        let mut kept: Vec<_> = self.columns.iter().map(Some).collect();
        self.positions(names)?.into_iter().for_each(|at| kept[at] = None);
        Ok(Self { rows: self.rows, columns: kept.into_iter().flatten().cloned().collect() })
    }

    /// The frame with one column renamed.
    ///
    /// # Errors
    /// If there is no such column, or the new name is taken.
    pub fn rename(&self, name: &str, new_name: &str) -> Result<Self> {
        self.replace(name, |column| Ok(column.clone().with_name(new_name)))
    }

    fn replace(&self, name: &str, change: impl FnOnce(&Column) -> Result<Column>) -> Result<Self> {
        let at = self.position(name)?;
        let mut columns = self.columns.clone();
        columns[at] = change(&columns[at])?;
        Self::with_rows(self.rows, columns)
    }

    /// The frame with `column` added at the end, or in place of the one with exactly its name.
    ///
    /// # Errors
    /// If its length differs from the number of rows.
    pub fn with_column(&self, column: Column) -> Result<Self> {
        let rows = if self.columns.is_empty() { column.len() } else { self.rows };
        let mut columns = self.columns.clone();
        match columns.iter_mut().find(|old| old.name() == column.name()) {
            Some(old) => *old = column,
            None => columns.push(column),
        }
        Self::with_rows(rows, columns)
    }

    /// The first `rows` rows, or all if there are fewer.
    #[must_use]
    pub fn head(&self, rows: usize) -> Self {
        self.slice(0..rows)
    }

    /// A range of rows, without a copy. The range is cut to the frame's length.
    #[must_use]
    pub fn slice(&self, rows: Range<usize>) -> Self {
        let columns = self.columns.iter().map(|column| column.slice(rows.clone())).collect();
        Self { rows: rows.end.min(self.rows).saturating_sub(rows.start), columns }
    }

    /// A copy of the given rows, in the given order.
    ///
    /// # Errors
    /// If a row is out of range.
    pub fn take(&self, rows: &[usize]) -> Result<Self> {
        let taken = indices(rows, self.rows)?;
        let large = rows.len() * self.columns.len() > 1 << 16;
        let columns = parallel::map(large, &self.columns, |column| column.take_indices(&taken));
        Ok(Self { rows: rows.len(), columns: columns.into_iter().collect::<Result<_>>()? })
    }
}
