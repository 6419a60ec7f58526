//! What a fitted pipeline relies on.

#[cfg(feature = "linear")]
pub(crate) mod coefficients;
pub(crate) mod findings;
mod importance;
mod reasons;
#[cfg(feature = "gbdt")]
pub(crate) mod rules;
mod shap;
