//! The kinds of job.

use super::layer_requests::LayerRequests;
use super::{PmlJob, monitor};
use crate::arguments::Text;
use crate::dataset::{PmlDataset, dataset_of};
use crate::gbdt::{PmlGbdt, forest_of, gbdt_trainer};
use crate::network::{PmlSequential, PmlTrainer};
use crate::pipeline::{PmlPipeline, cross_validate, pipeline_of, pipeline_trainer};
use crate::status::{PmlStatus, non_null, return_handle};
use crate::training_data::{PmlTrainingData, training_data_of};
use pml::gbdt::GbdtTrainer;
use pml::model::internal::json::Given;
use pml::nn::internal::ForeignLayers;
use pml::{PipelineTrainer, threads};

/// Starts pml_pipeline_fit as a job. With `start`, which may be NULL, it keeps that pipeline's
/// transformers and trees, and adds more trees.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_fit_pipeline(
    dataset: Option<&PmlDataset>,
    target: Text,
    validation: Option<&PmlDataset>,
    start: Option<&PmlPipeline>,
    settings: Text,
    out: Option<&mut *mut PmlJob>,
) -> PmlStatus {
    return_handle(out, || {
        let data = dataset_of(dataset)?.clone();
        let trainer = pipeline_trainer(&target, validation, &settings)?
            .given(pipeline_of(start).ok(), PipelineTrainer::with_start);
        PmlJob::start(move |steps| {
            Ok(PmlPipeline(trainer.with_monitor(monitor(steps)).fit(&data)?))
        })
    })
}

/// Starts pml_pipeline_cross_validate as a job.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_cross_validate(
    dataset: Option<&PmlDataset>,
    target: Text,
    folds: usize,
    settings: Text,
    out: Option<&mut *mut PmlJob>,
) -> PmlStatus {
    return_handle(out, || {
        let data = dataset_of(dataset)?.clone();
        let trainer = pipeline_trainer(&target, None, &settings)?;
        PmlJob::start(move |steps| {
            cross_validate(&trainer.with_monitor(monitor(steps)), &data, folds)
        })
    })
}

/// Starts pml_gbdt_fit as a job. With `start`, which may be NULL, it adds to those trees.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_fit_gbdt(
    data: Option<&PmlTrainingData>,
    validation: Option<&PmlTrainingData>,
    start: Option<&PmlGbdt>,
    settings: Text,
    out: Option<&mut *mut PmlJob>,
) -> PmlStatus {
    return_handle(out, || {
        let data = training_data_of(data)?.clone();
        let trainer = gbdt_trainer(validation, &settings)?
            .given(forest_of(start).ok(), GbdtTrainer::with_start);
        PmlJob::start(move |steps| PmlGbdt::new(trainer.with_monitor(monitor(steps)).fit(&data)?))
    })
}

/// Starts pml_trainer_fit as a job. Only this way can a network have foreign layers.
#[unsafe(no_mangle)]
pub extern "C" fn pml_job_fit_network(
    trainer: Option<&PmlTrainer>,
    sequential: Option<&PmlSequential>,
    data: Option<&PmlTrainingData>,
    validation: Option<&PmlTrainingData>,
    out: Option<&mut *mut PmlJob>,
) -> PmlStatus {
    return_handle(out, || {
        let trainer = non_null(trainer, "trainer")?.clone();
        let sequential = non_null(sequential, "sequential")?.clone();
        let data = training_data_of(data)?.clone();
        let validation = training_data_of(validation).ok().cloned();
        PmlJob::start(move |steps| {
            let foreign = ForeignLayers::new(LayerRequests(steps.clone()));
            let model = sequential.model(&foreign)?;
            let fit = || trainer.fit(&model, &data, validation, monitor(steps));
            // A request must not block the pool, which the caller may need for its answer.
            let fitted = if foreign.are_used() { threads::with_count(1, fit)? } else { fit() };
            foreign.check()?;
            fitted
        })
    })
}
