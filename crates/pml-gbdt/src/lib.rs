//! Gradient-boosted trees: leaf-wise, on integer histograms, with the same bits at any thread count
//! and SIMD level. [`RandomForest`] and [`IsolationForest`] share their trees.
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

#![warn(clippy::missing_errors_doc)]

mod bagging;
mod bands;
mod binning;
mod estimators;
mod forest;
mod grow;
pub mod import;
mod isolation;
mod labels;
mod math;
mod model;
mod nodes;
mod objective;
mod paging;
mod placement;
mod pool;
mod predict;
mod routing;
mod scale;
mod settings;
#[cfg(test)]
mod testing;
mod train;

pub use bagging::{RandomForest, RandomForestSettings};
pub use estimators::{GbdtClassifier, GbdtRegressor};
pub use forest::{Forest, Importance};
pub use isolation::{IsolationForest, IsolationSettings};
pub use model::{History, HistoryPoint, Link, Method};
pub use objective::Objective;
pub use pml_model::metrics::Metric;
pub use pml_model::{
    Control, Error, ErrorKind, Monitor, Result, Samples, SparseMatrix, Target, TrainingData,
};
pub use pml_tensor::Tensor;
pub use settings::{GbdtSettings, RegressionObjective};
pub use train::{GbdtTrainer, Monotone, TreeLearner};

/// Shared with the other PML crates. Unstable: anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::bagging::fit_random_forest;
    pub use crate::binning::{BinnedDataset, NEAR_ZERO};
    pub use crate::forest::{ForestParts, blend, parts_of, with_history, with_trend};
    pub use crate::import::further::Further;
    pub use crate::import::levels::{classes_are_text, levels_are_text};
    pub use crate::import::notes::{further_outputs, import_notes};
    pub use crate::model::{Rule, Split, Tree, Trend};
    pub use crate::nodes::{LeftValues, NodeSplit, TreeNode, single_tree};
    pub use crate::objective::{check_squared_targets, inlier_range};
    pub use crate::settings::regression_loss;
    pub use crate::train::{
        BinnedTrainingData, Checkpoints, StreamedBinning, fit_binned, mean_loss, with_checkpoints,
        with_shared_objective,
    };
}
