//! Stable partitioning: a node's rows go to its children, and keep their order.

use crate::paging::{Buffer, WINDOW_BYTES};
use crate::placement::Placement;
use crate::routing::BinPredicate;
use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use pml_model::Result;
use pml_model::internal::CHUNK_ROWS;
use pml_tensor::internal::parallel;

/// What the stores for one word of a mask can reach.
const ROOM: usize = 64 + 16;

/// Sends each node's rows to its children.
pub(super) struct Partition<'a> {
    pub(super) level: Level,
    pub(super) placement: &'a Placement,
    pub(super) in_parallel: bool,
}

impl Partition<'_> {
    /// The rows that fail `right` on `column` and those that pass, in the memory of `rows`. On all
    /// ranks together, `left_rows` fail.
    pub(super) fn split<'r>(
        &self,
        rows: NodeRows<'r>,
        column: &[u8],
        right: BinPredicate,
        mut left_rows: usize,
    ) -> [NodeRows<'r>; 2] {
        let Self { level, placement, in_parallel } = *self;
        let NodeRows { mut list, mut spare } = rows;
        let is_large = in_parallel && list.ids.len() > 2 * CHUNK_ROWS;
        if is_large || placement.is_batched() {
            // The masks come first, so that each task knows where its rows belong.
            let runs = placement.runs(list.ids, WINDOW_BYTES);
            let masks = parallel::map(is_large, &runs, |ids| {
                placement.touch(3);
                goes_right_mask(level, column, right, ids)
            });
            left_rows = list.ids.len() - masks.iter().map(count_right).sum::<usize>();
            let [mut lefts, mut rights] = spare.sides(left_rows);
            let mut grad_hess = &*list.grad_hess;
            let tasks = runs.into_iter().zip(&masks).map(|(ids, mask)| {
                let right_rows = count_right(mask);
                let sides =
                    [lefts.take_front(ids.len() - right_rows), rights.take_front(right_rows)];
                (ids, grad_hess.split_off(..ids.len()).expect("each id has one"), mask, sides)
            });
            parallel::for_each(is_large, tasks, |(ids, grad_hess, mask, mut sides)| {
                placement.touch(6);
                dispatch!(level, simd => distribute(simd, ids, grad_hess, mask, &mut sides));
            });
        } else {
            let mut sides = spare.sides(left_rows);
            let parts = list.ids.chunks(CHUNK_ROWS).zip(list.grad_hess.chunks(CHUNK_ROWS));
            for (ids, grad_hess) in parts {
                let mask = goes_right_mask(level, column, right, ids);
                dispatch!(level, simd => distribute(simd, ids, grad_hess, &mask, &mut sides));
            }
        }
        let left =
            NodeRows { list: spare.take_front(left_rows), spare: list.take_front(left_rows) };
        [left, NodeRows { list: spare, spare: list }]
    }
}

/// The memory for one tree's rows: ids and quantized gradients, and as much again to move them to.
pub(crate) struct RowBuffers([Buffer<u32>; 4]);

impl RowBuffers {
    pub(crate) fn new(placement: &Placement) -> Result<Self> {
        let buffer = || placement.scratch(placement.rows);
        Ok(Self([buffer()?, buffer()?, buffer()?, buffer()?]))
    }

    /// The root's rows: those of `bag`, or all. Their gradients are yet to be written.
    pub(super) fn root(&mut self, placement: &Placement, bag: Option<&[u32]>) -> NodeRows<'_> {
        const COPY_ROWS: usize = 1 << 16;
        let rows = bag.map_or(self.0[0].len(), <[u32]>::len);
        let [ids, grad_hess, spare_ids, spare_grad_hess] =
            self.0.each_mut().map(|all| &mut all[..rows]);
        let tasks = ids.chunks_mut(COPY_ROWS).zip((0..).step_by(COPY_ROWS));
        parallel::for_each(true, tasks, |(ids, first)| {
            placement.touch(2);
            match bag {
                Some(bag) => ids.copy_from_slice(&bag[first..first + ids.len()]),
                None => ids.iter_mut().enumerate().for_each(|(at, id)| *id = (first + at) as u32),
            }
        });
        let spare = RowList { ids: spare_ids, grad_hess: spare_grad_hess };
        NodeRows { list: RowList { ids, grad_hess }, spare }
    }
}

