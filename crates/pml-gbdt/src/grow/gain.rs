//! Leaf values and split gains, and the kernel that scores every candidate split of a feature.

use super::histogram::BinBlock;
use super::sums::Sums;
use crate::scale::GradientScale;
use crate::settings::ResolvedSettings;
use fearless_simd::{f32x16, i32x16, prelude::*};

/// The values that a leaf may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Bounds {
    pub(crate) fn within(limit: Option<f64>) -> Self {
        let high = limit.unwrap_or(f64::INFINITY);
        Self { low: -high, high }
    }
}

/// The Newton step: the value that lowers a leaf's penalised loss the most.
pub(crate) fn leaf_value(
    gradient: f64,
    hessian: f64,
    settings: &ResolvedSettings,
    bounds: Bounds,
) -> f64 {
    let hessian_l2 = hessian + settings.l2;
    // The L1 penalty is a soft threshold on the gradient.
    let descent = (gradient.abs() - settings.l1).max(0.0).copysign(-gradient);
    if hessian_l2 > 0.0 { descent / hessian_l2 } else { 0.0 }.clamp(bounds.low, bounds.high)
}

/// A node as the search sees it.
#[derive(Clone, Copy)]
pub(crate) struct NodeStats<'a> {
    pub(crate) settings: &'a ResolvedSettings,
    pub(crate) sums: Sums,
    pub(crate) scale: GradientScale,
    pub(crate) bounds: Bounds,
}

impl NodeStats<'_> {
    pub(crate) fn value(&self, sums: Sums) -> f64 {
        let gradient = self.sum_gradients(sums);
        let hessian = self.sum_hessians(sums);
        leaf_value(gradient, hessian, self.settings, self.bounds)
    }

    /// The gain of sending `left` one way and the rest the other, in full precision.
    pub(crate) fn gain(&self, left: Sums, extra_l2: f64) -> f64 {
        self.leaf_gain(left, extra_l2) + self.leaf_gain(self.sums - left, extra_l2)
            - self.leaf_gain(self.sums, 0.0)
    }

    /// What a [`Scorer`] would give for leaving the node unsplit.
    pub(crate) fn unsplit_score(&self) -> f32 {
        (self.leaf_gain(self.sums, 0.0) / self.scale.gradient * self.hessian_l2()
            / self.scale.gradient) as f32
    }

    /// The node's hessian with its L2 penalty; never zero.
    pub(crate) fn hessian_l2(&self) -> f64 {
        (self.sum_hessians(self.sums) + self.settings.l2).max(self.scale.hessian)
    }

    fn sum_gradients(&self, sums: Sums) -> f64 {
        f64::from(sums.gradient) * self.scale.gradient
    }

    fn sum_hessians(&self, sums: Sums) -> f64 {
        f64::from(sums.hessian) * self.scale.hessian
    }

    /// Twice the fall in loss from giving these rows their best value.
    fn leaf_gain(&self, sums: Sums, extra_l2: f64) -> f64 {
        let gradient = self.sum_gradients(sums);
        let hessian = self.sum_hessians(sums);
        let ResolvedSettings { l1, l2, .. } = *self.settings;
        let value = leaf_value(gradient, hessian + extra_l2, self.settings, self.bounds);
        -value * (2.0 * gradient + (hessian + extra_l2 + l2) * value) - 2.0 * l1 * value.abs()
    }
}

/// Ranks a node's candidates in `f32`. Gradients stay in steps and hessians are taken as shares of
/// the node's, so that the size of the target does not matter.
#[derive(Clone, Copy)]
pub(crate) struct Scorer {
    total: Sums,
    hessian_share: f32,
    l2: f32,
    l1: f32,
    low: f32,
    high: f32,
    min_rows: i32,
    min_hessian: i32,
    is_constrained: bool,
}

/// A score for each bin of a feature.
pub(crate) type Scores = [[f32; 16]; 16];

/// The score of a candidate that breaks a rule.
pub(crate) const FORBIDDEN: f32 = f32::NEG_INFINITY;

