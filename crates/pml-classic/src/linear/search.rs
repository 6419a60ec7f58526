//! What both solvers share: the penalty, the line search, and when to stop.

use super::objective::{Objective, Point};
use super::problem::Problem;
use super::settings::Penalty;
use crate::kernels::add_multiple;
use pml_model::internal::TimeLimit;
use pml_model::{Monitor, Progress, Result};

/// A step must gain this share of what it promised (Armijo's rule).
const SUFFICIENT_GAIN: f64 = 1e-4;
const MAX_SHRINKINGS: usize = 30;

pub(super) struct Stopping<'a> {
    /// A step that promises no more than this is not taken.
    pub(super) least_gain: f64,
    pub(super) max_iterations: usize,
    pub(super) monitor: &'a Monitor,
    pub(super) time_limit: TimeLimit,
}

impl Stopping<'_> {
    /// The steps that there is time for, and at least one.
    pub(super) fn iterations(&self) -> impl Iterator<Item = usize> {
        (0..self.max_iterations).take_while(|&step| step == 0 || !self.time_limit.is_reached())
    }

    pub(super) fn report(&self, iteration: usize) -> Result<()> {
        self.monitor.report(&Progress::new("solving", iteration + 1, self.max_iterations))
    }
}

impl Objective<'_> {
    pub(super) fn penalty_at(&self, parameters: &[f64], Penalty { l1, l2 }: Penalty) -> f64 {
        self.coefficients(parameters).map(|value| l1 * value.abs() + 0.5 * l2 * value * value).sum()
    }

    /// The gradient of the loss and the L2 penalty.
    pub(super) fn smooth_gradient(&self, point: &Point, penalty: Penalty) -> Vec<f64> {
        let mut gradient = point.gradient.clone();
        for (own, parameters) in
            gradient.chunks_mut(self.width()).zip(point.parameters.chunks(self.width()))
        {
            add_multiple(&mut own[..self.width() - 1], parameters, penalty.l2);
        }
        gradient
    }
}

/// Backtracks along `direction`, of which a whole step promises `gain`. `None` if rounding hides
/// whatever is left to gain.
pub(super) fn line_search(
    problem: &Problem<'_>,
    penalty: Penalty,
    start: &Point,
    direction: &[f64],
    gain: f64,
) -> Result<Option<Point>> {
    let objective = &problem.objective;
    let value = |point: &Point| point.loss + objective.penalty_at(&point.parameters, penalty);
    let before = value(start);
    let mut step = 1.0;
    for _ in 0..MAX_SHRINKINGS {
        let mut parameters = start.parameters.clone();
        add_multiple(&mut parameters, direction, step);
        let point = problem.evaluate(parameters)?;
        let rise = value(&point) - before;
        if rise < -SUFFICIENT_GAIN * step * gain {
            return Ok(Some(point));
        }
        if step * gain < 1e-15 * before {
            break;
        }
        // The least of a parabola through what is known, unless the loss overflowed.
        let share = 0.5 * step * gain / (rise + step * gain);
        step *= if share.is_nan() { 0.1 } else { share.clamp(0.1, 0.5) };
    }
    Ok(None)
}
