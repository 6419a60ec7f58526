//! Sums of products over blocks of rows.

use fearless_simd::{f64x4, prelude::*};
use pml_tensor::internal::memory::AlignedBuffer;

/// Every slice here has a multiple of this many values.
pub(crate) const LANES: usize = 4;

/// Room for a block. A vector that lay across two cache lines would take two loads.
pub(crate) fn aligned_zeros(len: usize) -> AlignedBuffer<f64> {
    AlignedBuffer::zeroed(len).expect("a block is small")
}

/// The dot product of each of `lefts` with each of `rights`.
#[inline(always)]
pub(crate) fn dots<S: Simd, const LEFTS: usize, const RIGHTS: usize>(
    simd: S,
    lefts: [&[f64]; LEFTS],
    rights: [&[f64]; RIGHTS],
) -> [[f64; RIGHTS]; LEFTS] {
    let vectors = lefts[0].len() / LANES;
    let lefts = as_vectors(lefts, vectors);
    let rights = as_vectors(rights, vectors);
    let mut sums = [[f64x4::splat(simd, 0.0); RIGHTS]; LEFTS];
    for at in 0..vectors {
        for (sums, left) in sums.iter_mut().zip(&lefts) {
            let left = f64x4::load_array_ref(simd, &left[at]);
            for (sum, right) in sums.iter_mut().zip(&rights) {
                *sum = left.mul_add(f64x4::load_array_ref(simd, &right[at]), *sum);
            }
        }
    }
    let mut totals = [[0.0; RIGHTS]; LEFTS];
    for (total, sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
        *total = sum.reduce_sum();
    }
    totals
}

/// Adds each of `columns` times its factor to `sums`.
#[inline(always)]
pub(crate) fn add_scaled<S: Simd, const COLUMNS: usize>(
    simd: S,
    sums: &mut [f64],
    columns: [&[f64]; COLUMNS],
    factors: [f64; COLUMNS],
) {
    let sums = sums.as_chunks_mut::<LANES>().0;
    let columns = as_vectors(columns, sums.len());
    for (at, slot) in sums.iter_mut().enumerate() {
        let mut sum = f64x4::load_array(simd, *slot);
        for (column, factor) in columns.iter().zip(factors) {
            sum = f64x4::load_array_ref(simd, &column[at]).mul_add(factor, sum);
        }
        sum.store_array(slot);
    }
}

#[inline(always)]
fn as_vectors<const N: usize>(slices: [&[f64]; N], vectors: usize) -> [&[[f64; LANES]]; N] {
    let mut all = [&[][..]; N];
    for (own, slice) in all.iter_mut().zip(slices) {
        *own = &slice.as_chunks::<LANES>().0[..vectors];
    }
    all
}

/// The four columns from `first` on of a block whose columns are `len` long.
#[inline(always)]
pub(crate) fn four_columns(block: &[f64], len: usize, first: usize) -> [&[f64]; 4] {
    let columns = &block[first * len..][..4 * len];
    [&columns[..len], &columns[len..2 * len], &columns[2 * len..3 * len], &columns[3 * len..]]
}

/// The dot product of two vectors of any length.
#[inline]
pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    // Independent sums let the compiler vectorise.
    let (lefts, left_rest) = left.as_chunks::<8>();
    let (rights, right_rest) = right[..left.len()].as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (left, right) in lefts.iter().zip(rights) {
        (0..8).for_each(|at| sums[at] += left[at] * right[at]);
    }
    sums.iter().sum::<f64>() + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// The sum of each of `values` times the one of `factors` at its index times `stride`.
#[inline]
pub(crate) fn sparse_dot(
    (indices, values): (&[u32], &[f64]),
    factors: &[f64],
    stride: usize,
) -> f64 {
    // Independent sums let the loads overlap.
    let (index_runs, index_rest) = indices.as_chunks::<4>();
    let (value_runs, value_rest) = values.as_chunks::<4>();
    let term = |index: u32, value: f64| value * factors[index as usize * stride];
    let mut sums = [0.0; 4];
    for (indices, values) in index_runs.iter().zip(value_runs) {
        (0..4).for_each(|at| sums[at] += term(indices[at], values[at]));
    }
    let rest = index_rest.iter().zip(value_rest).map(|(&index, &value)| term(index, value));
    rest.fold((sums[0] + sums[1]) + (sums[2] + sums[3]), |sum, term| sum + term)
}

/// Adds `factor` times `values` to `sums`.
#[inline(always)]
pub(crate) fn add_multiple(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

#[cfg(test)]
mod tests {
    use super::*;
    use fearless_simd::dispatch;

    #[test]
    fn kernels_equal_plain_loops_at_every_level() {
        let mut rng = pml_tensor::Rng::new(1);
        let block: Vec<f64> = (0..4 * 20).map(|_| rng.below(19) as f64 - 9.0).collect();
        let columns = four_columns(&block, 20, 0);
        let plain =
            |a: usize, b: usize| (0..20).map(|row| columns[a][row] * columns[b][row]).sum::<f64>();
        assert_eq!(dot(columns[0], columns[1]), plain(0, 1));
        let indices: Vec<u32> = (0..20).collect();
        assert_eq!(
            sparse_dot((&indices[1..], &columns[0][1..]), columns[1], 1),
            dot(&columns[0][1..], &columns[1][1..])
        );
        for (_, level) in pml_tensor::internal::simd::levels() {
            let found = dispatch!(level, simd => dots(simd, columns, [columns[2], columns[3]]));
            assert_eq!(found, [0, 1, 2, 3].map(|a| [plain(a, 2), plain(a, 3)]));
            let mut sums = [1.0; 20];
            dispatch!(level, simd => add_scaled(simd, &mut sums, [columns[0], columns[1]], [2.0, -3.0]));
            assert_eq!(
                sums,
                std::array::from_fn(|row| 1.0 + 2.0 * columns[0][row] - 3.0 * columns[1][row])
            );
        }
    }
}