impl Scorer {
    pub(crate) fn new(node: &NodeStats<'_>, extra_l2: f64) -> Self {
        let NodeStats { settings, scale, bounds, .. } = *node;
        let hessian_l2 = node.hessian_l2();
        let l2 = ((settings.l2 + extra_l2) / hessian_l2) as f32;
        let min_hessian = (settings.min_leaf_hessian / scale.hessian).ceil() as i32;
        Self {
            total: node.sums,
            hessian_share: (scale.hessian / hessian_l2) as f32,
            l2,
            l1: (settings.l1 / scale.gradient) as f32,
            low: (bounds.low * hessian_l2 / scale.gradient) as f32,
            high: (bounds.high * hessian_l2 / scale.gradient) as f32,
            min_rows: settings.min_leaf_rows as i32,
            // Without a penalty, a side with no hessian would divide by zero.
            min_hessian: min_hessian.max(i32::from(l2 < 1e-12)),
            is_constrained: settings.l1 > 0.0 || bounds != Bounds::within(None),
        }
    }

    /// Scores sending each of `lefts`, with `shift` added, to the left, and returns the best score.
    /// A `direction` of 1 or -1 forbids a right side that is lower or higher than the left.
    #[inline(always)]
    pub(crate) fn score<S: Simd>(
        &self,
        simd: S,
        lefts: &[BinBlock],
        shift: Sums,
        direction: i8,
        scores: &mut Scores,
    ) -> f32 {
        let forbidden = f32x16::splat(simd, FORBIDDEN);
        let all = |value: i32| i32x16::splat(simd, value);
        let is_constrained = self.is_constrained || direction != 0;
        let mut best = forbidden;
        for (left, scores) in lefts.iter().zip(scores) {
            let gradients = i32x16::load_array_ref(simd, &left.gradients) + shift.gradient;
            let hessians = i32x16::load_array_ref(simd, &left.hessians) + shift.hessian;
            let rows = i32x16::load_array_ref(simd, &left.rows) + shift.rows;
            let right_hessians = all(self.total.hessian) - hessians;
            let mut allowed = rows.min(all(self.total.rows) - rows).simd_ge(self.min_rows)
                & hessians.min(right_hessians).simd_ge(self.min_hessian);
            let left_gradient: f32x16<S> = gradients.to_float();
            let right_gradient: f32x16<S> = (all(self.total.gradient) - gradients).to_float();
            let left_hessian_l2 = hessians.to_float::<f32x16<S>>() * self.hessian_share + self.l2;
            let right_hessian_l2 =
                right_hessians.to_float::<f32x16<S>>() * self.hessian_share + self.l2;
            let score = if is_constrained {
                let (left_value, left_gain) = self.constrained_leaf(left_gradient, left_hessian_l2);
                let (right_value, right_gain) =
                    self.constrained_leaf(right_gradient, right_hessian_l2);
                allowed &= ((right_value - left_value) * f32::from(direction)).simd_ge(0.0);
                left_gain + right_gain
            } else {
                // The sum of G² / (H + l2) over both sides, in one division.
                (left_gradient * left_gradient * right_hessian_l2
                    + right_gradient * right_gradient * left_hessian_l2)
                    / (left_hessian_l2 * right_hessian_l2)
            };
            let score = allowed.select(score, forbidden);
            best = score.simd_gt(best).select(score, best);
            score.store_array(scores);
        }
        best.reduce_max()
    }

    /// The value and the gain of a leaf under the L1 penalty and the bounds.
    #[inline(always)]
    fn constrained_leaf<S: Simd>(
        &self,
        gradient: f32x16<S>,
        hessian_l2: f32x16<S>,
    ) -> (f32x16<S>, f32x16<S>) {
        let free = (gradient.abs() - self.l1).max(0.0).copysign(-gradient) / hessian_l2;
        let value = free.max_precise(self.low).min_precise(self.high);
        (value, -value * (gradient * 2.0 + hessian_l2 * value) - value.abs() * (2.0 * self.l1))
    }
}

/// The first bin that has `score`.
#[inline(always)]
pub(crate) fn bin_with_score<S: Simd>(simd: S, scores: &Scores, score: f32) -> usize {
    for (index, block) in scores.iter().enumerate() {
        let equal = f32x16::load_array_ref(simd, block).simd_eq(score).to_bitmask();
        if equal != 0 {
            return index * 16 + equal.trailing_zeros() as usize;
        }
    }
    0
}
