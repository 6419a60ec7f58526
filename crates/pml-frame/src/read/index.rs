//! Where the rows of some files lie, so that each rank can read its own share of them.

use super::batches::Batches;
use super::partitions::{self, TableFile};
use super::paths;
use crate::csv::SlicedFile;
use crate::dataset::Origin;
use crate::io::input::Input;
use crate::io::{Format, Position};
use crate::{Error, ErrorKind, ReadOptions, ReadReport, Result};
use pml_model::internal::Ranks;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Files are counted in slices of this many batches.
const SLICE_BATCHES: usize = 2;

/// The places from which some files can be read, in order.
#[derive(Debug)]
pub struct RowIndex {
    files: Vec<TableFile>,
    /// Each file has one at its start.
    entries: Vec<Entry>,
    /// What listing the files warned of.
    pub(crate) report: ReadReport,
}

/// The rows from one place in a file up to the next.
#[derive(Clone, Copy, Debug)]
struct Entry {
    file: usize,
    start: Position,
    /// `None` until those of a file's rest have been counted.
    rows: Option<usize>,
}

/// A run of rows that a rank has counted.
#[derive(Serialize, Deserialize)]
struct Counted {
    offset: u64,
    rows: usize,
    lines: usize,
}

/// The files that `paths` stand for with their sizes, unless one cannot be read twice.
pub fn regular_files(paths: &[impl AsRef<Path>]) -> Option<Vec<(PathBuf, u64)>> {
    let files = paths::expand(paths, &mut ReadReport::default()).ok()?;
    files.into_iter().map(|path| size_of_file(&path).ok().map(|size| (path, size))).collect()
}

fn size_of_file(path: &Path) -> Result<u64> {
    let metadata = (path != "-").then(|| std::fs::metadata(path)).transpose();
    match metadata.map_err(|cause| Error::io("open", path, cause))? {
        Some(metadata) if metadata.is_file() => Ok(metadata.len()),
        _ => {
            let message = "with memory_limit or several ranks the rows are read more than once, so \
                           save the pipe's rows to a file first";
            Err(Error::new(ErrorKind::Setting, message).in_file(super::label(path)))
        }
    }
}

impl RowIndex {
    /// Counts the rows of the files, with each of the `ranks` doing a part.
    ///
    /// # Errors
    /// As [`Dataset::read`](crate::Dataset::read); also on a pipe, or if the ranks see other files.
    pub fn new(paths: &[impl AsRef<Path>], options: &ReadOptions, ranks: &Ranks) -> Result<Self> {
        options.check()?;
        let mut report = ReadReport::default();
        let files = partitions::list(paths, options, &mut report)?;
        let sizes: Vec<u64> =
            files.iter().map(|file| size_of_file(&file.path)).collect::<Result<_>>()?;
        ranks.check_alike("files or options for reading", || format!("{sizes:?} {options:?}"))?;

        let slice_bytes = SLICE_BATCHES * options.batch_bytes();
        let slices_of = |(file, &size): (usize, &u64)| {
            (0..size.max(1) as usize)
                .step_by(slice_bytes)
                .map(move |at| (file, at..at + slice_bytes))
        };
        let slices: Vec<_> = sizes.iter().enumerate().flat_map(slices_of).collect();
        let mut counted = Vec::new();
        ranks.for_each(share_of(&slices, ranks), |(file, bytes)| {
            let file = &files[*file];
            counted.push(count(&file.path, bytes.clone(), &file.own_options(options)));
            Ok(())
        })?;
        let counted = ranks.gather(counted)?.into_iter().flatten();
        let entries = entries_of(slices.iter().map(|&(file, _)| file).zip(counted));
        let mut index = Self { files, entries, report };
        index.count_rests(options, ranks)?;
        Ok(index)
    }

