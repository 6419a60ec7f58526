//! The built-in estimators, and what only some estimators can do.

mod attributions;
mod blend;
mod foreign;
#[cfg(feature = "gbdt")]
mod forest;
#[cfg(feature = "nn")]
mod mlp;
mod single;

pub(crate) use attributions::{are_approximate, attributions, needs_typical_row};
pub(crate) use blend::{Blend, BlendMember};
pub(crate) use foreign::ForeignEstimator;
#[cfg(feature = "gbdt")]
pub(crate) use forest::{forest_estimator, forest_of, require_forest};
#[cfg(feature = "nn")]
pub use mlp::Mlp;
#[cfg(feature = "linear")]
pub(crate) use single::linear_of;

use crate::Estimator;
use pml_model::metrics::RegressionLoss;
use pml_model::{Result, Samples};
use pml_tensor::Tensor;

/// The predictions for `samples`, starting from their `margins` if they have any.
pub(crate) fn predict(
    estimator: &dyn Estimator,
    samples: &Samples,
    margins: Option<&[f64]>,
) -> Result<Tensor> {
    match margins {
        #[cfg(feature = "gbdt")]
        Some(margins) => {
            require_forest(estimator, "margin")?.predict_from_margins(samples, margins)
        }
        #[cfg(not(feature = "gbdt"))]
        Some(_) => Err(crate::Error::new(crate::ErrorKind::Model, "margins need the feature gbdt")),
        None => estimator.predict(samples),
    }
}

/// The built-in objective that a regressor is scored by.
pub(crate) fn objective_of(estimator: &dyn Estimator) -> Option<RegressionLoss> {
    match Blend::of(estimator) {
        Some(blend) if blend.has_given_objective => {
            single::objective_of(&*blend.members[0].estimator)
        }
        Some(_) => None,
        None => single::objective_of(estimator),
    }
}
