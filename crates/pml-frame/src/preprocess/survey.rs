//! The range and the missing values of a column of numbers, in one pass.

use fearless_simd::{dispatch, f64x8, i64x8, prelude::*};
use pml_tensor::internal::simd::{level, prefetch};

#[derive(Clone, Copy)]
pub(crate) struct ColumnRange {
    /// The least and the greatest value, infinities included. Without values, it is reversed.
    pub(crate) range: [f64; 2],
    /// The largest finite magnitude.
    pub(super) peak: f64,
    pub(crate) missing: usize,
}

/// `peak`, raised to the magnitude of `value` if that is finite.
#[inline(always)]
pub(super) fn higher(peak: f64, value: f64) -> f64 {
    let size = if value.abs() < f64::INFINITY { value.abs() } else { 0.0 };
    if size > peak { size } else { peak }
}

impl ColumnRange {
    pub(crate) fn of<T: Copy + Into<f64>>(values: &[T]) -> Self {
        let (least, most, missing) = dispatch!(level(), simd => extremes(simd, values));
        let peak = match least.is_finite() && most.is_finite() {
            true => least.abs().max(most.abs()),
            false => values.iter().map(|&value| value.into()).fold(0.0, higher),
        };
        Self { range: [least, most], peak, missing }
    }
}

/// The least and the greatest value, and the number of missing ones.
#[inline(always)]
fn extremes<S: Simd, T: Copy + Into<f64>>(simd: S, values: &[T]) -> (f64, f64, usize) {
    /// The processor's own look-ahead stops at the end of each page.
    const LOOK_AHEAD: usize = 256;
    let (vectors, rest) = values.as_chunks::<8>();
    let last = std::array::from_fn(|at| rest.get(at).map_or(f64::NAN, |&value| value.into()));
    let mut lows = f64x8::splat(simd, f64::INFINITY);
    let mut highs = -lows;
    let mut present = i64x8::splat(simd, 0);
    for at in 0..=vectors.len() {
        prefetch(values, 8 * at + LOOK_AHEAD);
        let vector =
            f64x8::load_array(simd, vectors.get(at).map_or(last, |vector| vector.map(Into::into)));
        lows = vector.simd_lt(lows).select(vector, lows);
        highs = vector.simd_gt(highs).select(vector, highs);
        // A lane of a mask is -1 where it holds.
        present -= i64x8::load_array(simd, vector.simd_eq(vector).into());
    }
    let present: i64 = present.to_array().iter().sum();
    (lows.reduce_min(), highs.reduce_max(), values.len() - present as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extremes_equal_a_plain_pass_at_every_level() {
        let mut rng = pml_tensor::Rng::new(3);
        for len in 0..40 {
            let special = [f64::NAN, f64::INFINITY];
            let values: Vec<f64> = (0..len)
                .map(|_| special.get(rng.below(9)).copied().unwrap_or(rng.normal()))
                .collect();
            let least = values.iter().copied().fold(f64::INFINITY, f64::min);
            let most = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let missing = values.iter().filter(|value| value.is_nan()).count();
            for (_, level) in pml_tensor::internal::simd::levels() {
                assert_eq!(
                    dispatch!(level, simd => extremes(simd, &values)),
                    (least, most, missing)
                );
            }
        }
    }
}
