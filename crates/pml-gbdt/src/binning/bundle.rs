//! Dense features by row, for histograms.
//!
//! Features with few bins are bundled: they share a byte, as the digits of one number. A histogram
//! then costs one add for the bundle, and is taken apart afterwards.

use super::columns::{Columns, TASK_ROWS};
use crate::paging::{Buffer, WINDOW_BYTES};
use crate::placement::Placement;
use crate::routing::BLOCK;
use pml_model::Result;
use pml_tensor::internal::parallel;
use std::ops::Range;

/// A row of a group fills at most one cache line.
const GROUP_BYTES: usize = 64;

/// Features that share a byte. The first is its lowest digit.
#[derive(Clone)]
pub(crate) struct Bundle {
    /// Counted from the group's first feature.
    pub(crate) features: Range<usize>,
    /// The number of values that the byte can take.
    pub(crate) joint_bins: usize,
}

/// Row-major bins of a feature group.
pub(crate) struct BundledRows {
    pub(crate) bundles: Vec<Bundle>,
    /// The number of bins that each feature's rows use.
    pub(crate) num_bins: Vec<usize>,
    pub(crate) bins: Buffer<u8>,
    /// Bytes from one row to the next: a power of two, so that no row crosses a cache line.
    pub(crate) stride: usize,
}

impl BundledRows {
    /// As many of the features from `first` on as fit.
    pub(super) fn new(
        placement: &Placement,
        columns: &Columns,
        num_bins: &[usize],
        first: usize,
    ) -> Result<Self> {
        let bundles = bundle_features(&num_bins[first..], placement.total_rows);
        let num_bins = num_bins[first..][..bundles[bundles.len() - 1].features.end].to_vec();
        let stride = bundles.len().next_power_of_two();
        // A tile stays in the cache, unless that would mean paging each column in again and again.
        let tile_rows = if placement.is_paged() { WINDOW_BYTES / GROUP_BYTES } else { BLOCK };
        let task_rows = tile_rows.max(TASK_ROWS);

        let mut bins = placement.buffer(stride * columns.rows)?;
        let write = |tile: &mut [u8], first_row: usize, byte: usize, bundle: &Bundle| {
            placement.touch(2 + bundle.features.len());
            for (block, row) in tile.chunks_mut(BLOCK * stride).zip((first_row..).step_by(BLOCK)) {
                let joint =
                    bundle.joint_block(&num_bins, |at| &columns.dense_column(first + at)[row..]);
                for (row, joint) in block.chunks_exact_mut(stride).zip(joint) {
                    row[byte] = joint;
                }
            }
        };
        let tasks = bins.chunks_mut(task_rows * stride).zip((0..).step_by(task_rows));
        parallel::for_each(columns.rows * stride > 1 << 17, tasks, |(task, first_row)| {
            let tiles = task.chunks_mut(tile_rows * stride).zip((first_row..).step_by(tile_rows));
            for (tile, row) in tiles {
                bundles
                    .iter()
                    .enumerate()
                    .for_each(|(byte, bundle)| write(tile, row, byte, bundle));
            }
        });
        Ok(Self { bundles, num_bins, bins, stride })
    }
}

impl Bundle {
    /// The shared byte of a block of rows, given each feature's bins from the block's first row on.
    #[inline(always)]
    fn joint_block<'a>(
        &self,
        num_bins: &[usize],
        bins_of: impl Fn(usize) -> &'a [u8],
    ) -> [u8; BLOCK] {
        let mut joint = [0u8; BLOCK];
        for at in self.features.clone().rev() {
            let radix = num_bins[at] as u8;
            for (joint, &bin) in joint.iter_mut().zip(bins_of(at)) {
                *joint = joint.wrapping_mul(radix) + bin;
            }
        }
        joint
    }
}

/// Bundles neighbours greedily, until a group's row is full.
fn bundle_features(num_bins: &[usize], rows: usize) -> Vec<Bundle> {
    // Taking a bundle apart costs by its cells, which only nodes of many rows repay.
    let max_joint_bins = (rows / 50).clamp(16, 256);
    let mut bundles: Vec<Bundle> = Vec::new();
    for (at, &bins) in num_bins.iter().enumerate() {
        if let Some(open) = bundles.last_mut()
            && open.joint_bins * bins <= max_joint_bins
        {
            open.features.end = at + 1;
            open.joint_bins *= bins;
        } else if bundles.len() < GROUP_BYTES {
            bundles.push(Bundle { features: at..at + 1, joint_bins: bins });
        } else {
            break;
        }
    }
    bundles
}
