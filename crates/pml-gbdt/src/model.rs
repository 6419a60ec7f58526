//! The fitted models: a forest under the methods that suit its task.

use crate::{Forest, GbdtSettings, GbdtTrainer};
use pml_model::metrics::likeliest;
use pml_model::{
    Error, ErrorKind, Result, Samples, StateReader, StateWriter, Stateful, TrainingData,
};
use pml_tensor::Tensor;

/// Boosted trees that predict a number.
#[derive(Clone, Debug)]
pub struct GbdtRegressor(Forest);

impl GbdtRegressor {
    /// Trains on all of `data`. [`GbdtTrainer`] adds early stopping, progress and more.
    pub fn fit(data: &TrainingData, settings: &GbdtSettings) -> Result<Self> {
        GbdtTrainer::new(settings.clone()).fit_regressor(data)
    }

    /// A number for each row, as `f64` of shape `[N]`.
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        self.0.predict(samples)?.view(&[samples.rows()])
    }

    /// The number for one row. NaN in `row` means missing.
    pub fn predict_row(&self, row: &[f64]) -> Result<f64> {
        let mut prediction = [0.0];
        self.0.predict_row(row, &mut prediction)?;
        Ok(prediction[0])
    }
}

/// Boosted trees that choose among two or more classes.
#[derive(Clone, Debug)]
pub struct GbdtClassifier(Forest);

impl GbdtClassifier {
    /// Trains on all of `data`. [`GbdtTrainer`] adds early stopping, progress and more.
    pub fn fit(data: &TrainingData, settings: &GbdtSettings) -> Result<Self> {
        GbdtTrainer::new(settings.clone()).fit_classifier(data)
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.0.width()
    }

    /// The index of each row's likeliest class, as `i32` of shape `[N]`.
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        let probabilities = self.probabilities(samples)?.to_vec::<f64>()?;
        let rows = probabilities.chunks_exact(self.classes());
        Ok(rows.map(|row| likeliest(row) as i32).collect::<Vec<_>>().into())
    }

    /// Each class's probability, as `f64` of shape `[N, classes]`.
    pub fn probabilities(&self, samples: &Samples) -> Result<Tensor> {
        self.0.predict(samples)
    }

    /// Writes each class's probability for one row, and returns the likeliest class.
    pub fn predict_row(&self, row: &[f64], probabilities: &mut [f64]) -> Result<usize> {
        self.0.predict_row(row, probabilities)?;
        Ok(likeliest(probabilities))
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

            fn save_state(&self, state: &mut StateWriter) -> Result<()> {
                self.0.save(state)
            }

            fn load_state(state: &StateReader<'_>) -> Result<Self> {
                Forest::load(state, $is_classifier).map(Self)
            }
        }
    };
}
forest_wrapper!(GbdtRegressor, "gbdt.regressor", is_classifier: false);
forest_wrapper!(GbdtClassifier, "gbdt.classifier", is_classifier: true);
