//! The task, and how a table becomes training data for it.

use super::data::{LabeledData, Prepared};
use crate::labels::Labels;
use crate::pipeline::Margins;
use crate::settings::{ClassWeights, PipelineSettings};
use pml_frame::internal::{look_alike_warning, with_row_numbers};
use pml_frame::{Dataset, FitOptions, Preprocessor, SplitBy};
use pml_model::{Error, ErrorKind, OutputKind, Result, Samples, Target, TrainingData};

/// The share of the rows in one hold-out.
pub(crate) const HOLD_OUT_SHARE: f64 = 0.2;

/// What is to be learnt, apart from any rows.
#[derive(Clone)]
pub(crate) struct TaskSpec {
    pub(crate) target: String,
    pub(crate) labels: Labels,
    pub(crate) margins: Option<Margins>,
    pub(crate) settings: PipelineSettings,
    /// The columns to learn from.
    pub(crate) columns: Vec<String>,
    /// Those of them that are principal components. Each must stay one feature.
    pub(crate) components: Vec<String>,
    pub(crate) options: FitOptions,
}

/// The rows of `data` that training may use, which remember their place in it.
pub(super) fn usable_rows(
    data: &Dataset,
    target: &str,
    settings: &PipelineSettings,
) -> Result<Dataset> {
    let data = with_row_numbers(data);
    match settings.drop_missing_target() {
        Some(true) => data.drop_missing_target(target),
        _ => Ok(data),
    }
}

impl TaskSpec {
    /// Reads the target, the weights and the groups of `data`.
    pub(crate) fn label(&self, mut data: Dataset) -> Result<LabeledData> {
        if let Some(name) = self.settings.weight() {
            data = data.with_weight_column(&name)?;
        }
        if let Some(name) = self.group_column() {
            data = data.with_groups(&name)?;
        }
        Ok(LabeledData { target: self.labels.encode(&data, &self.target)?, data })
    }

    /// Reads a validation table as the training table was read.
    pub(crate) fn label_validation(&self, data: &Dataset) -> Result<LabeledData> {
        self.label(usable_rows(data, &self.target, &self.settings)?)
    }

    /// Fits the transformers on `training`, and makes the features of both tables.
    pub(crate) fn prepare(
        &self,
        training: &LabeledData,
        validation: Option<&LabeledData>,
        options: &FitOptions,
    ) -> Result<Prepared> {
        // To a transformer, grades are numbers.
        let target = match training.target.output_kind() {
            OutputKind::Ranking => Target::numbers(training.target.values().into())?,
            _ => training.target.clone(),
        };
        let fitted = Preprocessor::fit(&training.data, &self.columns, &target, options)?;
        let class_weights = self.class_weights(training)?;
        let validation = validation.map(|rows| {
            // Strictness is for scoring; a held-out part is bound to have some rare category.
            let lenient = fitted.preprocessor().clone().with_strict(false);
            let transformed = lenient.transform(&rows.data)?;
            self.training_data(rows, transformed.samples(), class_weights.as_deref())
        });
        Ok(Prepared {
            validation: validation.transpose()?,
            all_rows: None,
            training: self.training_data(training, fitted.samples(), class_weights.as_deref())?,
            notes: fitted.notes().iter().map(ToString::to_string).collect(),
            warnings: fitted.warnings().iter().map(ToString::to_string).collect(),
            preprocessor: fitted.into_preprocessor(),
        })
    }

    /// The `samples` of `rows`, with their target, weights and margins.
    pub(crate) fn training_data(
        &self,
        rows: &LabeledData,
        samples: &Samples,
        class_weights: Option<&[f64]>,
    ) -> Result<TrainingData> {
        let mut data = TrainingData::new(samples.clone(), rows.target.clone())?;
        if let Some(weights) = rows.weights_with(class_weights) {
            data = data.with_weights(weights)?;
        }
        match &self.margins {
            Some(margins) => data.with_margins(margins.read(&rows.data)?),
            None => Ok(data),
        }
    }

    /// Each class's weight, in the estimator's order.
    pub(crate) fn class_weights(&self, rows: &LabeledData) -> Result<Option<Vec<f64>>> {
        let Some(given) = self.settings.class_weight() else { return Ok(None) };
        let Some(classes) = &self.labels.classes else { return Ok(None) };
        let ClassWeights::ByLabel(by_label) = given else {
            return Ok(Some(balanced_weights(&rows.class_totals())));
        };
        let mut weights = vec![1.0; classes.count()];
        for (label, weight) in by_label {
            if !(weight.is_finite() && weight >= 0.0) {
                let name = format!("class_weight of {label:?}");
                return Err(Error::setting(&name, weight, "finite and 0 or more"));
            }
            let class = classes.index_of(label.as_str()).map_err(|error| {
                Error::new(ErrorKind::Setting, format!("class_weight: {error}"))
            })?;
            weights[class] = weight;
        }
        self.labels.reorder(&mut weights);
        Ok(Some(weights))
    }

    /// Warnings about classes that may be typing mistakes. A sample cannot tell which have one row.
    pub(crate) fn class_warnings(&self, rows: &LabeledData, is_sample: bool) -> Vec<String> {
        let Some(classes) = &self.labels.classes else { return Vec::new() };
        let mut counts = crate::evaluation::class_totals(&rows.target, None);
        self.labels.reorder(&mut counts);
        let mut warnings = Vec::from_iter(look_alike_warning(classes));
        let mut singletons = classes.names().zip(counts).filter(|&(_, rows)| rows == 1.0);
        if let Some((name, _)) = singletons.next().filter(|_| !is_sample) {
            warnings.push(match singletons.count() {
                0 => format!("the class {name:?} has only one row"),
                more => format!("{name:?} and {more} more classes have only one row each"),
            });
        }
        warnings.iter().map(|warning| format!("column {:?}: {warning}", self.target)).collect()
    }

    pub(crate) fn seed(&self) -> u64 {
        self.settings.seed_or_default()
    }

    /// The column whose rows with the same value stay together.
    fn group_column(&self) -> Option<String> {
        self.settings.valid_by_group().or(self.settings.query())
    }

    /// How to divide the rows.
    pub(crate) fn split_by(&self) -> SplitBy {
        if let Some(column) = self.settings.valid_by_time() {
            return SplitBy::Time(column);
        }
        if let Some(column) = self.group_column() {
            return SplitBy::Group(column);
        }
        match self.labels.output_kind() {
            OutputKind::Classes(_) => SplitBy::Stratified(self.target.clone()),
            _ => SplitBy::Random,
        }
    }
}

/// The weights that give every class with rows the same total.
fn balanced_weights(totals: &[f64]) -> Vec<f64> {
    let mean = totals.iter().sum::<f64>() / totals.len() as f64;
    totals.iter().map(|&total| if total > 0.0 { mean / total } else { 1.0 }).collect()
}
