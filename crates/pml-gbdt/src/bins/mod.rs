//! Turning feature values into one-byte bins.

mod categories;
mod columns;
mod dataset;
mod edges;
mod gaps;
mod panel;
mod search;
#[cfg(target_arch = "x86_64")]
mod search_avx512;

pub(crate) use categories::{CategoryMap, code_of};
pub(crate) use columns::Columns;
pub use dataset::BinnedDataset;
pub(crate) use edges::FeatureBins;
pub(crate) use panel::Panel;
pub(crate) use search::{Binner, Edges, NEAR_ZERO};
#[cfg(test)]
pub(crate) use {edges::choose_bins, panel::panels};
