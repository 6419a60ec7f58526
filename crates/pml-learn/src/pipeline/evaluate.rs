//! Scoring a pipeline against the truth.

use super::{Pipeline, Predictions};
use crate::evaluation::{Evaluation, ScoredOn, baseline_warning, best_constant};
use crate::models::has_rough_probabilities;
use pml_frame::internal::with_optional_column;
use pml_frame::{ColumnType, Dataset, ReadOptions};
use pml_model::{Error, ErrorKind, Result, Target};

/// `options` for reading the rows that `pipeline` scores, with their weights, their queries and their
/// `target`. Without that one, they are the pipeline's own targets.
pub fn labeled_read_options(
    pipeline: &Pipeline,
    options: &ReadOptions,
    target: Option<&str>,
    weight: Option<&str>,
) -> ReadOptions {
    let label_type = |own: &Pipeline| match own.classes() {
        Some(classes) => classes.column_type(),
        None if own.output_kind().is_unsupervised() => ColumnType::Text,
        None => ColumnType::Float,
    };
    let of_targets = pipeline.targets().iter().map(|own| (own.target(), label_type(own)));
    let others = [
        (target.or(pipeline.target()), label_type(pipeline)),
        (pipeline.query(), ColumnType::Text),
        (weight, ColumnType::Float),
    ];
    let known =
        of_targets.chain(others).filter_map(|(name, column_type)| Some((name?, column_type)));
    known.fold(pipeline.read_options(options), |options, (name, own)| {
        options.with_known_column(name, own)
    })
}

/// `options`, but with the targets and the queries of `pipeline` read only if they are there.
pub fn with_optional_truth(pipeline: &Pipeline, options: ReadOptions) -> ReadOptions {
    let targets = pipeline.targets().iter().chain([pipeline]).filter_map(Pipeline::target);
    targets.chain(pipeline.query()).fold(options, with_optional_column)
}

impl Predictions {
    /// Compares with the column `target` of the table that was scored, under the table's weights.
    ///
    /// # Errors
    /// If the column is absent, has a missing value or an unknown class, or has other rows.
    pub fn evaluate(&self, data: &Dataset, target: &str) -> Result<Evaluation> {
        let mut predicted = self.flat().to_vec();
        self.labels.reorder(&mut predicted);
        let truth = self.labels.encode(data, target)?;
        Evaluation::new(&self.labels, &truth, &predicted, data.weights())
    }
}

impl Pipeline {
    /// Scores `data` and compares with its target: its label, else the column named as in training.
    ///
    /// A model without a target needs none. For anomaly, a label that marks the true anomalies adds the AUC.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), or if the target is absent, missing in a row, or of an
    /// unknown class. Several targets need [`evaluate_with`](Self::evaluate_with).
    pub fn evaluate(&self, data: &Dataset) -> Result<Evaluation> {
        if self.output_kind().is_unsupervised() {
            return self.evaluate_unsupervised(data, &self.predict(data)?);
        }
        self.predict(data)?.evaluate(data, self.target_in(data)?)
    }

    /// The scores on `data` of the constant with the least loss on it: its mean, the median or
    /// quantile that the [`objective`](Self::objective) asks for, or its class shares and commonest
    /// class. The target is found as in [`evaluate`](Self::evaluate).
    ///
    /// # Errors
    /// If the target is absent, missing in a row, or of an unknown class.
    pub fn constant_guess(&self, data: &Dataset) -> Result<Evaluation> {
        self.constant_guess_of(&self.encode_target(data)?, data.weights())
    }

    pub(crate) fn constant_guess_of(
        &self,
        truth: &Target,
        weights: Option<&[f64]>,
    ) -> Result<Evaluation> {
        let constant = best_constant(&self.labels, truth, weights)?;
        Evaluation::of_constant(&self.labels, truth, &constant, weights)
    }

    /// A warning if this pipeline's `scores` are not clearly better than those of the
    /// [`constant_guess`](Self::constant_guess) on the same rows.
    ///
    /// There is none for under 30 rows, or for rows that all have the same target.
    pub fn baseline_warning(
        &self,
        scores: &Evaluation,
        constant_guess: &Evaluation,
    ) -> Option<String> {
        baseline_warning(scores, constant_guess, self.goes_by_order(), ScoredOn::TestRows)
    }

    /// The same for the validation rows of training, if there were any.
    pub(crate) fn validation_warning(&self) -> Option<String> {
        let validation = self.summary.validation()?;
        baseline_warning(
            validation.scores(),
            validation.constant_guess(),
            self.goes_by_order(),
            ScoredOn::ValidationRows,
        )
    }

    /// Class weights shift the probabilities on purpose, and some models do not aim at true ones.
    fn goes_by_order(&self) -> bool {
        self.summary.settings.contains_key("class_weight")
            || has_rough_probabilities(self.estimator())
    }

    /// The target of `data`, in the estimator's order of classes.
    pub(crate) fn encode_target(&self, data: &Dataset) -> Result<Target> {
        self.labels.encode(data, self.target_in(data)?)
    }

    pub(crate) fn target_in<'a>(&'a self, data: &'a Dataset) -> Result<&'a str> {
        data.label().or(self.target()).ok_or_else(|| {
            if !self.labels.has_one_target() {
                return self.labels.lacks_one_target("comparing with the truth");
            }
            let message = "an imported model has no target; name it with Dataset::with_label";
            Error::new(ErrorKind::Setting, message)
        })
    }
}
