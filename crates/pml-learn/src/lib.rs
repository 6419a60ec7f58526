//! Machine learning on tables: from a file to a saved [`Pipeline`], and on to predictions.
//!
//! ```
//! use pml::{Dataset, Pipeline};
//! use std::collections::BTreeMap;
//!
//! # std::env::set_current_dir("../..").unwrap();
//! # let scratch = tempfile::tempdir().unwrap();
//! # let folder = scratch.path().join("model");
//! let penguins = Dataset::from_csv("data/penguins.csv")?;
//! Pipeline::fit(&penguins, "species")?.save(&folder)?;
//!
//! let pipeline = Pipeline::load(&folder)?;
//! let bird = BTreeMap::from([
//!     ("island", "Biscoe"), ("bill_length_mm", "48.7"), ("bill_depth_mm", "14.1"),
//!     ("flipper_length_mm", "217"), ("body_mass_g", "5200"), ("sex", "male"), ("year", "2008"),
//! ]);
//! assert_eq!(pipeline.scorer().predict(&bird)?.value().to_string(), "Gentoo");
//! # Ok::<(), pml::Error>(())
//! ```
//!
//! The package is `pml-learn`, and its library is called `pml`. The features `frame`, `parquet`,
//! `gbdt`, `linear`, `classic`, `nn` and `store` are on by default. A [`Pipeline`] needs `frame`, and saving `store`.

#![warn(clippy::missing_errors_doc)]

mod estimator;
#[cfg(all(
    doctest,
    feature = "frame",
    feature = "gbdt",
    feature = "classic",
    feature = "nn",
    feature = "store"
))]
mod manual;

// Each group imports only from the groups above it.
#[cfg(feature = "frame")]
mod json;
#[cfg(feature = "frame")]
mod models;

#[cfg(feature = "frame")]
mod labels;

#[cfg(feature = "frame")]
mod evaluation;

#[cfg(feature = "frame")]
mod summary;

#[cfg(feature = "frame")]
mod families;

#[cfg(feature = "frame")]
mod profile;
#[cfg(feature = "frame")]
mod uncertainty;

#[cfg(feature = "frame")]
mod pipeline;
#[cfg(feature = "frame")]
mod settings;

#[cfg(feature = "frame")]
mod inspect;
#[cfg(feature = "frame")]
mod task;

#[cfg(feature = "frame")]
mod large;
#[cfg(feature = "frame")]
mod selection;

#[cfg(feature = "frame")]
mod trainer;

#[cfg(feature = "frame")]
mod builders;
#[cfg(feature = "frame")]
mod cross_validation;
#[cfg(feature = "frame")]
mod tuner;

#[cfg(feature = "frame")]
mod text;

#[cfg(feature = "frame")]
mod batches;
#[cfg(all(feature = "frame", feature = "store"))]
mod cache;
#[cfg(feature = "frame")]
mod describe;
#[cfg(feature = "frame")]
mod foreign;

#[cfg(feature = "frame")]
mod assessment;
#[cfg(feature = "frame")]
mod drift;

#[cfg(feature = "frame")]
mod front_end;

#[cfg(feature = "linear")]
pub use pml_classic as classic;
#[cfg(feature = "linear")]
pub use pml_classic::LinearSettings;
#[cfg(feature = "frame")]
pub use pml_frame as frame;
#[cfg(feature = "gbdt")]
pub use pml_gbdt as gbdt;
pub use pml_model as model;
#[cfg(feature = "nn")]
pub use pml_nn as nn;
#[cfg(feature = "store")]
pub use pml_store as store;
pub use pml_tensor as tensor;

#[cfg(all(feature = "frame", feature = "store"))]
pub use assessment::{ComparedModel, Comparison, Difference};
pub use estimator::{Estimator, Learner};
#[cfg(feature = "gbdt")]
pub use pml_gbdt::{GbdtSettings, import::ImportOptions};
pub use pml_model::internal::through_pml::Stateful;
pub use pml_model::metrics::{Metric, RegressionLoss};
pub use pml_model::{
    Collective, Control, Monitor, OutputKind, Reduction, Registry, StateReader, StateWriter,
};
pub use pml_tensor::{Error, ErrorKind, Result, Tensor, threads};
#[cfg(feature = "frame")]
pub use {
    assessment::{EvalOptions, EvalReport, Figure, Segment},
    batches::ScoredBatches,
    cross_validation::CrossValidation,
    drift::{ColumnDrift, Drift, DriftBin},
    evaluation::{Confusion, Costs, Evaluation},
    families::ModelKind,
    pipeline::{Pipeline, Prediction, Predictions, Scorer},
    pml_frame::{Dataset, ReadOptions, Value},
    selection::TuningTrial,
    settings::{ClassWeights, PipelineSettings, Preset, Task},
    summary::{Cluster, ClusterColumn, Summary, Validation},
    trainer::{PipelineTrainer, TrainingTable},
    tuner::{Tuned, Tuner},
};
#[cfg(all(feature = "frame", feature = "nn"))]
pub use {families::MlpSettings, models::Mlp};

/// Shared with the front ends. Unstable: anything here may change in any release.
#[doc(hidden)]
#[cfg(feature = "frame")]
pub mod internal {
    #[cfg(feature = "store")]
    pub use crate::front_end::compared_read_options;
    pub use crate::front_end::{
        Evaluating, central_quantile, costs_along, explanation_caveat, has_target, labeled,
        report_target, rises_in_loss, sample_to_explain, with_class_labels,
    };
    #[cfg(feature = "gbdt")]
    pub use crate::front_end::{Importing, with_json_levels};
    pub use crate::models::{MAX_STACKED_CHANGE, MIN_STACKED_PROBABILITY};
    pub use crate::pipeline::{labeled_read_options, with_optional_truth};
    pub use crate::uncertainty::MIN_PROBABILITY;

    #[cfg(feature = "store")]
    pub use crate::cache::LoadOptions;
    #[cfg(feature = "nn")]
    pub use crate::families::NetworkCheckpoint;

    /// Pipelines with parts that another language runs.
    pub mod foreign {
        pub use crate::foreign::*;
    }

    /// Models and scores as JSON and in words.
    pub mod describe {
        pub use crate::describe::*;
        pub use crate::inspect::findings::{cluster_in_words, component_in_words};
        #[cfg(feature = "gbdt")]
        pub use crate::inspect::rules::RuleNode;
    }

    /// Numbers and names as a person wants to read them.
    pub mod text {
        pub use crate::text::*;
    }

    pub use crate::settings::{SettingGroup, setting_groups};
}
