//! The one validation driver: folds, out-of-fold predictions, ensemble selection and the refit, for
//! every model family.

mod best;
mod blend;
mod clock;
mod driver;
mod features;
mod jobs;
mod out_of_fold;
mod plan;
mod run;
mod shared_folds;
mod tune;
mod warm_start;

pub(crate) use best::train_best;
pub(crate) use clock::Clock;
pub(crate) use driver::Trained;
pub(crate) use out_of_fold::OutOfFold;
pub(crate) use plan::uneven_time_split_warning;
pub(crate) use run::Run;
pub use tune::TuningTrial;
pub(crate) use tune::{Tuning, best_settings};
