//! Scoring and explaining an ensemble.

mod batch;
mod bitset;
mod mapped;
mod predictor;
mod row;
mod row_sets;
mod shap;

pub(crate) use mapped::MappedTrees;
pub(crate) use predictor::{Output, Predictor};
pub(crate) use shap::shap_values;
