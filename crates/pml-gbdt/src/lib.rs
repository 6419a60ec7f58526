//! Gradient-boosted trees: leaf-wise, on integer histograms, with the same bits at any thread count
//! and SIMD level.
//!
//! ```
//! use pml_gbdt::{GbdtRegressor, GbdtSettings, Samples, Target, TrainingData};
//!
//! let x: Vec<f32> = (0..200).map(|row| row as f32).collect();
//! let y = x.iter().map(|&x| if x < 50.0 { 1.0 } else { 3.0 }).collect();
//! let data = TrainingData::new(Samples::from_rows(&x, 1)?, Target::numbers(y)?)?;
//! let model = GbdtRegressor::fit(&data, &GbdtSettings::new().with_rounds(200))?;
//! assert!((model.predict_row(&[120.0])? - 3.0).abs() < 1e-3);
//! # Ok::<(), pml_gbdt::Error>(())
//! ```

mod bands;
mod bins;
mod boost;
mod forest;
pub mod import;
mod labels;
mod math;
mod model;
mod pool;
mod replay;
mod settings;
#[cfg(test)]
mod testing;
mod tree;

pub use boost::{GbdtTrainer, Monotone, Objective};
pub use forest::{Forest, History, HistoryPoint, Importance, Link};
pub use model::{GbdtClassifier, GbdtRegressor};
pub use pml_model::metrics::Metric;
pub use pml_model::{Control, Error, ErrorKind, Monitor, Result, Samples, Target, TrainingData};
pub use pml_tensor::Tensor;
pub use settings::{GbdtSettings, RegressionObjective};

/// Shared with the other PML crates. Unstable: anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::bins::BinnedDataset;
    pub use crate::boost::{BinnedTrainingData, fit_binned};
    pub use crate::boost::{check_squared_targets, inlier_range, mean_loss, with_shared_objective};
    pub use crate::forest::{blend, with_history};
    pub use crate::import::levels::{classes_are_text, levels_are_text};
    pub use crate::import::notes::import_notes;
    pub use crate::settings::regression_loss;
}
