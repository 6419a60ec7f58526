//! Building a node's histograms, in memory that is reused.

use super::blocks::Histogram;
use super::scan::ScanBuffer;
use crate::binning::{BinnedDataset, FeatureGroup};
use crate::pool::Pool;
use fearless_simd::Level;
use pml_tensor::internal::parallel;

/// Work of at least this many cell updates is worth sharing between threads.
const SHARED_WORK: usize = 1 << 16;
/// A node's rows are cut into pieces of at least this size for the threads.
const PIECE_ROWS: usize = 8190;

/// Builds histograms for all trees of a run, and knows what they cost.
pub(crate) struct HistogramBuilder<'a> {
    level: Level,
    groups: &'a [FeatureGroup],
    features: usize,
    /// The cells of all groups.
    cells: usize,
    threads: usize,
    histograms: Pool<Histogram>,
    buffers: Pool<Box<ScanBuffer>>,
}

impl<'a> HistogramBuilder<'a> {
    pub(crate) fn new(level: Level, dataset: &'a BinnedDataset, threads: usize) -> Self {
        Self {
            level,
            groups: &dataset.groups,
            features: dataset.mappers.len(),
            cells: dataset.groups.iter().map(FeatureGroup::cells).sum(),
            threads,
            histograms: Pool::new(),
            buffers: Pool::new(),
        }
    }

    /// A node has one histogram for each of these.
    pub(crate) fn groups(&self) -> &'a [FeatureGroup] {
        self.groups
    }

    /// Whether a node of this many rows is worth another thread's while.
    pub(crate) fn is_worth_sharing(&self, rows: usize) -> bool {
        self.threads > 1 && rows * self.features + 4 * self.cells >= SHARED_WORK
    }

    /// For a small node, scanning both children costs less than storing its histograms until then.
    pub(crate) fn is_worth_keeping(&self, rows: usize) -> bool {
        rows * self.features >= 2 * self.cells || self.cells <= 1 << 14
    }

    /// The histogram of the rows `ids`, of which there is at least one.
    pub(crate) fn build(&self, group: &FeatureGroup, ids: &[u32], grad_hess: &[u32]) -> Histogram {
        let pieces = if self.threads > 1 { 4 * self.threads / self.groups.len() } else { 1 };
        self.build_in_pieces(group, ids, grad_hess, pieces)
    }

    /// The subtraction trick: what remains of `parent` without one child is the other child's.
    pub(crate) fn subtract(
        &self,
        group: &FeatureGroup,
        mut parent: Histogram,
        child: &Histogram,
    ) -> Histogram {
        parent.combine(self.level, group, child, -1);
        parent
    }

    pub(crate) fn recycle(&self, histogram: Histogram) {
        self.histograms.give(histogram);
    }

    pub(crate) fn recycle_all(&self, histograms: &mut Vec<Histogram>) {
        histograms.drain(..).for_each(|histogram| self.recycle(histogram));
    }

    fn build_in_pieces(
        &self,
        group: &FeatureGroup,
        ids: &[u32],
        grad_hess: &[u32],
        pieces: usize,
    ) -> Histogram {
        if pieces > 1 && ids.len() >= 2 * PIECE_ROWS {
            let half = ids.len() / 2;
            let (mut first, second) = parallel::join(
                true,
                || self.build_in_pieces(group, &ids[..half], &grad_hess[..half], pieces / 2),
                || self.build_in_pieces(group, &ids[half..], &grad_hess[half..], pieces / 2),
            );
            first.combine(self.level, group, &second, 1);
            self.recycle(second);
            return first;
        }
        let widest = || self.groups.iter().map(FeatureGroup::cells).max().unwrap_or(0);
        let mut histogram = self.histograms.take().unwrap_or_else(|| Histogram::new(widest()));
        let mut buffer = self.buffers.take().unwrap_or_else(ScanBuffer::new);
        buffer.build(self.level, group, ids, grad_hess, &mut histogram);
        self.buffers.give(buffer);
        histogram
    }
}
