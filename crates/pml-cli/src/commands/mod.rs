//! One module for each command.

mod compare;
mod decision;
mod drift;
mod eval;
mod export;
mod import;
mod inspect;
mod labeled_input;
mod report;
mod rows;
mod split;
mod train;
mod train_summary;
mod tune;

pub(crate) use compare::Compare;
pub(crate) use drift::Drift;
pub(crate) use eval::Eval;
pub(crate) use export::Export;
pub(crate) use import::Import;
pub(crate) use inspect::Inspect;
pub(crate) use report::Report;
pub(crate) use rows::{Explain, Predict};
pub(crate) use split::Split;
pub(crate) use train::Train;
pub(crate) use tune::Tune;
