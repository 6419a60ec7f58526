//! The losses that boosting minimises, one to a file.

mod absolute;
mod choose;
mod chunk;
mod custom;
mod gamma;
mod huber;
mod lambdarank;
mod logistic;
mod loss;
mod poisson;
mod quantile;
mod softmax;
mod squared;
mod statistics;
mod tweedie;

pub(crate) use choose::choose_loss;
pub(crate) use chunk::GradientChunk;
pub use custom::Objective;
pub(crate) use loss::{LeafRenewal, Loss};
pub use squared::check_squared_targets;
pub(crate) use statistics::Weighted;
pub use statistics::inlier_range;
