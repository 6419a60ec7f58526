//! The binned table by row, for histograms.
//!
//! Features with few bins share a byte, as the digits of one number. A histogram then costs one add
//! for the bundle, and is taken apart afterwards.

use super::columns::TASK_ROWS;
use super::{Columns, FeatureBins};
use crate::replay::BLOCK;
use pml_model::Result;
use pml_tensor::internal::memory::AlignedBuffer;
use pml_tensor::internal::parallel;
use std::ops::Range;

/// A row of a panel fills at most one cache line.
const PANEL_BYTES: usize = 64;

/// Features that share a byte. The first is its lowest digit.
#[derive(Clone)]
pub(crate) struct Bundle {
    /// Counted from the panel's first feature.
    pub(crate) features: Range<usize>,
    /// The number of values that the byte can take.
    pub(crate) joint_bins: usize,
}

/// Row-major bins of some neighbouring features, and where their histogram cells lie.
pub(crate) struct Panel {
    pub(crate) features: Range<usize>,
    pub(crate) bundles: Vec<Bundle>,
    /// The number of bins that each feature's rows use.
    pub(crate) radices: Vec<usize>,
    pub(crate) bins: AlignedBuffer<u8>,
    /// Bytes from one row to the next: a power of two, so that no row crosses a cache line.
    pub(crate) stride: usize,
    /// Each feature's first cell, then the end. Features take whole groups of sixteen cells.
    starts: Vec<usize>,
}

impl Panel {
    /// A panel with as many of the features from `first` on as fit.
    fn new(
        columns: &Columns,
        all: &[FeatureBins],
        radices: &[usize],
        first: usize,
    ) -> Result<Self> {
        // Taking a bundle apart costs by its cells, which only nodes of many rows repay.
        let most_joint_bins = (columns.rows / 128).clamp(16, 256);
        let mut bundles: Vec<Bundle> = Vec::new();
        for (at, &radix) in radices[first..].iter().enumerate() {
            let is_full = bundles.len() == PANEL_BYTES;
            match bundles.last_mut().filter(|open| open.joint_bins * radix <= most_joint_bins) {
                Some(open) => {
                    (open.features.end, open.joint_bins) = (at + 1, open.joint_bins * radix)
                }
                None if is_full => break,
                None => bundles.push(Bundle { features: at..at + 1, joint_bins: radix }),
            }
        }
        let features = first..first + bundles[bundles.len() - 1].features.end;
        let radices = radices[features.clone()].to_vec();
        let stride = bundles.len().next_power_of_two();

        let mut bins = AlignedBuffer::zeroed(stride * columns.rows)?;
        let tasks = bins.chunks_mut(TASK_ROWS * stride).zip((0..).step_by(TASK_ROWS));
        parallel::for_each(columns.rows * stride > 1 << 17, tasks, |(task, first_row)| {
            for (block, row) in task.chunks_mut(BLOCK * stride).zip((first_row..).step_by(BLOCK)) {
                for (byte, bundle) in bundles.iter().enumerate() {
                    let mut joint = [0u8; BLOCK];
                    for at in bundle.features.clone().rev() {
                        let digits = joint.iter_mut().zip(&columns.column(first + at)[row..]);
                        digits.for_each(|(joint, &bin)| {
                            *joint = joint.wrapping_mul(radices[at] as u8) + bin
                        });
                    }
                    block
                        .chunks_exact_mut(stride)
                        .zip(joint)
                        .for_each(|(row, joint)| row[byte] = joint);
                }
            }
        });
        let mut starts = vec![0];
        for (at, feature) in all[features.clone()].iter().enumerate() {
            starts.push(starts[at] + (feature.missing_bin() + 1).next_multiple_of(16));
        }
        Ok(Self { features, bundles, radices, bins, stride, starts })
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
    let radices =
        parallel::map(columns.rows * features.len() > 1 << 20, 0..features.len(), |column| {
            1 + usize::from(columns.column(column).iter().fold(1, |highest, &bin| highest.max(bin)))
        });
    let mut panels = Vec::new();
    let mut first = 0;
    while first < features.len() {
        let panel = Panel::new(columns, features, &radices, first)?;
        first = panel.features.end;
        panels.push(panel);
    }
    Ok(panels)
}
