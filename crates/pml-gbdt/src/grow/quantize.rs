//! Quantized training: gradients are rounded to small integers, whose sums are the same in any
//! order.

use super::sums::Sums;
use crate::paging::WINDOW_BYTES;
use crate::placement::Placement;
use crate::scale::GradientScale;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use pml_model::internal::CHUNK_ROWS;
use pml_model::internal::power_of_two_above;
use pml_model::{Reduction, Result};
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

/// Every row's gradient and hessian, at a `scale` that keeps them within the range of `f32`.
#[derive(Clone, Copy)]
pub(crate) struct Gradients<'a> {
    pub(crate) gradients: &'a [f32],
    pub(crate) hessians: &'a [f32],
    pub(crate) scale: GradientScale,
    /// False where the loss bounds the gradients and the weights are alike: rows that dwarf the
    /// rest are then merely those not yet fitted.
    pub(crate) may_be_heavy: bool,
    pub(crate) pooling: Option<Pooling>,
    pub(crate) placement: &'a Placement,
}

/// What stands in for the heavy rows of a node.
#[derive(Clone, Copy)]
pub(crate) struct Pooling {
    /// The largest gradient and hessian of a row that is not heavy.
    pub(super) limits: [f64; 2],
    pub(super) pooled: [f32; 2],
}

impl Pooling {
    pub(super) fn is_heavy(self, gradient: f32, hessian: f32) -> bool {
        f64::from(gradient.abs()) > self.limits[0] || f64::from(hessian) > self.limits[1]
    }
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

    /// The finest step of a sum at which a row has at most `max_steps`, and any sum over these `rows`
    /// fits an `i32`. They are counted in `row_unit`s, and a row's own step is that much finer.
    fn step(self, max_steps: f64, rows: usize, row_unit: f64) -> f64 {
        let room = 0.999 * (f64::from(i32::MAX) - rows as f64);
        let of_row = (self.largest / max_steps).max(self.total / room / row_unit);
        // The floor keeps a step's inverse within `f32`.
        power_of_two_above(of_row.max(1e-37)) * row_unit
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

    /// Those of each of the `outputs` over all ranks, given those of each chunk.
    pub(crate) fn of_chunks(
        placement: &Placement,
        chunks: &[impl AsRef<[Self]>],
        outputs: usize,
    ) -> Result<Vec<Self>> {
        let parts = |pick: fn(Magnitude) -> f64| -> Vec<Vec<f64>> {
            let both = |own: &Self| [pick(own.gradients), pick(own.hessians)];
            chunks.iter().map(|chunk| chunk.as_ref().iter().flat_map(both).collect()).collect()
        };
        let largest = placement.ranks.max(&parts(|own| own.largest), 2 * outputs)?;
        let totals = placement.sum(&parts(|own| own.total), 2 * outputs)?;
        let one = |at: usize| Magnitude { largest: largest[at], total: totals[at] };
        Ok((0..outputs)
            .map(|at| Self { gradients: one(2 * at), hessians: one(2 * at + 1) })
            .collect())
    }

    pub(crate) fn are_finite(&self) -> bool {
        self.gradients.total.is_finite() && self.hessians.total.is_finite()
    }
}

impl Gradients<'_> {
    /// Copies the gradients and the hessians of the rows `ids`.
    #[inline(always)]
    fn gather(&self, ids: &[u32], gradients: &mut [f32], hessians: &mut [f32]) {
        for ((&id, gradient), hessian) in ids.iter().zip(&mut *gradients).zip(&mut *hessians) {
            *gradient = self.gradients[id as usize];
            *hessian = self.hessians[id as usize];
        }
        let Some(pooling) = self.pooling else { return };
        for (gradient, hessian) in gradients.iter_mut().zip(hessians) {
            if pooling.is_heavy(*gradient, *hessian) {
                [*gradient, *hessian] = pooling.pooled;
            }
        }
    }

    /// What `measure` makes of the gradients and the hessians of the rows `ids`, chunk by chunk.
    pub(super) fn measure<T: Send>(
        &self,
        ids: &[u32],
        measure: impl Fn(&[f32], &[f32]) -> T + Sync,
    ) -> Vec<T> {
        parallel::map(ids.len() > CHUNK_ROWS, self.placement.runs(ids, CHUNK_ROWS), |ids| {
            self.placement.touch(3);
            let mut gradients = vec![0.0; ids.len()];
            let mut hessians = vec![0.0; ids.len()];
            self.gather(ids, &mut gradients, &mut hessians);
            measure(&gradients, &hessians)
        })
    }

