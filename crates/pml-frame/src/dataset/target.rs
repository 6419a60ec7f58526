//! The column to predict, and the rows that lack it.

use super::Dataset;
use crate::{Error, ErrorKind, Result};
use pml_model::Target;

impl Dataset {
    /// The named column as a regression target.
    ///
    /// # Errors
    /// If there is no such column, or a cell is missing, infinite or text.
    pub fn regression_target(&self, name: &str) -> Result<Target> {
        let values = self.numbers(name)?;
        self.check_labelled(name, values.iter().map(|value| value.is_nan()))?;
        Target::numbers(values).map_err(|error| self.locate(error.in_column(name)))
    }

    /// The rows that have a value in the named column: what `drop_missing_target` keeps.
    ///
    /// # Errors
    /// If there is no such column.
    pub fn drop_missing_target(&self, name: &str) -> Result<Self> {
        let rows = labelled_rows(self, name)?;
        if rows.len() == self.rows() { Ok(self.clone()) } else { self.take(&rows) }
    }

    pub(super) fn check_labelled(
        &self,
        name: &str,
        missing: impl Iterator<Item = bool>,
    ) -> Result<()> {
        if self.rows() == 0 {
            return Err(self.locate(Error::new(ErrorKind::Data, "the table has no rows")));
        }
        let mut rows = missing.zip(1..).filter_map(|(missing, row)| missing.then_some(row));
        let Some(first) = rows.next() else { return Ok(()) };
        Err(self.locate(missing_target_error(name, rows.count() + 1, self.rows()).at_row(first)))
    }
}

/// For a table of so many `rows`, of which some are `missing` the target `name`.
pub fn missing_target_error(name: &str, missing: usize, rows: usize) -> Error {
    let message = format!(
        "the target is missing in {missing} of {rows} rows, first here; \
         fill them in, or leave them out with the option drop_missing_target"
    );
    Error::new(ErrorKind::Data, message).in_column(name)
}

/// The indices of the rows that have a value in the named column.
///
/// # Errors
/// If there is no such column.
pub fn labelled_rows(data: &Dataset, name: &str) -> Result<Vec<usize>> {
    let column = data.column(name)?;
    if column.column_type().is_number() {
        let numbers = column.plain_numbers();
        return Ok((0..data.rows()).filter(|&row| !numbers[row].is_nan()).collect());
    }
    let categories = data.categories(name)?;
    Ok((0..data.rows())
        .filter(|&row| (categories.codes()[row] as usize) < categories.len())
        .collect())
}
