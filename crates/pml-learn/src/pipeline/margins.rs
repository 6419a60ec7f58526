//! Columns that hold each row's starting score.

use pml_frame::{
    ColumnType, Dataset, ImportedColumn, Precision, Preprocessor, ReadOptions, RowScratch,
};
use pml_model::{Error, ErrorKind, Result};
use serde::Serialize;

/// One column for each raw score.
#[derive(Clone, Debug)]
pub(crate) struct Margins {
    pub(crate) columns: Vec<String>,
    /// Picks them out of a single row.
    reader: Preprocessor,
}

impl Margins {
    pub(crate) fn new(columns: Vec<String>) -> Result<Self> {
        let numbers: Vec<_> =
            columns.iter().map(|name| ImportedColumn::number(name, Precision::F64)).collect();
        Ok(Self { reader: Preprocessor::imported(&numbers)?, columns })
    }

    pub(crate) fn read_options(&self, mut options: ReadOptions) -> ReadOptions {
        for name in &self.columns {
            options = options.with_known_column(name, ColumnType::Float);
        }
        options
    }

    /// Row-major margins.
    pub(crate) fn read(&self, data: &Dataset) -> Result<Vec<f64>> {
        let mut margins = vec![0.0; data.rows() * self.columns.len()];
        for (at, name) in self.columns.iter().enumerate() {
            for (row, margin) in data.numbers(name)?.into_iter().enumerate() {
                check(margin, name).map_err(|error| data.locate(error.at_row(row as u64 + 1)))?;
                margins[row * self.columns.len() + at] = margin;
            }
        }
        Ok(margins)
    }

    pub(crate) fn read_row<'s>(
        &self,
        row: &(impl Serialize + ?Sized),
        scratch: &'s mut RowScratch,
    ) -> Result<&'s [f64]> {
        let margins = self.reader.transform_row(row, scratch)?;
        margins.iter().zip(&self.columns).try_for_each(|(&margin, name)| check(margin, name))?;
        Ok(margins)
    }
}

fn check(margin: f64, column: &str) -> Result<()> {
    if margin.is_finite() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Data, "the margin is missing or infinite; every row needs one")
        .in_column(column))
}
