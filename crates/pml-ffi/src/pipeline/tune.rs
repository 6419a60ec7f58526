//! Searching for a model's best settings.

use super::PmlPipeline;
use crate::PmlBuffer;
use crate::arguments::Text;
use crate::dataset::{PmlDataset, dataset_of};
use crate::json;
use crate::status::{PmlStatus, call, cleared, handle, non_null};
use pml::Tuner;
use pml::internal::describe::trial_json;
use pml::model::internal::json::Given;
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TuneOptions {
    trials: Option<usize>,
    space: Option<Value>,
    log: Option<PathBuf>,
}

/// Searches as `pml tune` does, with `settings` fixed, and judges on `validation` unless that is NULL.
/// Options: `trials`, `space`, and `log`, a file of trials from which a second call goes on. It gives the
/// best pipeline, and in `found` JSON: its `settings`, and the `trials`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_tune(
    dataset: Option<&PmlDataset>,
    target: Text,
    validation: Option<&PmlDataset>,
    settings: Text,
    options: Text,
    out: Option<&mut *mut PmlPipeline>,
    found: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    let out = cleared(out);
    let found = cleared(found);
    call(|| {
        let out = non_null(out, "out")?;
        let found = non_null(found, "found")?;
        let TuneOptions { trials, space, log } = json::settings(&options, "options")?;
        let tuner = Tuner::new(target.get("target")?)
            .with_json(json::object(&settings, "settings")?)
            .given(dataset_of(validation).ok().cloned(), Tuner::with_validation)
            .given(trials, Tuner::with_trials)
            .given(space.map(|space| space.to_string()), Tuner::with_space)
            .given(log, Tuner::with_log);
        let tuned = tuner.tune(dataset_of(dataset)?, |_, _| ())?;
        let settings: Value = tuned.settings_json().parse().unwrap_or_default();
        let trials: Value = tuned.trials().iter().map(trial_json).collect();
        *found = handle(PmlBuffer::json(&json!({ "settings": settings, "trials": trials }))?);
        *out = handle(PmlPipeline(tuned.pipeline().clone()));
        Ok(())
    })
}
