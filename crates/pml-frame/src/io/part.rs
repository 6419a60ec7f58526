//! What a reader gives.

use super::ReadOptions;
use crate::{Column, DataFrame, ReadReport, Result};

/// Rows from one file.
pub(crate) struct Part {
    pub(crate) frame: DataFrame,
    pub(crate) kept: DataFrame,
    /// Whether the file has left out the columns that hold only zeros, as LibSVM does.
    #[cfg_attr(not(feature = "libsvm"), allow(dead_code))]
    pub(crate) omits_zeros: bool,
}

impl Part {
    /// The last `kept` of `columns` are the kept ones.
    pub(crate) fn new(rows: usize, mut columns: Vec<Column>, kept: usize) -> Result<Self> {
        let kept = DataFrame::with_rows(rows, columns.split_off(columns.len() - kept))?;
        Ok(Self { frame: DataFrame::with_rows(rows, columns)?, kept, omits_zeros: false })
    }
}

/// Gives a file's rows a batch at a time, and at least one batch.
pub(crate) trait PartStream: Send {
    fn next_part(&mut self, options: &ReadOptions, report: &mut ReadReport)
    -> Result<Option<Part>>;

    /// That of a CSV file, once its header has been read.
    fn heading(&self) -> Option<Heading> {
        None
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
