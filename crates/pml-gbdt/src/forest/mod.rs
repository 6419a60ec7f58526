//! A fitted forest, and everything that reads one.

mod batch;
mod history;
mod lanes;
mod link;
mod row_sets;
mod shap;
mod state;
mod tree;
mod walk;
mod whole;

pub use history::{History, HistoryPoint};
pub use link::Link;
pub(crate) use tree::{Rule, Split, Tree};
pub use whole::{Forest, Importance, blend, with_history};