/// Row ids, each beside a word that packs its quantized gradient and hessian.
#[derive(Default)]
pub(crate) struct RowList<'a> {
    pub(crate) ids: &'a mut [u32],
    pub(crate) grad_hess: &'a mut [u32],
}

impl RowList<'_> {
    fn take_front(&mut self, len: usize) -> Self {
        let ids = self.ids.split_off_mut(..len);
        let grad_hess = self.grad_hess.split_off_mut(..len);
        let (ids, grad_hess) = ids.zip(grad_hess).expect("the histogram counted these rows");
        Self { ids, grad_hess }
    }

    /// Its first `left_rows` places, and the rest.
    fn sides(&mut self, left_rows: usize) -> [RowList<'_>; 2] {
        let mut rest = RowList { ids: self.ids, grad_hess: self.grad_hess };
        [rest.take_front(left_rows), rest]
    }
}

/// A node's rows, and as much spare room, into which its children's rows go.
#[derive(Default)]
pub(crate) struct NodeRows<'a> {
    pub(crate) list: RowList<'a>,
    pub(crate) spare: RowList<'a>,
}

/// One bit for each row: whether it goes right.
type GoesRightMask = [u64; CHUNK_ROWS / 64];

fn count_right(mask: &GoesRightMask) -> usize {
    mask.iter().map(|word| word.count_ones() as usize).sum()
}

fn goes_right_mask(level: Level, column: &[u8], right: BinPredicate, ids: &[u32]) -> GoesRightMask {
    const CHUNK: usize = 1024;
    let mut mask = [0; _];
    let mut bins = [0; CHUNK];
    for (ids, mask) in ids.chunks(CHUNK).zip(mask.chunks_mut(CHUNK / 64)) {
        gather(column, ids, &mut bins);
        dispatch!(level, simd => {
            for ((word, bins), ids) in mask.iter_mut().zip(bins.as_chunks::<64>().0).zip(ids.chunks(64)) {
                let passed = right.mask(simd, u8x64::load_array_ref(simd, bins)).to_bitmask();
                *word = passed & u64::MAX >> (64 - ids.len());
            }
        });
    }
    mask
}

#[inline(never)]
fn gather(column: &[u8], ids: &[u32], bins: &mut [u8]) {
    let (groups, rest) = ids.as_chunks::<8>();
    for (bins, ids) in bins.as_chunks_mut::<8>().0.iter_mut().zip(groups) {
        for (bin, &id) in bins.iter_mut().zip(ids) {
            *bin = column[id as usize];
        }
    }
    bins[groups.len() * 8..].iter_mut().zip(rest).for_each(|(bin, &id)| *bin = column[id as usize]);
}

