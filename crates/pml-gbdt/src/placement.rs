//! Where a run's rows are: on which ranks, and in memory or on disk. No result depends on it.

use crate::paging::{Buffer, Pager, WINDOW_BYTES};
use bytemuck::Pod;
use pml_model::Result;
use pml_model::internal::{CHUNK_ROWS, Ranks, Shard};
use pml_tensor::internal::memory::{AlignedBuffer, available_memory, resident_memory};
use pml_tensor::threads;

/// Histograms hold 32-bit sums, which leave a few steps to each of this many rows.
pub(crate) const MAX_HISTOGRAM_ROWS: usize = 1 << 28;
/// Histograms are built from about this many bytes of bins at a time.
const PAGE_BYTES: usize = 16 << 20;
/// The windows that a piece of work may touch, besides three for each output.
const TASK_WINDOWS: usize = 8;
/// What is kept free for the allocations of a run that do not grow with its rows.
const SPARE_BYTES: u64 = 32 << 20;

pub(crate) struct Placement {
    pub(crate) ranks: Ranks,
    /// The place of this rank's first row in the table. It starts a chunk.
    pub(crate) first_row: usize,
    /// This rank's.
    pub(crate) rows: usize,
    pub(crate) total_rows: usize,
    pager: Option<Pager>,
}

impl Placement {
    /// All `rows` here, and in memory.
    pub(crate) fn whole(rows: usize) -> Self {
        Self { ranks: Ranks::default(), first_row: 0, rows, total_rows: rows, pager: None }
    }

    /// Pages if a run that needs `bytes` more than the process holds would pass the limit.
    pub(crate) fn of(shard: &Shard, bytes: u64, outputs: usize) -> Self {
        let pager = resident_memory().and_then(|resident| {
            let allowed = available_memory().map(|available| resident + available);
            let limit = shard.memory_limit.into_iter().chain(allowed).min()?;
            let windows = threads::count() * (TASK_WINDOWS + 3 * outputs);
            let in_progress = (windows * WINDOW_BYTES + PAGE_BYTES) as u64;
            (resident + bytes + SPARE_BYTES > limit)
                .then(|| Pager::new(limit.saturating_sub(in_progress + SPARE_BYTES)))
        });
        Self {
            ranks: shard.ranks.clone(),
            first_row: shard.rows.start,
            rows: shard.rows.len(),
            total_rows: shard.total_rows,
            pager,
        }
    }

    pub(crate) fn is_paged(&self) -> bool {
        self.pager.is_some()
    }

    /// Whether a step over the rows costs an exchange or a pass over the disk. Trees then grow one at
    /// a time, many nodes a step, in an order that all ranks share.
    pub(crate) fn is_batched(&self) -> bool {
        self.is_paged() || self.ranks.size() > 1 || self.row_unit() > 1
    }

    /// The rows that count as one in a histogram: a power of two, and 1 for all but huge tables.
    /// Their sums are made exactly in 64 bits, and then divided by it.
    pub(crate) fn row_unit(&self) -> usize {
        self.total_rows.div_ceil(MAX_HISTOGRAM_ROWS).next_power_of_two()
    }

    /// An exact `sum` over rows, as a histogram holds it.
    pub(crate) fn in_row_units(&self, sum: i64) -> i32 {
        let unit = self.row_unit() as i64;
        ((sum + unit / 2) >> unit.ilog2()) as i32
    }

    /// `len` zeros that are seldom written.
    pub(crate) fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        match &self.pager {
            Some(pager) => pager.paged(len),
            None => AlignedBuffer::zeroed(len).map(Buffer::Memory),
        }
    }

    /// `len` zeros that each tree writes, and that get what memory there is.
    pub(crate) fn scratch<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        match &self.pager {
            Some(pager) => pager.preferably_resident(len),
            None => self.buffer(len),
        }
    }

    /// Every loop over buffers calls this before each piece, with the number of places that it reads
    /// or writes. Each may span up to [`WINDOW_BYTES`].
    #[inline]
    pub(crate) fn touch(&self, windows: usize) {
        if let Some(pager) = &self.pager {
            pager.touch(windows);
        }
    }

    /// The rows of a page at `row_bytes` each, and the windows that it takes.
    pub(crate) fn page(&self, row_bytes: usize) -> (usize, usize) {
        match self.pager {
            // Never so many rows that a list of their ids is longer than a window.
            Some(_) => ((PAGE_BYTES / row_bytes.max(32)).max(1), PAGE_BYTES / WINDOW_BYTES),
            None => (self.rows.max(1), 0),
        }
    }

    /// Cuts ascending `ids` into runs of at most a chunk's length that cross no multiple of `span`.
    pub(crate) fn runs<'a>(&self, mut ids: &'a [u32], span: usize) -> Vec<&'a [u32]> {
        let mut runs = Vec::new();
        while let Some(&first) = ids.first() {
            self.touch(1);
            let end = (first as usize / span + 1) * span;
            let len = ids[..ids.len().min(CHUNK_ROWS)].partition_point(|&id| (id as usize) < end);
            runs.extend(ids.split_off(..len));
        }
        runs
    }

    /// [`Ranks::sum`], with at most one part for each chunk.
    pub(crate) fn sum(&self, parts: &[impl AsRef<[f64]>], width: usize) -> Result<Vec<f64>> {
        self.ranks.sum(parts, width, self.total_rows.div_ceil(CHUNK_ROWS))
    }

    /// The `values` of all ranks, end to end.
    pub(crate) fn concat(&self, values: Vec<f64>) -> Result<Vec<f64>> {
        if self.ranks.size() == 1 {
            return Ok(values);
        }
        let bytes = self.ranks.gather_bytes(bytemuck::cast_slice(&values))?.concat();
        Ok(bytes.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes)).collect())
    }
}
