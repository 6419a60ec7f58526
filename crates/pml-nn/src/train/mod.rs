//! Training: the settings, the epochs, and the two halves of a step.

mod checkpoint;
mod history;
mod run;
mod schedule;
mod shard;
mod trainer;
mod update;

pub use checkpoint::Checkpoint;
pub use history::History;
pub use run::Epoch;
pub use schedule::Schedule;
pub(crate) use shard::Shard;
pub use trainer::{Decision, Fitted, Trainer};
