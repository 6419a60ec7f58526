//! What a leaf is worth, and the kernel that scores every candidate split of a feature.

use super::Units;
use super::histogram::{Cells, Sums};
use crate::settings::Resolved;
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

/// The value that lowers a leaf's penalised loss the most.
pub(crate) fn leaf_value(gradient: f64, hessian: f64, settings: &Resolved, bounds: Bounds) -> f64 {
    let curvature = hessian + settings.l2;
    let pull = (gradient.abs() - settings.l1).max(0.0).copysign(-gradient);
    if curvature > 0.0 { pull / curvature } else { 0.0 }.clamp(bounds.low, bounds.high)
}

/// A node as the search sees it.
#[derive(Clone, Copy)]
pub(crate) struct NodeSums<'a> {
    pub(crate) settings: &'a Resolved,
    pub(crate) sums: Sums,
    pub(crate) units: Units,
    pub(crate) bounds: Bounds,
}

impl NodeSums<'_> {
    pub(crate) fn value(&self, sums: Sums) -> f64 {
        let (gradient, hessian) = self.real(sums);
        leaf_value(gradient, hessian, self.settings, self.bounds)
    }

    /// The gain of sending `left` one way and the rest the other, in full precision.
    pub(crate) fn gain(&self, left: Sums, extra_l2: f64) -> f64 {
        self.worth(left, extra_l2) + self.worth(self.sums - left, extra_l2)
            - self.worth(self.sums, 0.0)
    }

    /// What a [`Scorer`] would give for leaving the node whole.
    pub(crate) fn whole_score(&self) -> f32 {
        (self.worth(self.sums, 0.0) / self.units.gradient * self.curvature() / self.units.gradient)
            as f32
    }

    /// The node's hessian with its L2 penalty; never zero.
    pub(crate) fn curvature(&self) -> f64 {
        (self.real(self.sums).1 + self.settings.l2).max(self.units.hessian)
    }

    fn real(&self, sums: Sums) -> (f64, f64) {
        (
            f64::from(sums.gradient) * self.units.gradient,
            f64::from(sums.hessian) * self.units.hessian,
        )
    }

    /// Twice the fall in loss from giving these rows their best value.
    fn worth(&self, sums: Sums, extra_l2: f64) -> f64 {
        let (gradient, hessian) = self.real(sums);
        let Resolved { l1, l2, .. } = *self.settings;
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
    pub(crate) fn new(node: &NodeSums<'_>, extra_l2: f64) -> Self {
        let NodeSums { settings, units, bounds, .. } = *node;
        let curvature = node.curvature();
        let l2 = ((settings.l2 + extra_l2) / curvature) as f32;
        let min_hessian = (settings.min_leaf_hessian / units.hessian).ceil() as i32;
        Self {
            total: node.sums,
            hessian_share: (units.hessian / curvature) as f32,
            l2,
            l1: (settings.l1 / units.gradient) as f32,
            low: (bounds.low * curvature / units.gradient) as f32,
            high: (bounds.high * curvature / units.gradient) as f32,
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
        lefts: &[Cells],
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
            let left_pull: f32x16<S> = gradients.to_float();
            let right_pull: f32x16<S> = (all(self.total.gradient) - gradients).to_float();
            let left_curve = hessians.to_float::<f32x16<S>>() * self.hessian_share + self.l2;
            let right_curve = right_hessians.to_float::<f32x16<S>>() * self.hessian_share + self.l2;
            let score = if is_constrained {
                let (left_value, left_worth) = self.constrained(left_pull, left_curve);
                let (right_value, right_worth) = self.constrained(right_pull, right_curve);
                allowed &= ((right_value - left_value) * f32::from(direction)).simd_ge(0.0);
                left_worth + right_worth
            } else {
                (left_pull * left_pull * right_curve + right_pull * right_pull * left_curve)
                    / (left_curve * right_curve)
            };
            let score = allowed.select(score, forbidden);
            best = score.simd_gt(best).select(score, best);
            score.store_array(scores);
        }
        best.reduce_max()
    }

    #[inline(always)]
    fn constrained<S: Simd>(
        &self,
        gradient: f32x16<S>,
        curve: f32x16<S>,
    ) -> (f32x16<S>, f32x16<S>) {
        let free = (gradient.abs() - self.l1).max(0.0).copysign(-gradient) / curve;
        let value = free.max_precise(self.low).min_precise(self.high);
        (value, -value * (gradient * 2.0 + curve * value) - value.abs() * (2.0 * self.l1))
    }
}
