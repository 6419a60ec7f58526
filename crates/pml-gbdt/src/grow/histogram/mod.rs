//! Summing quantized gradients by feature and bin.

mod batched;
mod blocks;
mod builder;
mod scan;
mod sparse;
mod totals;

pub(super) use blocks::{BinBlock, bin_sums, cell, per_bin_sums, set_cell};
pub(super) use builder::HistogramBuilder;
pub(super) use totals::{FeatureBlocks, Histogram};
