//! Generalised linear models.
//!
//! A module imports only from those that are declared above it.

mod settings;

mod loss;
mod moments;

mod design;
mod model;

mod gram;
mod objective;

mod normal_equations;

mod problem;

mod search;

mod coordinate_descent;
mod lbfgs;

mod trainer;

pub use loss::regression_loss;
pub use model::{LinearModel, blend};
pub use settings::{LinearObjective, LinearSettings};
pub use trainer::{LinearTrainer, fit_spooled, mean_loss, with_time_limit};
