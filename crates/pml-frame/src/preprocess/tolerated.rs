//! Counts of what scoring put up with.

use serde::Serialize;
use std::fmt;

/// The cells of one column that were scored although training had nothing like them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Tolerated {
    pub(super) column: String,
    pub(super) unseen: usize,
    pub(super) new_gaps: usize,
    pub(super) clipped: usize,
}

impl Tolerated {
    /// The column's name.
    pub fn column(&self) -> &str {
        &self.column
    }

    /// The rows with a category that training did not have.
    pub fn unseen(&self) -> usize {
        self.unseen
    }

    /// The rows with a gap, in a column that had none in training.
    pub fn new_gaps(&self) -> usize {
        self.new_gaps
    }

    /// The rows whose number was moved into the training range.
    pub fn clipped(&self) -> usize {
        self.clipped
    }

    pub(super) fn any(&self) -> bool {
        self.unseen + self.new_gaps + self.clipped > 0
    }

    /// Adds the counts of one batch to running `totals`, column by column.
    pub fn accumulate(totals: &mut Vec<Self>, batch: &[Self]) {
        for counts in batch {
            match totals.iter_mut().find(|total| total.column == counts.column) {
                Some(total) => {
                    total.unseen += counts.unseen;
                    total.new_gaps += counts.new_gaps;
                    total.clipped += counts.clipped;
                }
                None => totals.push(counts.clone()),
            }
        }
    }
}

impl fmt::Display for Tolerated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [
            (self.unseen, "a category that training did not have"),
            (self.new_gaps, "a gap, where training had none"),
            (self.clipped, "a number that was clipped to the training range"),
        ];
        let parts = kinds.into_iter().filter(|&(count, _)| count > 0).map(|(count, what)| {
            format!("{count} {} {what}", if count == 1 { "row has" } else { "rows have" })
        });
        write!(f, "column {:?}: {}", self.column, parts.collect::<Vec<_>>().join("; "))
    }
}
