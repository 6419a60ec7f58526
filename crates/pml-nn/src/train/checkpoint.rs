//! A run between two epochs.

use super::History;
use pml_model::Stateful;

/// Everything that a run has learnt, with the optimizer's state.
///
/// [`Epoch::checkpoint`](crate::Epoch::checkpoint) makes one, and
/// [`Trainer::resume`](crate::Trainer::resume) goes on from it. Random numbers follow from the seed
/// and the step, so there is no generator to save.
#[derive(Clone, Stateful)]
#[stateful(kind = "nn.checkpoint")]
pub struct Checkpoint {
    /// A hash of the model, the settings and the rows.
    pub(super) run: String,
    #[stateful(values)]
    pub(super) weights: Vec<f32>,
    /// Those of the best epoch; empty without validation rows.
    #[stateful(values)]
    pub(super) best_weights: Vec<f32>,
    #[stateful(values)]
    pub(super) optimizer: Vec<f32>,
    #[stateful(nested)]
    pub(super) history: History,
    /// Whether a callback has ended the run.
    pub(super) is_stopped: bool,
}

impl Checkpoint {
    /// The epochs up to this point.
    pub fn history(&self) -> &History {
        &self.history
    }
}

impl std::fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Checkpoint").field("epochs", &self.history.epochs()).finish_non_exhaustive()
    }
}
