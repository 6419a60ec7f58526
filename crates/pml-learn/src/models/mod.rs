//! The built-in estimators, and what only some estimators can do.

mod foreign;
#[cfg(feature = "gbdt")]
mod forest;
#[cfg(feature = "nn")]
mod mlp;

pub(crate) use foreign::ForeignEstimator;
#[cfg(feature = "gbdt")]
pub(crate) use forest::{
    forest_estimator, forest_of, objective_of, predict_from_margins, require_forest,
};
#[cfg(feature = "nn")]
pub use mlp::Mlp;
#[cfg(not(feature = "gbdt"))]
pub(crate) use without_forests::{objective_of, predict_from_margins};

use crate::Estimator;
use pml_model::{Result, Samples};
use pml_tensor::Tensor;

/// The predictions for `samples`, starting from their `margins` if they have any.
pub(crate) fn predict(
    estimator: &dyn Estimator,
    samples: &Samples,
    margins: Option<&[f64]>,
) -> Result<Tensor> {
    match margins {
        Some(margins) => predict_from_margins(estimator, samples, margins),
        None => estimator.predict(samples),
    }
}

#[cfg(not(feature = "gbdt"))]
mod without_forests {
    use crate::Estimator;
    use pml_model::metrics::RegressionLoss;
    use pml_model::{Error, ErrorKind, Result, Samples};
    use pml_tensor::Tensor;

    pub(crate) fn objective_of(_: &dyn Estimator) -> Option<RegressionLoss> {
        None
    }

    pub(crate) fn predict_from_margins(
        _: &dyn Estimator,
        _: &Samples,
        _: &[f64],
    ) -> Result<Tensor> {
        Err(Error::new(ErrorKind::Model, "margins need the feature gbdt"))
    }
}
