//! A table in memory of which each rank was given a run of rows, as by Dask.

use super::exchange::stack_across;
use crate::{Column, ColumnType, DataFrame, Error, ErrorKind, Result};
use pml_model::internal::{CHUNK_ROWS, Ranks, Shard};
use serde::{Deserialize, Serialize};

/// This rank's rows of a table, in order and with the types of the whole.
pub struct Parts {
    pub(super) frames: Vec<DataFrame>,
    /// The rows of each rank.
    counts: Vec<usize>,
    width: usize,
}

#[derive(Serialize, Deserialize)]
struct Heading {
    name: String,
    column_type: ColumnType,
    has_values: bool,
}

impl Parts {
    /// Every rank calls this with its own `frames`, which follow those of the ranks before it.
    ///
    /// # Errors
    /// If there is no frame on any rank, or two have different columns.
    pub fn new(frames: &[DataFrame], ranks: &Ranks) -> Result<Self> {
        let heading = |column: &Column| Heading {
            name: column.name().into(),
            column_type: column.column_type(),
            has_values: !column.is_all_missing(),
        };
        let headings = |frame: &DataFrame| Vec::from_iter(frame.columns().iter().map(heading));
        let all = ranks.gather(Vec::from_iter(frames.iter().map(headings)))?;
        let types = common_types(all.into_iter().flatten())?;
        let cast = |frame: &DataFrame| {
            let columns = frame.columns().iter().zip(&types).map(|(column, &to)| {
                let mut cast = column.cast(to)?;
                // The user did not choose the type, so its text may still be read as numbers.
                cast.formatting.is_type_stated = column.formatting.is_type_stated;
                Ok(cast)
            });
            DataFrame::new(columns.collect::<Result<_>>()?)
        };
        let frames = frames.iter().map(cast).collect::<Result<Vec<_>>>()?;
        let counts = ranks.gather(frames.iter().map(DataFrame::rows).sum())?;
        Ok(Self { frames, counts, width: types.len() })
    }

    /// The rows of all ranks.
    pub fn total_rows(&self) -> usize {
        self.counts.iter().sum()
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The whole table, on every rank.
    ///
    /// # Errors
    /// If a rank fails.
    pub fn gather(self, ranks: &Ranks) -> Result<DataFrame> {
        stack_across(stacked(&self.frames)?, ranks)
    }

    /// A shard must start with a chunk, so each rank hands its first few rows to the one before.
    pub(super) fn align(&mut self, ranks: &Ranks, memory_limit: Option<u64>) -> Result<Shard> {
        let total_rows = self.total_rows();
        let start = |rank: usize| self.counts[..rank].iter().sum::<usize>();
        let aligned = |rank: usize| start(rank).next_multiple_of(CHUNK_ROWS).min(total_rows);
        let handed_on = |rank: usize| self.counts[rank].min(aligned(rank) - start(rank));
        let rank = ranks.rank();
        let rows = aligned(rank)..aligned(rank + 1);

        let mut remaining = handed_on(rank);
        let mut heads = Vec::new();
        for frame in &mut self.frames {
            let count = remaining.min(frame.rows());
            heads.extend((count > 0).then(|| frame.head(count)));
            *frame = frame.slice(count..frame.rows());
            remaining -= count;
        }
        let all_heads = stack_across(stacked(&heads)?, ranks)?;
        if !rows.is_empty() {
            let first: usize = (0..=rank).map(handed_on).sum();
            self.frames.push(all_heads.slice(first..first + rows.end - start(rank + 1)));
        }
        Ok(Shard { ranks: ranks.clone(), rows, total_rows, memory_limit })
    }
}

/// `None` if there are no `frames`.
pub(super) fn stacked(frames: &[DataFrame]) -> Result<Option<DataFrame>> {
    (!frames.is_empty()).then(|| DataFrame::stack_with(frames, |error, _| error)).transpose()
}

fn common_types(mut all: impl Iterator<Item = Vec<Heading>>) -> Result<Vec<ColumnType>> {
    let mut common = all.next().ok_or_else(|| Error::new(ErrorKind::Data, "there are no rows"))?;
    for (later, number) in all.zip(2..) {
        if !later.iter().map(|own| &own.name).eq(common.iter().map(|own| &own.name)) {
            let message = format!("parts 1 and {number} of the table have different columns");
            return Err(Error::new(ErrorKind::Data, message));
        }
        for (known, later) in common.iter_mut().zip(later).filter(|(_, later)| later.has_values) {
            let both = known.column_type.common(later.column_type).unwrap_or(ColumnType::Text);
            known.column_type = if known.has_values { both } else { later.column_type };
            known.has_values = true;
        }
    }
    Ok(common.iter().map(|heading| heading.column_type).collect())
}
