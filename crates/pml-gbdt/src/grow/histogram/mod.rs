//! Summing quantized gradients by feature and bin.

mod blocks;
mod builder;
mod scan;

pub(super) use blocks::{BinBlock, Histogram, bin_sums, cell, per_bin_sums, set_cell};
pub(super) use builder::HistogramBuilder;