/// Copies each row to the front of its side, and moves the sides past what was written.
#[inline(always)]
fn distribute<S: Simd>(
    simd: S,
    ids: &[u32],
    grad_hess: &[u32],
    mask: &GoesRightMask,
    sides: &mut [RowList<'_>; 2],
) {
    let lanes = S::u32s::LEN;
    let words = ids.chunks(64).zip(grad_hess.chunks(64)).zip(mask);
    for ((ids, grad_hess), &word) in words {
        for (side, word) in sides.iter_mut().zip([!word, word]) {
            let mut word = word & u64::MAX >> (64 - ids.len());
            let mut filled = 0;
            // Whole vectors are stored, so the last few rows of a side go one by one.
            if let (Ok(ids), Ok(grad_hess)) =
                (<&[u32; 64]>::try_from(ids), <&[u32; 64]>::try_from(grad_hess))
                && let Some(to_ids) = side.ids.first_chunk_mut::<ROOM>()
                && let Some(to_grad_hess) = side.grad_hess.first_chunk_mut::<ROOM>()
            {
                for first in (0..64).step_by(lanes) {
                    let bits = word >> first & ((1 << lanes) - 1);
                    let room = filled % 64;
                    let [ids, grad_hess] =
                        compress(simd, bits, [&ids[first..], &grad_hess[first..]]);
                    ids.store_slice(&mut to_ids[room..room + lanes]);
                    grad_hess.store_slice(&mut to_grad_hess[room..room + lanes]);
                    filled += bits.count_ones() as usize;
                }
                word = 0;
            }
            while word != 0 {
                let row = word.trailing_zeros() as usize;
                side.ids[filled] = ids[row];
                side.grad_hess[filled] = grad_hess[row];
                filled += 1;
                word &= word - 1;
            }
            side.take_front(filled);
        }
    }
}

/// From the first vector of each source, the lanes that `bits` names, moved to the front.
#[inline(always)]
fn compress<S: Simd>(simd: S, bits: u64, sources: [&[u32]; 2]) -> [S::u32s; 2] {
    let lanes = S::u32s::LEN;
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2().filter(|_| lanes == 8) {
        let load = |at: usize| fearless_simd::u32x8::from_slice(avx2, &sources[at][..8]);
        let [first, second] = avx2::compress(avx2, bits as u8, [load(0), load(1)]);
        return [S::u32s::from_slice(simd, &first), S::u32s::from_slice(simd, &second)];
    }
    let mask = S::mask32s::from_bitmask(simd, bits);
    [
        S::u32s::from_slice(simd, &sources[0][..lanes]).compress(mask),
        S::u32s::from_slice(simd, &sources[1][..lanes]).compress(mask),
    ]
}

/// The portable form would turn the bits into a vector and back, and clear the unused lanes.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use fearless_simd::{Avx2, prelude::*, u32x8};
    use std::arch::x86_64::*;

    /// For each byte, the positions of its set bits, one to a byte.
    static POSITIONS: [i64; 256] = {
        let mut table = [0; 256];
        let mut bits = 1_usize;
        while bits < 256 {
            table[bits] = table[bits & (bits - 1)] << 8 | bits.trailing_zeros() as i64;
            bits += 1;
        }
        table
    };

    fearless_simd::kernel!(
        #[inline(always)]
        pub(super) fn compress(avx2: Avx2, bits: u8, sources: [u32x8<Avx2>; 2]) -> [[u32; 8]; 2] {
            let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(POSITIONS[usize::from(bits)]));
            let first: u32x8<_> =
                _mm256_permutevar8x32_epi32(sources[0].into(), order).simd_into(avx2);
            let second: u32x8<_> =
                _mm256_permutevar8x32_epi32(sources[1].into(), order).simd_into(avx2);
            [first.to_array(), second.to_array()]
        }
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn partitioning_equals_a_stable_partition(
            seed: u64, rows in prop_oneof![0usize..200, 0usize..90_000], first: u8, in_parallel: bool,
        ) {
            let mut rng = pml_tensor::Rng::new(seed);
            let column: Vec<u8> = (0..rows).map(|_| rng.below(256) as u8).collect();
            let ids: Vec<u32> = (0..rows as u32).filter(|_| rng.below(3) > 0).collect();
            let (left, right): (Vec<u32>, Vec<u32>) = ids.iter().partition(|&&id| column[id as usize] < first);
            for (_, level) in pml_tensor::internal::simd::levels() {
                let mut own = ids.clone();
                let mut grad_hess = ids.iter().map(|id| !id).collect::<Vec<_>>();
                let mut spare_ids = vec![0; ids.len()];
                let mut spare_grad_hess = vec![0; ids.len()];
                let list = RowList { ids: &mut own, grad_hess: &mut grad_hess };
                let rows = NodeRows { list, spare: RowList { ids: &mut spare_ids, grad_hess: &mut spare_grad_hess } };
                let partition = Partition { level, placement: &Placement::whole(column.len()), in_parallel };
                let sides = partition.split(rows, &column, BinPredicate::range(first, 255), left.len());
                for (side, expected) in sides.iter().zip([&left, &right]) {
                    prop_assert_eq!(&*side.list.ids, &expected[..]);
                    prop_assert!(side.list.grad_hess.iter().zip(expected).all(|(pair, id)| *pair == !id));
                }
            }
        }
    }
}
