//! What a reader gives.

use crate::{Column, DataFrame, Result};

/// Rows from one file.
pub(crate) struct Part {
    pub(crate) frame: DataFrame,
    pub(crate) kept: DataFrame,
}

impl Part {
    /// The last `kept` of `columns` are the kept ones.
    pub(crate) fn new(rows: usize, mut columns: Vec<Column>, kept: usize) -> Result<Self> {
        let kept = DataFrame::with_rows(rows, columns.split_off(columns.len() - kept))?;
        Ok(Self { frame: DataFrame::with_rows(rows, columns)?, kept })
    }
}

/// How a CSV file starts. The rows of files that start alike can follow each other as they are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Heading {
    pub(crate) delimiter: char,
    /// The header as it is written; empty if there is none.
    pub(crate) line: String,
}

/// Whether a table of nothing but numbers should become tensors, or Arrow arrays like any other.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Numbers {
    AsTensors,
    AsArrays,
}

/// A place in a file from which rows can be read. The default is its start.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Position {
    /// A byte of CSV, or a row group of Parquet.
    pub(crate) offset: u64,
    /// The lines and the rows before it.
    pub(crate) lines: usize,
    pub(crate) rows: usize,
}
