//! What every PML model shares: [`Stateful`] and its [`Registry`], [`TrainingData`], [`metrics`],
//! and progress and cancelling through a [`Monitor`].
#![warn(clippy::missing_errors_doc)]

mod collective;
mod data;
pub mod metrics;
mod output;
mod persistable;
mod progress;
mod queries;
mod samples;
mod settings;
mod sparse;
mod state;
mod statistics;
mod suggest;
mod time_limit;

pub use collective::{Collective, Reduction};
pub use data::{Target, TrainingData};
pub use output::OutputKind;
pub use persistable::{BlobReader, BlobWriter, Persistable};
/// Implements [`Stateful`](trait@Stateful) for a struct.
///
/// A field of type `Tensor`, also inside `Option` and `Vec`, is saved as tensors. Any other is a
/// setting, saved through serde, unless an attribute says otherwise.
///
/// | `#[stateful(...)]` on the struct | |
/// |---|---|
/// | `kind = "name"` | The name that files know the type by. Required. |
/// | `version = 2` | The version of the saved form; 1 if left out. |
/// | `check = Self::check` | Runs after loading, on `&self` or `&mut self`. An `Err` fails the load. |
/// | `crate = path` | Where `Stateful` is found, if that crate was renamed. |
///
/// | on a field | |
/// |---|---|
/// | `nested` | A `Stateful` value, or a `Box` or `Arc` of one or of a registered trait object; also inside `Option` and `Vec`. |
/// | `values` | A `Vec` of numbers that is saved as a tensor: learnt numbers, and indices. |
/// | `tensor` | A tensor whose type goes by another name. |
/// | `skip` | Not saved; loaded as its `Default`. |
/// | `key = "name"` | Saved under this key, so that the field can be renamed. |
/// | `default` | Loaded as its `Default` from a model that was saved without it. |
/// | `omit_none` | The same for an `Option`, which is also left out when it is `None`, so that such a model keeps its fingerprint. |
///
/// Type parameters get no bounds beyond those that the struct declares.
///
/// ```
/// use pml_model::Stateful;
/// use pml_tensor::Tensor;
///
/// #[derive(Stateful)]
/// #[stateful(kind = "example.dense", check = Self::check)]
/// struct Dense {
///     inputs: usize,
///     #[stateful(key = "weight")]
///     weights: Tensor,
///     bias: Option<Tensor>,
/// }
///
/// impl Dense {
///     fn check(&self) -> Result<(), &'static str> {
///         match self.weights.shape() {
///             &[_, inputs] if inputs == self.inputs => Ok(()),
///             _ => Err("the weights do not fit the inputs"),
///         }
///     }
/// }
/// ```
pub use pml_derive::Stateful;
pub use pml_tensor::{Error, ErrorKind, Result};
pub use progress::{Control, Monitor, Progress};
pub use samples::Samples;
pub use sparse::SparseMatrix;
pub use state::{DynStateful, Registry, StateReader, StateWriter, Stateful};

/// Shared with the other PML crates. Unstable: anything here may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::collective::{
        Batch, BatchSource, CHUNK_ROWS, Ranks, RowUse, Shard, Spool, ThreadRank, power_of_two_above,
    };
    pub use crate::data::queries_of;
    pub use crate::metrics::by_query::{NDCG_CUTOFF, discount, gain, ndcg_at};
    pub use crate::metrics::log_loss::log_loss_of;
    pub use crate::metrics::ranking::{CalibrationBin, Tie, calibration_bins, rank, roc_area};
    pub use crate::queries::Queries;
    pub use crate::samples::{
        ColumnView, check_features, check_row, column_view, matrix_of, standing_for_f32,
        stands_for_f32, stored_cells,
    };
    pub use crate::settings::{Declared, Range, SettingKind, SettingSpec};
    pub use crate::state::foreign::{
        accepting_foreign, load_foreign, new_state, raw_child, save_foreign,
    };
    pub use crate::state::{State, UnknownKind, set_version};
    pub use crate::statistics::{Weights, weighted_mean};
    pub use crate::suggest::{did_you_mean, nearest, nearest_or_list};
    pub use crate::time_limit::TimeLimit;
    pub use pastey::paste;

    /// Reading settings from JSON.
    pub mod json {
        pub use crate::settings::json::{Given, Named, parse_settings, refused};
    }

    /// The trait with a derive whose code names `::pml`, for `pml-learn` to export. It must export
    /// `StateReader`, `StateWriter` and `Result` beside them.
    pub mod through_pml {
        pub use crate::state::Stateful;
        pub use pml_derive::StatefulThroughPml as Stateful;
    }
}
