//! What the trees of a run share: the binned table, and the memory for its histograms.

use super::histogram::{Histogram, Scanner};
use super::partition::RowList;
use crate::bins::{BinnedDataset, Columns, FeatureBins, Panel};
use crate::pool::Pool;
use crate::settings::Resolved;
use fearless_simd::Level;
use pml_tensor::internal::parallel;
use pml_tensor::threads;

/// Work of at least this many cell updates is worth sharing between threads.
const SHARED_WORK: usize = 1 << 16;
/// A node's rows are cut into pieces of at least this size for the threads.
const PIECE_ROWS: usize = 8190;

pub(crate) struct Grower<'a> {
    pub(crate) level: Level,
    pub(crate) settings: &'a Resolved,
    pub(crate) features: &'a [FeatureBins],
    pub(crate) columns: &'a Columns,
    pub(crate) panels: &'a [Panel],
    /// Each binned feature's monotone direction: 1, -1 or 0.
    pub(super) directions: Vec<i8>,
    cells: usize,
    pub(super) threads: usize,
    pub(super) histograms: Pool<Histogram>,
    scanners: Pool<Box<Scanner>>,
}

impl<'a> Grower<'a> {
    pub(crate) fn new(
        level: Level,
        settings: &'a Resolved,
        dataset: &'a BinnedDataset,
        directions: Vec<i8>,
    ) -> Self {
        let BinnedDataset { mappers: features, columns, groups: panels, .. } = dataset;
        let cells = panels.iter().map(Panel::cells).sum();
        let threads = threads::count();
        let histograms = Pool::new();
        let scanners = Pool::new();
        Self {
            level,
            settings,
            features,
            columns,
            panels,
            directions,
            cells,
            threads,
            histograms,
            scanners,
        }
    }

    /// Whether dividing a node of this many rows is worth another thread's while.
    pub(crate) fn is_large(&self, rows: usize) -> bool {
        self.threads > 1 && rows * self.features.len() + 4 * self.cells >= SHARED_WORK
    }

    /// For a small node, scanning both children costs less than storing its histograms until then.
    pub(super) fn keeps_histograms(&self, rows: i32) -> bool {
        rows as usize * self.features.len() >= 2 * self.cells || self.cells <= 1 << 14
    }

    fn histogram(&self, panel: &Panel, ids: &[u32], pairs: &[u32], pieces: usize) -> Histogram {
        if pieces > 1 && ids.len() >= 2 * PIECE_ROWS {
            let half = ids.len() / 2;
            let (mut first, second) = parallel::join(
                true,
                || self.histogram(panel, &ids[..half], &pairs[..half], pieces / 2),
                || self.histogram(panel, &ids[half..], &pairs[half..], pieces / 2),
            );
            first.combine(self.level, panel, &second, 1);
            self.histograms.give(second);
            return first;
        }
        let widest = || self.panels.iter().map(Panel::cells).max().unwrap_or(0);
        let mut histogram = self.histograms.take().unwrap_or_else(|| Histogram::new(widest()));
        let mut scanner = self.scanners.take().unwrap_or_else(Scanner::new);
        scanner.build(self.level, panel, ids, pairs, &mut histogram);
        self.scanners.give(scanner);
        histogram
    }

    pub(super) fn scan(&self, panel: &Panel, rows: &RowList<'_>) -> Histogram {
        let pieces = if self.threads > 1 { 4 * self.threads / self.panels.len() } else { 1 };
        self.histogram(panel, rows.ids, rows.pairs, pieces)
    }

    pub(crate) fn release(&self, histograms: &mut Vec<Histogram>) {
        histograms.drain(..).for_each(|histogram| self.histograms.give(histogram));
    }
}
