//! Boosting: rounds of gradients, trees and score updates.

mod bag;
mod custom;
mod data;
mod gradients;
mod inputs;
mod leaves;
mod loss;
mod rounds;
mod scores;
mod statistics;
mod trainer;
mod warnings;
mod watch;

pub use custom::Objective;
pub use data::BinnedTrainingData;
pub use loss::check_squared_targets;
pub use statistics::inlier_range;
pub use trainer::{GbdtTrainer, Monotone, fit_binned, mean_loss, with_shared_objective};

/// Passes over all rows are cut into chunks of this fixed size, so that sums of floats do not
/// depend on the number of threads.
const CHUNK_ROWS: usize = 1 << 14;
