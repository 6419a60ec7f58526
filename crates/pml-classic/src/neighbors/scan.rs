//! Searching all rows. A matrix product in `f32`, with a bound on its error, rules out nearly all of them,
//! and the rest are measured exactly.

use super::nearest::Nearest;
use crate::points::{LANES, Points};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};

/// The queries that share one pass over a block.
const GROUP: usize = 6;
/// All queries of a search pass this many bytes of rows while those are in the cache.
const TILE_BYTES: usize = 24 << 10;

pub(super) struct Scan {
    points: Points,
    /// For each row, minus half of its [`shrunk`] squared length.
    offsets: Vec<[f32; LANES]>,
}

/// A squared length, less all the error that `f32` can make in it and in a product with it.
fn shrunk(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let error = (2 * values.len() + 16) as f64 * f64::from(f32::EPSILON);
    values.map(|value| value * value).sum::<f64>() * (1.0 - error) - 1e-30
}

/// Some queries, as the product reads them.
struct Group<'a> {
    queries: &'a [f64],
    /// Feature by feature.
    values: Vec<[f32; GROUP]>,
    lengths: [f64; GROUP],
    /// A row whose product and offset add up to less is too far.
    limits: [f32; GROUP],
    nearest: &'a mut [Nearest],
}

impl Scan {
    pub(super) fn new(rows: &[f32], features: usize) -> Self {
        let points = Points::of_rows(rows, features);
        let mut offsets = vec![[f32::NAN; LANES]; points.rows.div_ceil(LANES)];
        for (offset, row) in offsets.as_flattened_mut().iter_mut().zip(rows.chunks(features)) {
            *offset = (-shrunk(row.iter().map(|&value| value.into())) / 2.0) as f32;
        }
        Self { points, offsets }
    }

    /// Offers the `rows` that it was made of to the `nearest` of each of the row-major `queries`.
    pub(super) fn search(
        &self,
        level: Level,
        rows: &[f32],
        queries: &[f64],
        nearest: &mut [Nearest],
    ) {
        let features = self.points.features;
        let groups = queries.chunks(GROUP * features).zip(nearest.chunks_mut(GROUP));
        let mut groups: Vec<Group<'_>> =
            groups.map(|(queries, nearest)| Group::new(queries, nearest)).collect();
        let tile = (TILE_BYTES / (features * size_of::<[f32; LANES]>())).max(1);
        dispatch!(level, simd => {
            for first in (0..self.offsets.len()).step_by(tile) {
                for group in &mut groups {
                    for block in first..self.offsets.len().min(first + tile) {
                        let candidates = self.candidates(simd, block, group);
                        if candidates != [0; GROUP] {
                            group.measure(rows, block * LANES, candidates);
                        }
                    }
                }
            }
        });
    }

    /// For each query, a bit for each row of `block` that may be near enough.
    #[inline(always)]
    fn candidates<S: Simd>(&self, simd: S, block: usize, group: &Group<'_>) -> [u16; GROUP] {
        let mut sums = [f32x16::load_array_ref(simd, &self.offsets[block]); GROUP];
        for (vector, values) in self.points.block(block).iter().zip(&group.values) {
            let vector = f32x16::load_array_ref(simd, vector);
            for (sum, &value) in sums.iter_mut().zip(values) {
                *sum = vector.mul_add(value, *sum);
            }
        }
        let mut candidates = [0; GROUP];
        for at in 0..GROUP {
            candidates[at] = sums[at].simd_ge(group.limits[at]).to_bitmask() as u16;
        }
        candidates
    }
}

impl<'a> Group<'a> {
    fn new(queries: &'a [f64], nearest: &'a mut [Nearest]) -> Self {
        let features = queries.len() / nearest.len();
        let mut values = vec![[0.0; GROUP]; features];
        let mut lengths = [0.0; GROUP];
        let mut limits = [f32::INFINITY; GROUP];
        for (at, query) in queries.chunks(features).enumerate() {
            values.iter_mut().zip(query).for_each(|(values, &value)| values[at] = value as f32);
            lengths[at] = shrunk(query.iter().copied());
            limits[at] = f32::NEG_INFINITY;
        }
        Self { queries, values, lengths, limits, nearest }
    }

    /// Measures the `candidates` among the `rows` from `first` on.
    #[inline(never)]
    fn measure(&mut self, rows: &[f32], first: usize, candidates: [u16; GROUP]) {
        let features = self.values.len();
        for (at, (nearest, query)) in
            self.nearest.iter_mut().zip(self.queries.chunks(features)).enumerate()
        {
            let mut bits = candidates[at];
            while bits != 0 {
                let row = first + bits.trailing_zeros() as usize;
                nearest.offer(query, &rows[row * features..], row as u32);
                bits &= bits - 1;
            }
            self.limits[at] = (((self.lengths[at] - nearest.reach()) / 2.0) as f32).next_down();
        }
    }
}
