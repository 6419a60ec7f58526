//! Training a pipeline.

#[cfg(feature = "gbdt")]
mod boosting;
mod cross_validation;
#[cfg(any(feature = "gbdt", feature = "nn"))]
mod hold_out;
mod json;
mod leaks;
mod model_choice;
#[cfg(feature = "nn")]
mod network;
#[cfg(any(feature = "gbdt", feature = "nn"))]
mod notes;
mod pose;
mod problem;
mod repeats;
mod settings;
mod solve;
mod summary;
mod task;
mod trained;
mod trainer;

pub use cross_validation::CrossValidation;
#[cfg(feature = "gbdt")]
pub(crate) use json::fields;
pub use json::{SettingGroup, setting_groups};
#[cfg(feature = "nn")]
pub use network::{Mlp, MlpSettings};
pub use settings::{ClassWeights, ModelKind, PipelineSettings, Preset, Task};
pub use summary::{Summary, Validation};
pub use trainer::PipelineTrainer;
