//! Histograms of sparse features. They hold only the features that a node's rows store, and leave
//! out the rows that are zero, so their cost follows the values and not the width of the table.

use super::blocks::{BinBlock, cell};
use crate::binning::{FeatureGroup, SparseRows};
use crate::grow::sums::Sums;
use fearless_simd::{i32x16, prelude::*};

/// A feature that some row of the node stores.
#[derive(Clone, Copy)]
pub(super) struct Present {
    /// Its place in the group.
    pub(super) at: u32,
    first_block: u32,
    /// The rows that store it.
    pub(super) rows: i32,
}

/// Running totals of the stored values alone.
#[derive(Default)]
pub(crate) struct SparseHistogram {
    /// In the group's order.
    pub(super) present: Vec<Present>,
    blocks: Vec<BinBlock>,
}

/// Scratch for building them. It is all zero between calls.
#[derive(Default)]
pub(super) struct SparseScanBuffer {
    cells: Vec<Sums>,
    is_touched: Vec<bool>,
}

impl SparseScanBuffer {
    /// Overwrites `histogram` with the sums of the rows `ids`.
    pub(super) fn build(
        &mut self,
        group: &FeatureGroup,
        rows: &SparseRows,
        ids: &[u32],
        grad_hess: &[u32],
        histogram: &mut SparseHistogram,
    ) {
        self.cells.resize(self.cells.len().max(group.cells()), Sums::default());
        self.is_touched.resize(self.cells.len() / 16, false);
        for (&id, &word) in ids.iter().zip(grad_hess) {
            let row =
                Sums { gradient: word as i32 >> 16, hessian: (word & 0xffff) as i32, rows: 1 };
            for &cell in rows.row(id) {
                let cell = cell as usize;
                self.cells[cell] = self.cells[cell] + row;
                self.is_touched[cell / 16] = true;
            }
        }

        histogram.present.clear();
        histogram.blocks.clear();
        let mut next = 0;
        while let Some(skipped) = self.is_touched[next..].iter().position(|&touched| touched) {
            let at = rows.feature_of_block[next + skipped];
            let cells = group.cells_of(at as usize);
            next = cells.end / 16;
            self.is_touched[cells.start / 16..next].fill(false);
            histogram.push(at, &mut self.cells[cells]);
        }
    }
}

impl SparseHistogram {
    /// Adds a feature with the running totals of `cells`, and clears them.
    fn push(&mut self, at: u32, cells: &mut [Sums]) {
        let first_block = self.blocks.len() as u32;
        let mut total = Sums::default();
        for cells in cells.as_chunks_mut::<16>().0 {
            self.blocks.push(BinBlock::default());
            let block = self.blocks.last_mut().expect("one was just pushed");
            for (lane, cell) in cells.iter_mut().enumerate() {
                total = total + std::mem::take(cell);
                block.gradients[lane] = total.gradient;
                block.hessians[lane] = total.hessian;
                block.rows[lane] = total.rows;
            }
        }
        self.present.push(Present { at, first_block, rows: total.rows });
    }

    /// Takes away the histogram of some of its rows.
    #[inline(always)]
    pub(super) fn subtract<S: Simd>(&mut self, simd: S, group: &FeatureGroup, part: &Self) {
        let mut own = self.present.iter_mut();
        for theirs in &part.present {
            let mine = own.find(|mine| mine.at == theirs.at).expect("a part has no other features");
            mine.rows -= theirs.rows;
            let count = group.cells_of(mine.at as usize).len() / 16;
            let blocks = &mut self.blocks[mine.first_block as usize..][..count];
            for (block, other) in blocks.iter_mut().zip(&part.blocks[theirs.first_block as usize..])
            {
                block.combine(simd, other, -1);
            }
        }
    }

    /// Overwrites `totals` with a feature's running totals over all rows of the `node`.
    #[inline(always)]
    pub(super) fn with_zeros<S: Simd>(
        &self,
        simd: S,
        feature: Present,
        zero_bin: u8,
        node: Sums,
        totals: &mut [BinBlock],
    ) {
        let stored = &self.blocks[feature.first_block as usize..][..totals.len()];
        let zeros = node - cell(stored, 16 * stored.len() - 1);
        let none = i32x16::splat(simd, 0);
        let mut bins = i32x16::load_array(simd, std::array::from_fn(|lane| lane as i32));
        for (total, stored) in totals.iter_mut().zip(stored) {
            let has_zeros = bins.simd_ge(i32::from(zero_bin));
            let targets = [&mut total.gradients, &mut total.hessians, &mut total.rows];
            let sources = [&stored.gradients, &stored.hessians, &stored.rows];
            let addends = [zeros.gradient, zeros.hessian, zeros.rows];
            for at in 0..3 {
                let addend = has_zeros.select(i32x16::splat(simd, addends[at]), none);
                (i32x16::load_array_ref(simd, sources[at]) + addend).store_array(targets[at]);
            }
            bins += 16;
        }
    }
}
