//! Correcting a classifier's probabilities on held-out rows.

use super::HeldOut;
use pml_model::{Result, Stateful};

/// Keeps the logarithm of a probability finite.
pub const MIN_PROBABILITY: f64 = 1e-15;
/// A slope of zero or less would undo or reverse the model's ranking.
const MIN_SLOPE: f64 = 1e-3;
const MAX_NEWTON_STEPS: usize = 100;
const MAX_HALVINGS: i32 = 30;

/// Temperature scaling with a bias for each class: `softmax(slope * log(p) + intercepts)`. For two
/// classes this is Platt scaling.
#[derive(Clone, Stateful)]
#[stateful(kind = "calibration", check = Self::check)]
pub(crate) struct Calibration {
    slope: f64,
    /// In the estimator's order of classes.
    #[stateful(values)]
    intercepts: Vec<f64>,
}

impl Calibration {
    /// Minimises the log loss of the `held_out` rows.
    pub(crate) fn fit(held_out: &HeldOut, classes: usize) -> Self {
        let problem = Problem::new(held_out, classes);
        let mut best = Self { slope: 1.0, intercepts: vec![0.0; classes] };
        let mut at_best = problem.derivatives(&best);
        for _ in 0..MAX_NEWTON_STEPS {
            let step = at_best.newton_step(best.slope);
            let better = (0..MAX_HALVINGS).find_map(|halvings| {
                let moved = best.moved(&step, libm::ldexp(1.0, -halvings));
                let found = problem.derivatives(&moved);
                (found.loss <= at_best.loss).then_some((moved, found))
            });
            let Some((moved, found)) = better else { break };
            let has_converged = at_best.loss - found.loss <= 1e-9 * found.loss;
            (best, at_best) = (moved, found);
            if has_converged {
                break;
            }
        }
        best
    }

    fn moved(&self, step: &Self, length: f64) -> Self {
        let intercepts = self.intercepts.iter().zip(&step.intercepts);
        Self {
            slope: self.slope + length * step.slope,
            intercepts: intercepts.map(|(now, step)| now + length * step).collect(),
        }
    }

    pub(crate) fn classes(&self) -> usize {
        self.intercepts.len()
    }

    /// Corrects rows of probabilities.
    pub(crate) fn apply(&self, probabilities: &mut [f64]) {
        for row in probabilities.chunks_exact_mut(self.classes()) {
            row.iter_mut().for_each(|value| *value = logarithm(*value));
            self.softmax(row);
        }
    }

    /// Corrects attributions of shape `[N, raw scores, width]`, whose last column is the base.
    pub(crate) fn apply_to_attributions(&self, values: &mut [f64], width: usize) {
        let shifts = match self.intercepts[..] {
            [negative, positive] => vec![positive - negative],
            _ => self.intercepts.clone(),
        };
        for (row, shift) in values.chunks_exact_mut(width).zip(shifts.iter().cycle()) {
            row.iter_mut().for_each(|value| *value *= self.slope);
            row[width - 1] += shift;
        }
    }

    /// Turns a row's logarithms into its corrected probabilities.
    fn softmax(&self, row: &mut [f64]) {
        for (value, intercept) in row.iter_mut().zip(&self.intercepts) {
            *value = self.slope * *value + intercept;
        }
        let highest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        row.iter_mut().for_each(|value| *value = libm::exp(*value - highest));
        let total: f64 = row.iter().sum();
        row.iter_mut().for_each(|value| *value /= total);
    }

    fn check(&self) -> Result<(), &'static str> {
        let is_sound = self.slope > 0.0 && self.intercepts.iter().all(|value| value.is_finite());
        is_sound.then_some(()).ok_or("its slope must be positive, and its intercepts finite")
    }
}

fn logarithm(probability: f64) -> f64 {
    libm::log(probability.max(MIN_PROBABILITY))
}

struct Problem<'a> {
    held_out: &'a HeldOut,
    logarithms: Vec<f64>,
    /// The probability that a row of each class should get. As in Platt's method it is below 1, so
    /// that classes which never overlap still give a finite slope.
    aims: Vec<f64>,
}

/// The loss, its gradient and its Hessian. The Hessian among the intercepts is replaced by a
/// diagonal that bounds it, so a step takes time in proportion to the classes.
struct Derivatives {
    loss: f64,
    slope_gradient: f64,
    slope_hessian: f64,
    by_class: Vec<InterceptDerivatives>,
}

