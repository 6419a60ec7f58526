//! Counts of what scoring put up with.

use crate::transform::Outcome;
use crate::value::quote_truncated;
use crate::{Error, ErrorKind};
use serde::ser::{Serialize, SerializeMap, Serializer};
use std::fmt;

/// A way in which a cell differs from those of training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mismatch {
    Unseen,
    NewMissing,
    Clipped,
    OutOfRange,
    OtherUnit,
    OtherOffset,
    Unreadable,
    RawDuration,
}

impl Mismatch {
    pub(super) const ALL: [Self; 8] = [
        Self::Unseen,
        Self::NewMissing,
        Self::Clipped,
        Self::OutOfRange,
        Self::OtherUnit,
        Self::OtherOffset,
        Self::Unreadable,
        Self::RawDuration,
    ];

    pub(super) fn of_outcome(outcome: Outcome) -> Option<Self> {
        match outcome {
            Outcome::Known => None,
            Outcome::Clipped => Some(Self::Clipped),
            Outcome::Unseen => Some(Self::Unseen),
        }
    }

    fn key(self) -> &'static str {
        match self {
            Self::Unseen => "unseen",
            Self::NewMissing => "new_gaps",
            Self::Clipped => "clipped",
            Self::OutOfRange => "out_of_range",
            Self::OtherUnit => "other_unit",
            Self::OtherOffset => "other_offset",
            Self::Unreadable => "unreadable",
            Self::RawDuration => "raw_durations",
        }
    }

    /// What a row has, and what to do about it.
    fn description(self) -> (&'static str, &'static str) {
        match self {
            Self::Unseen => ("a category that training did not have", ""),
            Self::NewMissing => ("a missing value, where training had none", ""),
            Self::Clipped => ("a number that was clipped to the training range", ""),
            Self::OutOfRange => ("a value far outside the training range", ""),
            Self::OtherUnit => ("another currency or unit than in training", ""),
            Self::OtherOffset => (
                "a time whose UTC offset, or lack of one, is unlike training's",
                " (option time_zone)",
            ),
            Self::Unreadable => ("text in place of a value, which is taken as missing", ""),
            Self::RawDuration => (
                "a duration, which this model reads as a count of the file's own unit",
                "; train it again to read any unit",
            ),
        }
    }

    /// The error with which a strict model refuses such a `cell`, if it does.
    pub(super) fn refusal(self, cell: &str) -> Option<Error> {
        let fault = match self {
            Self::Unseen => "did not occur in training",
            Self::OutOfRange => "is far outside the training range",
            Self::OtherUnit => "has another currency or unit than in training",
            Self::OtherOffset => {
                "needs the option time_zone, as its UTC offset is unlike training's"
            }
            _ => return None,
        };
        Some(Error::new(
            ErrorKind::Data,
            format!("{} {fault}, and the model is strict", quote_truncated(cell)),
        ))
    }
}

/// For each [`Mismatch`], the number of a column's rows that have it, and the first of them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Tally([Option<(usize, usize)>; Mismatch::ALL.len()]);

impl Tally {
    /// Counts `count` more rows, of which `row` is the first.
    pub(super) fn add(&mut self, mismatch: Mismatch, count: usize, row: usize) {
        if count > 0 {
            self.0[mismatch as usize].get_or_insert((0, row)).0 += count;
        }
    }

    pub(super) fn add_rows(&mut self, mismatch: Mismatch, rows: impl Iterator<Item = usize>) {
        rows.for_each(|row| self.add(mismatch, 1, row));
    }

    /// The count and the first row.
    pub(super) fn get(&self, mismatch: Mismatch) -> Option<(usize, usize)> {
        self.0[mismatch as usize]
    }
}

/// The cells of one column that were scored although training had nothing like them. It displays
/// as a warning that quotes one of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tolerated {
    column: String,
    /// For each [`Mismatch`], its number of rows and the first such cell.
    found: [(usize, String); Mismatch::ALL.len()],
}

impl Tolerated {
    /// `None` if `found` has nothing.
    pub(super) fn new(
        column: &str,
        found: impl Iterator<Item = (Mismatch, usize, String)>,
    ) -> Option<Self> {
        let mut tolerated = None;
        for (mismatch, count, cell) in found {
            let empty = || Self { column: column.into(), found: Default::default() };
            tolerated.get_or_insert_with(empty).found[mismatch as usize] = (count, cell);
        }
        tolerated
    }

    fn count(&self, mismatch: Mismatch) -> usize {
        self.found[mismatch as usize].0
    }

    /// The column's name.
    pub fn column(&self) -> &str {
        &self.column
    }

    /// The rows with a category that training did not have.
    pub fn unseen(&self) -> usize {
        self.count(Mismatch::Unseen)
    }

    /// The rows with a missing value, in a column that had none in training.
    pub fn new_gaps(&self) -> usize {
        self.count(Mismatch::NewMissing)
    }

    /// The rows whose number was moved into the training range.
    pub fn clipped(&self) -> usize {
        self.count(Mismatch::Clipped)
    }

    /// The rows with a number or date far outside the training range.
    pub fn out_of_range(&self) -> usize {
        self.count(Mismatch::OutOfRange)
    }

    /// The rows with another currency than in training, or with a percent sign that training lacked.
    pub fn other_unit(&self) -> usize {
        self.count(Mismatch::OtherUnit)
    }

    /// The rows whose time has a UTC offset where training had none, or the other way round.
    pub fn other_offset(&self) -> usize {
        self.count(Mismatch::OtherOffset)
    }

    /// The rows with text in place of a number or date, which was taken as missing.
    pub fn unreadable(&self) -> usize {
        self.count(Mismatch::Unreadable)
    }

    /// Adds the counts of one batch to running `totals`, column by column.
    pub fn accumulate(totals: &mut Vec<Self>, batch: &[Self]) {
        for counts in batch {
            let Some(total) = totals.iter_mut().find(|total| total.column == counts.column) else {
                totals.push(counts.clone());
                continue;
            };
            for ((total, first_cell), (count, cell)) in total.found.iter_mut().zip(&counts.found) {
                if *total == 0 {
                    first_cell.clone_from(cell);
                }
                *total += count;
            }
        }
    }
}

/// `column`, `unseen`, `new_gaps` and `clipped`, and any other count that is not zero.
impl Serialize for Tolerated {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("column", &self.column)?;
        for mismatch in Mismatch::ALL {
            let is_always_given =
                matches!(mismatch, Mismatch::Unseen | Mismatch::NewMissing | Mismatch::Clipped);
            if is_always_given || self.count(mismatch) > 0 {
                map.serialize_entry(mismatch.key(), &self.count(mismatch))?;
            }
        }
        map.end()
    }
}

impl fmt::Display for Tolerated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = Mismatch::ALL.into_iter().zip(&self.found).filter(|(_, (count, _))| *count > 0);
        let parts = found.map(|(mismatch, (count, cell))| {
            let (what, advice) = mismatch.description();
            let rows = if *count == 1 { "row has" } else { "rows have" };
            let example = match (cell.as_str(), count) {
                ("", _) => String::new(),
                (cell, 1) => format!(": {}", quote_truncated(cell)),
                (cell, _) => format!(", such as {}", quote_truncated(cell)),
            };
            format!("{count} {rows} {what}{example}{advice}")
        });
        write!(f, "column {:?}: {}", self.column, parts.collect::<Vec<_>>().join("; "))
    }
}
