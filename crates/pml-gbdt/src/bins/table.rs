//! The binned table, held twice: by column for routing rows, and by row for histograms.

use super::FeatureBins;
use crate::buffer::{Buffer, bands};
use crate::replay::BLOCK;
use fearless_simd::Level;
use pml_model::internal::column_view;
use pml_model::{Result, Samples};
use pml_tensor::internal::for_each;
use std::ops::Range;

/// A row of a panel fills at most one cache line.
const PANEL_FEATURES: usize = 64;
const TASK_ROWS: usize = 8 * BLOCK;

/// Column-major bins. Each column is padded to whole blocks.
pub(crate) struct Columns {
    pub(crate) bins: Buffer<u8>,
    pub(crate) stride: usize,
    pub(crate) rows: usize,
}

impl Columns {
    pub(crate) fn new(level: Level, samples: &Samples, features: &[FeatureBins]) -> Result<Self> {
        let rows = samples.rows();
        // An odd number of cache lines, so that the columns do not compete for the same sets.
        let stride = rows.next_multiple_of(BLOCK) + 64;
        let mut bins = Buffer::zeroed(stride * features.len())?;
        let views: Vec<_> = features.iter().map(|f| column_view(samples, f.feature)).collect();
        let tasks =
            bands(&mut bins, stride, TASK_ROWS).into_iter().zip((0..rows).step_by(TASK_ROWS));
        for_each(rows * features.len() > 1 << 16, tasks, |(band, first)| {
            for ((part, feature), view) in band.into_iter().zip(features).zip(&views) {
                feature.binner.fill(level, *view, first, &mut part[..TASK_ROWS.min(rows - first)]);
            }
        });
        Ok(Self { bins, stride, rows })
    }

    pub(crate) fn column(&self, index: usize) -> &[u8] {
        &self.bins[index * self.stride..][..self.rows]
    }
}

/// Row-major bins of some neighbouring features, and where their histogram cells lie.
pub(crate) struct Panel {
    pub(crate) features: Range<usize>,
    pub(crate) bins: Buffer<u8>,
    /// Bytes from one row to the next: a power of two, so that no row crosses a cache line.
    pub(crate) stride: usize,
    /// Each feature's first cell, then the end. Features take whole groups of sixteen cells.
    starts: Vec<usize>,
}

impl Panel {
    fn new(columns: &Columns, all: &[FeatureBins], features: Range<usize>) -> Result<Self> {
        let stride = features.len().next_power_of_two();
        let mut bins = Buffer::zeroed(stride * columns.rows)?;
        let tasks = bins.chunks_mut(TASK_ROWS * stride).zip((0..).step_by(TASK_ROWS));
        for_each(columns.rows * stride > 1 << 17, tasks, |(task, first)| {
            for (block, first) in task.chunks_mut(BLOCK * stride).zip((first..).step_by(BLOCK)) {
                for (at, feature) in features.clone().enumerate() {
                    let column = &columns.column(feature)[first..];
                    block
                        .chunks_exact_mut(stride)
                        .zip(column)
                        .for_each(|(row, &bin)| row[at] = bin);
                }
            }
        });
        let mut starts = vec![0];
        for (at, feature) in all[features.clone()].iter().enumerate() {
            starts.push(starts[at] + (feature.missing_bin() + 1).next_multiple_of(16));
        }
        Ok(Self { features, bins, stride, starts })
    }

    /// The cells of the panel's `at`th feature.
    #[inline(always)]
    pub(crate) fn cells_of(&self, at: usize) -> Range<usize> {
        self.starts[at]..self.starts[at + 1]
    }

    pub(crate) fn cells(&self) -> usize {
        self.starts[self.features.len()]
    }
}

pub(crate) fn panels(columns: &Columns, features: &[FeatureBins]) -> Result<Vec<Panel>> {
    let firsts = (0..features.len()).step_by(PANEL_FEATURES);
    let range = |first: usize| first..features.len().min(first + PANEL_FEATURES);
    firsts.map(|first| Panel::new(columns, features, range(first))).collect()
}
