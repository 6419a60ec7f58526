//! Training on from an earlier pipeline, whose transformers stay as they are.

use crate::settings::{PipelineSettings, Preset};
use crate::task::{LabeledData, Prepared, TaskSpec};
use crate::{Pipeline, Summary};
use pml_frame::internal::has_target_means;
use pml_model::internal::Declared;
use pml_model::{Error, ErrorKind, Result};

/// The earlier pipeline has settled these, or they are about holding rows out.
const FIXED_SETTINGS: [&str; 10] = [
    "drop",
    "role",
    "strict",
    "time_zone",
    "margin",
    "positive",
    "threshold",
    "valid_by_time",
    "valid_by_group",
    "refit",
];

/// Fails on a setting that would have no effect.
pub(super) fn check_settings(settings: &PipelineSettings) -> Result<()> {
    let given = settings.given();
    let name = match FIXED_SETTINGS.into_iter().find(|name| given.contains(name)) {
        Some(name) => name,
        None if settings.preset() == Some(Preset::Auto) => "preset auto",
        None if settings.preset() == Some(Preset::Best) => "preset best",
        None => return Ok(()),
    };
    let message = format!("{name} has no effect when training on from a model");
    Err(Error::new(ErrorKind::Setting, message))
}

/// The features that the transformers of `start` make of both tables.
pub(super) fn prepare(
    spec: &TaskSpec,
    start: &Pipeline,
    training: &LabeledData,
    validation: Option<&LabeledData>,
) -> Result<Prepared> {
    let preprocessor = start.preprocessor().clone();
    let class_weights = spec.class_weights(training)?;
    let mut warnings = Vec::new();
    let mut transform = |rows: &LabeledData| {
        let transformed = preprocessor.transform(&rows.data)?;
        warnings.extend(transformed.tolerated().iter().map(ToString::to_string));
        spec.training_data(rows, transformed.samples(), class_weights.as_deref())
    };
    let training = transform(training)?;
    let validation = validation.map(transform).transpose()?;
    Ok(Prepared { preprocessor, training, validation, all_rows: None, notes: Vec::new(), warnings })
}

/// The start of the run's summary. `kept` is what stays of the earlier estimator, in words.
pub(super) fn summary(prepared: &Prepared, kept: &str) -> Summary {
    let preprocessor = &prepared.preprocessor;
    let mut warnings = prepared.warnings.clone();
    if has_target_means(preprocessor) {
        let leak = "the earlier model's target means include its own training rows, so train on \
                    from it with new rows only";
        warnings.push(leak.into());
    }
    let choices = vec![format!("kept the transformers and {kept} of the earlier model")];
    Summary { choices, warnings, ..Summary::default() }
}
