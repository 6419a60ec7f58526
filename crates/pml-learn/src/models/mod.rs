//! The built-in estimators, and what only some estimators can do.

mod attributions;
mod blend;
mod foreign;
#[cfg(feature = "gbdt")]
mod forest;
#[cfg(feature = "nn")]
mod mlp;
#[cfg(feature = "classic")]
mod projected;
mod single;
mod stacker;

pub(crate) use attributions::{are_approximate, attributions, needs_typical_row};
pub(crate) use blend::{Blend, BlendMember, select_features};
pub(crate) use foreign::ForeignEstimator;
#[cfg(feature = "gbdt")]
pub(crate) use forest::{forest_estimator, forest_of, require_forest};
#[cfg(feature = "nn")]
pub use mlp::Mlp;
#[cfg(feature = "classic")]
pub(crate) use projected::{Projected, component_columns};
#[cfg(feature = "linear")]
pub(crate) use single::linear_of;
pub(crate) use single::{has_rough_probabilities, memorizes};
pub(crate) use stacker::Stacker;
pub use stacker::{MAX_STACKED_CHANGE, MIN_STACKED_PROBABILITY};

use crate::Estimator;
use pml_model::metrics::RegressionLoss;
use pml_model::{Registry, Result, Samples};
use pml_tensor::Tensor;

/// The built-in estimators that belong to no family.
pub(crate) fn registry() -> Registry {
    let registry = Registry::new()
        .with::<dyn Estimator, Blend>(|model| Box::new(model))
        .with::<dyn Estimator, ForeignEstimator>(|model| Box::new(model));
    #[cfg(feature = "gbdt")]
    let registry =
        registry.with::<dyn Estimator, pml_gbdt::IsolationForest>(|model| Box::new(model));
    #[cfg(feature = "classic")]
    let registry = registry
        .with::<dyn Estimator, pml_classic::KMeans>(|model| Box::new(model))
        .with::<dyn Estimator, pml_classic::Pca>(|model| Box::new(model))
        .with::<dyn Estimator, Projected>(|model| Box::new(model));
    registry
}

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
    #[cfg(feature = "classic")]
    if let Some(projected) = (estimator as &dyn std::any::Any).downcast_ref::<Projected>() {
        return objective_of(&*projected.estimator);
    }
    match Blend::of(estimator) {
        Some(blend) if blend.has_given_objective => {
            single::objective_of(&*blend.members[0].estimator)
        }
        Some(_) => None,
        None => single::objective_of(estimator),
    }
}
