//! The last part of a pipeline, and what trains it.

use pml_model::{
    DynStateful, Error, ErrorKind, Monitor, OutputKind, Result, Samples, TrainingData,
};
use pml_tensor::Tensor;
use std::any::Any;

/// A fitted model. Implement it, with `Stateful` or `Persistable`, to put your own in a pipeline.
pub trait Estimator: DynStateful + Any + Send + Sync {
    /// The number of features in a row.
    fn features(&self) -> usize;

    /// The number of classes, or `None` for regression.
    fn classes(&self) -> Option<usize>;

    /// What it gives for each row. By default this follows from [`classes`](Self::classes).
    fn output_kind(&self) -> OutputKind {
        OutputKind::from_class_count(self.classes())
    }

    /// `f64` of shape `[N, 1]` for regression, or `[N, classes]` with each class's probability. For
    /// other [kinds](OutputKind) of output, it is as wide as they are.
    ///
    /// # Errors
    /// If `samples` has another number of features, or values that the model cannot take.
    fn predict(&self, samples: &Samples) -> Result<Tensor>;

    /// Writes what [`predict`](Self::predict) gives for one row. Override it to save allocations.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), or if `predictions` has the wrong length.
    fn predict_row(&self, row: &[f64], predictions: &mut [f64]) -> Result<()> {
        let found = self.predict(&Samples::from_rows(row, row.len())?)?;
        check_shape(&found, 1, predictions.len())?;
        predictions.copy_from_slice(&found.to_vec()?);
        Ok(())
    }
}

/// Settings from which an [`Estimator`] is trained.
pub trait Learner: Send + Sync {
    /// Trains on `data`. It may stop early on `validation`, and should report to `monitor`.
    ///
    /// # Errors
    /// If it cannot learn from `data`, or `monitor` cancels.
    fn fit(
        &self,
        data: &TrainingData,
        validation: Option<&TrainingData>,
        monitor: &Monitor,
    ) -> Result<Box<dyn Estimator>>;
}

pub(crate) fn check_shape(predictions: &Tensor, rows: usize, width: usize) -> Result<()> {
    if predictions.shape() == [rows, width] {
        return Ok(());
    }
    let message = format!("the estimator gave {predictions:?}, not [{rows}, {width}] predictions");
    Err(Error::new(ErrorKind::Shape, message))
}

#[cfg(feature = "gbdt")]
macro_rules! forest_estimator {
    ($($model:ty),*) => {$(
        impl Estimator for $model {
            fn features(&self) -> usize {
                self.forest().features()
            }

            fn classes(&self) -> Option<usize> {
                self.forest().classes()
            }

            fn output_kind(&self) -> OutputKind {
                match self.forest().history().method() {
                    pml_gbdt::Method::Ranking => OutputKind::Ranking,
                    _ => OutputKind::from_class_count(self.forest().classes()),
                }
            }

            fn predict(&self, samples: &Samples) -> Result<Tensor> {
                self.forest().predict(samples)
            }

            fn predict_row(&self, row: &[f64], predictions: &mut [f64]) -> Result<()> {
                self.forest().predict_row(row, predictions)
            }
        }
    )*};
}
#[cfg(feature = "gbdt")]
forest_estimator!(pml_gbdt::GbdtRegressor, pml_gbdt::GbdtClassifier);

/// Implements [`Estimator`] by a model's own methods.
#[cfg(any(feature = "gbdt", feature = "linear"))]
macro_rules! estimator {
    ($model:ty, |$own:ident| $features:expr, $kind:expr, $predict:ident $(, $predict_row:ident)?) => {
        impl Estimator for $model {
            fn features(&self) -> usize {
                let $own = self;
                $features
            }

            fn classes(&self) -> Option<usize> {
                self.output_kind().class_count()
            }

            #[allow(unused_variables)]
            fn output_kind(&self) -> OutputKind {
                let $own = self;
                $kind
            }

            fn predict(&self, samples: &Samples) -> Result<Tensor> {
                self.$predict(samples)
            }

            $(fn predict_row(&self, row: &[f64], predictions: &mut [f64]) -> Result<()> {
                self.$predict_row(row, predictions)
            })?
        }
    };
}

#[cfg(feature = "gbdt")]
estimator!(
    pml_gbdt::IsolationForest,
    |own| own.forest().features(),
    OutputKind::Anomaly,
    predict,
    predict_row
);
#[cfg(feature = "linear")]
estimator!(
    pml_classic::LinearModel,
    |own| own.features(),
    OutputKind::from_class_count(own.classes()),
    predict,
    predict_row
);
#[cfg(feature = "classic")]
estimator!(
    pml_classic::Neighbors,
    |own| own.features(),
    OutputKind::from_class_count(own.classes()),
    predict
);
#[cfg(feature = "classic")]
estimator!(
    pml_classic::NaiveBayes,
    |own| own.features(),
    OutputKind::Classes(own.classes()),
    predict,
    predict_row
);
#[cfg(feature = "classic")]
estimator!(
    pml_classic::KMeans,
    |own| own.features(),
    OutputKind::Clusters(own.clusters()),
    predict,
    predict_row
);
#[cfg(feature = "classic")]
estimator!(
    pml_classic::Pca,
    |own| own.features(),
    OutputKind::Embedding(own.components()),
    transform,
    transform_row
);
