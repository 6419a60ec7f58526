//! Dividing files of any size into training and test rows.

use super::Batches;
use crate::dataset::split::{empty_part, last_units, quotas, random_units};
use crate::vocabulary::Vocabulary;
use crate::{DataFrame, Dataset, Error, ErrorKind, ReadOptions, ReadReport, Result, SplitBy};
use pml_tensor::Rng;
use std::path::Path;

/// Some consecutive rows, divided. Either part may be empty.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SplitBatch {
    /// The rows to train on.
    pub train: DataFrame,
    /// The rows held out.
    pub test: DataFrame,
    /// That of their file, or `None` for Parquet. Decimal commas stay unambiguous under the same one.
    pub delimiter: Option<char>,
}

/// The rows of some files in their order, divided a batch at a time. Cells of CSV are text, exactly as
/// they were written, and Parquet keeps its types.
///
/// The files are read twice. Memory grows only with the distinct values of the column that decides, or
/// by time with 24 bytes a row.
#[derive(Debug)]
pub struct SplitBatches {
    batches: Batches,
    rule: Rule,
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

impl SplitBatches {
    /// Reads the files once, to plan a split that holds out about `test_share` of their rows.
    ///
    /// # Errors
    /// As [`Dataset::read`] and [`Dataset::split`]; also if a path is a pipe.
    pub fn open(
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
        Ok(Self { batches: open(Vec::new())?, rule })
    }

    /// The guesses and warnings so far.
    pub fn report(&self) -> &ReadReport {
        self.batches.report()
    }

    fn divide(&mut self, batch: &Dataset) -> Result<SplitBatch> {
        let is_test = self.rule.hold_out(batch)?;
        let is_train: Vec<bool> = is_test.iter().map(|&is_test| !is_test).collect();
        Ok(SplitBatch {
            train: batch.frame().filter(&is_train)?,
            test: batch.frame().filter(&is_test)?,
            delimiter: self.batches.delimiter(),
        })
    }
}

impl Iterator for SplitBatches {
    type Item = Result<SplitBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.batches.next()?.and_then(|batch| self.divide(&batch)))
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
