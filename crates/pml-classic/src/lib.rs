//! Linear models: least squares, ridge, lasso, elastic net, logistic and softmax regression, and the
//! Poisson, gamma and Tweedie losses. Features may be dense, sparse or categorical.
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

mod linear;

pub use linear::{LinearModel, LinearObjective, LinearSettings, LinearTrainer};
pub use pml_model::{Error, ErrorKind, Result, Samples, SparseMatrix, Target, TrainingData};

/// Shared with the other PML crates. Unstable: anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::linear::{blend, fit_spooled, mean_loss, regression_loss};
}
