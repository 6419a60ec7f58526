//! Adding up neighbouring `f32` values in `f64`, with the running sums in registers.

use crate::simd::look_ahead;
use fearless_simd::{Level, dispatch, f32x16, f64x8, prelude::*};

/// The independent running sums.
const LANES: usize = 32;
/// How far ahead to ask for values, which reaches into the next page.
const AHEAD: usize = 768;

/// The sum of `values`, with the same bits at every `level`.
pub(super) fn wide_sum(level: Level, values: &[f32]) -> f64 {
    dispatch!(level, simd => sum(simd, values))
}

#[inline(always)]
fn sum<S: Simd>(simd: S, values: &[f32]) -> f64 {
    let mut sums = [f64x8::splat(simd, 0.0); 4];
    let one = f64x8::splat(simd, std::hint::black_box(1.0));
    let (groups, rest) = values.as_chunks::<LANES>();
    for group in groups {
        look_ahead(group, AHEAD);
        add(simd, group, one, &mut sums);
    }
    if !rest.is_empty() {
        let mut padded = [0.0; LANES];
        padded[..rest.len()].copy_from_slice(rest);
        add(simd, &padded, one, &mut sums);
    }
    simd.reduce_sum_f64x8((sums[0] + sums[2]) + (sums[1] + sums[3]))
}

/// Widening keeps the adders of some CPUs busy, so this adds by multiplying with `one`.
#[inline(always)]
fn add<S: Simd>(simd: S, group: &[f32; LANES], one: f64x8<S>, sums: &mut [f64x8<S>; 4]) {
    for half in 0..2 {
        let (low, high) = simd.widen_f32x16(f32x16::from_slice(simd, &group[16 * half..][..16]));
        sums[2 * half] = low.mul_add(one, sums[2 * half]);
        sums[2 * half + 1] = high.mul_add(one, sums[2 * half + 1]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;
    use crate::simd::levels;

    fn plain_sum(values: &[f32]) -> f64 {
        values.iter().map(|&value| f64::from(value)).sum()
    }

    #[test]
    fn every_level_gives_the_same_bits_and_the_plain_sum() {
        let mut rng = Rng::new(0);
        for len in 0..200 {
            // These add up exactly in an f64, but not in an f32.
            let whole: Vec<f32> = (0..len).map(|_| rng.below(1 << 24) as f32).collect();
            let wild: Vec<f32> =
                (0..len).map(|_| (rng.normal() * (20.0 * rng.uniform()).exp()) as f32).collect();
            for (name, level) in levels() {
                assert_eq!(wide_sum(level, &whole), plain_sum(&whole), "{name}");
                assert_eq!(wide_sum(level, &wild), wide_sum(Level::fallback(), &wild), "{name}");
            }
        }
    }

    #[test]
    fn extreme_values_neither_overflow_nor_vanish() {
        let mut values = [f32::MAX; 70];
        for (_, level) in levels() {
            values[69] = f32::MAX;
            assert_eq!(wide_sum(level, &values), 70.0 * f64::from(f32::MAX));
            assert_eq!(wide_sum(level, &[1e-45; 70]), 70.0 * f64::from(1e-45f32));
            values[69] = f32::NEG_INFINITY;
            assert_eq!(wide_sum(level, &values), f64::NEG_INFINITY);
            values[69] = f32::NAN;
            assert!(wide_sum(level, &values).is_nan());
        }
    }
}
