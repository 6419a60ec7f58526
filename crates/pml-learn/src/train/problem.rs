//! Rows with their targets, and fitting the transformers on some of them.

use super::{ClassWeights, PipelineSettings};
use crate::pipeline::{Labels, Margins, class_totals};
use pml_frame::internal::look_alike_warning;
use pml_frame::{Dataset, FitOptions, Fitted, Preprocessor};
use pml_model::{Error, ErrorKind, Result, Samples, Target, TrainingData};

/// What is to be learnt, apart from any rows.
pub(super) struct Problem {
    pub(super) target: String,
    pub(super) labels: Labels,
    pub(super) margins: Option<Margins>,
    pub(super) settings: PipelineSettings,
    pub(super) columns: Vec<String>,
    pub(super) options: FitOptions,
}

/// A table with its encoded target.
#[derive(Clone)]
pub(super) struct Rows {
    pub(super) data: Dataset,
    pub(super) target: Target,
}

impl Rows {
    pub(super) fn take(&self, rows: &[usize]) -> Result<Self> {
        Ok(Self { data: self.data.take(rows)?, target: self.target.take(rows)? })
    }

    /// Each class's total weight.
    pub(super) fn class_totals(&self) -> Vec<f64> {
        class_totals(&self.target, self.data.weights())
    }
}

/// Transformers that were fitted on the training rows alone, and the numbers that they make.
pub(super) struct Prepared {
    pub(super) fitted: Fitted,
    pub(super) training: TrainingData,
    pub(super) validation: Option<TrainingData>,
}

impl Problem {
    /// Reads the target and the weights of `data`.
    pub(super) fn rows(&self, data: &Dataset) -> Result<Rows> {
        let mut data = data.clone();
        if let Some(name) = self.settings.weight() {
            data = data.with_weight_column(&name)?;
        }
        if let Some(name) = self.settings.valid_by_group() {
            data = data.with_groups(&name)?;
        }
        Ok(Rows { target: self.labels.encode(&data, &self.target)?, data })
    }

    pub(super) fn prepare(
        &self,
        training: &Rows,
        validation: Option<&Rows>,
        options: &FitOptions,
    ) -> Result<Prepared> {
        let fitted = Preprocessor::fit(&training.data, &self.columns, &training.target, options)?;
        let factors = self.class_factors(training)?;
        let validation = validation.map(|rows| {
            // Strictness is for scoring; a held-out part is bound to have some rare category.
            let lenient = fitted.preprocessor().clone().with_strict(false);
            self.training_data(rows, lenient.transform(&rows.data)?.samples(), factors.as_deref())
        });
        let validation = validation.transpose()?;
        Ok(Prepared {
            training: self.training_data(training, fitted.samples(), factors.as_deref())?,
            validation,
            fitted,
        })
    }

    pub(super) fn training_data(
        &self,
        rows: &Rows,
        samples: &Samples,
        factors: Option<&[f64]>,
    ) -> Result<TrainingData> {
        let mut data = TrainingData::new(samples.clone(), rows.target.clone())?;
        if factors.is_some() || rows.data.weights().is_some() {
            let weight = |(row, &class): (usize, &f64)| {
                rows.data.weights().map_or(1.0, |all| all[row])
                    * factors.map_or(1.0, |all| all[class as usize])
            };
            data =
                data.with_weights(rows.target.values().iter().enumerate().map(weight).collect())?;
        }
        match &self.margins {
            Some(margins) => data.with_margins(margins.read(&rows.data)?),
            None => Ok(data),
        }
    }

    /// Each class's weight, in the estimator's order.
    pub(super) fn class_factors(&self, rows: &Rows) -> Result<Option<Vec<f64>>> {
        let (Some(given), Some(classes)) = (self.settings.class_weight(), &self.labels.classes)
        else {
            return Ok(None);
        };
        let ClassWeights::ByLabel(by_label) = given else {
            let totals = rows.class_totals();
            let even = totals.iter().sum::<f64>() / totals.len() as f64;
            return Ok(Some(
                totals.iter().map(|&total| if total > 0.0 { even / total } else { 1.0 }).collect(),
            ));
        };
        let mut factors = vec![1.0; classes.count()];
        for (label, factor) in by_label {
            if !(factor.is_finite() && factor >= 0.0) {
                return Err(Error::setting(
                    &format!("class_weight of {label:?}"),
                    factor,
                    "finite and 0 or more",
                ));
            }
            let class = classes.index_of(label.as_str());
            factors[class.map_err(|error| {
                Error::new(ErrorKind::Setting, format!("class_weight: {error}"))
            })?] = factor;
        }
        self.labels.reorder(&mut factors);
        Ok(Some(factors))
    }

    /// Warnings about classes that may be typing mistakes.
    pub(super) fn class_warnings(&self, rows: &Rows) -> Vec<String> {
        let Some(classes) = &self.labels.classes else { return Vec::new() };
        let mut counts = vec![0.0; classes.count()];
        rows.target.values().iter().for_each(|&class| counts[class as usize] += 1.0);
        self.labels.reorder(&mut counts);
        let mut lone = classes.names().zip(counts).filter(|&(_, rows)| rows == 1.0);
        let lone = lone.next().map(|(name, _)| match lone.count() {
            0 => format!("the class {name:?} has only one row"),
            more => format!("{name:?} and {more} more classes have only one row each"),
        });
        let warnings = look_alike_warning(classes).into_iter().chain(lone);
        warnings.map(|warning| format!("column {:?}: {warning}", self.target)).collect()
    }

    pub(super) fn seed(&self) -> u64 {
        self.settings.seed().unwrap_or(0)
    }

    /// How to divide the rows.
    pub(super) fn split_by(&self) -> pml_frame::SplitBy {
        use pml_frame::SplitBy;
        let asked = self
            .settings
            .valid_by_time()
            .map(SplitBy::Time)
            .or(self.settings.valid_by_group().map(SplitBy::Group));
        asked.unwrap_or(match self.labels.classes {
            Some(_) => SplitBy::Stratified(self.target.clone()),
            None => SplitBy::Random,
        })
    }
}
