//! One rank's run of a table's rows, and the batches in which a model gets them.

use super::ranks::Ranks;
use crate::{Result, Samples};
use std::ops::Range;

/// Floats are summed in chunks of this many rows of the table, whichever thread or rank has them.
pub const CHUNK_ROWS: usize = 1 << 14;

/// The rows that this rank learns from.
#[derive(Clone)]
pub struct Shard {
    /// Those that share the table.
    pub ranks: Ranks,
    /// It starts with a chunk, and may be empty.
    pub rows: Range<usize>,
    /// Those of all ranks.
    pub total_rows: usize,
    /// The most bytes that the process may hold, if the user said.
    pub memory_limit: Option<u64>,
}

impl Shard {
    /// This rank's even share of the chunks.
    pub fn new(ranks: Ranks, total_rows: usize, memory_limit: Option<u64>) -> Self {
        let chunks = total_rows.div_ceil(CHUNK_ROWS);
        let start = |rank: usize| (chunks * rank).div_ceil(ranks.size()) * CHUNK_ROWS;
        let rows = start(ranks.rank()).min(total_rows)..start(ranks.rank() + 1).min(total_rows);
        Self { ranks, rows, total_rows, memory_limit }
    }
}

/// What a row of a [`Batch`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum RowUse {
    /// Nothing. It only keeps the other rows in their places.
    Unused = 0,
    /// To learn from.
    Training,
    /// To stop early on.
    Validation,
}

/// Some consecutive rows of a shard.
#[derive(Debug)]
pub struct Batch {
    /// Counted from the start of the table.
    pub first_row: usize,
    /// The features.
    pub samples: Samples,
    /// Numbers, or the indices of classes.
    pub targets: Vec<f64>,
    /// All batches have them, or none.
    pub weights: Option<Vec<f64>>,
    /// Likewise, and row-major.
    pub margins: Option<Vec<f64>>,
    /// One for each row.
    pub uses: Vec<RowUse>,
}

/// Rows that need not fit in memory as floats.
pub trait BatchSource: Send + Sync {
    /// Which they are.
    fn shard(&self) -> &Shard;

    /// Makes one pass, together with the other ranks. Rows that no batch has are unused.
    ///
    /// # Errors
    /// On a fault in the rows of any rank, or if `visit` fails.
    fn for_each(&self, visit: &mut dyn FnMut(Batch) -> Result<()>) -> Result<()>;
}
