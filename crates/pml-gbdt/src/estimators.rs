//! The fitted models: a forest under the methods that suit its task.

use crate::forest::Forest;
use crate::model::state;
use crate::settings::GbdtSettings;
use crate::train::GbdtTrainer;
use pml_model::metrics::likeliest;
use pml_model::{
    Error, ErrorKind, OutputKind, Result, Samples, StateReader, StateWriter, Stateful, TrainingData,
};
use pml_tensor::Tensor;

/// Trees that predict a number, or a score to rank by.
#[derive(Clone, Debug)]
pub struct GbdtRegressor(Forest);

impl GbdtRegressor {
    /// Trains on all of `data`. [`GbdtTrainer`] adds early stopping, progress and more.
    ///
    /// # Errors
    /// As [`GbdtTrainer::fit_regressor`].
    #[doc(alias = "train")]
    pub fn fit(data: &TrainingData, settings: &GbdtSettings) -> Result<Self> {
        GbdtTrainer::new(settings.clone()).fit_regressor(data)
    }

    /// A number for each row, as `f64` of shape `[N]`.
    ///
    /// # Errors
    /// If `samples` has another number of features.
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        self.0.predict(samples)?.view(&[samples.rows()])
    }

    /// The number for one row. NaN in `row` means missing.
    ///
    /// # Errors
    /// If `row` has another number of features.
    pub fn predict_row(&self, row: &[f64]) -> Result<f64> {
        let mut prediction = [0.0];
        self.0.predict_row(row, &mut prediction)?;
        Ok(prediction[0])
    }
}

/// Trees that choose among two or more classes.
#[derive(Clone, Debug)]
pub struct GbdtClassifier(Forest);

impl GbdtClassifier {
    /// Trains on all of `data`. [`GbdtTrainer`] adds early stopping, progress and more.
    ///
    /// # Errors
    /// As [`GbdtTrainer::fit_classifier`].
    #[doc(alias = "train")]
    pub fn fit(data: &TrainingData, settings: &GbdtSettings) -> Result<Self> {
        GbdtTrainer::new(settings.clone()).fit_classifier(data)
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.0.width()
    }

    /// The index of each row's likeliest class, as `i32` of shape `[N]`.
    ///
    /// # Errors
    /// If `samples` has another number of features.
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        let probabilities = self.probabilities(samples)?.to_vec::<f64>()?;
        let rows = probabilities.chunks_exact(self.classes());
        Ok(rows.map(|row| likeliest(row) as i32).collect::<Vec<_>>().into())
    }

    /// Each class's probability, as `f64` of shape `[N, classes]`.
    ///
    /// # Errors
    /// If `samples` has another number of features.
    pub fn probabilities(&self, samples: &Samples) -> Result<Tensor> {
        self.0.predict(samples)
    }

    /// Writes each class's probability for one row, and returns the likeliest class.
    ///
    /// # Errors
    /// If `row` or `probabilities` has the wrong length.
    pub fn predict_row(&self, row: &[f64], probabilities: &mut [f64]) -> Result<usize> {
        self.0.predict_row(row, probabilities)?;
        Ok(likeliest(probabilities))
    }
}

impl GbdtTrainer {
    /// Trains on a target of numbers, or of grades.
    ///
    /// # Errors
    /// If the target is classes, and as [`Self::fit`].
    pub fn fit_regressor(&self, data: &TrainingData) -> Result<GbdtRegressor> {
        match data.target().output_kind() {
            OutputKind::Number | OutputKind::Ranking => self.fit(data)?.try_into(),
            _ => Err(Error::new(ErrorKind::Data, "a regressor needs Target::numbers")),
        }
    }

    /// Trains on a target of two or more classes.
    ///
    /// # Errors
    /// If the target is numbers, and as [`Self::fit`].
    pub fn fit_classifier(&self, data: &TrainingData) -> Result<GbdtClassifier> {
        match data.target().output_kind() {
            OutputKind::Classes(_) => self.fit(data)?.try_into(),
            _ => Err(Error::new(ErrorKind::Data, "a classifier needs Target::classes")),
        }
    }
}

macro_rules! forest_wrapper {
    ($model:ident, $kind:literal, is_classifier: $is_classifier:literal) => {
        impl $model {
            /// The trees, with their history, raw scores, importance and explanations.
            pub fn forest(&self) -> &Forest {
                &self.0
            }
        }

        /// Fails if the forest is for the other task.
        impl TryFrom<Forest> for $model {
            type Error = Error;

            fn try_from(forest: Forest) -> Result<Self> {
                if forest.classes().is_some() != $is_classifier {
                    let message = concat!("this forest is not a ", stringify!($model));
                    return Err(Error::new(ErrorKind::Model, message));
                }
                Ok(Self(forest))
            }
        }

        impl Stateful for $model {
            const KIND: &'static str = $kind;
            const VERSION: u32 = 2;

            fn save_state(&self, writer: &mut StateWriter) -> Result<()> {
                state::save(self.0.ensemble(), self.0.history(), writer)
            }

            fn load_state(reader: &StateReader<'_>) -> Result<Self> {
                Forest::load(reader, $is_classifier).map(Self)
            }
        }
    };
}
forest_wrapper!(GbdtRegressor, "gbdt.regressor", is_classifier: false);
forest_wrapper!(GbdtClassifier, "gbdt.classifier", is_classifier: true);
