//! What is to be learnt from a table, and what is amiss with its rows.

mod data;
mod duplicates;
mod infer;
mod leakage;
mod outliers;
mod resolve;
mod spec;

pub(crate) use data::{LabeledData, Prepared, Truth, in_source_rows};
pub(crate) use duplicates::duplicates_note;
pub(crate) use leakage::data_summary;
pub(crate) use outliers::TargetOutliers;
pub(crate) use resolve::{ResolvedTask, TaskRequest, check_has_rows, column_name, fit_options};
pub(crate) use spec::{HOLD_OUT_SHARE, TaskSpec};
