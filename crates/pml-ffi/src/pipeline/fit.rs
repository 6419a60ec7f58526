//! Training pipelines.

use super::PmlPipeline;
use crate::PmlBuffer;
use crate::arguments::Text;
use crate::dataset::{PmlDataset, dataset_of};
use crate::json;
use crate::status::{Outcome, PmlStatus, return_handle};
use pml::internal::describe::cross_validation_json;
use pml::model::internal::json::Given;
use pml::{Dataset, PipelineTrainer};

pub(crate) fn pipeline_trainer(
    target: &Text,
    validation: Option<&PmlDataset>,
    settings: &Text,
) -> Outcome<PipelineTrainer> {
    let trainer = PipelineTrainer::without_target()
        .with_targets(target.optional("target")?)
        .with_json(json::object(settings, "settings")?)?;
    Ok(trainer.given(dataset_of(validation).ok().cloned(), PipelineTrainer::with_validation))
}

pub(crate) fn cross_validate(
    trainer: &PipelineTrainer,
    data: &Dataset,
    folds: usize,
) -> Outcome<PmlBuffer> {
    PmlBuffer::json(&cross_validation_json(&trainer.cross_validate(data, folds)?, None))
}

/// Learns to predict the column `target` from the others. It stops early on `validation`, which may
/// be NULL. `settings` are those of `pml train`. `target` is NULL for a task that has none, and for several
/// targets, which the setting `targets` lists.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_fit(
    dataset: Option<&PmlDataset>,
    target: Text,
    validation: Option<&PmlDataset>,
    settings: Text,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    return_handle(out, || {
        let trainer = pipeline_trainer(&target, validation, &settings)?;
        Ok(PmlPipeline(trainer.fit(dataset_of(dataset)?)?))
    })
}

/// Repeats the whole training on `folds` folds. JSON: `folds` with the scores of each, and under the
/// name of each score its `mean` and `std`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_cross_validate(
    dataset: Option<&PmlDataset>,
    target: Text,
    folds: usize,
    settings: Text,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        cross_validate(&pipeline_trainer(&target, None, &settings)?, dataset_of(dataset)?, folds)
    })
}
