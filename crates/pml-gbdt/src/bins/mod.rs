//! Turning feature values into one-byte bins.

mod categories;
mod edges;
mod search;
#[cfg(target_arch = "x86_64")]
mod search_avx512;
mod table;

pub(crate) use categories::{CategoryMap, code_of};
pub(crate) use edges::{FeatureBins, choose_bins};
pub(crate) use search::{Binner, Edges, NEAR_ZERO};
pub(crate) use table::{Columns, Panel, panels};
