//! The count, mean, deviation and range of a column's finite values.

use pml_tensor::internal::simd::vectorize;

const LANES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    pub(crate) count: usize,
    /// NaN without values, as is `std`.
    pub(crate) mean: f64,
    /// Of the population.
    pub(crate) std: f64,
    pub(crate) min: f64,
    pub(crate) max: f64,
}

impl Moments {
    pub(crate) fn of(values: &[f64]) -> Self {
        let fold = fold_finite(values, f64::INFINITY, |min, x| if x < min { x } else { min });
        let min = fold.into_iter().fold(f64::INFINITY, f64::min);
        let fold = fold_finite(values, f64::NEG_INFINITY, |max, x| if x > max { x } else { max });
        let max = fold.into_iter().fold(f64::NEG_INFINITY, f64::max);
        let count = sum_finite(values, |_| 1.0) as usize;
        if count == 0 {
            return Self { count, mean: f64::NAN, std: f64::NAN, min: f64::NAN, max: f64::NAN };
        }
        // Measured from the middle in units of the range, nothing overflows or cancels, and a
        // constant column has no variance at all. A power of two has an exact inverse.
        let middle = min.midpoint(max);
        let exponent = (max / 2.0 - min / 2.0).to_bits() & f64::INFINITY.to_bits();
        let unit = f64::from_bits(exponent).max(f64::MIN_POSITIVE);
        let inverse = 1.0 / unit;
        let scaled = |value: f64| (value - middle) * inverse;
        let mean = sum_finite(values, scaled) / count as f64;
        let squares = sum_finite(values, |value| (scaled(value) - mean) * (scaled(value) - mean));
        let std = (squares / count as f64).sqrt() * unit;
        Self { count, mean: middle + mean * unit, std, min, max }
    }
}

fn sum_finite(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    fold_finite(values, 0.0, |sum, value| sum + term(value)).iter().sum()
}

/// Folds the finite values in lanes, which are the same on every processor.
fn fold_finite(values: &[f64], start: f64, step: impl Fn(f64, f64) -> f64) -> [f64; LANES] {
    let (vectors, rest) = values.as_chunks::<LANES>();
    let mut last = [f64::NAN; LANES];
    last[..rest.len()].copy_from_slice(rest);
    vectorize(
        #[inline(always)]
        |_| {
            let mut lanes = [start; LANES];
            for vectors in [vectors, &[last]] {
                for vector in vectors {
                    for (lane, &value) in lanes.iter_mut().zip(vector) {
                        let next = step(*lane, value);
                        *lane = if value.abs() < f64::INFINITY { next } else { *lane };
                    }
                }
            }
            lanes
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lanes_give_the_plain_moments_at_any_scale() {
        let plain: Vec<f64> = (0..37).map(|at| f64::from(at * at % 11) - 3.0).collect();
        let mean = plain.iter().sum::<f64>() / 37.0;
        let std = (plain.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / 37.0).sqrt();
        for scale in [1e-300, 1.0, 2e307] {
            let mut values = vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
            values.extend(plain.iter().map(|x| x * scale));
            let found = Moments::of(&values);
            assert_eq!((found.count, found.min, found.max), (37, -3.0 * scale, 6.0 * scale));
            assert!((found.mean / scale - mean).abs() < 1e-12, "{found:?}");
            assert!((found.std / scale - std).abs() < 1e-12, "{found:?}");
        }
    }
}
