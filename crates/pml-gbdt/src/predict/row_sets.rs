//! Sets of a block's rows, one bit a row, so that one instruction routes hundreds of them.

use crate::routing::BinPredicate;
use fearless_simd::{prelude::*, u8x64, u64x8};

/// Rows that are scored together.
pub(super) const ROWS: usize = 512;

/// Row `64 * k + j` is bit `k` of byte `j`.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(super) struct RowSet([u64; 8]);

impl RowSet {
    pub(super) const ALL: Self = Self([u64::MAX; 8]);

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> u64x8<S> {
        u64x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub(super) fn store<S: Simd>(&mut self, rows: u64x8<S>) {
        rows.store_array(&mut self.0);
    }
}

/// A bit-matrix transpose. It turns a byte for each row into the set of rows for each bit, and
/// back.
#[inline(always)]
fn transpose<S: Simd>(mut vectors: [u64x8<S>; 8]) -> [u64x8<S>; 8] {
    macro_rules! exchange {
        ($distance:literal, $low_bits:literal, $($at:literal)*) => {$(
            let first = vectors[$at];
            let second = vectors[$at + $distance];
            let differing = (first >> $distance ^ second) & u64::from_ne_bytes([$low_bits; 8]);
            vectors[$at] = first ^ differing << $distance;
            vectors[$at + $distance] = second ^ differing;
        )*};
    }
    exchange!(4, 0x0f, 0 1 2 3);
    exchange!(2, 0x33, 0 1 4 5);
    exchange!(1, 0x55, 0 2 4 6);
    vectors
}

/// The sets from which any comparison with a column's bins takes two operations: a bin is at least
/// `16 * high + low` if its upper half exceeds `high`, or reaches it while its lower half reaches
/// `low`.
#[derive(Clone, Copy)]
pub(super) struct ThresholdMasks {
    /// How many values of the upper half are asked about.
    upper_values: usize,
}

impl ThresholdMasks {
    /// For comparisons with bins up to `highest`.
    pub(super) fn new(highest: usize) -> Self {
        Self { upper_values: highest / 16 + 2 }
    }

    pub(super) fn sets(self) -> usize {
        16 + 2 * self.upper_values
    }

    /// `[high, low]` such that the rows with a bin of at least `first` are `sets[high + 1]` and
    /// those in both `sets[high]` and `sets[low]`. The bin 255 counts only `with_missing`.
    pub(super) fn at_least(self, first: usize, with_missing: bool) -> [usize; 2] {
        [16 + if with_missing { 0 } else { self.upper_values } + first / 16, first % 16]
    }

    #[inline(always)]
    pub(super) fn fill<S: Simd>(self, simd: S, bins: &[u8; ROWS], sets: &mut [RowSet]) {
        let mut vectors = [u64x8::splat(simd, 0); 8];
        for (vector, bins) in vectors.iter_mut().zip(bins.as_chunks::<64>().0) {
            *vector = u8x64::load_array_ref(simd, bins).bitcast();
        }
        let [a, b, c, d, e, f, g, h] = transpose(vectors);
        let (lows, highs) = sets.split_at_mut(16);
        let (with_missing, without) = highs.split_at_mut(self.upper_values);
        reaching(simd, [a, b, c, d], lows);
        reaching(simd, [e, f, g, h], with_missing);
        let missing = a & b & c & d & e & f & g & h;
        for (without, with_missing) in without.iter_mut().zip(with_missing) {
            without.store(with_missing.load(simd) & !missing);
        }
    }
}

/// For each of `sets`, the rows whose four `bits` make a number that reaches its position.
#[inline(always)]
fn reaching<S: Simd>(simd: S, bits: [u64x8<S>; 4], sets: &mut [RowSet]) {
    let all = RowSet::ALL.load(simd);
    let none = u64x8::splat(simd, 0);
    let lower = [all, bits[0] | bits[1], bits[1], bits[0] & bits[1]];
    let upper = [all, bits[2] | bits[3], bits[3], bits[2] & bits[3], none, none];
    for (sets, upper) in sets.chunks_mut(4).zip(upper.windows(2)) {
        for (set, &lower) in sets.iter_mut().zip(&lower) {
            set.store(upper[1] | upper[0] & lower);
        }
    }
}

/// The rows whose bins pass `predicate`.
#[inline(always)]
pub(super) fn passing<S: Simd>(simd: S, predicate: &BinPredicate, bins: &[u8; ROWS]) -> u64x8<S> {
    let mut rows = u8x64::splat(simd, 0);
    for (bit, bins) in bins.as_chunks::<64>().0.iter().enumerate() {
        rows =
            predicate.mask(simd, u8x64::load_array_ref(simd, bins)).select(rows | 1 << bit, rows);
    }
    rows.bitcast()
}

/// Writes the lowest byte of the position of each row's set, where each row is in one of `sets`.
/// Each run of 256 sets is merged into one, and those are returned, to give the next byte.
#[inline(always)]
pub(super) fn positions<'a, S: Simd>(
    simd: S,
    mut sets: &'a mut [RowSet],
    bytes: &mut [u8; ROWS],
) -> &'a mut [RowSet] {
    let mut bits = [u64x8::splat(simd, 0); 8];
    for bit in &mut bits {
        let count = sets.len();
        let mut odd_ones = *bit;
        for pair in 0..count / 2 {
            let odd = sets[2 * pair + 1].load(simd);
            odd_ones |= odd;
            let both = sets[2 * pair].load(simd) | odd;
            sets[pair].store(both);
        }
        if count % 2 == 1 {
            sets[count / 2] = sets[count - 1];
        }
        *bit = odd_ones;
        sets = &mut sets[..count.div_ceil(2)];
    }
    for (vector, bytes) in transpose(bits).iter().zip(bytes.as_chunks_mut::<64>().0) {
        vector.bitcast::<u8x64<S>>().store_array(bytes);
    }
    sets
}
