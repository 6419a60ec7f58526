//! The fitted model.

use super::loss::Loss;
use super::moments::first_slots;
use super::settings::LinearSettings;
use crate::kernels::{add_multiple, dot};
use pml_model::internal::{check_features, check_row, column_view};
use pml_model::{
    Error, ErrorKind, OutputKind, Result, Samples, StateReader, StateWriter, Stateful,
};
use pml_tensor::internal::parallel;
use pml_tensor::{DType, Tensor};

const TASK_ROWS: usize = 4096;

/// A linear model of numbers or classes. Immutable, and safe to share between threads.
///
/// A raw score is its intercept plus each number times its coefficient, plus the coefficient of each
/// category's level. A missing number counts as its mean in training. A missing or unknown level adds nothing.
#[derive(Clone, Debug)]
pub struct LinearModel {
    parts: Parts,
    loss: Loss,
    slots: Vec<usize>,
}

/// All that is saved.
#[derive(Clone, Debug)]
pub(super) struct Parts {
    pub(super) classes: Option<usize>,
    pub(super) category_counts: Vec<usize>,
    pub(super) intercepts: Vec<f64>,
    /// Output by output.
    pub(super) coefficients: Vec<f64>,
    /// For each coefficient of an output, the mean of what it multiplies.
    pub(super) means: Vec<f64>,
    pub(super) settings: LinearSettings,
    pub(super) warnings: Vec<String>,
}

impl LinearModel {
    pub(super) fn new(parts: Parts) -> Result<Self> {
        parts.settings.check()?;
        let loss = Loss::new(&parts.settings, OutputKind::from_class_count(parts.classes))?;
        let slots = first_slots(&parts.category_counts);
        let count = slots[parts.category_counts.len()];
        let fits = count > 0
            && parts.means.len() == count
            && parts.intercepts.len() == loss.outputs()
            && Some(parts.coefficients.len()) == count.checked_mul(loss.outputs());
        let numbers = parts.intercepts.iter().chain(&parts.coefficients).chain(&parts.means);
        if !fits || !numbers.into_iter().all(|number| number.is_finite()) {
            let message = "the coefficients are not finite, or do not fit the features and classes";
            return Err(Error::new(ErrorKind::Model, message));
        }
        Ok(Self { parts, loss, slots })
    }

    /// The number of features in a row.
    pub fn features(&self) -> usize {
        self.parts.category_counts.len()
    }

    /// The number of classes, or `None` for regression.
    pub fn classes(&self) -> Option<usize> {
        self.parts.classes
    }

    /// One for each raw score: a class's if there are three or more, and else the only one.
    pub fn intercepts(&self) -> &[f64] {
        &self.parts.intercepts
    }

    /// The coefficients of one raw score, in the features' own units and order. A categorical feature
    /// has one for each level.
    ///
    /// # Panics
    /// If there is no such `output`.
    pub fn coefficients(&self, output: usize) -> &[f64] {
        let count = self.parts.means.len();
        &self.parts.coefficients[output * count..][..count]
    }

    /// The settings that it was trained with, and the penalty that was chosen.
    pub fn settings(&self) -> &LinearSettings {
        &self.parts.settings
    }

    /// What training found that a user should check.
    pub fn warnings(&self) -> &[String] {
        &self.parts.warnings
    }

    /// The scores before the link, as `f64` of shape `[N, outputs]`.
    ///
    /// # Errors
    /// If `samples` has another number of features, or a value so large that a score is not finite.
    pub fn raw_scores(&self, samples: &Samples) -> Result<Tensor> {
        let outputs = self.loss.outputs();
        Tensor::from_vec(self.scores(samples, outputs)?, &[samples.rows(), outputs])
    }

