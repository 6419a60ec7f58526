//! Linear models: least squares, ridge, lasso, elastic net, logistic and softmax regression, and the
//! Poisson, gamma and Tweedie losses. Features may be dense, sparse or categorical. Beside them are
//! [`Neighbors`], [`NaiveBayes`], [`KMeans`] and [`Pca`].
//!
//! ```
//! use pml_classic::{LinearModel, LinearSettings, Samples, Target, TrainingData};
//!
//! let samples = Samples::from_rows(&[1.0, 2.0, 3.0, 4.0], 1)?;
//! let data = TrainingData::new(samples, Target::numbers(vec![5.0, 7.0, 9.0, 11.0])?)?;
//! let model = LinearModel::fit(&data, &LinearSettings::new())?;
//! assert!((model.coefficients(0)[0] - 2.0).abs() < 1e-6);
//! assert!((model.intercepts()[0] - 3.0).abs() < 1e-6);
//! # Ok::<(), pml_classic::Error>(())
//! ```

#![warn(clippy::missing_errors_doc)]

mod bayes;
mod kernels;
mod kmeans;
mod linear;
mod neighbors;
mod pca;
mod points;

pub use bayes::{BayesSettings, NaiveBayes};
pub use kmeans::{KMeans, KMeansSettings, silhouette};
pub use linear::{LinearModel, LinearObjective, LinearSettings, LinearTrainer};
pub use neighbors::{Neighbors, NeighborsSettings};
pub use pca::{Pca, PcaSettings};
pub use pml_model::{Error, ErrorKind, Result, Samples, SparseMatrix, Target, TrainingData};

/// Shared with the other PML crates. Unstable: anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::bayes::{fit_with_evidence, word_log_likelihoods};
    pub use crate::kmeans::fit_kmeans;
    pub use crate::linear::{blend, fit_spooled, mean_loss, regression_loss, with_time_limit};
    pub use crate::neighbors::{METRIC_STEPS, fit_neighbors, merge_neighbors, tune_neighbors};
    pub use crate::points::MAX_VALUE;
}
