//! Reading tables, whole or in batches, from any number of files of any format.

#[cfg(any(feature = "excel", feature = "json"))]
mod as_csv;
mod batches;
#[cfg(any(feature = "excel", feature = "feather", feature = "parquet"))]
mod decoding;
#[cfg(feature = "excel")]
mod excel;
#[cfg(feature = "feather")]
mod feather;
mod formats;
mod index;
mod infer_types;
#[cfg(feature = "json")]
mod json;
#[cfg(feature = "libsvm")]
mod libsvm;
#[cfg(feature = "parquet")]
mod pages;
#[cfg(feature = "parquet")]
mod parquet;
mod partitions;
mod paths;
mod split;
#[cfg(any(feature = "feather", feature = "libsvm", feature = "parquet"))]
mod typed;

pub use batches::Batches;
pub use index::{RowIndex, regular_files};
pub use split::{FileSplit, SplitSummary};

use crate::dataset::Origin;
use crate::io::input::Input;
use crate::io::{Numbers, Part};
use crate::{ColumnType, DataFrame, Dataset, Error, ReadOptions, ReadReport, Result, names};
use std::path::Path;

fn read_input(
    input: Input,
    options: &ReadOptions,
    numbers: Numbers,
    report: &mut ReadReport,
) -> Result<Part> {
    let file = input.file();
    let part = formats::read(input, options, numbers, report);
    // A change explains any other error, so it comes first.
    file.map_or(Ok(()), |file| file.check_unchanged()).and(part)
}

/// The name of a file in messages.
fn label(path: &Path) -> &Path {
    if path == "-" { Path::new("standard input") } else { path }
}

impl Dataset {
    /// Reads files of any format that this build has, compressed or not, as one table. A path may be a file, a folder, a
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
        let files = partitions::list(paths, options, &mut report)?;
        let numbers = if files.len() == 1 { Numbers::AsTensors } else { Numbers::AsArrays };
        let mut parts = Vec::new();
        let mut origins = Vec::new();
        for file in &files {
            let name = label(&file.path);
            report.begin_file(name);
            let part = Input::open(&file.path)
                .and_then(|input| {
                    read_input(input, &file.own_options(options), numbers, &mut report)
                })
                .and_then(|part| file.complete(part, options))
                .map_err(|error| error.in_file(name))?;
            origins.push(Origin::new((name, 0, part.frame.rows())));
            parts.push(part);
        }
        #[cfg(feature = "libsvm")]
        if parts.iter().all(|part| part.omits_zeros) {
            libsvm::widen(&mut parts)?;
        }

        let blame = |error: Error, at: usize| error.in_file(label(&files[at].path));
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
        Ok(Self::from_frames(frame, kept, options, origins).with_report(report))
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
        let places =
            start.map(|start| names::positions(&start.frame().names(), &self.frame().names()));
        let mut options = options.clone();
        let mut known = Vec::new();
        for (at, column) in self.frame().columns().iter().enumerate() {
            let is_there = places.as_ref().is_none_or(|places| places[at].is_some());
            match column.column_type() {
                ColumnType::Unsupported => {}
                of if is_there => known.push((column.name().into(), of, None)),
                // LibSVM has every feature that is asked for.
                _ => options.optional.push(column.name().into()),
            }
        }
        if !known.is_empty() {
            options = options.with_known_columns(known);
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
        Ok(Self::from_frames(part.frame, part.kept, options, Vec::new()).with_report(report))
    }
}
