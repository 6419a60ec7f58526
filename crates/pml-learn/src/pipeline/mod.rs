//! The fitted pipeline: scoring with it, saving it and importing one.

mod evaluate;
#[cfg(feature = "store")]
mod files;
#[cfg(feature = "gbdt")]
mod import;
mod margins;
mod predictions;
mod ranges;
mod scorer;
mod state;
mod targets;
mod unsupervised;

pub use evaluate::{labeled_read_options, with_optional_truth};
pub(crate) use margins::Margins;
pub use predictions::{Prediction, Predictions};
pub use scorer::Scorer;

use crate::estimator::check_shape;
use crate::labels::Labels;
use crate::profile::Profile;
use crate::uncertainty::{Calibration, Interval, Quantiles, Residuals};
use crate::{Estimator, Summary, models};
use pml_frame::{Classes, Dataset, Field, Preprocessor, ReadOptions, Value};
use pml_model::internal::State;
use pml_model::metrics::RegressionLoss;
use pml_model::{Error, ErrorKind, OutputKind, Result, Samples};
use pml_tensor::Tensor;
use std::sync::Arc;

/// A schema, its fitted transformers and an estimator: all that it takes to score raw rows.
///
/// It binds columns by name and categories by value. It is immutable, so threads can share it, and
/// cloning it copies nothing.
#[derive(Clone)]
pub struct Pipeline {
    pub(crate) preprocessor: Arc<Preprocessor>,
    pub(crate) estimator: Arc<dyn Estimator>,
    pub(crate) labels: Arc<Labels>,
    pub(crate) margins: Option<Arc<Margins>>,
    pub(crate) summary: Arc<Summary>,
    pub(crate) calibration: Option<Arc<Calibration>>,
    quantile_estimators: Option<Arc<Quantiles>>,
    pub(crate) residuals: Option<Arc<Residuals>>,
    /// Made from the residuals of a regressor, once a level is asked for.
    interval: Option<Arc<Interval>>,
    pub(crate) profile: Option<Arc<Profile>>,
    /// Those that another language applies to a table before it comes here.
    pub(crate) foreign_transformers: Option<Arc<State>>,
    missing_keys_as_gaps: bool,
}

impl Pipeline {
    /// Every pipeline is put together here, so none exists whose parts do not fit.
    pub(crate) fn assemble(
        preprocessor: Preprocessor,
        estimator: Box<dyn Estimator>,
        mut labels: Labels,
        margins: Option<Margins>,
        summary: Summary,
    ) -> Result<Self> {
        let kind = estimator.output_kind();
        if labels.target.is_none() || labels.query.is_some() {
            labels.other_kind = Some(kind)
                .filter(|kind| !matches!(kind, OutputKind::Number | OutputKind::Classes(_)));
        }
        labels.targets =
            targets::pipelines_of(&*estimator).iter().map(|own| own.labels.clone()).collect();
        let features = preprocessor.features().len();
        if estimator.features() != features || kind != labels.output_kind() {
            let message = format!(
                "the estimator takes {} features and gives {kind:?}, but its pipeline has {features} \
                 features and needs {:?}",
                estimator.features(),
                labels.output_kind()
            );
            return Err(Error::new(ErrorKind::Model, message));
        }
        Ok(Self {
            preprocessor: preprocessor.into(),
            labels: labels.predicted_by(&*estimator).into(),
            estimator: estimator.into(),
            margins: margins.map(Arc::new),
            summary: summary.into(),
            calibration: None,
            quantile_estimators: None,
            residuals: None,
            interval: None,
            profile: None,
            foreign_transformers: None,
            missing_keys_as_gaps: false,
        })
    }

    /// Scores each row of `data`. Other columns are passed over.
    ///
    /// # Errors
    /// If a needed column is missing, or a cell cannot be read as in training. Under
    /// [`with_strict`](Self::with_strict), also on a cell unlike those of training.
    pub fn predict(&self, data: &Dataset) -> Result<Predictions> {
        // A forest's thresholds allow for the rounding, so it can read the table's own columns.
        #[cfg(feature = "gbdt")]
        let transform = if self.forest().is_some() && self.interval.is_none() {
            pml_frame::internal::transform_unrounded
        } else {
            Preprocessor::transform
        };
        #[cfg(not(feature = "gbdt"))]
        let transform = Preprocessor::transform;
        let transformed = transform(&self.preprocessor, data)?;
        let values = self.estimate_table(data, transformed.samples())?;
        let margins = self.margins_of(data)?;
        let ranges = self.ranges(transformed.samples(), margins.as_deref(), &values)?;
        Predictions::new(self.labels.clone(), values, ranges, transformed.tolerated().to_vec())
    }

