//! Dividing files of any size into training and test rows.

use super::{Batches, paths};
use crate::dataset::split::{empty_part, last_units, quotas, random_units};
use crate::vocabulary::Vocabulary;
use crate::write::draft::{Draft, check_not_input, resolved};
use crate::{Dataset, Error, ErrorKind, ReadOptions, ReadReport, Result, SplitBy, TableWriter};
use pml_tensor::Rng;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Divides the rows of some files, and keeps their order. Rows of CSV are copied as they are written,
/// and other formats keep their types.
///
/// The files are read twice. Memory grows only with the distinct values of the column that decides, or
/// by time with 24 bytes a row.
///
/// ```
/// use pml_frame::{FileSplit, ReadOptions, SplitBy};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let [train, test] = ["train.csv", "test.csv"].map(|name| folder.path().join(name));
/// let by = SplitBy::Stratified("species".into());
/// let split = FileSplit::plan(&["../../data/penguins.csv"], &ReadOptions::new(), &by, 0.25, 0)?;
/// let summary = split.save(train, test, false)?;
/// assert_eq!((summary.train_rows, summary.test_rows), (258, 86));
/// # Ok::<(), pml_frame::Error>(())
/// ```
#[derive(Debug)]
pub struct FileSplit {
    inputs: Vec<PathBuf>,
    batches: Batches,
    rule: Rule,
}

/// What a [`FileSplit`] has written.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct SplitSummary {
    /// The rows to train on.
    pub train_rows: usize,
    /// The rows held out.
    pub test_rows: usize,
    /// What reading tolerated, and cells that a spreadsheet would run. Show these to the user.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
enum Rule {
    /// Each stratum gives its quota of rows, by selection sampling. A group gives all or none.
    Quotas {
        keys: Keys,
        rows_left: Vec<usize>,
        quotas: Vec<usize>,
        rng: Rng,
    },
    Latest {
        times: std::vec::IntoIter<f64>,
        first_held_out: f64,
    },
}

/// Numbers the values of a column. Without one, all rows have the same number.
#[derive(Debug)]
struct Keys {
    column: Option<String>,
    seen: Vocabulary,
}

impl Keys {
    fn of(&mut self, batch: &Dataset) -> Result<Vec<usize>> {
        let Some(name) = &self.column else { return Ok(vec![0; batch.rows()]) };
        let cells = batch.column(name)?.values();
        Ok(cells.map(|cell| self.seen.add(cell.to_string().trim()) as usize).collect())
    }
}

