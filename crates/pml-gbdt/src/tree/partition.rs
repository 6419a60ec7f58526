//! Dividing a node's rows between its children, keeping their order.

use crate::replay::BinTest;
use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use pml_tensor::internal::parallel;

const TASK_ROWS: usize = 1 << 14;
/// What the stores for one word of marks can reach.
const ROOM: usize = 64 + 16;

/// Row ids, each beside its quantised gradient pair.
#[derive(Default)]
pub(crate) struct RowList<'a> {
    pub(crate) ids: &'a mut [u32],
    pub(crate) pairs: &'a mut [u32],
}

impl RowList<'_> {
    fn take_front(&mut self, len: usize) -> Self {
        let ids = self.ids.split_off_mut(..len);
        let pairs = self.pairs.split_off_mut(..len);
        let (ids, pairs) = ids.zip(pairs).expect("the histogram counted these rows");
        Self { ids, pairs }
    }
}

/// A node's rows, and as much spare room, into which its children's rows go.
#[derive(Default)]
pub(crate) struct Rows<'a> {
    pub(crate) list: RowList<'a>,
    pub(crate) spare: RowList<'a>,
}

impl Rows<'_> {
    /// The `left_rows` rows that fail `right` on `column`, and those that pass.
    pub(crate) fn divide(
        self,
        level: Level,
        column: &[u8],
        right: BinTest,
        left_rows: usize,
        in_parallel: bool,
    ) -> [Self; 2] {
        let Self { mut list, mut spare } = self;
        let front = spare.take_front(left_rows);
        let back = spare;
        let mut lefts = RowList { ids: front.ids, pairs: front.pairs };
        let mut rights = RowList { ids: back.ids, pairs: back.pairs };
        if in_parallel && list.ids.len() > 2 * TASK_ROWS {
            // Mark first, so that each task knows where its rows belong.
            let marks = parallel::map(true, list.ids.chunks(TASK_ROWS), |ids| {
                mark(level, column, right, ids)
            });
            let parts = list.ids.chunks(TASK_ROWS).zip(list.pairs.chunks(TASK_ROWS));
            let tasks = parts.zip(&marks).map(|((ids, pairs), marks)| {
                let count = marks.iter().map(|word| word.count_ones() as usize).sum();
                (ids, pairs, marks, [lefts.take_front(ids.len() - count), rights.take_front(count)])
            });
            parallel::for_each(true, tasks, |(ids, pairs, marks, mut sides)| {
                dispatch!(level, simd => distribute(simd, ids, pairs, marks, &mut sides));
            });
        } else {
            let mut sides = [lefts, rights];
            for (ids, pairs) in list.ids.chunks(TASK_ROWS).zip(list.pairs.chunks(TASK_ROWS)) {
                let marks = mark(level, column, right, ids);
                dispatch!(level, simd => distribute(simd, ids, pairs, &marks, &mut sides));
            }
        }
        [Self { list: front, spare: list.take_front(left_rows) }, Self { list: back, spare: list }]
    }
}

/// One bit for each row: whether it goes right.
type Marks = [u64; TASK_ROWS / 64];

fn mark(level: Level, column: &[u8], right: BinTest, ids: &[u32]) -> Marks {
    const STRETCH: usize = 1024;
    let mut marks = [0; _];
    let mut bins = [0; STRETCH];
    for (ids, marks) in ids.chunks(STRETCH).zip(marks.chunks_mut(STRETCH / 64)) {
        gather(column, ids, &mut bins);
        dispatch!(level, simd => {
            for ((word, bins), ids) in marks.iter_mut().zip(bins.as_chunks::<64>().0).zip(ids.chunks(64)) {
                let passed = right.mask(simd, u8x64::load_array_ref(simd, bins)).to_bitmask();
                *word = passed & u64::MAX >> (64 - ids.len());
            }
        });
    }
    marks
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
    pairs: &[u32],
    marks: &Marks,
    sides: &mut [RowList<'_>; 2],
) {
    let lanes = S::u32s::LEN;
    let words = ids.chunks(64).zip(pairs.chunks(64)).zip(marks);
    for ((ids, pairs), &word) in words {
        for (side, word) in sides.iter_mut().zip([!word, word]) {
            let mut word = word & u64::MAX >> (64 - ids.len());
            let mut filled = 0;
            // Whole vectors are stored, so the last few rows of a side go one by one.
            if let (Ok(ids), Ok(pairs)) =
                (<&[u32; 64]>::try_from(ids), <&[u32; 64]>::try_from(pairs))
                && let Some(to_ids) = side.ids.first_chunk_mut::<ROOM>()
                && let Some(to_pairs) = side.pairs.first_chunk_mut::<ROOM>()
            {
                for first in (0..64).step_by(lanes) {
                    let bits = word >> first & ((1 << lanes) - 1);
                    let room = filled % 64;
                    let [ids, pairs] = kept(simd, bits, [&ids[first..], &pairs[first..]]);
                    ids.store_slice(&mut to_ids[room..room + lanes]);
                    pairs.store_slice(&mut to_pairs[room..room + lanes]);
                    filled += bits.count_ones() as usize;
                }
                word = 0;
            }
            while word != 0 {
                let row = word.trailing_zeros() as usize;
                (side.ids[filled], side.pairs[filled]) = (ids[row], pairs[row]);
                filled += 1;
                word &= word - 1;
            }
            side.take_front(filled);
        }
    }
}

/// From the first vector of each source, the lanes that `bits` names, moved to the front.
#[inline(always)]
fn kept<S: Simd>(simd: S, bits: u64, sources: [&[u32]; 2]) -> [S::u32s; 2] {
    let lanes = S::u32s::LEN;
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2().filter(|_| lanes == 8) {
        let load = |at: usize| fearless_simd::u32x8::from_slice(avx2, &sources[at][..8]);
        let [first, second] = avx2::kept(avx2, bits as u8, [load(0), load(1)]);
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
        pub(super) fn kept(avx2: Avx2, bits: u8, sources: [u32x8<Avx2>; 2]) -> [[u32; 8]; 2] {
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
        fn dividing_equals_a_stable_partition(
            seed: u64, rows in prop_oneof![0usize..200, 0usize..90_000], first: u8, in_parallel: bool,
        ) {
            let mut rng = pml_tensor::Rng::new(seed);
            let column: Vec<u8> = (0..rows).map(|_| rng.below(256) as u8).collect();
            let ids: Vec<u32> = (0..rows as u32).filter(|_| rng.below(3) > 0).collect();
            let (left, right): (Vec<u32>, Vec<u32>) = ids.iter().partition(|&&id| column[id as usize] < first);
            for (_, level) in pml_tensor::internal::simd::levels() {
                let mut own = ids.clone();
                let mut pairs = ids.iter().map(|id| !id).collect::<Vec<_>>();
                let mut spare_ids = vec![0; ids.len()];
                let mut spare_pairs = vec![0; ids.len()];
                let list = RowList { ids: &mut own, pairs: &mut pairs };
                let rows = Rows { list, spare: RowList { ids: &mut spare_ids, pairs: &mut spare_pairs } };
                let sides = rows.divide(level, &column, BinTest::range(first, 255), left.len(), in_parallel);
                for (side, expected) in sides.iter().zip([&left, &right]) {
                    prop_assert_eq!(&*side.list.ids, &expected[..]);
                    prop_assert!(side.list.pairs.iter().zip(expected).all(|(pair, id)| *pair == !id));
                }
            }
        }
    }
}
