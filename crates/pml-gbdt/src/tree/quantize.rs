//! Rounding gradients to small integers, whose sums are the same in any order.

use super::histogram::Sums;
use crate::math::power_of_two_above;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use pml_tensor::internal::hash::hash32;
use pml_tensor::internal::parallel;

/// The most steps that a row can have once it is rounded.
pub(super) const MAX_GRADIENT: i32 = 8191;
pub(super) const MAX_HESSIAN: i32 = 16383;
/// The most before it is rounded, which may be upward.
const GRADIENT_STEPS: f64 = (MAX_GRADIENT - 1) as f64;
const HESSIAN_STEPS: f64 = (MAX_HESSIAN - 1) as f64;
// Each has half of a pair, and `round_pair` holds values below 2^14 in one binade.
const _: () = assert!(MAX_GRADIENT < 1 << 14 && MAX_HESSIAN < 1 << 14);
const TASK_ROWS: usize = 1 << 14;

/// What one step of a gradient and of a hessian is worth. Powers of two, so scaling is exact.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Units {
    pub(crate) gradient: f64,
    pub(crate) hessian: f64,
}

/// Every row's gradient and hessian, in `units` that keep them within the range of `f32`.
#[derive(Clone, Copy)]
pub(crate) struct Gradients<'a> {
    pub(crate) gradients: &'a [f32],
    pub(crate) hessians: &'a [f32],
    pub(crate) units: Units,
    /// False where the loss bounds the gradients and the weights are alike: rows that dwarf the
    /// rest are then merely those not yet fitted.
    pub(crate) may_be_heavy: bool,
}

/// The largest and the summed absolute values of some gradients and of their hessians.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Magnitudes {
    pub(super) largest: [f64; 2],
    total: [f64; 2],
}

impl Magnitudes {
    #[inline(always)]
    pub(crate) fn of<S: Simd>(simd: S, gradients: &[f32], hessians: &[f32]) -> Self {
        let mut found = Self::default();
        for (at, values) in [gradients, hessians].into_iter().enumerate() {
            let (groups, rest) = values.as_chunks::<16>();
            let mut padded = [0.0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            let mut largest = f32x16::load_array(simd, padded).abs();
            let mut total = largest;
            for group in groups {
                let sizes = f32x16::load_array_ref(simd, group).abs();
                (largest, total) = (largest.max(sizes), total + sizes);
            }
            found.largest[at] = largest.reduce_max().into();
            found.total[at] = total.reduce_sum().into();
        }
        found
    }

    pub(crate) fn merged(self, other: Self) -> Self {
        Self {
            largest: [0, 1].map(|at| self.largest[at].max(other.largest[at])),
            total: [0, 1].map(|at| self.total[at] + other.total[at]),
        }
    }

    pub(crate) fn are_finite(&self) -> bool {
        self.total.iter().all(|total| total.is_finite())
    }

    /// The finest steps at which a row fits its cell and any sum over these `rows` fits an `i32`.
    fn steps(&self, rows: usize) -> [f64; 2] {
        let room = 0.999 * (f64::from(i32::MAX) - rows as f64);
        let step = |at: usize, steps: f64| (self.largest[at] / steps).max(self.total[at] / room);
        // The floor keeps a step's inverse within `f32`.
        [step(0, GRADIENT_STEPS), step(1, HESSIAN_STEPS)].map(|x| power_of_two_above(x.max(1e-37)))
    }
}

impl Gradients<'_> {
    pub(crate) fn magnitudes(&self, level: Level, ids: &[u32]) -> Magnitudes {
        let pick = |values: &[f32], ids: &[u32]| -> Vec<f32> {
            ids.iter().map(|&id| values[id as usize]).collect()
        };
        let parts = parallel::map(ids.len() > TASK_ROWS, ids.chunks(TASK_ROWS), |ids| {
            let gradients = pick(self.gradients, ids);
            let hessians = pick(self.hessians, ids);
            dispatch!(level, simd => Magnitudes::of(simd, &gradients, &hessians))
        });
        parts.into_iter().fold(Magnitudes::default(), Magnitudes::merged)
    }

    /// The units in which `quantize` would round `rows` of these magnitudes.
    pub(crate) fn units_for(&self, magnitudes: Magnitudes, rows: usize) -> Units {
        let [gradient, hessian] = magnitudes.steps(rows);
        Units { gradient: gradient * self.units.gradient, hessian: hessian * self.units.hessian }
    }

