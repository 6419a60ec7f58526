//! Reading files a batch at a time.

use super::partitions::{self, TableFile};
use super::{formats, label};
use crate::io::file::SharedFile;
use crate::io::input::Input;
use crate::io::{Heading, PartStream, Position};
use crate::{DataFrame, Dataset, Error, ReadOptions, ReadReport, Result};
use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::path::Path;

struct OpenFile {
    stream: Box<dyn PartStream>,
    options: ReadOptions,
    /// The regular file behind the stream.
    file: Option<SharedFile>,
}

/// The rows of one or more files, a [`Dataset`] at a time, in memory that does not grow with them.
///
/// There is at least one batch, which may be empty, and none after an error. Errors, also those
/// from transforming a batch, give the row in its file. Types that the options leave open are fixed
/// by each file's first batch.
pub struct Batches {
    options: ReadOptions,
    files: VecDeque<TableFile>,
    open: Option<OpenFile>,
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
        let files = partitions::list(paths, options, &mut report)?;
        Ok(Self { report, ..Self::over(&files, Position::default(), 0..usize::MAX, options) })
    }

    /// Only these `rows`, counted from `start` in the first of the `files`.
    pub(super) fn over(
        files: &[TableFile],
        start: Position,
        rows: Range<usize>,
        options: &ReadOptions,
    ) -> Self {
        Self {
            options: options.clone(),
            files: files.iter().cloned().collect(),
            open: None,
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

    /// That of the file which gave the last batch, if it is CSV.
    pub(super) fn heading(&self) -> Option<Heading> {
        self.open.as_ref()?.stream.heading()
    }

    /// The next batch of `table`.
    fn advance(&mut self, table: &TableFile) -> Result<Option<Dataset>> {
        let path = &table.path;
        let open = match &mut self.open {
            Some(open) => open,
            None => {
                self.report.begin_file(label(path));
                let start = std::mem::take(&mut self.start);
                self.rows_before = start.rows;
                let input = Input::open(path)?;
                let file = input.file();
                let options = table.own_options(&self.options);
                let stream = formats::stream(input, start, &options, &mut self.report)?;
                self.open.insert(OpenFile { stream, options, file })
            }
        };
        let part = open.stream.next_part(&open.options, &mut self.report);
        open.file.as_ref().map_or(Ok(()), SharedFile::check_unchanged)?;
        self.report.drop_repeats();
        let shift = |error: Error| match error.row() {
            Some(row) => error.at_row(row + self.rows_before as u64),
            None => error,
        };
        let Some(part) = part.map_err(shift)? else { return Ok(None) };
        let mut part = table.complete(part, &self.options)?;
        let layout = self.layout.get_or_insert_with(|| part.frame.head(0));
        let matched = layout.match_columns(&part.frame)?.into_iter().zip(layout.names());
        let matched = matched.map(|(at, name)| part.frame.columns()[at].clone().with_name(name));
        part.frame = DataFrame::with_rows(part.frame.rows(), matched.collect())?;
        let origin =
            crate::dataset::Origin::new((label(path), self.rows_before, part.frame.rows()));
        self.rows_before += part.frame.rows();
        Ok(Some(Dataset::from_frames(part.frame, part.kept, &self.options, vec![origin])))
    }
}

impl Iterator for Batches {
    type Item = Result<Dataset>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let table = self.files.front()?.clone();
            match self.advance(&table) {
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
                    self.open = None;
                    self.files.pop_front();
                }
                Err(error) => {
                    self.files.clear();
                    return Some(Err(error.in_file(label(&table.path))));
                }
            }
        }
    }
}

impl fmt::Debug for Batches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches")
            .field("files", &Vec::from_iter(self.files.iter().map(|file| &file.path)))
            .finish_non_exhaustive()
    }
}
