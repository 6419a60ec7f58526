//! Turning feature values into one-byte bins.

mod bundle;
mod categories;
mod columns;
mod dataset;
mod group;
mod mapper;
mod quantiles;
mod search;
mod sparse;
mod value_counts;
mod wide_gaps;

pub(crate) use bundle::BundledRows;
pub(crate) use categories::{CategoryMap, code_of};
pub(crate) use columns::Columns;
pub use dataset::BinnedDataset;
pub(crate) use group::{FeatureGroup, GroupRows};
pub(crate) use mapper::BinMapper;
pub use search::NEAR_ZERO;
pub(crate) use search::{Binner, Edges};
pub(crate) use sparse::SparseRows;