    /// Rounds the rows `ids`, which are in order, up or down at random so that sums are unbiased.
    /// Each becomes a pair: the gradient in the high half of a word, the hessian in the low.
    pub(crate) fn quantize(
        &self,
        level: Level,
        units: Units,
        seed: u32,
        ids: &[u32],
        pairs: &mut [u32],
    ) -> Sums {
        let gradient_scale = (self.units.gradient / units.gradient) as f32;
        let scales = [gradient_scale, (self.units.hessian / units.hessian) as f32];
        let tasks = ids.chunks(TASK_ROWS).zip(pairs.chunks_mut(TASK_ROWS));
        let parts = parallel::map(
            ids.len() > TASK_ROWS,
            tasks,
            |(ids, pairs)| dispatch!(level, _ => self.quantize_part(scales, seed, ids, pairs)),
        );
        parts.into_iter().fold(Sums::default(), |all, part| all + part)
    }

    #[inline(always)]
    fn quantize_part(&self, scales: [f32; 2], seed: u32, ids: &[u32], pairs: &mut [u32]) -> Sums {
        let first = ids[0] as usize;
        let last = ids[ids.len() - 1] as usize;
        if last - first + 1 == ids.len() {
            let rows = self.gradients[first..=last].iter().zip(&self.hessians[first..=last]);
            for ((pair, &id), (&gradient, &hessian)) in pairs.iter_mut().zip(ids).zip(rows) {
                *pair = round_pair(gradient * scales[0], hessian * scales[1], hash32(seed, id));
            }
        } else {
            let mut gradients = [0.0; 256];
            let mut hessians = [0.0; 256];
            for (ids, pairs) in ids.chunks(256).zip(pairs.chunks_mut(256)) {
                for ((&id, gradient), hessian) in ids.iter().zip(&mut gradients).zip(&mut hessians)
                {
                    (*gradient, *hessian) =
                        (self.gradients[id as usize], self.hessians[id as usize]);
                }
                let rows = gradients.iter().zip(&hessians);
                for ((pair, &id), (&gradient, &hessian)) in pairs.iter_mut().zip(ids).zip(rows) {
                    *pair = round_pair(gradient * scales[0], hessian * scales[1], hash32(seed, id));
                }
            }
        }
        let mut gradient = 0i32;
        let mut hessian = 0i32;
        for &pair in &*pairs {
            gradient = gradient.wrapping_add(pair as i32 >> 16);
            hessian = hessian.wrapping_add((pair & 0xffff) as i32);
        }
        Sums { gradient, hessian, rows: ids.len() as i32 }
    }
}

#[inline(always)]
fn round_pair(gradient: f32, hessian: f32, noise: u32) -> u32 {
    // In a sum with this, the fraction bits hold the addend with eight bits after the point.
    const FIXED: f32 = 1.5 * (1 << 15) as f32;
    let round = |steps: f32, noise: u32| {
        let fixed = (steps + FIXED).to_bits().wrapping_sub(FIXED.to_bits());
        (fixed.wrapping_add(noise & 255) as i32 >> 8) as u32
    };
    round(gradient, noise) << 16 | round(hessian, noise >> 16)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn rounding_is_near_unbiased_and_alike_at_every_level(
            seed: u64, rows in 1usize..3000, size in -20..20, every in 1usize..3,
        ) {
            let mut rng = pml_tensor::Rng::new(seed);
            let size = 10f64.powi(size);
            let gradients: Vec<f32> = (0..rows).map(|_| (rng.normal() * size) as f32).collect();
            let hessians: Vec<f32> = (0..rows).map(|_| rng.uniform() as f32).collect();
            let units = Units { gradient: 1.0, hessian: 1.0 };
            let exact = Gradients { gradients: &gradients, hessians: &hessians, units, may_be_heavy: true };
            let ids: Vec<u32> = (0..rows as u32).step_by(every).collect();
            let mut first = None;
            for (_, level) in pml_tensor::internal::simd::levels() {
                let units = exact.units_for(exact.magnitudes(level, &ids), ids.len());
                let mut pairs = vec![0; ids.len()];
                let sums = exact.quantize(level, units, 5, &ids, &mut pairs);
                let mut total = 0.0;
                for (&id, &pair) in ids.iter().zip(&pairs) {
                    let gradient = f64::from(gradients[id as usize]) / units.gradient;
                    let hessian = f64::from(hessians[id as usize]) / units.hessian;
                    prop_assert!(gradient.abs() <= GRADIENT_STEPS && hessian <= HESSIAN_STEPS);
                    prop_assert!((f64::from(pair as i32 >> 16) - gradient).abs() < 1.01);
                    prop_assert!((f64::from(pair & 0xffff) - hessian).abs() < 1.01);
                    prop_assert!((pair as i32 >> 16).abs() <= MAX_GRADIENT);
                    prop_assert!((pair & 0xffff) as i32 <= MAX_HESSIAN);
                    total += gradient;
                }
                prop_assert!((f64::from(sums.gradient) - total).abs() < 2.0 * (rows as f64).sqrt());
                prop_assert_eq!(first.get_or_insert_with(|| pairs.clone()), &pairs);
            }
        }
    }
}