#[derive(Clone, Copy, Default)]
struct InterceptDerivatives {
    gradient: f64,
    hessian: f64,
    with_slope: f64,
}

impl<'a> Problem<'a> {
    fn new(held_out: &'a HeldOut, classes: usize) -> Self {
        let mut counts = vec![0.0; classes];
        held_out.weighted().for_each(|at| counts[held_out.targets[at] as usize] += 1.0);
        Self {
            held_out,
            logarithms: held_out.predicted.iter().copied().map(logarithm).collect(),
            aims: counts.iter().map(|rows| (rows + 1.0) / (rows + 2.0)).collect(),
        }
    }

    fn derivatives(&self, calibration: &Calibration) -> Derivatives {
        let classes = self.aims.len();
        let by_class = vec![InterceptDerivatives::default(); classes];
        let mut sums = Derivatives { loss: 0.0, slope_gradient: 0.0, slope_hessian: 0.0, by_class };
        let mut probabilities = vec![0.0; classes];
        for (at, logarithms) in self.logarithms.chunks_exact(classes).enumerate() {
            let weight = self.held_out.weight(at);
            let truth = self.held_out.targets[at] as usize;
            let other_aim = (1.0 - self.aims[truth]) / (classes - 1) as f64;
            probabilities.copy_from_slice(logarithms);
            calibration.softmax(&mut probabilities);
            let mean: f64 = probabilities.iter().zip(logarithms).map(|(p, log)| p * log).sum();
            for (class, own) in sums.by_class.iter_mut().enumerate() {
                let p = probabilities[class];
                let centred = logarithms[class] - mean;
                let aim = if class == truth { self.aims[truth] } else { other_aim };
                sums.loss -= weight * aim * libm::log(p.max(f64::MIN_POSITIVE));
                sums.slope_gradient += weight * (p - aim) * centred;
                sums.slope_hessian += weight * p * centred * centred;
                own.gradient += weight * (p - aim);
                own.hessian += weight * 2.0 * p * (1.0 - p);
                own.with_slope += weight * p * centred;
            }
        }
        sums
    }
}

impl Derivatives {
    /// The step from a calibration of this `slope`.
    fn newton_step(&self, slope: f64) -> Calibration {
        // Without it, a class that is never predicted would take a step of any length.
        let damping = 1e-6 * self.loss + f64::MIN_POSITIVE;
        let mut gradient = self.slope_gradient;
        let mut hessian = self.slope_hessian + damping;
        for class in &self.by_class {
            gradient -= class.with_slope * class.gradient / (class.hessian + damping);
            hessian -= class.with_slope * class.with_slope / (class.hessian + damping);
        }
        let slope_step = (-gradient / hessian).max(MIN_SLOPE - slope);
        let intercept_step = |class: &InterceptDerivatives| {
            -(class.gradient + class.with_slope * slope_step) / (class.hessian + damping)
        };
        Calibration {
            slope: slope_step,
            intercepts: self.by_class.iter().map(intercept_step).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use pml_tensor::Rng;

    #[test]
    fn it_finds_the_slope_and_intercepts_that_made_the_classes() {
        for intercepts in [vec![0.0, -2.0], vec![0.0, 1.0, -1.0]] {
            let classes = intercepts.len();
            let truth = Calibration { slope: 0.5, intercepts };
            let mut rng = Rng::new(1);
            let mut held_out = HeldOut::default();
            for _ in 0..20_000 {
                let mut row: Vec<f64> = (0..classes).map(|_| rng.uniform().powi(3)).collect();
                let total: f64 = row.iter().sum();
                row.iter_mut().for_each(|value| *value /= total);
                held_out.predicted.extend(&row);
                truth.apply(&mut row);
                let mut draw = rng.uniform();
                let class = row.iter().position(|p| {
                    draw -= p;
                    draw < 0.0
                });
                held_out.targets.push(class.unwrap() as f64);
            }
            let found = Calibration::fit(&held_out, classes);
            assert!((found.slope - 0.5).abs() < 0.03, "{}", found.slope);
            for (own, wanted) in found.intercepts.iter().zip(&truth.intercepts) {
                assert!((own - found.intercepts[0] - wanted).abs() < 0.1, "{:?}", found.intercepts);
            }
        }
    }
}
