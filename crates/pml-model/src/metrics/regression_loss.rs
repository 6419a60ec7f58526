//! The losses that a regressor can minimise, as scores.

use super::{Metric, Rows};
use crate::{Error, ErrorKind, Result, Target};

/// Enough halvings to narrow a range down to the precision of an `f64`.
const BISECTIONS: usize = 53;

/// What a regressor minimises, with its parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum RegressionLoss {
    /// Squared error.
    Squared,
    /// Absolute error.
    Absolute,
    /// The Huber loss, with its delta: finite and above 0.
    Huber(f64),
    /// The pinball loss, with its quantile: between 0 and 1.
    Quantile(f64),
    /// The Poisson deviance.
    Poisson,
    /// The gamma deviance.
    Gamma,
    /// The Tweedie deviance, with its variance power: between 1 and 2.
    Tweedie(f64),
}

impl RegressionLoss {
    /// Its name as the setting `objective`, such as `quantile`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Squared => "squared",
            Self::Absolute => "absolute",
            Self::Huber(_) => "huber",
            Self::Quantile(_) => "quantile",
            Self::Poisson => "poisson",
            Self::Gamma => "gamma",
            Self::Tweedie(_) => "tweedie",
        }
    }

    /// The name of its parameter as a setting, and the value.
    pub fn parameter(self) -> Option<(&'static str, f64)> {
        match self {
            Self::Huber(delta) => Some(("huber_delta", delta)),
            Self::Quantile(quantile) => Some(("quantile", quantile)),
            Self::Tweedie(power) => Some(("tweedie_power", power)),
            Self::Squared | Self::Absolute | Self::Poisson | Self::Gamma => None,
        }
    }

    /// The metrics that tell how well it was minimised, the loss itself first.
    pub fn metrics(self) -> &'static [Metric] {
        match self {
            Self::Squared => &[Metric::Rmse],
            Self::Absolute => &[Metric::Mae],
            Self::Huber(_) => &[Metric::HuberLoss],
            Self::Quantile(_) => &[Metric::PinballLoss, Metric::Coverage],
            Self::Poisson => &[Metric::PoissonDeviance],
            Self::Gamma => &[Metric::GammaDeviance],
            Self::Tweedie(_) => &[Metric::TweedieDeviance],
        }
    }

    /// Like [`Metric::score`], but it also scores its own [`metrics`](Self::metrics).
    ///
    /// ```
    /// use pml_model::Target;
    /// use pml_model::metrics::{Metric, RegressionLoss};
    ///
    /// let truth = Target::numbers(vec![1.0, 6.0])?;
    /// let loss = RegressionLoss::Quantile(0.75);
    /// assert_eq!(loss.score(Metric::PinballLoss, &truth, &[5.0, 2.0], None)?, Some(2.0));
    /// # Ok::<(), pml_model::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Metric::score`], and if the loss's parameter is out of range.
    pub fn score(
        self,
        metric: Metric,
        truth: &Target,
        predicted: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Option<f64>> {
        self.check()?;
        metric.score_under(self, truth, predicted, weights)
    }

    /// The one prediction for all rows that has the least loss: their mean, median, quantile or
    /// Huber estimate. `None` if no row has weight.
    ///
    /// # Errors
    /// For classes, or if the lengths differ.
    pub fn best_constant(self, truth: &Target, weights: Option<&[f64]>) -> Result<Option<f64>> {
        self.check()?;
        if truth.class_count().is_some() {
            let message = format!("the loss {} is for regression", self.name());
            return Err(Error::new(ErrorKind::Setting, message));
        }
        let rows = Rows::new(truth, truth.values(), weights)?;
        let constant = match self {
            Self::Absolute => weighted_quantile(&rows, 0.5),
            Self::Quantile(quantile) => weighted_quantile(&rows, quantile),
            Self::Huber(delta) => huber_estimate(&rows, delta),
            Self::Squared | Self::Poisson | Self::Gamma | Self::Tweedie(_) => {
                rows.mean(|row| rows.truth[row])
            }
        };
        Ok(Some(constant).filter(|constant| !constant.is_nan()))
    }

    fn check(self) -> Result<()> {
        let (low, high, must_be) = match self {
            Self::Quantile(_) => (0.0, 1.0, "between 0 and 1"),
            Self::Tweedie(_) => (1.0, 2.0, "between 1 and 2"),
            _ => (0.0, f64::INFINITY, "finite and above 0"),
        };
        match self.parameter() {
            Some((name, value)) if !(value > low && value < high) => {
                Err(Error::setting(name, value, must_be))
            }
            _ => Ok(()),
        }
    }

    /// The loss of one row, or NaN outside the range of a deviance.
    pub(super) fn of_row(self, truth: f64, predicted: f64) -> f64 {
        let error = truth - predicted;
        match self {
            Self::Squared => error * error,
            Self::Absolute => error.abs(),
            Self::Huber(delta) => {
                let squared_part = error.abs().min(delta);
                squared_part * (error.abs() - squared_part / 2.0)
            }
            Self::Quantile(quantile) => error * if error > 0.0 { quantile } else { quantile - 1.0 },
            _ if truth < 0.0 || predicted <= 0.0 => f64::NAN,
            Self::Poisson if truth == 0.0 => 2.0 * predicted,
            Self::Poisson => 2.0 * (truth * libm::log(truth / predicted) - error),
            Self::Gamma if truth == 0.0 => f64::NAN,
            Self::Gamma => 2.0 * (libm::log(predicted / truth) + error / predicted),
            Self::Tweedie(power) => {
                let saturated = libm::pow(truth, 2.0 - power) / ((1.0 - power) * (2.0 - power));
                let cross = truth * libm::pow(predicted, 1.0 - power) / (1.0 - power);
                2.0 * (saturated - cross + libm::pow(predicted, 2.0 - power) / (2.0 - power))
            }
        }
    }
}