    /// Each class's probability for each row, as `f64` of shape `[N, classes]`.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), or if the model is no classifier.
    pub fn probabilities(&self, data: &Dataset) -> Result<Tensor> {
        if !matches!(self.output_kind(), OutputKind::Classes(_)) {
            let model = if self.output_kind() == OutputKind::Number {
                "a regression model"
            } else {
                "this kind of model"
            };
            return Err(Error::new(ErrorKind::Setting, format!("{model} has no probabilities")));
        }
        Ok(self.predict(data)?.values().clone())
    }

    /// Scores single structs or maps. Keep one for each thread: once warm it allocates nothing.
    pub fn scorer(&self) -> Scorer {
        Scorer::new(self.clone())
    }

    /// The same pipeline, but with cells unlike those of training, such as an unseen category or
    /// another currency, as errors (`true`), or scored and counted (`false`).
    #[must_use]
    pub fn with_strict(mut self, strict: bool) -> Self {
        self.preprocessor = Arc::new(Arc::unwrap_or_clone(self.preprocessor).with_strict(strict));
        self
    }

    /// The same pipeline, but its [`scorer`](Self::scorer) takes a key that a row lacks as a
    /// missing value (`true`), or as an error (`false`). The choice is not saved.
    #[must_use]
    pub fn with_missing_keys_as_gaps(self, missing_keys_as_gaps: bool) -> Self {
        Self { missing_keys_as_gaps, ..self }
    }

    /// The same pipeline, but predicting the [`positive`](Self::positive) class from this probability.
    ///
    /// # Errors
    /// Unless there are two classes, and `threshold` is between 0 and 1.
    pub fn with_threshold(mut self, threshold: f64) -> Result<Self> {
        Arc::make_mut(&mut self.labels).threshold = Some(threshold);
        self.labels.check()?;
        Ok(self)
    }

    /// The same ranker, but evaluated within the queries of this column. An imported one needs it.
    ///
    /// # Errors
    /// If the model is no ranker.
    pub fn with_query(mut self, column: impl Into<String>) -> Result<Self> {
        if self.output_kind() != OutputKind::Ranking {
            return Err(Error::new(
                ErrorKind::Setting,
                "query is for ranking, and this model is no ranker",
            ));
        }
        Arc::make_mut(&mut self.labels).query = Some(column.into());
        Ok(self)
    }

    /// The column of a ranker's queries. Only evaluating needs it.
    pub fn query(&self) -> Option<&str> {
        self.labels.query.as_deref()
    }

    /// `options` for reading rows to score: only the needed columns, with the types of training.
    pub fn read_options(&self, options: &ReadOptions) -> ReadOptions {
        let options = self.preprocessor.read_options(options);
        match &self.margins {
            Some(margins) => margins.read_options(options),
            None => options,
        }
    }

    /// Reads a file, folder or pattern to score or evaluate: the columns of
    /// [`read_options`](Self::read_options), and the targets and queries if they are there.
    ///
    /// # Errors
    /// If the file cannot be read or parsed, or lacks a needed column.
    pub fn read_rows(&self, path: impl AsRef<std::path::Path>) -> Result<Dataset> {
        self.read_rows_with(path, &ReadOptions::new())
    }

    /// [`read_rows`](Self::read_rows), with `options` in place of what would be guessed.
    ///
    /// # Errors
    /// As [`read_rows`](Self::read_rows), or if an option is invalid.
    pub fn read_rows_with(
        &self,
        path: impl AsRef<std::path::Path>,
        options: &ReadOptions,
    ) -> Result<Dataset> {
        Dataset::read(&[path], &with_optional_truth(self, self.read_options(options)))
    }

    /// The columns that it was trained on, with their types and roles.
    pub fn schema(&self) -> &[Field] {
        self.preprocessor.schema()
    }

    /// The fitted transformers.
    pub fn preprocessor(&self) -> &Preprocessor {
        &self.preprocessor
    }

