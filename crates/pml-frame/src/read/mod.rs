//! Reading tables, whole or in batches, from any number of files of any format.

pub(crate) mod input;
pub(crate) mod options;
#[cfg(feature = "parquet")]
mod pages;
#[cfg(feature = "parquet")]
mod parquet;
mod paths;

pub use options::ReadOptions;

use crate::csv::{self, CsvStream};
use crate::{Column, DataFrame, Dataset, Error, ReadReport, Result};
use input::{Format, Input};

use std::collections::VecDeque;
use std::fmt;
use std::path::{Path, PathBuf};

/// Rows from one file.
pub(crate) struct Part {
    pub(crate) frame: DataFrame,
    pub(crate) kept: DataFrame,
}

impl Part {
    /// `columns` answer [`ReadOptions::requests`], so the kept ones are the last.
    pub(crate) fn new(
        rows: usize,
        mut columns: Vec<Column>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let kept =
            DataFrame::with_rows(rows, columns.split_off(columns.len() - options.keep.len()))?;
        Ok(Self { frame: DataFrame::with_rows(rows, columns)?, kept })
    }
}

/// Whether a table of nothing but numbers should become tensors, or Arrow arrays like any other.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Numbers {
    AsTensors,
    AsArrays,
}

#[cfg(not(feature = "parquet"))]
fn no_parquet() -> Error {
    let message = "this is a Parquet file, and this build lacks the feature `parquet`";
    Error::new(crate::ErrorKind::Setting, message)
}

fn read_input(
    input: Input,
    options: &ReadOptions,
    numbers: Numbers,
    report: &mut ReadReport,
) -> Result<Part> {
    match input.identify(options)? {
        (input, Format::Text) => csv::read(input.into_bytes()?, options, numbers, report),
        #[cfg(feature = "parquet")]
        (input, Format::Parquet) => parquet::read(input.into_bytes()?, options),
        #[cfg(not(feature = "parquet"))]
        (_, Format::Parquet) => Err(no_parquet()),
    }
}

/// The name of a file in messages.
fn label(path: &Path) -> &Path {
    if path == "-" { Path::new("standard input") } else { path }
}

fn read_files(
    paths: &[impl AsRef<Path>],
    options: &ReadOptions,
    numbers: Numbers,
    report: &mut ReadReport,
) -> Result<Dataset> {
    options.check()?;
    let files = paths::expand(paths)?;
    paths::partition_warning(&files).into_iter().for_each(|note| report.warn(note));
    let mut parts = Vec::new();
    for path in &files {
        report.begin_file(label(path));
        let numbers = if files.len() == 1 { numbers } else { Numbers::AsArrays };
        let part = Input::open(path).and_then(|input| read_input(input, options, numbers, report));
        parts.push(part.map_err(|error| error.in_file(label(path)))?);
    }
    let origins = files.iter().zip(&parts).map(|(path, part)| (label(path), 0, part.frame.rows()));
    let origins = origins.map(crate::dataset::Origin::new).collect();

    let blame = |error: Error, at: usize| error.in_file(label(&files[at]));
    let (frames, kept): (Vec<_>, Vec<_>) = parts.into_iter().map(|p| (p.frame, p.kept)).unzip();
    let (frame, kept) =
        (DataFrame::stack_with(&frames, blame)?, DataFrame::stack_with(&kept, blame)?);
    Ok(Dataset::from_part(Part { frame, kept }, options, origins))
}

impl Dataset {
    /// Reads CSV and Parquet files, gzipped or not, as one table. A path may be a file, a folder, a
    /// pattern such as `logs/*.csv`, or `-` for standard input.
    ///
    /// A CSV file of nothing but numbers is parsed straight into a tensor. Large files are mapped,
    /// so they must not be changed during the call. See [`report`](Self::report) for warnings.
    pub fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        let mut report = ReadReport::default();
        Ok(read_files(paths, options, Numbers::AsTensors, &mut report)?.with_report(report))
    }

    /// [`read`](Self::read) for one path, with every option left to be guessed.
    pub fn from_csv(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&[path], &ReadOptions::new())
    }

    /// Reads the contents of a file that is in memory already.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>, options: &ReadOptions) -> Result<Self> {
        options.check()?;
        let (input, mut report) = (Input::Memory(bytes.into().into()), ReadReport::default());
        let part = read_input(input, options, Numbers::AsTensors, &mut report)?;
        Ok(Self::from_part(part, options, Vec::new()).with_report(report))
    }
}

