//! Typing the strings of forms and databases.

use crate::{
    Column, ColumnType, CsvWriter, DataFrame, Dataset, DateOrder, Error, ReadOptions, Result,
};
use pml_model::internal::json::Given;

impl DataFrame {
    /// The frame with each text column, `except` some, given the type that it would have in a CSV
    /// file. `order` says how to read dates such as `04/05/2024`.
    ///
    /// # Errors
    /// If `except` names no column, or a column's numbers or dates are ambiguous.
    pub fn infer_types(&self, except: &[&str], order: Option<DateOrder>) -> Result<Self> {
        let spared = except.iter().map(|name| self.position(name)).collect::<Result<Vec<_>>>()?;
        let mut columns = self.columns().to_vec();
        for (at, column) in columns.iter_mut().enumerate() {
            if column.column_type() == ColumnType::Text && !spared.contains(&at) {
                *column = typed_as_in_csv(column, order)?;
            }
        }
        Self::new(columns)
    }
}

/// Goes through the CSV reader itself, so that forms and databases follow its rules for zero-padded
/// codes, null words and dates.
fn typed_as_in_csv(column: &Column, order: Option<DateOrder>) -> Result<Column> {
    // Row numbers keep a missing value from reading as an empty line.
    let numbers = Column::integers("row", 0..column.len() as i64);
    let mut csv = CsvWriter::new(Vec::new());
    csv.write(&DataFrame::new(vec![numbers, column.clone().with_name("cell")])?)?;
    let options = ReadOptions::for_own_csv();
    let read =
        Dataset::from_bytes(csv.finish()?, &options.given(order, ReadOptions::with_date_order))
            .map_err(|error| Error::new(error.kind(), error.message()).in_column(column.name()))?;
    Ok(match read.column("cell")? {
        typed if typed.column_type() == ColumnType::Text => column.clone(),
        typed => typed.clone().with_name(column.name()),
    })
}
