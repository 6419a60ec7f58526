//! L-BFGS, for a penalty without L1.
//!
//! It starts from the inverse covariance of the columns, so their correlations cost no steps, and
//! least squares takes one. Where that matrix is too large, it starts from their variances.

use super::gram::Cholesky;
use super::objective::Point;
use super::problem::Problem;
use super::search::{Stopping, line_search};
use super::settings::Penalty;
use crate::kernels::{add_multiple, dot};
use pml_model::Result;
use std::collections::VecDeque;

/// The steps that are remembered.
const MEMORY: usize = 12;

/// A step, and the change of the gradient along it.
struct Pair {
    step: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

/// Approximates the inverse of one output's hessian.
enum Preconditioner {
    Full(Cholesky),
    Diagonal(Vec<f64>),
}

impl Preconditioner {
    fn new(problem: &Problem<'_>, start: &Point, l2: f64) -> Self {
        let curvature = start.curvature.max(1e-100);
        if let Some(covariance) = &problem.covariance {
            return Self::Full(Cholesky::new(covariance, curvature, l2));
        }
        // With more sparse columns than rows, most directions feel only the penalty, which is the same
        // for all. Scaling them apart would cost steps.
        let design = &problem.objective.design;
        let mut variances: Vec<f64> = design.columns.iter().map(|column| column.variance).collect();
        let sparse = &mut variances[design.dense..];
        if sparse.len() > design.rows() && !problem.is_spooled() {
            sparse.fill(sparse.iter().sum::<f64>() / sparse.len() as f64);
        }
        let columns = variances.iter().map(|variance| curvature * variance + l2);
        Self::Diagonal(columns.chain([curvature]).map(f64::recip).collect())
    }

    fn apply(&self, vector: &mut [f64], width: usize) {
        for own in vector.chunks_mut(width) {
            match self {
                Self::Full(factor) => factor.solve(own),
                Self::Diagonal(inverses) => {
                    own.iter_mut().zip(inverses).for_each(|(value, inverse)| *value *= inverse)
                }
            }
        }
    }
}

/// Moves `point` towards the minimum, and returns whether it got there.
pub(super) fn minimize(
    problem: &Problem<'_>,
    penalty: Penalty,
    point: &mut Point,
    stopping: &Stopping<'_>,
) -> Result<bool> {
    let objective = &problem.objective;
    let width = objective.width();
    let preconditioner = Preconditioner::new(problem, point, penalty.l2);
    let mut pairs: VecDeque<Pair> = VecDeque::new();
    let mut gradient = objective.smooth_gradient(point, penalty);
    for iteration in stopping.iterations() {
        let direction = direction(&gradient, &pairs, &preconditioner, width);
        let gain = -dot(&direction, &gradient);
        if gain <= stopping.least_gain {
            return Ok(true);
        }
        let Some(next) = line_search(problem, penalty, point, &direction, gain)? else {
            return Ok(true);
        };
        let next_gradient = objective.smooth_gradient(&next, penalty);
        let step = difference(&next.parameters, &point.parameters);
        let change = difference(&next_gradient, &gradient);
        let curvature = dot(&step, &change);
        if curvature > 0.0 {
            pairs.truncate(MEMORY - 1);
            pairs.push_front(Pair { step, change, curvature });
        }
        *point = next;
        gradient = next_gradient;
        stopping.report(iteration)?;
    }
    Ok(false)
}

/// The two-loop recursion. The newest of `pairs` comes first.
fn direction(
    gradient: &[f64],
    pairs: &VecDeque<Pair>,
    preconditioner: &Preconditioner,
    width: usize,
) -> Vec<f64> {
    let mut direction: Vec<f64> = gradient.iter().map(|value| -value).collect();
    let mut factors = Vec::new();
    for pair in pairs {
        let factor = dot(&pair.step, &direction) / pair.curvature;
        add_multiple(&mut direction, &pair.change, -factor);
        factors.push(factor);
    }
    preconditioner.apply(&mut direction, width);
    if let Some(newest) = pairs.front() {
        let mut solved = newest.change.clone();
        preconditioner.apply(&mut solved, width);
        let scale = newest.curvature / dot(&solved, &newest.change);
        direction.iter_mut().for_each(|value| *value *= scale);
    }
    for (pair, factor) in pairs.iter().zip(factors).rev() {
        let undone = dot(&pair.change, &direction) / pair.curvature;
        add_multiple(&mut direction, &pair.step, factor - undone);
    }
    direction
}

fn difference(now: &[f64], before: &[f64]) -> Vec<f64> {
    now.iter().zip(before).map(|(now, before)| now - before).collect()
}
