//! Boosting: rounds of gradients, trees and score updates.

mod binned_tree;
mod booster;
mod checkpoint;
mod data;
mod early_stopping;
mod gradients;
mod inputs;
mod leaf_values;
mod sampling;
mod scores;
mod sketch;
mod streamed;
mod trainer;
mod tree_learner;
mod warnings;

pub use checkpoint::Checkpoints;
pub use data::BinnedTrainingData;
pub use streamed::StreamedBinning;
pub use trainer::{
    GbdtTrainer, Monotone, fit_binned, mean_loss, with_checkpoints, with_shared_objective,
};
pub use tree_learner::TreeLearner;
