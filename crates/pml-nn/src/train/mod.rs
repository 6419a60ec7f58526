//! Training: the settings, the epochs, and the update of the weights.

mod checkpoint;
mod history;
mod schedule;
mod trainer;
mod update;

pub use checkpoint::Checkpoint;
pub use history::History;
pub use schedule::Schedule;
pub use trainer::{Decision, Epoch, Fitted, Trainer, with_spool, with_time_limit};
