//! Reading tables, whole or in batches, from any number of files of any format.

mod batches;
mod index;
mod infer_types;
#[cfg(feature = "parquet")]
mod pages;
#[cfg(feature = "parquet")]
mod parquet;
mod paths;
mod split;

pub use batches::Batches;
pub use index::{RowIndex, regular_files};
pub use split::{FileSplit, SplitSummary};

use crate::csv;
use crate::io::input::{Format, Input};
#[cfg(not(feature = "parquet"))]
use crate::io::no_parquet;
use crate::io::{Numbers, Part};
use crate::{ColumnType, DataFrame, Dataset, Error, ReadOptions, ReadReport, Result};
use std::path::Path;

fn read_input(
    input: Input,
    options: &ReadOptions,
    numbers: Numbers,
    report: &mut ReadReport,
) -> Result<Part> {
    let file = input.file();
    let part = input.identify(options).and_then(|(input, format)| match format {
        Format::Text => csv::read(input, options, numbers, report),
        #[cfg(feature = "parquet")]
        Format::Parquet => parquet::read(input, options),
        #[cfg(not(feature = "parquet"))]
        Format::Parquet => Err(no_parquet()),
    });
    // A change explains any other error, so it comes first.
    file.map_or(Ok(()), |file| file.check_unchanged()).and(part)
}

/// The name of a file in messages.
fn label(path: &Path) -> &Path {
    if path == "-" { Path::new("standard input") } else { path }
}

impl Dataset {
    /// Reads CSV and Parquet files, gzipped or not, as one table. A path may be a file, a folder, a
    /// pattern such as `logs/*.csv`, or `-` for standard input.
    ///
    /// A CSV file of nothing but numbers is parsed straight into a tensor. See
    /// [`report`](Self::report) for warnings.
    ///
    /// # Errors
    ///
    /// If a file is unreadable, malformed or ambiguous, or is cut or written over during the call.
    pub fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        let mut report = ReadReport::default();
        options.check()?;
        let files = paths::expand(paths, &mut report)?;
        let mut parts = Vec::new();
        for path in &files {
            report.begin_file(label(path));
            let numbers = if files.len() == 1 { Numbers::AsTensors } else { Numbers::AsArrays };
            let part = Input::open(path)
                .and_then(|input| read_input(input, options, numbers, &mut report));
            parts.push(part.map_err(|error| error.in_file(label(path)))?);
        }
        let origins =
            files.iter().zip(&parts).map(|(path, part)| (label(path), 0, part.frame.rows()));
        let origins = origins.map(crate::dataset::Origin::new).collect();

        let blame = |error: Error, at: usize| error.in_file(label(&files[at]));
        let (frames, kept): (Vec<_>, Vec<_>) = parts.into_iter().map(|p| (p.frame, p.kept)).unzip();
        let mut frame = DataFrame::stack_with(&frames, blame);
        if let (Err(_), Some(selection), [_, ..]) =
            (&frame, &options.columns, &options.optional[..])
        {
            // The files may disagree only about the optional columns, which are then left out.
            let selected = frames.iter().map(|frame| frame.select(selection));
            frame = DataFrame::stack_with(&selected.collect::<Result<Vec<_>>>()?, blame);
        }
        let frame = frame?;
        let kept = DataFrame::stack_with(&kept, blame)?;
        Ok(Self::from_part(Part { frame, kept }, options, origins).with_report(report))
    }

    /// Reads another table, such as validation rows, with the column types of this one. It may lack
    /// columns.
    ///
    /// # Errors
    /// As for [`read`](Self::read), and if a cell does not fit its column's type.
    pub fn read_like(&self, paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        // A pipe cannot be read twice.
        let can_peek = paths.iter().all(|path| path.as_ref().is_file());
        let peek = || Batches::open(paths, options).ok()?.next()?.ok();
        let start = if can_peek { peek() } else { None };
        let mut options = options.clone();
        for column in self.frame().columns() {
            let is_there = start.as_ref().is_none_or(|start| start.column(column.name()).is_ok());
            if is_there && column.column_type() != ColumnType::Unsupported {
                options = options.with_known_column(column.name(), column.column_type());
            }
        }
        Self::read(paths, &options)
    }

    /// [`read`](Self::read) for one path, with every option left to be guessed.
    ///
    /// # Errors
    /// As for `read`.
    #[doc(alias = "fromCSV")]
    pub fn from_csv(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&[path], &ReadOptions::new())
    }

    /// Reads the contents of a file that is in memory already.
    ///
    /// # Errors
    /// If an option is bad, or the contents are malformed or ambiguous.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>, options: &ReadOptions) -> Result<Self> {
        options.check()?;
        let input = Input::Memory(bytes.into().into());
        let mut report = ReadReport::default();
        let part = read_input(input, options, Numbers::AsTensors, &mut report)?;
        Ok(Self::from_part(part, options, Vec::new()).with_report(report))
    }
}
