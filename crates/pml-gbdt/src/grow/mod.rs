//! Growing one tree from gradients.
//!
//! A [`TreeGrower`] knows how to search and split one node. A [`GrowthPolicy`] decides which nodes
//! are split, and when.

mod gain;
mod grower;
mod grown_tree;
mod heavy_rows;
mod histogram;
mod leaf_wise;
mod node;
mod partition;
mod quantize;
mod requantize;
mod split;
mod splitter;
mod sums;
mod symmetric;

pub(crate) use gain::leaf_value;
pub(crate) use grower::{BaggedRows, GrowthPolicy, RunContext, TreeGrower, TreeTask};
pub(crate) use grown_tree::{GrownLeaf, GrownTree};
pub(crate) use partition::RowBuffers;
pub(crate) use quantize::{Gradients, Magnitudes};

use crate::settings::ResolvedSettings;

/// The policy that `settings` ask for, to grow one output's trees round after round.
pub(crate) fn growth_policy(settings: &ResolvedSettings) -> Box<dyn GrowthPolicy> {
    if settings.symmetric {
        Box::new(symmetric::Symmetric)
    } else {
        Box::new(leaf_wise::LeafWise::new())
    }
}
