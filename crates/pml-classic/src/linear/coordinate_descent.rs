//! Proximal Newton steps, for a penalty with L1: coordinate descent on a quadratic model of the loss,
//! as in glmnet (Friedman, Hastie and Tibshirani, 2010). Each output has a model of its own.

use super::design::Design;
use super::gram::{Gram, MAX_COLUMNS};
use super::loss::Loss;
use super::objective::Point;
use super::problem::Problem;
use super::search::{Stopping, line_search};
use super::settings::Penalty;
use crate::kernels::{add_multiple, dot};
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::internal::parallel;

/// Sweeps end once the largest gain of a coordinate is this share of the first sweep's.
const SWEEP_TOLERANCE: f64 = 1e-5;
/// A step may visit about this many values.
const MAX_STEP_WORK: usize = 1 << 28;

/// Moves `point` towards the minimum, and returns whether it got there.
pub(super) fn minimize(
    problem: &Problem<'_>,
    penalty: Penalty,
    point: &mut Point,
    stopping: &Stopping<'_>,
) -> Result<bool> {
    let objective = &problem.objective;
    let only_l1 = Penalty { l2: 0.0, ..penalty };
    for iteration in stopping.iterations() {
        let outputs = 0..objective.loss.outputs();
        let step = |output| newton_step(problem, penalty, point, output);
        let steps: Result<Vec<_>> = match problem.is_spooled() {
            true => outputs.map(step).collect(),
            false => {
                parallel::map(objective.design.is_large(), outputs, step).into_iter().collect()
            }
        };
        let direction = steps?.concat();
        let mut target = point.parameters.clone();
        add_multiple(&mut target, &direction, 1.0);
        let gain = objective.penalty_at(&point.parameters, only_l1)
            - objective.penalty_at(&target, only_l1)
            - dot(&direction, &objective.smooth_gradient(point, penalty));
        if gain <= stopping.least_gain {
            return Ok(true);
        }
        let Some(next) = line_search(problem, penalty, point, &direction, gain)? else {
            return Ok(true);
        };
        *point = next;
        stopping.report(iteration)?;
    }
    Ok(false)
}

/// The step to the minimum of one output's quadratic model.
fn newton_step(
    problem: &Problem<'_>,
    penalty: Penalty,
    point: &Point,
    output: usize,
) -> Result<Vec<f64>> {
    let objective = &problem.objective;
    let design = &objective.design;
    let own = output * objective.width()..(output + 1) * objective.width();
    let start = &point.parameters[own.clone()];
    let gradient = point.gradient[own].to_vec();
    Ok(match &problem.covariance {
        Some(gram) if objective.loss == Loss::Squared => {
            descend(&mut ByGram { gram, gradient }, start, penalty)
        }
        Some(_) => descend(
            &mut ByGram { gram: &problem.hessian(point, output)?, gradient },
            start,
            penalty,
        ),
        None if problem.is_spooled() => {
            let message = format!(
                "l1 takes up to {MAX_COLUMNS} features and levels where the table is not held in \
                 memory, and this one has {}; use l2",
                design.columns.len()
            );
            return Err(Error::new(ErrorKind::Setting, message));
        }
        None => {
            let hessians = point.hessians[output..].iter().step_by(objective.loss.outputs());
            let hessians = hessians.copied().collect();
            let mut step = descend(&mut ByRows::new(design, hessians, gradient), start, penalty);
            let sparse = design.columns.iter().zip(&step).skip(design.dense);
            let centring: f64 =
                sparse.map(|(column, change)| column.mean * column.scale * change).sum();
            step[design.columns.len()] += centring;
            step
        }
    })
}

/// A quadratic function whose coordinates move one at a time.
trait Quadratic {
    /// The values that a sweep over all coordinates visits.
    fn sweep_work(&self) -> usize;
    fn curvature(&self, at: usize) -> f64;
    fn slope(&mut self, at: usize) -> f64;
    /// Must follow [`Self::slope`] of the same coordinate.
    fn shift(&mut self, at: usize, change: f64);
}

/// The step from `start`. A sweep over all coordinates is followed by some over those that are not zero.
fn descend(model: &mut impl Quadratic, start: &[f64], penalty: Penalty) -> Vec<f64> {
    let all: Vec<usize> = (0..start.len()).collect();
    let mut values = start.to_vec();
    let mut sweeps_left = (MAX_STEP_WORK / model.sweep_work()).clamp(30, 10_000);
    let least_gain = SWEEP_TOLERANCE * sweep(model, &mut values, &all, penalty);
    while sweeps_left > 0 {
        let active: Vec<usize> = all.iter().copied().filter(|&at| values[at] != 0.0).collect();
        while sweeps_left > 1 && sweep(model, &mut values, &active, penalty) > least_gain {
            sweeps_left -= 1;
        }
        sweeps_left -= 1;
        if sweep(model, &mut values, &all, penalty) <= least_gain {
            break;
        }
    }
    add_multiple(&mut values, start, -1.0);
    values
}

