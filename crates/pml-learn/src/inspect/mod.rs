//! What a fitted pipeline relies on.

#[cfg(feature = "linear")]
pub(crate) mod coefficients;
mod importance;
mod reasons;
mod shap;
