//! The losses, as functions of a row's raw scores, and their links.

use super::settings::{LinearObjective, LinearSettings};
use libm::{exp, log, log1p, pow};
use pml_model::internal::Weights;
use pml_model::metrics::RegressionLoss;
use pml_model::{Error, ErrorKind, OutputKind, Result, TrainingData};

/// The share at which a class starts that no row has.
const LEAST_PRIOR: f64 = 1e-12;
/// Squares of larger targets would overflow when summed.
const MAX_TARGET: f64 = 1e100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Loss {
    Squared,
    /// With a log link, and a variance power from 1 (Poisson) to 2 (gamma).
    Tweedie(f64),
    Logistic,
    Softmax(usize),
}

/// The loss that `settings` give a regressor.
pub fn regression_loss(settings: &LinearSettings) -> RegressionLoss {
    match settings.objective_or_default() {
        LinearObjective::Squared => RegressionLoss::Squared,
        LinearObjective::Poisson => RegressionLoss::Poisson,
        LinearObjective::Gamma => RegressionLoss::Gamma,
        LinearObjective::Tweedie => RegressionLoss::Tweedie(settings.tweedie_power_or_default()),
    }
}

impl Loss {
    pub(super) fn new(settings: &LinearSettings, kind: OutputKind) -> Result<Self> {
        let refusal = |kind, message: &str| Err(Error::new(kind, message));
        match (kind.class_count(), settings.objective_or_default()) {
            (Some(_), _) if settings.objective().is_some() => refusal(
                ErrorKind::Setting,
                "objective is for regression, but the target is classes",
            ),
            (Some(..2), _) => refusal(ErrorKind::Data, "a classifier needs two classes or more"),
            (Some(2), _) => Ok(Self::Logistic),
            (Some(classes), _) => Ok(Self::Softmax(classes)),
            (None, LinearObjective::Squared) => Ok(Self::Squared),
            (None, LinearObjective::Poisson) => Ok(Self::Tweedie(1.0)),
            (None, LinearObjective::Gamma) => Ok(Self::Tweedie(2.0)),
            (None, LinearObjective::Tweedie) => {
                Ok(Self::Tweedie(settings.tweedie_power_or_default()))
            }
        }
    }

    /// The raw scores of a row.
    pub(super) fn outputs(self) -> usize {
        if let Self::Softmax(classes) = self { classes } else { 1 }
    }

    /// Fails on a target that it cannot take.
    pub(super) fn check_targets(self, targets: &[f64]) -> Result<()> {
        let (least, need) = match self {
            Self::Tweedie(2.0) => {
                (f64::MIN_POSITIVE, "the gamma loss needs targets above 0, up to 1e100")
            }
            Self::Tweedie(_) => (0.0, "this loss needs targets from 0 to 1e100"),
            _ => (-MAX_TARGET, "targets must be from -1e100 to 1e100"),
        };
        let is_outside = |target: &f64| !(least..=MAX_TARGET).contains(target);
        let Some(first) = targets.iter().position(is_outside) else { return Ok(()) };
        let count = targets.iter().filter(|target| is_outside(target)).count();
        let message = format!("{need}, but {count} are not; the first is {:?}", targets[first]);
        Err(Error::new(ErrorKind::Data, message).at_row(first as u64 + 1))
    }

    /// The best constant raw scores.
    pub(super) fn intercepts(self, data: &TrainingData) -> Result<Vec<f64>> {
        let targets = data.target().values();
        let mean = |value: &dyn Fn(f64) -> f64| {
            Weights(data.weights()).mean(data.rows(), |row| value(targets[row]))
        };
        let log_share =
            |class: usize| log(mean(&|target| f64::from(target == class as f64)).max(LEAST_PRIOR));
        Ok(match self {
            Self::Squared => vec![mean(&|target| target)],
            Self::Tweedie(_) => match mean(&|target| target) {
                0.0 => {
                    return Err(Error::new(
                        ErrorKind::Data,
                        "every target is 0, which a log link cannot reach",
                    ));
                }
                mean => vec![log(mean)],
            },
            Self::Logistic => vec![log_share(1) - log_share(0)],
            Self::Softmax(classes) => {
                let logs: Vec<f64> = (0..classes).map(log_share).collect();
                let centre = logs.iter().sum::<f64>() / classes as f64;
                logs.iter().map(|log| log - centre).collect()
            }
        })
    }

    /// The least that [`Self::of_row`] can be for this target. The difference is half the deviance.
    pub(super) fn saturated(self, target: f64) -> f64 {
        match self {
            Self::Tweedie(_) if target == 0.0 => 0.0,
            Self::Tweedie(1.0) => target - target * log(target),
            Self::Tweedie(2.0) => log(target) + 1.0,
            Self::Tweedie(power) => pow(target, 2.0 - power) / ((power - 1.0) * (2.0 - power)),
            _ => 0.0,
        }
    }

    /// A row's loss. Replaces its `scores` by the first derivatives, and writes the second ones.
    #[inline]
    pub(super) fn of_row(self, target: f64, scores: &mut [f64], hessians: &mut [f64]) -> f64 {
        let score = scores[0];
        let (loss, gradient, hessian) = match self {
            Self::Squared => (0.5 * (score - target) * (score - target), score - target, 1.0),
            Self::Tweedie(1.0) => {
                let mean = exp(score);
                (mean - target * score, mean - target, mean)
            }
            Self::Tweedie(2.0) => {
                let ratio = target * exp(-score);
                (score + ratio, 1.0 - ratio, ratio)
            }
            Self::Tweedie(power) => {
                let rising = exp((2.0 - power) * score);
                let falling = target * exp((1.0 - power) * score);
                let loss = rising / (2.0 - power) + falling / (power - 1.0);
                (loss, rising - falling, (2.0 - power) * rising + (power - 1.0) * falling)
            }
            Self::Logistic => {
                let sign = 2.0 * target - 1.0;
                let odds = exp(-score.abs());
                let miss = if sign * score < 0.0 { 1.0 } else { odds } / (1.0 + odds);
                (
                    log1p(odds) + (-sign * score).max(0.0),
                    -sign * miss,
                    odds / ((1.0 + odds) * (1.0 + odds)),
                )
            }
            Self::Softmax(_) => {
                let own = scores[target as usize];
                let loss = softmax(scores) - own;
                hessians
                    .iter_mut()
                    .zip(&*scores)
                    .for_each(|(hessian, share)| *hessian = share * (1.0 - share));
                scores[target as usize] -= 1.0;
                return loss;
            }
        };
        scores[0] = gradient;
        hessians[0] = hessian;
        loss
    }

    /// Replaces the raw scores at the front of `row` by its predictions.
    pub(super) fn apply_link(self, row: &mut [f64]) {
        match self {
            Self::Squared => {}
            Self::Tweedie(_) => row[0] = exp(row[0]).clamp(f64::MIN_POSITIVE, f64::MAX),
            Self::Logistic => {
                row[1] = std::mem::take(&mut row[0]);
                softmax(row);
            }
            Self::Softmax(_) => _ = softmax(row),
        }
    }
}

/// Replaces `scores` by probabilities, and returns the logarithm of the sum of their powers.
fn softmax(scores: &mut [f64]) -> f64 {
    let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    scores.iter_mut().for_each(|score| *score = exp(*score - highest));
    let total: f64 = scores.iter().sum();
    scores.iter_mut().for_each(|power| *power /= total);
    highest + log(total)
}