/// Sets each of the `coordinates` to its best value, and returns the largest gain.
fn sweep(
    model: &mut impl Quadratic,
    values: &mut [f64],
    coordinates: &[usize],
    penalty: Penalty,
) -> f64 {
    let mut largest_gain = 0.0f64;
    for &at in coordinates {
        let Penalty { l1, l2 } =
            if at + 1 == values.len() { Penalty { l1: 0.0, l2: 0.0 } } else { penalty };
        let curvature = model.curvature(at);
        let pull = curvature * values[at] - model.slope(at);
        let best = (pull.abs() - l1).max(0.0).copysign(pull) / (curvature + l2);
        let change = best - values[at];
        if change != 0.0 && change.is_finite() {
            model.shift(at, change);
            values[at] = best;
            largest_gain = largest_gain.max((curvature + l2) * change * change);
        }
    }
    largest_gain
}

/// Covariance updates: a move costs by the columns.
struct ByGram<'a> {
    gram: &'a Gram,
    gradient: Vec<f64>,
}

impl Quadratic for ByGram<'_> {
    fn sweep_work(&self) -> usize {
        self.gram.values.len()
    }

    fn curvature(&self, at: usize) -> f64 {
        self.gram.line(at)[at]
    }

    fn slope(&mut self, at: usize) -> f64 {
        self.gradient[at]
    }

    fn shift(&mut self, at: usize, change: f64) {
        add_multiple(&mut self.gradient, self.gram.line(at), change);
    }
}

/// Residual updates: a move costs by the column's values. Sparse columns are not centred, so the
/// intercept that it finds is that of uncentred ones.
struct ByRows<'a> {
    design: &'a Design<'a>,
    hessians: Vec<f64>,
    gradient: Vec<f64>,
    curvatures: Vec<f64>,
    /// How far each row's gradient has moved.
    moved: Vec<f64>,
    /// The last dense column that was read.
    values: Vec<f64>,
}

impl<'a> ByRows<'a> {
    fn new(design: &'a Design<'a>, hessians: Vec<f64>, mut gradient: Vec<f64>) -> Self {
        let total = gradient[design.columns.len()];
        for (slope, column) in gradient.iter_mut().zip(&design.columns).skip(design.dense) {
            *slope += column.mean * column.scale * total;
        }
        let zeros = vec![0.0; design.rows()];
        let mut model = Self {
            design,
            hessians,
            gradient,
            curvatures: Vec::new(),
            moved: zeros.clone(),
            values: zeros,
        };
        for at in 0..model.gradient.len() {
            let mut sum = 0.0;
            model.read(at);
            visit(design, at, &model.values, |row, value| {
                sum += model.hessians[row] * value * value
            });
            model.curvatures.push(sum);
        }
        model
    }

    fn read(&mut self, at: usize) {
        match self.design.columns.get(at) {
            Some(column) if at < self.design.dense => column.write(0, &mut self.values),
            Some(_) => {}
            None => self.values.fill(1.0),
        }
    }
}

/// Calls `each` with the rows and values of a column, which are the `dense` ones unless it is sparse.
fn visit(design: &Design<'_>, at: usize, dense: &[f64], mut each: impl FnMut(usize, f64)) {
    match design.columns.get(at).filter(|_| at >= design.dense) {
        Some(column) => column.stored().for_each(|(row, value)| each(row, value * column.scale)),
        None => dense.iter().enumerate().for_each(|(row, &value)| each(row, value)),
    }
}

impl Quadratic for ByRows<'_> {
    fn sweep_work(&self) -> usize {
        self.design.stored() + self.design.rows()
    }

    fn curvature(&self, at: usize) -> f64 {
        self.curvatures[at]
    }

    fn slope(&mut self, at: usize) -> f64 {
        self.read(at);
        let mut slope = self.gradient[at];
        visit(self.design, at, &self.values, |row, value| slope += value * self.moved[row]);
        slope
    }

    fn shift(&mut self, at: usize, change: f64) {
        visit(self.design, at, &self.values, |row, value| {
            self.moved[row] += change * value * self.hessians[row]
        });
    }
}
