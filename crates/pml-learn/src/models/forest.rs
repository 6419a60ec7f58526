//! Trees as a pipeline's estimator.

use crate::Estimator;
use pml_gbdt::{Forest, GbdtClassifier, GbdtRegressor, IsolationForest};
use pml_model::{Error, ErrorKind, Result};
use std::any::Any;

/// The classifier or regressor around `forest`.
pub(crate) fn forest_estimator(forest: Forest) -> Result<Box<dyn Estimator>> {
    Ok(match forest.classes() {
        Some(_) => Box::new(GbdtClassifier::try_from(forest)?),
        None => Box::new(GbdtRegressor::try_from(forest)?),
    })
}

pub(crate) fn forest_of(estimator: &dyn Estimator) -> Option<&Forest> {
    let any: &dyn Any = estimator;
    if let Some(regressor) = any.downcast_ref::<GbdtRegressor>() {
        return Some(regressor.forest());
    }
    any.downcast_ref()
        .map(GbdtClassifier::forest)
        .or(any.downcast_ref().map(IsolationForest::forest))
}

/// The estimator's trees, or an error that names the `purpose` which needs them.
pub(crate) fn require_forest<'a>(
    estimator: &'a dyn Estimator,
    purpose: &str,
) -> Result<&'a Forest> {
    forest_of(estimator).ok_or_else(|| {
        let kind = estimator.kind();
        let message = format!("{purpose} needs boosted trees, and this model is a {kind:?}");
        Error::new(ErrorKind::Setting, message)
    })
}
