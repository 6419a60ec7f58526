//! Finding the leaves of a block of binned rows by replaying a tree's splits in the order they
//! were made. Split `i` moves some rows of one leaf to the new leaf `i + 1`.

use fearless_simd::{mask8x64, prelude::*, u8x64};
use pml_tensor::internal::simd::prefetch;

/// Rows that are replayed together.
pub(crate) const BLOCK: usize = 256;
/// Leaves are numbered in one byte.
pub(crate) const MAX_ROUTED_LEAVES: usize = 256;

/// The bins that go right at a split.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) enum BinPredicate {
    /// The bins from `first` to `first + span`.
    Range { first: u8, span: u8 },
    /// Bin `b` is bit `b / 16 % 8` of byte `[b / 128][b % 16]`, which suits a byte shuffle.
    Set([[u8; 16]; 2]),
}

impl BinPredicate {
    /// The bins from `first` to `last`.
    pub(crate) fn range(first: u8, last: u8) -> Self {
        Self::Range { first, span: last - first }
    }

    /// Every bin that is not among `left`.
    pub(crate) fn all_but(left: impl Iterator<Item = u8>) -> Self {
        let mut bytes = [[255; 16]; 2];
        for bin in left {
            bytes[usize::from(bin / 128)][usize::from(bin % 16)] &= !(1 << (bin / 16 % 8));
        }
        Self::Set(bytes)
    }

    #[inline(always)]
    pub(crate) fn contains(&self, bin: u8) -> bool {
        match self {
            Self::Range { first, span } => bin.wrapping_sub(*first) <= *span,
            Self::Set(bytes) => {
                bytes[usize::from(bin / 128)][usize::from(bin % 16)] >> (bin / 16 % 8) & 1 == 1
            }
        }
    }

    /// [`Self::contains`] for 64 bins at once.
    #[inline(always)]
    pub(crate) fn mask<S: Simd>(&self, simd: S, bins: u8x64<S>) -> mask8x64<S> {
        match self {
            Self::Range { first, span } => (bins - *first).simd_le(*span),
            Self::Set([low, high]) => {
                const BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
                let low = look_up(simd, low, bins & 15);
                let high = look_up(simd, high, bins & 15);
                let bytes = bins.simd_lt(128).select(low, high);
                (bytes & look_up(simd, &BITS, bins >> 4)).simd_ne(0)
            }
        }
    }
}

#[inline(always)]
fn look_up<S: Simd>(simd: S, table: &[u8; 16], indices: u8x64<S>) -> u8x64<S> {
    u8x64::block_splat((*table).simd_into(simd)).swizzle_dyn_within_blocks(indices)
}

/// One split, in terms of bins.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct BinnedSplit {
    /// The leaf that it splits.
    pub(crate) leaf: u32,
    /// The column of bins that it reads.
    pub(crate) column: u32,
    pub(crate) right: BinPredicate,
}

/// The leaf of each row of a block, for a tree of at most [`MAX_ROUTED_LEAVES`]. Column `c` of the
/// block starts at `bins[c * stride]`.
#[inline(always)]
pub(crate) fn route_block<S: Simd>(
    simd: S,
    splits: &[BinnedSplit],
    bins: &[u8],
    stride: usize,
    leaves: &mut [u8; BLOCK],
) {
    let mut current = [u8x64::splat(simd, 0); BLOCK / 64];
    let mut new_leaf = u8x64::splat(simd, 0);
    for split in splits {
        let column = &bins[split.column as usize * stride..][..BLOCK];
        // Too many columns are read in turn for the processor to see that each is read in order.
        (0..BLOCK).step_by(64).for_each(|at| prefetch(column, 2 * BLOCK + at));
        new_leaf += 1;
        // Each arm is a copy of the loop in which the kind of predicate is known.
        match &split.right {
            predicate @ BinPredicate::Range { .. } => {
                move_right_rows(simd, split, predicate, column, new_leaf, &mut current)
            }
            predicate @ BinPredicate::Set(_) => {
                move_right_rows(simd, split, predicate, column, new_leaf, &mut current)
            }
        }
    }
    for (vector, part) in current.iter().zip(leaves.chunks_exact_mut(64)) {
        vector.store_slice(part);
    }
}

#[inline(always)]
fn move_right_rows<S: Simd>(
    simd: S,
    split: &BinnedSplit,
    predicate: &BinPredicate,
    column: &[u8],
    new_leaf: u8x64<S>,
    current: &mut [u8x64<S>; BLOCK / 64],
) {
    for (at, leaves) in current.iter_mut().enumerate() {
        let right = predicate.mask(simd, u8x64::from_slice(simd, &column[at * 64..][..64]));
        *leaves = (leaves.simd_eq(split.leaf as u8) & right).select(new_leaf, *leaves);
    }
}

/// The two children of each split, given the leaf that each splits. A child is a later split's
/// index, or the complement of a leaf's number.
pub(crate) fn children(split_leaves: impl ExactSizeIterator<Item = u32>) -> Vec<[i32; 2]> {
    let mut children: Vec<[i32; 2]> = Vec::with_capacity(split_leaves.len());
    let mut parents = Vec::with_capacity(split_leaves.len() + 1);
    parents.push(None);
    for (split, leaf) in split_leaves.enumerate() {
        if let Some((parent, side)) = parents[leaf as usize].replace((split, 0)) {
            children[parent][side] = split as i32;
        }
        parents.push(Some((split, 1)));
        children.push([!(leaf as i32), !(split as i32 + 1)]);
    }
    children
}

/// The leaf that a row reaches when `goes_right` answers for each split on its way.
#[inline(always)]
pub(crate) fn descend(children: &[[i32; 2]], goes_right: impl Fn(usize) -> bool) -> usize {
    let mut at = if children.is_empty() { !0 } else { 0 };
    while at >= 0 {
        at = children[at as usize][usize::from(goes_right(at as usize))];
    }
    !at as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded(48))]

        #[test]
        fn replaying_finds_the_leaves_that_walking_does(seed: u64, count in 0..MAX_ROUTED_LEAVES) {
            let mut rng = pml_tensor::Rng::new(seed);
            let bins: Vec<u8> = (0..3 * BLOCK).map(|_| rng.below(256) as u8).collect();
            let splits: Vec<BinnedSplit> = (0..count).map(|index| {
                let first = rng.below(256) as u8;
                let key = rng.next_u64();
                let right = match rng.below(2) {
                    0 => BinPredicate::range(first, first.max(rng.below(256) as u8)),
                    _ => BinPredicate::all_but((0..=255).filter(|bin| key >> (bin % 61) & 1 == 1)),
                };
                BinnedSplit { leaf: rng.below(index + 1) as u32, column: rng.below(3) as u32, right }
            }).collect();
            let children = children(splits.iter().map(|split| split.leaf));
            let expected: [u8; BLOCK] = std::array::from_fn(|row| {
                let bin = |at: usize| bins[splits[at].column as usize * BLOCK + row];
                descend(&children, |at| splits[at].right.contains(bin(at))) as u8
            });
            for (_, level) in pml_tensor::internal::simd::levels() {
                let mut leaves = [0; BLOCK];
                fearless_simd::dispatch!(level, simd => route_block(simd, &splits, &bins, BLOCK, &mut leaves));
                prop_assert_eq!(leaves, expected);
            }
        }
    }
}
