//! Training a pipeline.

#[cfg(feature = "gbdt")]
mod boosting;
mod cross_validation;
mod json;
mod leaks;
mod model_choice;
#[cfg(feature = "nn")]
mod network;
mod problem;
mod settings;
mod summary;
mod task;
mod trainer;

pub use cross_validation::CrossValidation;
#[cfg(feature = "nn")]
pub use network::{Mlp, MlpSettings};
pub use settings::{ClassWeights, ModelKind, PipelineSettings, Preset, Task};
pub use summary::{Summary, Validation};
pub use trainer::PipelineTrainer;
