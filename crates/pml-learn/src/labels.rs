//! What a pipeline predicts.

use crate::Estimator;
use crate::models::objective_of;
use pml_frame::internal::labelled_rows;
use pml_frame::{Classes, Dataset};
use pml_model::metrics::{Metric, RegressionLoss, likeliest};
use pml_model::{Error, ErrorKind, OutputKind, Result, Target};
use std::sync::Arc;

/// Users see classes in sorted order. An estimator of two classes always has the positive one
/// second, so that its raw score, constraints and metrics all speak of that class.
#[derive(Clone, Debug, Default)]
pub(crate) struct Labels {
    pub(crate) target: Option<String>,
    pub(crate) classes: Option<Classes>,
    /// What is predicted, unless that is a number or classes. It is saved with the estimator.
    pub(crate) other_kind: Option<OutputKind>,
    /// The column of a ranker's queries.
    pub(crate) query: Option<String>,
    /// With several targets, those of each.
    pub(crate) targets: Vec<Arc<Labels>>,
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
            None => self.other_kind.unwrap_or(OutputKind::Number),
        }
    }

    /// Whether each row is scored against one column.
    pub(crate) fn has_one_target(&self) -> bool {
        matches!(self.other_kind, None | Some(OutputKind::Ranking))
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
        match self.output_kind() {
            OutputKind::Number => {}
            OutputKind::Classes(_) => return vec![LogLoss, Accuracy, Auc, AveragePrecision],
            OutputKind::Ranking => return vec![Metric::Ndcg, Metric::Map, Metric::Mrr],
            OutputKind::Clusters(_) => return vec![Metric::Inertia, Metric::Silhouette],
            OutputKind::Anomaly => return vec![Metric::OutlierShare],
            OutputKind::Embedding(_) => return vec![Metric::ExplainedVariance],
            _ => return Vec::new(),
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
        if !self.has_one_target() {
            return Err(self.lacks_one_target("comparing with one column"));
        }
        if self.output_kind() == OutputKind::Ranking {
            return self.encode_grades(data, column);
        }
        let Some(classes) = &self.classes else { return data.regression_target(column) };
        let target = classes.encode(data, column)?;
        if !self.is_swapped {
            return Ok(target);
        }
        let swapped: Vec<u32> = target.values().iter().map(|&class| 1 - class as u32).collect();
        Target::classes(&swapped, 2)
    }

    fn encode_grades(&self, data: &Dataset, column: &str) -> Result<Target> {
        let Some(query) = &self.query else {
            let message =
                "an imported ranker does not know its queries; name their column with query";
            return Err(Error::new(ErrorKind::Setting, message));
        };
        let grades = data.regression_target(column)?;
        let named = labelled_rows(data, query)?;
        if let Some(row) = (0..data.rows()).find(|&row| named.get(row) != Some(&row)) {
            let error = Error::new(ErrorKind::Data, "the query is missing; every row needs one");
            return Err(data.locate(error.in_column(query).at_row(row as u64 + 1)));
        }
        let queries = data.clone().with_groups(query)?.groups().unwrap_or_default().to_vec();
        Target::grades(grades.values().into(), queries)
            .map_err(|error| data.locate(error.in_column(column)))
    }

    /// For a `purpose` that only a model of one target can serve.
    pub(crate) fn lacks_one_target(&self, purpose: &str) -> Error {
        let has = if self.targets.is_empty() { "none" } else { "several; choose one with target" };
        Error::new(
            ErrorKind::Setting,
            format!("{purpose} needs a model of one target, and this one has {has}"),
        )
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