    /// Values or probabilities, as `f64` of shape `[N, 1]` or `[N, classes]`.
    ///
    /// # Errors
    /// As [`Self::raw_scores`].
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        let width = self.classes().unwrap_or(1);
        let mut rows = self.scores(samples, width)?;
        parallel::for_each(true, rows.chunks_mut(TASK_ROWS * width), |rows| {
            rows.chunks_mut(width).for_each(|row| self.loss.apply_link(row));
        });
        Tensor::from_vec(rows, &[samples.rows(), width])
    }

    /// Writes one row's predictions, with the same bits as [`Self::predict`]. It allocates nothing.
    ///
    /// # Errors
    /// As [`Self::raw_scores`], or if `predictions` has the wrong length.
    pub fn predict_row(&self, row: &[f64], predictions: &mut [f64]) -> Result<()> {
        check_row(self.features(), row, self.classes().unwrap_or(1), predictions)?;
        for (output, &intercept) in self.intercepts().iter().enumerate() {
            let coefficients = self.coefficients(output);
            let terms = row
                .iter()
                .enumerate()
                .map(|(feature, &value)| self.term(coefficients, feature, value));
            predictions[output] = terms.fold(intercept, |sum, term| sum + term);
            if !predictions[output].is_finite() {
                return Err(not_finite());
            }
        }
        self.loss.apply_link(predictions);
        Ok(())
    }

    /// Each feature's contribution to each raw score, as `f64` of shape `[N, outputs, features + 1]`: its
    /// term less that term's mean in training. The last value is the mean raw score, and with it they add up.
    ///
    /// # Errors
    /// As [`Self::raw_scores`], or if the result does not fit in memory.
    pub fn explain(&self, samples: &Samples) -> Result<Tensor> {
        self.raw_scores(samples)?;
        let outputs = self.loss.outputs();
        let width = self.features() + 1;
        let mut all = Tensor::zeros(&[samples.rows(), outputs, width], DType::F64)?;
        let cells = all.as_mut_slice::<f64>()?;
        for output in 0..outputs {
            let coefficients = self.coefficients(output);
            let mut base = self.intercepts()[output];
            for (feature, slots) in self.slots.windows(2).enumerate() {
                let mean = dot(&coefficients[slots[0]..slots[1]], &self.parts.means[slots[0]..]);
                base += mean;
                let values = column_view(samples, feature).to_vec(samples.rows());
                for (row, value) in values.into_iter().enumerate() {
                    cells[(row * outputs + output) * width + feature] =
                        self.term(coefficients, feature, value) - mean;
                }
            }
            (0..samples.rows())
                .for_each(|row| cells[(row * outputs + output + 1) * width - 1] = base);
        }
        Ok(all)
    }

    /// What a feature adds to the raw score of these `coefficients`.
    #[inline(always)]
    fn term(&self, coefficients: &[f64], feature: usize, value: f64) -> f64 {
        let slot = self.slots[feature];
        match self.parts.category_counts[feature] {
            0 if value.is_nan() => coefficients[slot] * self.parts.means[slot],
            0 => coefficients[slot] * value,
            levels if value >= 0.0 && value < levels as f64 => coefficients[slot + value as usize],
            _ => 0.0,
        }
    }

    /// The raw scores at the front of rows of `width`.
    fn scores(&self, samples: &Samples, width: usize) -> Result<Vec<f64>> {
        check_features(self.features(), samples.features())?;
        let mut all = vec![0.0; samples.rows() * width];
        let tasks = all.chunks_mut(TASK_ROWS * width).zip((0..).step_by(TASK_ROWS));
        parallel::for_each(true, tasks, |(scores, first)| {
            let rows = first..first + scores.len() / width;
            for (output, &intercept) in self.intercepts().iter().enumerate() {
                scores[output..].iter_mut().step_by(width).for_each(|score| *score = intercept);
                let coefficients = self.coefficients(output);
                for feature in 0..self.features() {
                    let view = column_view(samples, feature);
                    let mut add = |row: usize, value| {
                        scores[(row - first) * width + output] +=
                            self.term(coefficients, feature, value);
                    };
                    match self.parts.category_counts[feature] {
                        0 => view.for_each_stored(rows.clone(), add),
                        // Zero is a level like any other.
                        _ => rows.clone().for_each(|row| add(row, view.get(row))),
                    }
                }
            }
        });
        match all.iter().position(|score| !score.is_finite()) {
            Some(at) => Err(not_finite().at_row((at / width) as u64 + 1)),
            None => Ok(all),
        }
    }
}

fn not_finite() -> Error {
    let message = "a number in this row is infinite, or too large for a linear model; correct it or leave it empty";
    Error::new(ErrorKind::Data, message)
}

/// One model whose raw scores are the weighted sum of those of `parts`. It has the first one's settings.
///
/// # Errors
/// If there are no parts, or they differ in their features or loss.
pub fn blend(parts: &[(f64, &LinearModel)]) -> Result<LinearModel> {
    let Some(&(_, first)) = parts.first() else {
        return Err(Error::new(ErrorKind::Setting, "there are no models to blend"));
    };
    let mut sum = first.parts.clone();
    [&mut sum.intercepts, &mut sum.coefficients].into_iter().for_each(|values| values.fill(0.0));
    for &(weight, part) in parts {
        if (part.loss, &part.parts.category_counts) != (first.loss, &sum.category_counts) {
            return Err(Error::new(
                ErrorKind::Shape,
                "the models differ in their features or loss",
            ));
        }
        add_multiple(&mut sum.intercepts, &part.parts.intercepts, weight);
        add_multiple(&mut sum.coefficients, &part.parts.coefficients, weight);
    }
    LinearModel::new(sum)
}

impl Stateful for LinearModel {
    const KIND: &'static str = "linear.model";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        let parts = &self.parts;
        state.setting("classes", &parts.classes)?;
        state.setting("settings", &parts.settings)?;
        state.setting("warnings", &parts.warnings)?;
        state.values(
            "category_counts",
            &parts.category_counts.iter().map(|&count| count as i64).collect::<Vec<_>>(),
        )?;
        state.values("intercepts", &parts.intercepts)?;
        state.values("coefficients", &parts.coefficients)?;
        state.values("means", &parts.means)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let parts = Parts {
            classes: state.setting("classes")?,
            // A negative count turns into one that no tensor can fill.
            category_counts: state
                .values::<i64>("category_counts")?
                .into_iter()
                .map(|count| count as usize)
                .collect(),
            intercepts: state.values("intercepts")?,
            coefficients: state.values("coefficients")?,
            means: state.values("means")?,
            settings: state.setting("settings")?,
            warnings: state.setting("warnings")?,
        };
        Self::new(parts).map_err(|error| state.invalid(error))
    }
}