    pub(super) fn magnitudes(&self, level: Level, ids: &[u32]) -> Result<Magnitudes> {
        let chunks = self.measure(ids, |gradients, hessians| {
            [dispatch!(level, simd => Magnitudes::of(simd, gradients, hessians))]
        });
        Ok(Magnitudes::of_chunks(self.placement, &chunks, 1)?[0])
    }

    /// The scale of the sums over `rows` of these magnitudes, which are counted in row units.
    pub(crate) fn scale_for(&self, magnitudes: Magnitudes, rows: usize) -> GradientScale {
        let row_unit = self.placement.row_unit() as f64;
        let gradient = magnitudes.gradients.step(GRADIENT_STEPS, rows, row_unit);
        let hessian = magnitudes.hessians.step(HESSIAN_STEPS, rows, row_unit);
        GradientScale {
            gradient: gradient * self.scale.gradient,
            hessian: hessian * self.scale.hessian,
        }
    }

    /// Stochastic rounding: the rows `ids`, which are in order, go up or down at random so that
    /// sums are unbiased. Each becomes a pair: the gradient in the high half of a word, the hessian
    /// in the low. The sums are those of all ranks.
    pub(crate) fn quantize(
        &self,
        level: Level,
        scale: GradientScale,
        seed: u32,
        ids: &[u32],
        mut grad_hess: &mut [u32],
    ) -> Result<Sums> {
        let row_unit = self.placement.row_unit() as f64;
        let gradient_factor = (self.scale.gradient / scale.gradient * row_unit) as f32;
        let hessian_factor = (self.scale.hessian / scale.hessian * row_unit) as f32;
        let factors = [gradient_factor, hessian_factor];
        let runs = self.placement.runs(ids, WINDOW_BYTES / size_of::<f32>()).into_iter();
        let tasks =
            runs.map(|ids| (ids, grad_hess.split_off_mut(..ids.len()).expect("each has one")));
        let parts = parallel::map(ids.len() > CHUNK_ROWS, tasks, |(ids, grad_hess)| {
            self.placement.touch(4);
            dispatch!(level, _ => self.quantize_part(factors, seed, ids, grad_hess))
        });
        let total = |of: fn(&Sums) -> i32| parts.iter().map(|part| i64::from(of(part))).sum();
        let mut sums = [total(|own| own.gradient), total(|own| own.hessian), total(|own| own.rows)];
        self.placement.ranks.reduce(&mut sums, Reduction::Sum)?;
        let [gradient, hessian, rows] = sums.map(|sum| self.placement.in_row_units(sum));
        Ok(Sums { gradient, hessian, rows })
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
        let first_row = self.placement.first_row as u32;
        let noise = |id: u32| hash32(seed, first_row.wrapping_add(id));
        if last - first + 1 == ids.len() && self.pooling.is_none() {
            let rows = self.gradients[first..=last].iter().zip(&self.hessians[first..=last]);
            for ((pair, &id), (&gradient, &hessian)) in grad_hess.iter_mut().zip(ids).zip(rows) {
                *pair = round_pair(gradient * factors[0], hessian * factors[1], noise(id));
            }
        } else {
            let mut gradients = [0.0; 256];
            let mut hessians = [0.0; 256];
            for (ids, grad_hess) in ids.chunks(256).zip(grad_hess.chunks_mut(256)) {
                self.gather(ids, &mut gradients, &mut hessians);
                let rows = gradients.iter().zip(&hessians);
                for ((pair, &id), (&gradient, &hessian)) in grad_hess.iter_mut().zip(ids).zip(rows)
                {
                    *pair = round_pair(gradient * factors[0], hessian * factors[1], noise(id));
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
            let placement = &Placement::whole(rows);
            let exact = Gradients { gradients: &gradients, hessians: &hessians, scale, may_be_heavy: true, pooling: None, placement };
            let ids: Vec<u32> = (0..rows as u32).step_by(every).collect();
            let mut first = None;
            for (_, level) in pml_tensor::internal::simd::levels() {
                let scale = exact.scale_for(exact.magnitudes(level, &ids).unwrap(), ids.len());
                let mut grad_hess = vec![0; ids.len()];
                let sums = exact.quantize(level, scale, 5, &ids, &mut grad_hess).unwrap();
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
