//! A histogram's cells, laid out for SIMD.

use crate::binning::FeatureGroup;
use crate::grow::sums::Sums;
use fearless_simd::{Level, dispatch, i32x16, prelude::*};
use std::ops::Range;

/// The cells of sixteen bins, as one vector of each sum.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(crate) struct BinBlock {
    pub(crate) gradients: [i32; 16],
    pub(crate) hessians: [i32; 16],
    pub(crate) rows: [i32; 16],
}

impl BinBlock {
    /// Adds `other`, or with a `sign` of -1 takes it away.
    #[inline(always)]
    pub(super) fn combine<S: Simd>(&mut self, simd: S, other: &Self, sign: i32) {
        let mine = [&mut self.gradients, &mut self.hessians, &mut self.rows];
        for (mine, theirs) in mine.into_iter().zip([&other.gradients, &other.hessians, &other.rows])
        {
            let a = i32x16::load_array(simd, *mine);
            let b = i32x16::load_array_ref(simd, theirs);
            (if sign < 0 { a - b } else { a + b }).store_array(mine);
        }
    }
}

/// The cell at `index` of a run of blocks.
#[inline(always)]
pub(crate) fn cell(blocks: &[BinBlock], index: usize) -> Sums {
    let block = &blocks[index / 16];
    let at = index % 16;
    Sums { gradient: block.gradients[at], hessian: block.hessians[at], rows: block.rows[at] }
}

#[inline(always)]
pub(crate) fn set_cell(blocks: &mut [BinBlock], index: usize, sums: Sums) {
    let block = &mut blocks[index / 16];
    let at = index % 16;
    block.gradients[at] = sums.gradient;
    block.hessians[at] = sums.hessian;
    block.rows[at] = sums.rows;
}

/// The sums of one bin alone, from a feature's running `totals`.
#[inline(always)]
pub(crate) fn bin_sums(totals: &[BinBlock], bin: usize) -> Sums {
    cell(totals, bin) - bin.checked_sub(1).map_or(Sums::default(), |below| cell(totals, below))
}

/// Writes [`bin_sums`] of every bin to `per_bin`.
#[inline(always)]
pub(crate) fn per_bin_sums<S: Simd>(simd: S, totals: &[BinBlock], per_bin: &mut Vec<BinBlock>) {
    per_bin.clear();
    let mut before = &BinBlock::default();
    for block in totals {
        let difference = |now: &[i32; 16], before: &[i32; 16]| {
            let now = i32x16::load_array_ref(simd, now);
            (now - i32x16::load_array_ref(simd, before).slide::<15>(now)).to_array()
        };
        per_bin.push(BinBlock {
            gradients: difference(&block.gradients, &before.gradients),
            hessians: difference(&block.hessians, &before.hessians),
            rows: difference(&block.rows, &before.rows),
        });
        before = block;
    }
}

/// One feature group's sums. Each cell is a running total: the rows in its bin and in all below,
/// which are the left side of a split there.
pub(crate) struct DenseHistogram(Vec<BinBlock>);

impl DenseHistogram {
    pub(super) fn new(cells: usize) -> Self {
        Self(vec![BinBlock::default(); cells / 16])
    }

    #[inline(always)]
    pub(crate) fn blocks(&self, cells: Range<usize>) -> &[BinBlock] {
        &self.0[cells.start / 16..cells.end / 16]
    }

    #[inline(always)]
    pub(super) fn blocks_mut(&mut self, cells: Range<usize>) -> &mut [BinBlock] {
        &mut self.0[cells.start / 16..cells.end / 16]
    }

    /// The sums of `group`'s cells, in some fixed order.
    pub(super) fn sums_mut(
        &mut self,
        group: &FeatureGroup,
    ) -> impl Iterator<Item = &mut [i32; 16]> {
        let blocks = self.blocks_mut(0..group.cells()).iter_mut();
        blocks.flat_map(|block| [&mut block.gradients, &mut block.hessians, &mut block.rows])
    }

    /// Adds `other`, or with a `sign` of -1 takes it away.
    pub(super) fn combine(&mut self, level: Level, group: &FeatureGroup, other: &Self, sign: i32) {
        dispatch!(level, simd => {
            for (mine, theirs) in self.0.iter_mut().zip(other.blocks(0..group.cells())) {
                mine.combine(simd, theirs, sign);
            }
        });
    }
}