/// The least target that has `quantile` of the weight at or below it.
fn weighted_quantile(rows: &Rows<'_>, quantile: f64) -> f64 {
    let weighted = (0..rows.truth.len()).map(|row| (rows.truth[row], rows.weight(row)));
    let mut sorted: Vec<(f64, f64)> = weighted.filter(|&(_, weight)| weight > 0.0).collect();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let wanted = quantile * sorted.iter().map(|&(_, weight)| weight).sum::<f64>();
    let mut reached = 0.0;
    for (target, weight) in sorted {
        reached += weight;
        if reached >= wanted {
            return target;
        }
    }
    f64::NAN
}

/// Where the clipped errors cancel out, which is within `delta` of the median.
fn huber_estimate(rows: &Rows<'_>, delta: f64) -> f64 {
    let mut estimate = weighted_quantile(rows, 0.5);
    let mut step = delta;
    for _ in 0..BISECTIONS {
        step /= 2.0;
        let pull = rows.mean(|row| (rows.truth[row] - estimate).clamp(-delta, delta));
        if pull == 0.0 {
            break;
        }
        estimate += step.copysign(pull);
    }
    estimate
}

#[cfg(test)]
mod tests {
    use super::RegressionLoss::*;
    use super::*;

    const PREDICTED: [f64; 5] = [1.5, 2.0, 3.0, 9.0, 12.0];
    const WEIGHTS: [f64; 5] = [1.0, 2.0, 0.5, 3.0, 1.0];

    fn truth() -> Target {
        Target::numbers(vec![0.5, 2.0, 4.0, 7.0, 30.0]).unwrap()
    }

    fn own_score(loss: RegressionLoss, truth: &Target, predicted: &[f64]) -> Option<f64> {
        loss.score(loss.metrics()[0], truth, predicted, Some(&WEIGHTS)).unwrap()
    }

    #[test]
    fn losses_match_scikit_learn() {
        // From `sklearn.metrics`, and for Huber from `scipy.special.huber`.
        let cases = [
            (Quantile(0.9), 2.313333333333333),
            (Huber(1.5), 4.3),
            (Poisson, 2.863247190105368),
            (Gamma, 0.30020190366509764),
            (Tweedie(1.3), 1.324808328265204),
        ];
        for (loss, expected) in cases {
            let found = own_score(loss, &truth(), &PREDICTED).unwrap();
            assert!((found - expected).abs() < 1e-12, "{loss:?}: {found} is not {expected}");
        }
        let covered = Quantile(0.9).score(Metric::Coverage, &truth(), &PREDICTED, Some(&WEIGHTS));
        assert_eq!(covered.unwrap(), Some(6.0 / 7.5));
    }

    #[test]
    fn no_constant_beats_the_best_one() {
        let losses = [Squared, Absolute, Huber(3.0), Quantile(0.9), Poisson, Gamma, Tweedie(1.3)];
        for loss in losses {
            let score = |constant: f64| own_score(loss, &truth(), &[constant; 5]).unwrap();
            let best = loss.best_constant(&truth(), Some(&WEIGHTS)).unwrap().unwrap();
            for other in (1..=3100).map(|step| f64::from(step) / 100.0) {
                assert!(score(best) <= score(other) + 1e-12, "{loss:?}: {other} beats {best}");
            }
            assert_eq!(loss.best_constant(&truth(), Some(&[0.0; 5])).unwrap(), None);
        }
    }

    #[test]
    fn a_deviance_has_no_meaning_outside_its_range() {
        let zeros = Target::numbers(vec![0.0; 5]).unwrap();
        assert_eq!(own_score(Poisson, &zeros, &[2.0; 5]), Some(4.0));
        assert_eq!(own_score(Tweedie(1.5), &zeros, &[4.0; 5]), Some(8.0));
        assert_eq!(own_score(Gamma, &zeros, &PREDICTED), None);
        assert_eq!(own_score(Poisson, &truth(), &[-1.0; 5]), None);
        let negative = Target::numbers(vec![-1.0, 2.0]).unwrap();
        let score = |weights| Metric::PoissonDeviance.score(&negative, &[2.0; 2], weights).unwrap();
        assert_eq!((score(None), score(Some(&[0.0, 1.0]))), (None, Some(0.0)));
    }

    #[test]
    fn a_missing_or_bad_parameter_is_an_error() {
        assert!(Metric::PinballLoss.score(&truth(), &PREDICTED, None).is_err());
        assert!(Huber(1.0).score(Metric::PinballLoss, &truth(), &PREDICTED, None).is_err());
        for loss in [Huber(-1.0), Huber(f64::NAN), Quantile(1.0), Tweedie(2.0)] {
            assert!(loss.best_constant(&truth(), None).is_err(), "{loss:?}");
        }
    }
}
