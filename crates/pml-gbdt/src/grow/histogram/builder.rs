//! Building a node's histograms, in memory that is reused.

use super::blocks::DenseHistogram;
use super::scan::ScanBuffer;
use super::sparse::{SparseHistogram, SparseScanBuffer};
use super::totals::Histogram;
use crate::binning::{BinnedDataset, BundledRows, FeatureGroup, GroupRows};
use crate::pool::Pool;
use fearless_simd::{Level, dispatch};
use pml_tensor::internal::parallel;

/// Work of at least this many cell updates is worth sharing between threads.
const SHARED_WORK: usize = 1 << 16;
/// A node's rows are cut into pieces of at least this size for the threads.
const PIECE_ROWS: usize = 8190;

/// Builds histograms for all trees of a run, and knows what they cost.
pub(crate) struct HistogramBuilder<'a> {
    pub(super) level: Level,
    groups: &'a [FeatureGroup],
    /// The cells that a row adds to, on average.
    row_cells: usize,
    /// The cells of all groups, and of the dense ones.
    cells: usize,
    dense_cells: usize,
    threads: usize,
    histograms: Pool<DenseHistogram>,
    sparse_histograms: Pool<SparseHistogram>,
    sparse_buffers: Pool<SparseScanBuffer>,
    buffers: Pool<Box<ScanBuffer>>,
    /// For batches of nodes, whose buffers an allocator may map anew each time.
    pub(super) wide_sums: Pool<Vec<[i64; 16]>>,
    pub(super) packed_sums: Pool<Vec<[i64; 8]>>,
}

impl<'a> HistogramBuilder<'a> {
    pub(crate) fn new(level: Level, dataset: &'a BinnedDataset, threads: usize) -> Self {
        Self {
            level,
            groups: &dataset.groups,
            row_cells: dataset.columns.stored_per_row(),
            dense_cells: dense_cells(&dataset.groups).sum(),
            cells: dataset.groups.iter().map(FeatureGroup::cells).sum(),
            threads,
            histograms: Pool::new(),
            buffers: Pool::new(),
            wide_sums: Pool::new(),
            packed_sums: Pool::new(),
            sparse_histograms: Pool::new(),
            sparse_buffers: Pool::new(),
        }
    }

    /// A node has one histogram for each of these.
    pub(crate) fn groups(&self) -> &'a [FeatureGroup] {
        self.groups
    }

    /// Whether a node of this many rows is worth another thread's while.
    pub(crate) fn is_worth_sharing(&self, rows: usize) -> bool {
        self.threads > 1 && rows * self.row_cells + 4 * self.cells >= SHARED_WORK
    }

    /// For a small node, scanning both children costs less than storing its histograms until then.
    pub(crate) fn is_worth_keeping(&self, rows: usize) -> bool {
        rows * self.row_cells >= 2 * self.dense_cells || self.dense_cells <= 1 << 14
    }

    /// The histogram of the rows `ids`, of which there is at least one.
    pub(crate) fn build(&self, group: &FeatureGroup, ids: &[u32], grad_hess: &[u32]) -> Histogram {
        let pieces = if self.threads > 1 { 4 * self.threads / self.groups.len() } else { 1 };
        match &group.rows {
            GroupRows::Dense(rows) => {
                Histogram::Dense(self.build_in_pieces(group, rows, ids, grad_hess, pieces))
            }
            GroupRows::Sparse(rows) => {
                let mut histogram = self.sparse_histograms.take().unwrap_or_default();
                let mut buffer = self.sparse_buffers.take().unwrap_or_default();
                buffer.build(group, rows, ids, grad_hess, &mut histogram);
                self.sparse_buffers.give(buffer);
                Histogram::Sparse(histogram)
            }
        }
    }

    /// The subtraction trick: what remains of `parent` without one child is the other child's.
    pub(crate) fn subtract(
        &self,
        group: &FeatureGroup,
        mut parent: Histogram,
        child: &Histogram,
    ) -> Histogram {
        match (&mut parent, child) {
            (Histogram::Dense(parent), Histogram::Dense(child)) => {
                parent.combine(self.level, group, child, -1);
            }
            (Histogram::Sparse(parent), Histogram::Sparse(child)) => {
                dispatch!(self.level, simd => parent.subtract(simd, group, child));
            }
            _ => unreachable!("both are of their group's kind"),
        }
        parent
    }

    pub(crate) fn recycle(&self, histogram: Histogram) {
        match histogram {
            Histogram::Dense(histogram) => self.histograms.give(histogram),
            Histogram::Sparse(histogram) => self.sparse_histograms.give(histogram),
        }
    }

    pub(crate) fn recycle_all(&self, histograms: &mut Vec<Histogram>) {
        histograms.drain(..).for_each(|histogram| self.recycle(histogram));
    }

    /// Room for any dense group's histogram, with whatever it held before.
    pub(super) fn spare(&self) -> DenseHistogram {
        let widest = || dense_cells(self.groups).max().unwrap_or(0);
        self.histograms.take().unwrap_or_else(|| DenseHistogram::new(widest()))
    }

    fn build_in_pieces(
        &self,
        group: &FeatureGroup,
        rows: &BundledRows,
        ids: &[u32],
        grad_hess: &[u32],
        pieces: usize,
    ) -> DenseHistogram {
        if pieces > 1 && ids.len() >= 2 * PIECE_ROWS {
            let half = ids.len() / 2;
            let (mut first, second) = parallel::join(
                true,
                || self.build_in_pieces(group, rows, &ids[..half], &grad_hess[..half], pieces / 2),
                || self.build_in_pieces(group, rows, &ids[half..], &grad_hess[half..], pieces / 2),
            );
            first.combine(self.level, group, &second, 1);
            self.histograms.give(second);
            return first;
        }
        let mut histogram = self.spare();
        let mut buffer = self.buffers.take().unwrap_or_else(ScanBuffer::new);
        buffer.build(self.level, group, rows, ids, grad_hess, &mut histogram);
        self.buffers.give(buffer);
        histogram
    }
}

fn dense_cells(groups: &[FeatureGroup]) -> impl Iterator<Item = usize> {
    groups.iter().filter(|group| group.is_dense()).map(FeatureGroup::cells)
}
