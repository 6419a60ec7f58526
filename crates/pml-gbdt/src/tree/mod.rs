//! Growing one tree from gradients.

mod gain;
mod grow;
mod grower;
mod heavy_rows;
mod histogram;
mod node;
mod partition;
mod quantize;
mod split;
mod symmetric;

pub(crate) use gain::{Bounds, leaf_value};
pub(crate) use grow::{GrownTree, Workspace, grow};
pub(crate) use grower::Grower;
pub(crate) use quantize::{Gradients, Magnitudes, Units};