    /// The fitted model behind the transformers.
    pub fn estimator(&self) -> &dyn Estimator {
        &*self.estimator
    }

    /// What it gives for each row.
    pub fn output_kind(&self) -> OutputKind {
        self.labels.output_kind()
    }

    /// The trees, if the model is boosted, or a random or an isolation forest.
    #[cfg(feature = "gbdt")]
    pub fn forest(&self) -> Option<&pml_gbdt::Forest> {
        models::forest_of(&*self.estimator)
    }

    /// The networks, if the model is `mlp`.
    #[cfg(feature = "nn")]
    pub fn mlp(&self) -> Option<&crate::Mlp> {
        (&*self.estimator as &dyn std::any::Any).downcast_ref()
    }

    /// The coefficients, if the model is `linear`. They follow the [features](Preprocessor::features).
    #[cfg(feature = "linear")]
    pub fn linear(&self) -> Option<&pml_classic::LinearModel> {
        models::linear_of(&*self.estimator)
    }

    /// The centres, if the task is clustering. They follow the [features](Preprocessor::features).
    #[cfg(feature = "classic")]
    pub fn kmeans(&self) -> Option<&pml_classic::KMeans> {
        (&*self.estimator as &dyn std::any::Any).downcast_ref()
    }

    /// The components, if the task is embedding. They follow the [features](Preprocessor::features).
    #[cfg(feature = "classic")]
    pub fn pca(&self) -> Option<&pml_classic::Pca> {
        (&*self.estimator as &dyn std::any::Any).downcast_ref()
    }

    /// The trees and their threshold, if the task is anomaly.
    #[cfg(feature = "gbdt")]
    pub fn isolation_forest(&self) -> Option<&pml_gbdt::IsolationForest> {
        (&*self.estimator as &dyn std::any::Any).downcast_ref()
    }

    /// The name of the one column that it learnt to predict. An imported model has none.
    pub fn target(&self) -> Option<&str> {
        self.labels.target.as_deref()
    }

    /// A classifier's labels, in the order of its probabilities.
    pub fn classes(&self) -> Option<&Classes> {
        self.labels.classes.as_ref()
    }

    /// Of two classes, the one that the threshold, precision, recall and explanations refer to.
    pub fn positive(&self) -> Option<Value<'_>> {
        self.classes().filter(|_| self.labels.is_binary())?.label(self.labels.positive())
    }

    /// The probability from which the positive class is predicted, if one was set.
    pub fn threshold(&self) -> Option<f64> {
        self.labels.threshold
    }

    /// The built-in objective of a regressor, by which it is scored. Regressors without one
    /// are scored by squared error.
    pub fn objective(&self) -> Option<RegressionLoss> {
        self.labels.objective
    }

    /// What training chose and found.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    pub(crate) fn margins_of(&self, data: &Dataset) -> Result<Option<Vec<f64>>> {
        self.margins.as_ref().map(|margins| margins.read(data)).transpose()
    }

    /// [`estimate`](Self::estimate) for the `samples` of `data`, whose row an error then names.
    pub(crate) fn estimate_table(&self, data: &Dataset, samples: &Samples) -> Result<Tensor> {
        let values = self.estimate(samples, self.margins_of(data)?.as_deref());
        values.map_err(|error| if error.row().is_some() { data.locate(error) } else { error })
    }

    /// The estimator's predictions, in its own order of classes.
    pub(crate) fn estimate(&self, samples: &Samples, margins: Option<&[f64]>) -> Result<Tensor> {
        let mut values = models::predict(&*self.estimator, samples, margins)?;
        check_shape(&values, samples.rows(), self.labels.width())?;
        if let Some(calibration) = &self.calibration {
            calibration.apply(values.as_mut_slice()?);
        }
        Ok(values)
    }

    /// The same for one row that has no margin.
    fn estimate_row(&self, features: &[f64], values: &mut [f64]) -> Result<()> {
        self.estimator.predict_row(features, values)?;
        if let Some(calibration) = &self.calibration {
            calibration.apply(values);
        }
        Ok(())
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Pipeline");
        fields.field("target", &self.target()).field("estimator", &self.estimator.kind());
        fields.field("columns", &self.schema().len()).finish_non_exhaustive()
    }
}
