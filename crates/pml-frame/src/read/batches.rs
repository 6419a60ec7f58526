//! Reading files a batch at a time.

#[cfg(not(feature = "parquet"))]
use super::no_parquet;
#[cfg(feature = "parquet")]
use super::parquet;
use super::{label, paths};
use crate::csv::CsvStream;
use crate::io::file::SharedFile;
use crate::io::input::{Format, Input};
use crate::io::{Heading, Position};
use crate::{DataFrame, Dataset, Error, ReadOptions, ReadReport, Result};
use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

enum Stream {
    Csv(Box<CsvStream>),
    #[cfg(feature = "parquet")]
    Parquet(Box<parquet::ParquetStream>),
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
    /// The regular file behind the stream.
    file: Option<SharedFile>,
    rows_before: usize,
    /// The first batch without its rows, to which later files must conform.
    layout: Option<DataFrame>,
    report: ReadReport,
    /// Where to start in the next file that is opened.
    start: Position,
    /// How many more rows to pass over, and how many to give after them.
    to_skip: usize,
    to_give: usize,
}

impl Batches {
    /// Lists the files, as [`Dataset::read`] does. Each is opened when its turn comes.
    ///
    /// # Errors
    /// If an option is bad, or a folder or pattern gives no file.
    pub fn open(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        options.check()?;
        let mut report = ReadReport::default();
        let files = paths::expand(paths, &mut report)?;
        Ok(Self { report, ..Self::over(&files, Position::default(), 0..usize::MAX, options) })
    }

    /// Only these `rows`, counted from `start` in the first of the `files`.
    pub(super) fn over(
        files: &[PathBuf],
        start: Position,
        rows: Range<usize>,
        options: &ReadOptions,
    ) -> Self {
        Self {
            options: options.clone(),
            files: files.iter().cloned().collect(),
            stream: None,
            file: None,
            rows_before: 0,
            layout: None,
            report: ReadReport::default(),
            start,
            to_skip: rows.start,
            to_give: rows.len(),
        }
    }

    /// The guesses and warnings so far.
    pub fn report(&self) -> &ReadReport {
        &self.report
    }

    /// That of the file which gave the last batch, unless it is Parquet.
    pub(super) fn heading(&self) -> Option<Heading> {
        match self.stream.as_ref()? {
            Stream::Csv(stream) => stream.heading(),
            #[cfg(feature = "parquet")]
            Stream::Parquet(_) => None,
        }
    }

    /// The next batch of the file at `path`.
    fn advance(&mut self, path: &Path) -> Result<Option<Dataset>> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            None => {
                self.report.begin_file(label(path));
                let start = std::mem::take(&mut self.start);
                self.rows_before = start.rows;
                let input = Input::open(path)?;
                self.file = input.file();
                self.stream.insert(match input.identify(&self.options)? {
                    (Input::File(file), Format::Text) if start.offset > 0 => {
                        Stream::Csv(Box::new(CsvStream::starting_at(&file, start, &self.options)?))
                    }
                    (input, Format::Text) => {
                        Stream::Csv(Box::new(CsvStream::new(input.into_reader())))
                    }
                    #[cfg(feature = "parquet")]
                    (input, Format::Parquet) => Stream::Parquet(Box::new(
                        parquet::ParquetStream::new(input, start, &self.options)?,
                    )),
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
        self.file.as_ref().map_or(Ok(()), SharedFile::check_unchanged)?;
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
                Ok(Some(batch)) if self.to_skip >= batch.rows().max(1) => {
                    self.to_skip -= batch.rows()
                }
                Ok(Some(batch)) => {
                    let first = std::mem::take(&mut self.to_skip);
                    let rows = self.to_give.min(batch.rows() - first);
                    self.to_give -= rows;
                    if self.to_give == 0 {
                        self.files.clear();
                    }
                    let is_whole = rows == batch.rows();
                    return Some(Ok(if is_whole {
                        batch
                    } else {
                        batch.slice(first..first + rows)
                    }));
                }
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
