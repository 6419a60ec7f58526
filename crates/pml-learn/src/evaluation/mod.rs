//! How well predictions match the truth.

mod baseline;
mod confusion;
mod costs;
mod scores;

pub(crate) use baseline::{ScoredOn, baseline_warning, best_constant, class_totals};
pub use confusion::Confusion;
pub use costs::Costs;
pub use scores::Evaluation;
