//! Judging models on rows whose target is known: scores with their uncertainty, by segment and side by
//! side.

mod bootstrap;
#[cfg(feature = "store")]
mod compare;
mod eval_report;
mod files;
mod scored;
mod segments;

#[cfg(feature = "store")]
pub(crate) use compare::check_comparable;
#[cfg(feature = "store")]
pub use compare::{ComparedModel, Comparison, Difference};
pub use eval_report::{EvalOptions, EvalReport, Figure, Segment};
