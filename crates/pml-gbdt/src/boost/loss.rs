//! The loss being minimised: its range, its start and its value.

use super::statistics::{Weighted, huber_centre, inlier_range, mean, quantile};
use super::{CHUNK_ROWS, Objective};
use crate::labels::Labels;
use crate::math::{exp, ln};
use crate::{GbdtSettings, Link, RegressionObjective};
use fearless_simd::dispatch;
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::level;
use std::sync::Arc;

/// Squares of larger targets would overflow when summed.
const LARGEST_TARGET: f64 = 1e100;
/// LightGBM's safeguard for Poisson steps: the hessian is taken this far ahead.
pub(super) const POISSON_CAUTION: f64 = 0.7;

/// Fails on a target that squared error cannot take.
pub fn check_squared_targets(targets: &[f64]) -> Result<()> {
    Loss::Squared.check_range(targets)
}

#[derive(Clone)]
pub(super) enum Loss {
    Squared,
    Absolute,
    Quantile(f64),
    Huber(f64),
    Poisson,
    Gamma,
    Tweedie(f64),
    Logistic,
    Softmax(usize),
    Custom(Arc<dyn Objective>),
}

fn weighted(data: Labels<'_>) -> impl Iterator<Item = Weighted> + Clone {
    let weight = move |row: usize| data.weights.map_or(1.0, |weights| weights[row]);
    let rows = data.targets().iter().enumerate();
    rows.map(move |(row, &target)| (target, weight(row))).filter(|&(_, weight)| weight > 0.0)
}

impl Loss {
    pub(super) fn choose(
        settings: &GbdtSettings,
        custom: Option<&Arc<dyn Objective>>,
        data: Labels<'_>,
    ) -> Result<Self> {
        use RegressionObjective as Built;
        let conflict = |message: &str| Err(Error::new(ErrorKind::Setting, message));
        Ok(match (data.target.class_count(), settings.objective(), custom) {
            (_, Some(_), Some(_)) => {
                return conflict("give objective or your own Objective, not both");
            }
            (Some(_), Some(_), _) => {
                return conflict(
                    "objective is for regression; leave it out, or set task to regression",
                );
            }
            (Some(3..), _, Some(_)) => {
                return conflict("your own Objective can serve two classes at most");
            }
            (_, _, Some(custom)) => Self::Custom(custom.clone()),
            (Some(classes @ 3..), ..) => Self::Softmax(classes),
            (Some(_), ..) => Self::Logistic,
            (_, None | Some(Built::Squared), _) => Self::Squared,
            (_, Some(Built::Absolute), _) => Self::Absolute,
            (_, Some(Built::Quantile), _) => Self::Quantile(settings.quantile().unwrap_or(0.5)),
            (_, Some(Built::Huber), _) => {
                Self::Huber(settings.huber_delta().unwrap_or_else(|| spread(data)))
            }
            (_, Some(Built::Poisson), _) => Self::Poisson,
            (_, Some(Built::Gamma), _) => Self::Gamma,
            (_, Some(Built::Tweedie), _) => Self::Tweedie(settings.tweedie_power().unwrap_or(1.5)),
        })
    }

    /// The settings that name this loss.
    pub(super) fn settings(&self) -> GbdtSettings {
        let named = |objective| GbdtSettings::new().with_objective(objective);
        match *self {
            Self::Squared => named(RegressionObjective::Squared),
            Self::Absolute => named(RegressionObjective::Absolute),
            Self::Quantile(share) => named(RegressionObjective::Quantile).with_quantile(share),
            Self::Huber(delta) => named(RegressionObjective::Huber).with_huber_delta(delta),
            Self::Poisson => named(RegressionObjective::Poisson),
            Self::Gamma => named(RegressionObjective::Gamma),
            Self::Tweedie(power) => named(RegressionObjective::Tweedie).with_tweedie_power(power),
            Self::Logistic | Self::Softmax(_) | Self::Custom(_) => GbdtSettings::new(),
        }
    }

    pub(super) fn outputs(&self) -> usize {
        if let Self::Softmax(classes) = *self { classes } else { 1 }
    }

    pub(super) fn link(&self, is_classifier: bool) -> Link {
        match self {
            Self::Softmax(_) => Link::Softmax,
            _ if is_classifier => Link::Logistic,
            Self::Poisson | Self::Gamma | Self::Tweedie(_) => Link::Exp,
            Self::Custom(custom) => custom.link(),
            _ => Link::Identity,
        }
    }

