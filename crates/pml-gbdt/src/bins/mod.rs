//! Turning feature values into one-byte bins.

mod categories;
mod edges;
mod search;
mod table;

pub(crate) use categories::{CategoryMap, code_of};
pub(crate) use edges::{FeatureBins, choose_bins};
pub(crate) use search::{Binner, Edges, NEAR_ZERO};
pub(crate) use table::{Columns, Panel, panels};
