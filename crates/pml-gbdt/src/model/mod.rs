//! A fitted model as data: its trees, its link, its history, and their saved form.

mod ensemble;
mod history;
mod link;
pub(crate) mod saved_trees;
pub(crate) mod state;
mod tree;
mod trend;
mod unbin;

pub(crate) use ensemble::Ensemble;
pub use history::{History, HistoryPoint, Method};
pub use link::Link;
pub(crate) use link::binary_probabilities;
pub(crate) use saved_trees::SavedTrees;
pub use tree::{Rule, Split, Tree};
pub use trend::Trend;
pub(crate) use unbin::unbin;