    /// Reads through what could not be counted in slices, which also reports any fault there.
    fn count_rests(&mut self, options: &ReadOptions, ranks: &Ranks) -> Result<()> {
        let options = ReadOptions { infers_each_batch: true, ..options.clone() };
        let rests: Vec<_> = self.entries.iter().filter(|entry| entry.rows.is_none()).collect();
        let own = share_of(&rests, ranks);
        let batches = own.iter().enumerate().flat_map(|(at, rest)| {
            let file = &self.files[rest.file..=rest.file];
            Batches::over(file, rest.start, 0..usize::MAX, &options).map(move |batch| (at, batch))
        });
        let mut counts = vec![0; own.len()];
        ranks.for_each(batches, |(at, batch)| batch.map(|batch| counts[at] += batch.rows()))?;
        let rests = self.entries.iter_mut().filter(|entry| entry.rows.is_none());
        rests.zip(ranks.gather(counts)?.concat()).for_each(|(rest, rows)| rest.rows = Some(rows));
        Ok(())
    }

    /// Those of all files.
    pub fn rows(&self) -> usize {
        self.entries.iter().filter_map(|entry| entry.rows).sum()
    }

    /// These `rows` of the table, in at least one batch.
    pub fn batches(&self, rows: Range<usize>, options: &ReadOptions) -> Batches {
        let mut first = &self.entries[0];
        let mut rows_before = 0;
        for pair in self.entries.windows(2).take_while(|_| !rows.is_empty()) {
            let next = rows_before + pair[0].rows.unwrap_or(0);
            if next > rows.start {
                break;
            }
            (first, rows_before) = (&pair[1], next);
        }
        let skipped = if rows.is_empty() { 0 } else { rows.start - rows_before };
        Batches::over(
            &self.files[first.file..],
            first.start,
            skipped..skipped + rows.len(),
            options,
        )
    }

    /// The files with their rows.
    pub(crate) fn origins(&self) -> Vec<Origin> {
        let origin = |entries: &[Entry]| {
            let rows = entries.iter().filter_map(|entry| entry.rows).sum();
            Origin::new((&self.files[entries[0].file].path, 0, rows))
        };
        self.entries.chunk_by(|a, b| a.file == b.file).map(origin).collect()
    }
}

fn share_of<'a, T>(items: &'a [T], ranks: &Ranks) -> &'a [T] {
    let start = |rank: usize| items.len() * rank / ranks.size();
    &items[start(ranks.rank())..start(ranks.rank() + 1)]
}

/// The runs of rows in these `bytes` of a file, or `None` if they must be read to be counted.
fn count(path: &Path, bytes: Range<usize>, options: &ReadOptions) -> Option<Vec<Counted>> {
    match Input::open(path).ok()?.identify(options).ok()? {
        (Input::File(file), Format::Csv) => {
            let slice = SlicedFile::open(file, options)?.count(bytes, options)?;
            Some(vec![Counted { offset: slice.offset, rows: slice.rows, lines: slice.lines }])
        }
        #[cfg(feature = "parquet")]
        (Input::File(file), Format::Parquet) if bytes.start == 0 => {
            let groups = super::parquet::row_groups(&file).filter(|groups| !groups.is_empty())?;
            let counted = |(offset, rows)| Counted { offset, rows, lines: 0 };
            Some((0..).zip(groups).map(counted).collect())
        }
        (Input::File(_), Format::Parquet) if bytes.start > 0 => Some(Vec::new()),
        _ => None,
    }
}

/// From what was counted in each slice of each file. A slice that failed casts doubt on where the
/// later ones start, so the rest of its file is left to be read from the last sure place.
fn entries_of(slices: impl Iterator<Item = (usize, Option<Vec<Counted>>)>) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut next = Position::default();
    for (file, runs) in slices {
        let last = entries.last_mut().filter(|last| last.file == file);
        if last.is_none() {
            next = Position::default();
        }
        match (last, runs) {
            (Some(Entry { rows: None, .. }), _) => {}
            (Some(last), None) => last.rows = None,
            (None, None) => entries.push(Entry { file, start: next, rows: None }),
            (_, Some(runs)) => {
                for Counted { offset, rows, lines } in runs {
                    // A file's first rows are read with its header.
                    let start = if next.rows > 0 {
                        Position { offset, ..next }
                    } else {
                        Position::default()
                    };
                    entries.push(Entry { file, start, rows: Some(rows) });
                    next.rows += rows;
                    next.lines += lines;
                }
            }
        }
    }
    entries
}