    /// Fails on a target that this loss cannot take.
    pub(super) fn check_range(&self, targets: &[f64]) -> Result<()> {
        let (least, need) = match self {
            Self::Poisson => (0.0, "the poisson objective needs targets from 0 to 1e100"),
            Self::Tweedie(_) => (0.0, "the tweedie objective needs targets from 0 to 1e100"),
            Self::Gamma => {
                (f64::MIN_POSITIVE, "the gamma objective needs targets above 0, up to 1e100")
            }
            _ => (-LARGEST_TARGET, "targets must be from -1e100 to 1e100"),
        };
        let is_outside = |target: &f64| !(least..=LARGEST_TARGET).contains(target);
        let Some(first) = targets.iter().position(is_outside) else { return Ok(()) };
        let count = targets.iter().filter(|t| is_outside(t)).count();
        let value = targets[first];
        let message = format!("{need}, but {count} are not; the first is {value:?}");
        Err(Error::new(ErrorKind::Data, message).at_row(first as u64 + 1))
    }

    /// The best constant raw score for each output.
    pub(super) fn start(&self, data: Labels<'_>) -> Result<Vec<f64>> {
        let rows = weighted(data);
        if let Some(classes) = data.target.class_count() {
            let mut totals = vec![0.0; classes];
            rows.clone().for_each(|(class, weight)| totals[class as usize] += weight);
            if totals.iter().filter(|&&total| total > 0.0).count() < 2 {
                let message = "the target has only one class, and a classifier needs two or more";
                return Err(Error::new(ErrorKind::Data, message));
            }
            let all: f64 = totals.iter().sum();
            let logs: Vec<f64> =
                totals.iter().map(|total| libm::log((total / all).max(1e-12))).collect();
            match self {
                Self::Logistic => return Ok(vec![logs[1] - logs[0]]),
                Self::Softmax(_) => return Ok(logs),
                _ => {}
            }
        }
        let start = match self {
            Self::Custom(custom) => custom.start(data.targets()),
            Self::Squared => {
                // A mean that wild targets have dragged away would take many rounds to undo.
                let (low, high) = inlier_range(data.targets()).unwrap_or((f64::MIN, f64::MAX));
                mean(rows.map(|(target, weight)| (target.clamp(low, high), weight)))
            }
            _ => self
                .centre(&mut rows.clone().collect::<Vec<_>>())
                .unwrap_or_else(|| libm::log(mean(rows))),
        };
        if !start.is_finite() {
            let message = "the objective has no finite starting score; is every target 0?";
            return Err(Error::new(ErrorKind::Data, message));
        }
        Ok(vec![start])
    }

    /// Whether no target can make a row's gradient large.
    pub(super) fn bounds_gradients(&self) -> bool {
        match self {
            Self::Absolute | Self::Quantile(_) | Self::Huber(_) => true,
            Self::Logistic | Self::Softmax(_) => true,
            Self::Squared | Self::Poisson | Self::Gamma | Self::Tweedie(_) | Self::Custom(_) => {
                false
            }
        }
    }

    /// A leaf's Newton `step`, cut short where it would pass the leaf's least loss.
    ///
    /// Under a log link the step grows with the ratio of the leaf's targets to its predictions, and
    /// the best value only with the logarithm of that ratio, which the step itself gives away.
    pub(super) fn without_overshoot(&self, step: f64) -> f64 {
        let best = match *self {
            Self::Poisson => libm::log1p(exp(POISSON_CAUTION) * step),
            Self::Tweedie(power) => {
                libm::log1p((2.0 - power) * step) - libm::log1p((1.0 - power) * step)
            }
            _ => return step,
        };
        // `best` is infinite or NaN where all targets are 0.
        if best.abs() < step.abs() { best } else { step }
    }

    /// Whether leaves take [`Self::centre`] of their residuals, since a Newton step says too little.
    pub(super) fn centres_leaves(&self) -> bool {
        matches!(self, Self::Absolute | Self::Quantile(_) | Self::Huber(_))
    }

    pub(super) fn centre(&self, residuals: &mut [Weighted]) -> Option<f64> {
        match *self {
            _ if residuals.is_empty() => None,
            Self::Absolute => Some(quantile(residuals, 0.5)),
            Self::Quantile(share) => Some(quantile(residuals, share)),
            Self::Huber(delta) => Some(huber_centre(residuals, delta)),
            _ => None,
        }
    }

