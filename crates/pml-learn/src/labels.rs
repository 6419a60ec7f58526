//! What a pipeline predicts.

use crate::Estimator;
use crate::models::objective_of;
use pml_frame::{Classes, Dataset};
use pml_model::metrics::{Metric, RegressionLoss, likeliest};
use pml_model::{Error, ErrorKind, OutputKind, Result, Target};

/// Users see classes in sorted order. An estimator of two classes always has the positive one
/// second, so that its raw score, constraints and metrics all speak of that class.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels {
    pub(crate) target: Option<String>,
    pub(crate) classes: Option<Classes>,
    /// Whether the first of two classes is the positive one.
    pub(crate) is_swapped: bool,
    pub(crate) threshold: Option<f64>,
    /// It is saved with the estimator, and copied from there.
    pub(crate) objective: Option<RegressionLoss>,
    /// The levels, if there are several quantiles. They are saved with their estimators.
    pub(crate) quantiles: Vec<f64>,
    /// The level of the interval that was asked for. It is not saved.
    pub(crate) interval: Option<f64>,
    /// The probability from which a class is in the set of that level.
    pub(crate) min_set_probability: f64,
}

impl Labels {
    /// The same labels, for the predictions of `estimator`.
    pub(crate) fn predicted_by(self, estimator: &dyn Estimator) -> Self {
        Self { objective: objective_of(estimator), ..self }
    }

    pub(crate) fn output_kind(&self) -> OutputKind {
        match &self.classes {
            Some(classes) => OutputKind::Classes(classes.count()),
            None => OutputKind::Number,
        }
    }

    pub(crate) fn is_binary(&self) -> bool {
        self.output_kind() == OutputKind::Classes(2)
    }

    /// What a regressor is scored by.
    pub(crate) fn loss(&self) -> RegressionLoss {
        self.objective.unwrap_or(RegressionLoss::Squared)
    }

    /// The metrics that suit the predictions, the loss first.
    pub(crate) fn metrics(&self) -> Vec<Metric> {
        use Metric::{Accuracy, Auc, AveragePrecision, LogLoss, Mae, R2, Rmse};
        if let OutputKind::Classes(_) = self.output_kind() {
            return vec![LogLoss, Accuracy, Auc, AveragePrecision];
        }
        // With several quantiles or an interval, coverage means the share between two bounds.
        let mut own = self.loss().metrics().to_vec();
        own.retain(|&metric| metric != Metric::Coverage || self.range_width() == 0);
        let general = [Rmse, Mae, R2].into_iter().filter(|metric| !own.contains(metric));
        own.iter().copied().chain(general).collect()
    }

    pub(crate) fn width(&self) -> usize {
        self.output_kind().width()
    }

    /// How many numbers a regressor gives besides its prediction: its quantiles, then its bounds.
    pub(crate) fn range_width(&self) -> usize {
        let has_bounds = self.interval.is_some() && self.classes.is_none();
        self.quantiles.len() + if has_bounds { 2 } else { 0 }
    }

    pub(crate) fn positive(&self) -> usize {
        usize::from(!self.is_swapped)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if !self.is_binary() && (self.is_swapped || self.threshold.is_some()) {
            return Err(Error::new(
                ErrorKind::Setting,
                "positive and threshold need a target of two classes",
            ));
        }
        match self.threshold {
            Some(threshold) if !(threshold > 0.0 && threshold < 1.0) => {
                Err(Error::setting("threshold", threshold, "between 0 and 1"))
            }
            _ => Ok(()),
        }
    }

    /// The named column, in the estimator's order of classes.
    pub(crate) fn encode(&self, data: &Dataset, column: &str) -> Result<Target> {
        let Some(classes) = &self.classes else { return data.regression_target(column) };
        let target = classes.encode(data, column)?;
        if !self.is_swapped {
            return Ok(target);
        }
        let swapped: Vec<u32> = target.values().iter().map(|&class| 1 - class as u32).collect();
        Target::classes(&swapped, 2)
    }

    /// Turns rows of probabilities from the estimator's order into the user's, or back.
    pub(crate) fn reorder(&self, values: &mut [f64]) {
        if self.is_swapped {
            values.chunks_exact_mut(2).for_each(<[f64]>::reverse);
        }
    }

    /// The least probability at which the positive one of two classes is predicted.
    pub(crate) fn threshold_or_default(&self) -> f64 {
        // An even chance goes to the first class.
        self.threshold.unwrap_or(if self.is_swapped { 0.5 } else { 0.5_f64.next_up() })
    }

    /// The class to predict, with both it and `probabilities` in the user's order.
    pub(crate) fn choose(&self, probabilities: &[f64]) -> usize {
        match self.threshold {
            Some(threshold) if probabilities[self.positive()] >= threshold => self.positive(),
            Some(_) => 1 - self.positive(),
            None => likeliest(probabilities),
        }
    }
}
