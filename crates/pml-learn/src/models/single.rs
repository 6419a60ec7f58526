//! What is known of an estimator that is no blend, by its kind.

// Each build has only some of the kinds.
#![cfg_attr(not(any(feature = "gbdt", feature = "classic")), allow(unused_variables))]

#[cfg(feature = "gbdt")]
use super::forest::forest_of;
use crate::Estimator;
use pml_model::metrics::RegressionLoss;
use pml_model::{Result, Samples};
use pml_tensor::Tensor;

#[cfg(feature = "linear")]
pub(crate) fn linear_of(estimator: &dyn Estimator) -> Option<&pml_classic::LinearModel> {
    (estimator as &dyn std::any::Any).downcast_ref()
}

/// Whether it knows its own training rows by heart, so that its predictions for them are not typical.
pub(crate) fn memorizes(estimator: &dyn Estimator) -> bool {
    #[cfg(feature = "gbdt")]
    if let Some(forest) = forest_of(estimator) {
        return forest.history().method() == pml_gbdt::Method::RandomForest;
    }
    #[cfg(feature = "classic")]
    if (estimator as &dyn std::any::Any).is::<pml_classic::Neighbors>() {
        return true;
    }
    false
}

/// Whether its probabilities come from counts or assumptions, and were not fitted to the log loss.
pub(crate) fn has_rough_probabilities(estimator: &dyn Estimator) -> bool {
    #[cfg(feature = "classic")]
    if (estimator as &dyn std::any::Any).is::<pml_classic::NaiveBayes>() {
        return true;
    }
    estimator.classes().is_some() && memorizes(estimator)
}

pub(super) fn objective_of(estimator: &dyn Estimator) -> Option<RegressionLoss> {
    if estimator.classes().is_some() {
        return None;
    }
    #[cfg(feature = "gbdt")]
    if let Some(forest) = forest_of(estimator) {
        return pml_gbdt::internal::regression_loss(forest.history().settings());
    }
    #[cfg(feature = "linear")]
    if let Some(model) = linear_of(estimator) {
        return Some(pml_classic::internal::regression_loss(model.settings()));
    }
    None
}

/// SHAP values of shape `[N, outputs, features + 1]`, if the estimator has exact ones.
pub(super) fn exact_attributions(
    estimator: &dyn Estimator,
    samples: &Samples,
) -> Option<Result<Tensor>> {
    #[cfg(feature = "gbdt")]
    if let Some(forest) = forest_of(estimator) {
        return Some(forest.explain(samples));
    }
    #[cfg(feature = "linear")]
    if let Some(model) = linear_of(estimator) {
        return Some(model.explain(samples));
    }
    None
}
