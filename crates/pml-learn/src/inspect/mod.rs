//! What a fitted pipeline relies on.

mod importance;
#[cfg(feature = "gbdt")]
mod shap;
