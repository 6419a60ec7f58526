//! Boosting: rounds of gradients, trees and score updates.

mod bag;
mod custom;
mod gradients;
mod leaves;
mod loss;
mod memory;
mod rounds;
mod scores;
mod statistics;
mod trainer;
mod warnings;
mod watch;

pub use custom::Objective;
pub use loss::check_squared_targets;
pub use statistics::tame_range;
pub use trainer::{GbdtTrainer, Monotone, mean_loss, with_shared_objective};

/// Passes over all rows are cut into chunks of this fixed size, so that sums of floats do not
/// depend on the number of threads.
const CHUNK_ROWS: usize = 1 << 14;