impl FileSplit {
    /// Reads the files once, to plan a split that holds out about `test_share` of their rows.
    ///
    /// # Errors
    /// As [`Dataset::read`] and [`Dataset::split`]; also if a path is a pipe.
    pub fn plan(
        paths: &[impl AsRef<Path>],
        options: &ReadOptions,
        by: &SplitBy,
        test_share: f64,
        seed: u64,
    ) -> Result<Self> {
        if !(test_share > 0.0 && test_share < 1.0) {
            return Err(Error::setting("test_share", test_share, "above 0 and below 1"));
        }
        let is_pipe =
            |path: &Path| path == "-" || (path.exists() && !path.is_file() && !path.is_dir());
        if paths.iter().any(|path| is_pipe(path.as_ref())) {
            let message = "a split reads its rows twice, so save the pipe's rows to a file first";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        let open = |typed: Vec<String>| {
            Batches::open(paths, &ReadOptions { verbatim_except: Some(typed), ..options.clone() })
        };
        let rule = match by {
            SplitBy::Time(name) => Rule::latest(open(vec![name.clone()])?, by, name, test_share)?,
            _ => Rule::by_quota(open(Vec::new())?, by, test_share, seed)?,
        };
        let copying = ReadOptions {
            verbatim_except: Some(Vec::new()),
            keeps_lines: options.columns.is_none(),
            keep: Vec::new(),
            ..options.clone()
        };
        let inputs = paths::expand(paths, &mut ReadReport::default())?;
        Ok(Self { inputs, batches: Batches::open(paths, &copying)?, rule })
    }

    /// Writes the two parts as [`TableWriter`] does. Neither file appears before both are complete.
    ///
    /// # Errors
    /// As [`write`](Self::write), or if a file cannot be created.
    pub fn save(
        self,
        train: impl AsRef<Path>,
        test: impl AsRef<Path>,
        spreadsheet: bool,
    ) -> Result<SplitSummary> {
        let train = Draft::create(train.as_ref())?;
        let test = Draft::create(test.as_ref())?;
        let summary = self.write(train.writer(spreadsheet)?, test.writer(spreadsheet)?)?;
        train.publish()?;
        test.publish()?;
        Ok(summary)
    }

    /// Reads the files again, and gives each row to one of the writers.
    ///
    /// # Errors
    /// If the writers have the same name or that of an input, if CSV would become another format, or if
    /// reading or writing fails.
    pub fn write<W: Write + Send>(
        mut self,
        train: TableWriter<W>,
        test: TableWriter<W>,
    ) -> Result<SplitSummary> {
        let mut writers = [train, test];
        self.check_names(writers.each_ref().map(TableWriter::name))?;
        let mut rows = [0; 2];
        while let Some(batch) = self.batches.next().transpose()? {
            let is_test = self.rule.hold_out(&batch)?;
            let is_train: Vec<bool> = is_test.iter().map(|&is_test| !is_test).collect();
            for (part, is_chosen) in [is_train, is_test].iter().enumerate() {
                let frame = batch.frame().filter(is_chosen)?;
                let lines = batch.kept().filter(is_chosen)?;
                match self.batches.heading() {
                    Some(heading) => {
                        writers[part].copy(&frame, lines.columns().first(), &heading)?
                    }
                    None => writers[part].write(&frame)?,
                }
                rows[part] += frame.rows();
            }
        }
        let mut warnings: Vec<String> =
            self.batches.report().warnings().iter().map(ToString::to_string).collect();
        for writer in writers {
            warnings.extend(writer.finish()?);
        }
        Ok(SplitSummary { train_rows: rows[0], test_rows: rows[1], warnings })
    }

    fn check_names(&self, names: [&Path; 2]) -> Result<()> {
        let places = names.map(resolved);
        if places[0] == places[1] {
            return Err(Error::new(ErrorKind::Setting, "train and test must be different files"));
        }
        names.into_iter().try_for_each(|name| check_not_input(name, &self.inputs))
    }
}

impl Rule {
    fn by_quota(batches: Batches, by: &SplitBy, share: f64, seed: u64) -> Result<Self> {
        let column = match by {
            SplitBy::Stratified(name) | SplitBy::Group(name) => Some(name.clone()),
            _ => None,
        };
        let mut keys = Keys { column, seen: Vocabulary::default() };
        let mut sizes = Vec::new();
        for batch in batches {
            for key in keys.of(&batch?)? {
                sizes.resize(sizes.len().max(key + 1), 0);
                sizes[key] += 1;
            }
        }
        let quotas = match by {
            SplitBy::Group(_) => {
                let held = random_units(&sizes, share, seed);
                sizes.iter().zip(held).map(|(&size, held)| size * held as usize).collect()
            }
            _ => quotas(&sizes, share),
        };
        if quotas.iter().all(|&quota| quota == 0) {
            return Err(empty_part(sizes.iter().sum(), by));
        }
        Ok(Self::Quotas { keys, rows_left: sizes, quotas, rng: Rng::new(seed) })
    }

    fn latest(batches: Batches, by: &SplitBy, column: &str, share: f64) -> Result<Self> {
        let mut times = Vec::new();
        for batch in batches {
            let batch = batch?;
            if batch.rows() > 0 {
                batch.times(column)?;
                times.extend(batch.column(column)?.values().filter_map(|cell| cell.number()));
            }
        }
        let mut distinct = times.clone();
        distinct.sort_unstable_by(f64::total_cmp);
        let sizes: Vec<usize> = distinct.chunk_by(|a, b| a == b).map(<[f64]>::len).collect();
        distinct.dedup();
        let held = last_units(&sizes, 0..sizes.len(), share);
        let first = held.iter().position(|&held| held == 1);
        let first = first.ok_or_else(|| empty_part(times.len(), by))?;
        Ok(Self::Latest { times: times.into_iter(), first_held_out: distinct[first] })
    }

    /// Whether each row of the next `batch` is a test row.
    fn hold_out(&mut self, batch: &Dataset) -> Result<Vec<bool>> {
        let is_test: Option<Vec<bool>> = match self {
            Self::Latest { times, first_held_out } => {
                (0..batch.rows()).map(|_| Some(times.next()? >= *first_held_out)).collect()
            }
            Self::Quotas { keys, rows_left, quotas, rng } => {
                let draw = |key: usize| {
                    let left = rows_left.get_mut(key).filter(|left| **left > 0)?;
                    let is_test = rng.below(*left) < quotas[key];
                    *left -= 1;
                    quotas[key] -= usize::from(is_test);
                    Some(is_test)
                };
                keys.of(batch)?.into_iter().map(draw).collect()
            }
        };
        is_test.ok_or_else(|| {
            let message = "the rows changed while they were being split; run it again";
            batch.locate(Error::new(ErrorKind::Data, message))
        })
    }
}
