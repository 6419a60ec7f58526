//! Turning feature values into one-byte bins.

mod categories;
mod columns;
mod edges;
mod gaps;
mod panel;
mod search;
#[cfg(target_arch = "x86_64")]
mod search_avx512;

pub(crate) use categories::{CategoryMap, code_of};
pub(crate) use columns::Columns;
pub(crate) use edges::{FeatureBins, choose_bins};
pub(crate) use panel::{Panel, panels};
pub(crate) use search::{Binner, Edges, NEAR_ZERO};
