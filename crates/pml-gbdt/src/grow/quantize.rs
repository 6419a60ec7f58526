//! Quantized training: gradients are rounded to small integers, whose sums are the same in any
//! order.

use super::sums::Sums;
use crate::math::power_of_two_above;
use crate::scale::GradientScale;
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

/// Every row's gradient and hessian, at a `scale` that keeps them within the range of `f32`.
#[derive(Clone, Copy)]
pub(crate) struct Gradients<'a> {
    pub(crate) gradients: &'a [f32],
    pub(crate) hessians: &'a [f32],
    pub(crate) scale: GradientScale,
    /// False where the loss bounds the gradients and the weights are alike: rows that dwarf the
    /// rest are then merely those not yet fitted.
    pub(crate) may_be_heavy: bool,
}

/// The largest and the sum of some absolute values.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Magnitude {
    pub(super) largest: f64,
    total: f64,
}

impl Magnitude {
    #[inline(always)]
    fn of<S: Simd>(simd: S, values: &[f32]) -> Self {
        let (vectors, rest) = values.as_chunks::<16>();
        let mut padded = [0.0; 16];
        padded[..rest.len()].copy_from_slice(rest);
        let mut largest = f32x16::load_array(simd, padded).abs();
        let mut total = largest;
        for vector in vectors {
            let sizes = f32x16::load_array_ref(simd, vector).abs();
            largest = largest.max(sizes);
            total += sizes;
        }
        Self { largest: largest.reduce_max().into(), total: total.reduce_sum().into() }
    }

    fn merged(self, other: Self) -> Self {
        Self { largest: self.largest.max(other.largest), total: self.total + other.total }
    }

    /// The finest step at which a row has at most `max_steps`, and any sum over these `rows` fits
    /// an `i32`.
    fn step(self, max_steps: f64, rows: usize) -> f64 {
        let room = 0.999 * (f64::from(i32::MAX) - rows as f64);
        let step = (self.largest / max_steps).max(self.total / room);
        // The floor keeps a step's inverse within `f32`.
        power_of_two_above(step.max(1e-37))
    }
}

/// How large some rows' gradients are, and their hessians.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Magnitudes {
    pub(super) gradients: Magnitude,
    pub(super) hessians: Magnitude,
}

impl Magnitudes {
    #[inline(always)]
    pub(crate) fn of<S: Simd>(simd: S, gradients: &[f32], hessians: &[f32]) -> Self {
        Self { gradients: Magnitude::of(simd, gradients), hessians: Magnitude::of(simd, hessians) }
    }

    pub(crate) fn merged(self, other: Self) -> Self {
        Self {
            gradients: self.gradients.merged(other.gradients),
            hessians: self.hessians.merged(other.hessians),
        }
    }

    pub(crate) fn are_finite(&self) -> bool {
        self.gradients.total.is_finite() && self.hessians.total.is_finite()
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

    /// The scale at which `quantize` would round `rows` of these magnitudes.
    pub(crate) fn scale_for(&self, magnitudes: Magnitudes, rows: usize) -> GradientScale {
        let gradient = magnitudes.gradients.step(GRADIENT_STEPS, rows);
        let hessian = magnitudes.hessians.step(HESSIAN_STEPS, rows);
        GradientScale {
            gradient: gradient * self.scale.gradient,
            hessian: hessian * self.scale.hessian,
        }
    }

    /// Stochastic rounding: the rows `ids`, which are in order, go up or down at random so that
    /// sums are unbiased. Each becomes a pair: the gradient in the high half of a word, the hessian
    /// in the low.
    pub(crate) fn quantize(
        &self,
        level: Level,
        scale: GradientScale,
        seed: u32,
        ids: &[u32],
        grad_hess: &mut [u32],
    ) -> Sums {
        let gradient_factor = (self.scale.gradient / scale.gradient) as f32;
        let hessian_factor = (self.scale.hessian / scale.hessian) as f32;
        let factors = [gradient_factor, hessian_factor];
        let tasks = ids.chunks(TASK_ROWS).zip(grad_hess.chunks_mut(TASK_ROWS));
        let parts = parallel::map(
            ids.len() > TASK_ROWS,
            tasks,
            |(ids, grad_hess)| dispatch!(level, _ => self.quantize_part(factors, seed, ids, grad_hess)),
        );
        parts.into_iter().fold(Sums::default(), |all, part| all + part)
    }

    #[inline(always)]
    fn quantize_part(
        &self,
        factors: [f32; 2],
        seed: u32,
        ids: &[u32],
        grad_hess: &mut [u32],
    ) -> Sums {
        let first = ids[0] as usize;
        let last = ids[ids.len() - 1] as usize;
        if last - first + 1 == ids.len() {
            let rows = self.gradients[first..=last].iter().zip(&self.hessians[first..=last]);
            for ((pair, &id), (&gradient, &hessian)) in grad_hess.iter_mut().zip(ids).zip(rows) {
                *pair = round_pair(gradient * factors[0], hessian * factors[1], hash32(seed, id));
            }
        } else {
            let mut gradients = [0.0; 256];
            let mut hessians = [0.0; 256];
            for (ids, grad_hess) in ids.chunks(256).zip(grad_hess.chunks_mut(256)) {
                for ((&id, gradient), hessian) in ids.iter().zip(&mut gradients).zip(&mut hessians)
                {
                    *gradient = self.gradients[id as usize];
                    *hessian = self.hessians[id as usize];
                }
                let rows = gradients.iter().zip(&hessians);
                for ((pair, &id), (&gradient, &hessian)) in grad_hess.iter_mut().zip(ids).zip(rows)
                {
                    *pair =
                        round_pair(gradient * factors[0], hessian * factors[1], hash32(seed, id));
                }
            }
        }
        let mut gradient = 0i32;
        let mut hessian = 0i32;
        for &pair in &*grad_hess {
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
            let scale = GradientScale::ONE;
            let exact = Gradients { gradients: &gradients, hessians: &hessians, scale, may_be_heavy: true };
            let ids: Vec<u32> = (0..rows as u32).step_by(every).collect();
            let mut first = None;
            for (_, level) in pml_tensor::internal::simd::levels() {
                let scale = exact.scale_for(exact.magnitudes(level, &ids), ids.len());
                let mut grad_hess = vec![0; ids.len()];
                let sums = exact.quantize(level, scale, 5, &ids, &mut grad_hess);
                let mut total = 0.0;
                for (&id, &pair) in ids.iter().zip(&grad_hess) {
                    let gradient = f64::from(gradients[id as usize]) / scale.gradient;
                    let hessian = f64::from(hessians[id as usize]) / scale.hessian;
                    prop_assert!(gradient.abs() <= GRADIENT_STEPS && hessian <= HESSIAN_STEPS);
                    prop_assert!((f64::from(pair as i32 >> 16) - gradient).abs() < 1.01);
                    prop_assert!((f64::from(pair & 0xffff) - hessian).abs() < 1.01);
                    prop_assert!((pair as i32 >> 16).abs() <= MAX_GRADIENT);
                    prop_assert!((pair & 0xffff) as i32 <= MAX_HESSIAN);
                    total += gradient;
                }
                prop_assert!((f64::from(sums.gradient) - total).abs() < 2.0 * (rows as f64).sqrt());
                prop_assert_eq!(first.get_or_insert_with(|| grad_hess.clone()), &grad_hess);
            }
        }
    }
}