impl DataFrame {
    /// Reads what [`Dataset::read`] reads, always into Arrow arrays. Guesses and warnings are added
    /// to `report`.
    pub fn read(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        report: &mut ReadReport,
    ) -> Result<Self> {
        Ok(read_files(paths, options, Numbers::AsArrays, report)?.into_frame())
    }
}

enum Stream {
    Csv(Box<CsvStream>),
    #[cfg(feature = "parquet")]
    Parquet(parquet::ParquetStream),
}

/// The rows of one or more files, a [`Dataset`] at a time, in memory that does not grow with them.
///
/// There is at least one batch, which may be empty, and none after an error. Errors, also those
/// from transforming a batch, give the row in its file. Types that the options leave open are fixed
/// by each file's first batch.
pub struct Batches {
    options: ReadOptions,
    files: VecDeque<PathBuf>,
    stream: Option<Stream>,
    rows_before: usize,
    /// The first batch without its rows, to which later files must conform.
    layout: Option<DataFrame>,
    report: ReadReport,
}

impl Batches {
    /// Lists the files, as [`Dataset::read`] does. Each is opened when its turn comes.
    pub fn open(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        options.check()?;
        let (options, files) = (options.clone(), paths::expand(paths)?.into());
        let report = ReadReport::default();
        Ok(Self { options, files, stream: None, rows_before: 0, layout: None, report })
    }

    /// The guesses and warnings so far.
    pub fn report(&self) -> &ReadReport {
        &self.report
    }

    /// The next batch of the file at `path`.
    fn advance(&mut self, path: &Path) -> Result<Option<Dataset>> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => {
                self.report.begin_file(label(path));
                self.rows_before = 0;
                self.stream.insert(match Input::open(path)?.identify(&self.options)? {
                    (input, Format::Text) => {
                        Stream::Csv(Box::new(CsvStream::new(input.into_reader(), &self.options)?))
                    }
                    #[cfg(feature = "parquet")]
                    (input, Format::Parquet) => {
                        Stream::Parquet(parquet::ParquetStream::new(input, &self.options)?)
                    }
                    #[cfg(not(feature = "parquet"))]
                    (_, Format::Parquet) => return Err(no_parquet()),
                })
            }
        };
        let part = match stream {
            Stream::Csv(stream) => stream.next_part(&self.options, &mut self.report),
            #[cfg(feature = "parquet")]
            Stream::Parquet(stream) => stream.next_part(&self.options),
        };
        self.report.drop_repeats();
        let shift = |error: Error| match error.row() {
            Some(row) => error.at_row(row + self.rows_before as u64),
            None => error,
        };
        let Some(mut part) = part.map_err(shift)? else { return Ok(None) };
        let layout = self.layout.get_or_insert_with(|| part.frame.head(0));
        let matched = layout.match_columns(&part.frame)?.into_iter().zip(layout.names());
        let matched = matched.map(|(at, name)| part.frame.columns()[at].clone().with_name(name));
        part.frame = DataFrame::with_rows(part.frame.rows(), matched.collect())?;
        let origin =
            crate::dataset::Origin::new((label(path), self.rows_before, part.frame.rows()));
        self.rows_before += part.frame.rows();
        Ok(Some(Dataset::from_part(part, &self.options, vec![origin])))
    }
}

impl Iterator for Batches {
    type Item = Result<Dataset>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let path = self.files.front()?.clone();
            match self.advance(&path) {
                Ok(Some(batch)) => return Some(Ok(batch)),
                Ok(None) => {
                    self.stream = None;
                    self.files.pop_front();
                }
                Err(error) => {
                    self.files.clear();
                    return Some(Err(error.in_file(label(&path))));
                }
            }
        }
    }
}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").field("files", &self.files).finish_non_exhaustive()
    }
}