    /// The name of what [`Self::mean`] gives.
    pub(super) fn score_name(&self) -> &'static str {
        match self {
            Self::Squared => "rmse",
            Self::Absolute => "mae",
            Self::Quantile(_) => "pinball_loss",
            Self::Huber(_) => "huber_loss",
            Self::Poisson | Self::Gamma | Self::Tweedie(_) => "deviance",
            Self::Logistic | Self::Softmax(_) => "log_loss",
            Self::Custom(_) => "loss",
        }
    }

    /// The weighted mean loss of one row in `every`, or for squared errors its root. `raw` gives a
    /// row's score for an output.
    pub(super) fn mean(
        &self,
        data: Labels<'_>,
        every: usize,
        raw: impl Fn(usize, usize) -> f64 + Sync,
    ) -> f64 {
        let targets = data.targets();
        let span = CHUNK_ROWS / 4 * every;
        let parts = parallel::map(true, (0..data.rows()).step_by(span), |first| {
            let rows = || (first..data.rows().min(first + span)).step_by(every);
            let mut losses: Vec<f64> = rows().map(|row| targets[row]).collect();
            // Against the true class's score, softmax needs nothing but sums over the outputs.
            let own =
                |row: usize| if self.outputs() > 1 { raw(row, targets[row] as usize) } else { 0.0 };
            let scores = |output| rows().map(|row| raw(row, output) - own(row)).collect::<Vec<_>>();
            let scores: Vec<Vec<f64>> = (0..self.outputs()).map(scores).collect();
            dispatch!(level(), _ => self.replace_targets(&mut losses, &scores));
            let weights = rows().map(|row| data.weights.map_or(1.0, |weights| weights[row]));
            weights.zip(losses).fold([0.0; 2], |[sum, total], (weight, loss)| {
                [sum + weight * loss, total + weight]
            })
        });
        let [sum, total] = [0, 1].map(|at| parts.iter().map(|part| part[at]).sum::<f64>());
        if matches!(self, Self::Squared) { (sum / total).sqrt() } else { sum / total }
    }

    /// Replaces each row's target by its loss.
    #[inline(always)]
    fn replace_targets(&self, rows: &mut [f64], scores: &[Vec<f64>]) {
        macro_rules! each_row {
            ($scores:expr, |$target:ident, $score:pat_param| $loss:expr) => {
                for (row, &$score) in rows.iter_mut().zip($scores) {
                    let $target = *row;
                    *row = $loss;
                }
            };
        }
        let first = &scores[0];
        match *self {
            Self::Squared => each_row!(first, |target, score| (target - score) * (target - score)),
            Self::Absolute => each_row!(first, |target, score| (target - score).abs()),
            Self::Quantile(share) => each_row!(first, |target, score| (target - score)
                * (share - f64::from(target <= score))),
            Self::Huber(delta) => each_row!(first, |target, score| {
                let error = (target - score).abs();
                error.min(delta) * (error - error.min(delta) / 2.0)
            }),
            Self::Poisson => each_row!(first, |target, score| 2.0
                * (target * (ln(target.max(1e-300)) - score - 1.0) + exp(score))),
            Self::Gamma => each_row!(first, |target, score| 2.0
                * (score - ln(target) + target * exp(-score) - 1.0)),
            Self::Tweedie(power) => each_row!(first, |target, score| {
                let one = 1.0 - power;
                let two = 2.0 - power;
                let own = target * exp(one * ln(target.max(1e-300))) / (one * two);
                2.0 * (own - target * exp(one * score) / one + exp(two * score) / two)
            }),
            Self::Logistic => each_row!(first, |target, score| ln(
                1.0 + exp(if target > 0.0 { -score } else { score })
            )),
            Self::Softmax(_) => {
                rows.fill(0.0);
                for scores in scores {
                    each_row!(scores, |sum, score| sum + exp(score));
                }
                each_row!(first, |sum, _| ln(sum));
            }
            Self::Custom(ref custom) => {
                each_row!(first, |target, score| custom.loss(target, score))
            }
        }
    }
}

/// The median absolute deviation, or where most targets are equal, the mean one.
fn spread(data: Labels<'_>) -> f64 {
    let mut rows: Vec<Weighted> = weighted(data).collect();
    let median = quantile(&mut rows, 0.5);
    rows.iter_mut().for_each(|(value, _)| *value = (*value - median).abs());
    let candidates = [quantile(&mut rows, 0.5), mean(rows.iter().copied())];
    candidates.into_iter().find(|&spread| spread > 0.0).unwrap_or(1.0)
}
