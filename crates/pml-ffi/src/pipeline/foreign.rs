//! Pipelines with transformers or an estimator that the caller runs.

use super::{PmlPipeline, pipeline_of, pipeline_trainer};
use crate::arguments::Text;
use crate::dataset::{PmlDataset, dataset_of};
use crate::network::PmlNetwork;
use crate::state::{PmlState, of_tensors, state_of};
use crate::status::{Outcome, PmlStatus, call, cleared, handle, non_null, return_handle};
use crate::tensor::{PmlTensor, return_tensor, tensor_of};
use pml::Registry;
use pml::frame::Recipe;
use pml::internal::foreign;
use pml::model::internal::{State, accepting_foreign, matrix_of};
use pml::model::{DynStateful, TrainingData};

fn rows_as_state(data: &TrainingData) -> Outcome<State> {
    let mut state = of_tensors([("samples".into(), matrix_of(data.samples())?)].into());
    state.tensors.insert("target".into(), data.target().values().to_vec().into());
    state.tensors.extend(data.weights().map(|weights| ("weights".into(), weights.to_vec().into())));
    state.settings.insert("classes".into(), data.target().class_count().into());
    state.settings.insert("category_counts".into(), data.samples().category_counts().into());
    Ok(state)
}

/// Like pml_pipeline_fit, but leaves the estimator to you. `rows` has the children `training` and
/// perhaps `validation`, each with the arguments of pml_training_data_new under their names. Features
/// `for_network` are finite and scaled.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_prepare(
    dataset: Option<&PmlDataset>,
    target: Text,
    validation: Option<&PmlDataset>,
    settings: Text,
    for_network: bool,
    pipeline: Option<&mut *mut PmlPipeline>,
    rows: Option<&mut *mut PmlState>,
) -> PmlStatus {
    let pipeline = cleared(pipeline);
    let rows = cleared(rows);
    call(|| {
        let pipeline = non_null(pipeline, "pipeline")?;
        let rows = non_null(rows, "rows")?;
        let trainer = pipeline_trainer(&target, None, &settings)?;
        let recipe = if for_network { Recipe::Network } else { Recipe::Trees };
        let validation = dataset_of(validation).ok();
        let prepared = foreign::prepare(trainer, recipe, dataset_of(dataset)?, validation)?;
        let mut state = of_tensors([].into());
        state.children.insert("training".into(), rows_as_state(&prepared.training)?);
        if let Some(validation) = &prepared.validation {
            state.children.insert("validation".into(), rows_as_state(validation)?);
        }
        *pipeline = handle(PmlPipeline(prepared.pipeline));
        *rows = handle(PmlState(state));
        Ok(())
    })
}

/// What the pipeline's estimator is given for `dataset`, as doubles of shape (N, features).
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_features(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        Ok(matrix_of(&foreign::features(pipeline_of(pipeline)?, dataset_of(dataset)?)?)?)
    })
}

/// A prepared pipeline that can predict and evaluate one table: that for whose features your estimator
/// gave `outputs`. They are a number for each row, or each class's probability.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_with_outputs(
    pipeline: Option<&PmlPipeline>,
    outputs: Option<&PmlTensor>,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    return_handle(out, || {
        Ok(PmlPipeline(foreign::with_outputs(
            pipeline_of(pipeline)?,
            tensor_of(outputs, "outputs")?,
        )?))
    })
}

/// A prepared pipeline with a network as its estimator, which gives the target or a logit for each
/// class. The result is like any other pipeline.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_with_network(
    pipeline: Option<&PmlPipeline>,
    network: Option<&PmlNetwork>,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    return_handle(out, || {
        let PmlNetwork { network, history, .. } = non_null(network, "network")?;
        let history = history.clone().unwrap_or_default();
        Ok(PmlPipeline(foreign::with_network(pipeline_of(pipeline)?, network.clone(), history)?))
    })
}

/// The pipeline with the state of your `transformers` and your `estimator`, to be saved with it.
/// Either may be NULL. pml_pipeline_load refuses such a pipeline.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_with_foreign_parts(
    pipeline: Option<&PmlPipeline>,
    transformers: Option<&PmlState>,
    estimator: Option<&PmlState>,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    return_handle(out, || {
        let transformers = state_of(transformers).ok().cloned();
        let estimator = state_of(estimator).ok().cloned();
        Ok(PmlPipeline(foreign::with_parts(pipeline_of(pipeline)?, transformers, estimator)?))
    })
}

/// Gives those two back, with NULL for one that it lacks.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_foreign_parts(
    pipeline: Option<&PmlPipeline>,
    transformers: Option<&mut *mut PmlState>,
    estimator: Option<&mut *mut PmlState>,
) -> PmlStatus {
    let transformers = cleared(transformers);
    let estimator = cleared(estimator);
    call(|| {
        let outs = [non_null(transformers, "transformers")?, non_null(estimator, "estimator")?];
        let parts: [_; 2] = foreign::parts(pipeline_of(pipeline)?).into();
        for (out, part) in outs.into_iter().zip(parts) {
            if let Some(part) = part {
                *out = handle(PmlState(part.clone()));
            }
        }
        Ok(())
    })
}

/// What pml_pipeline_save would write, to be saved inside another part.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_to_state(
    pipeline: Option<&PmlPipeline>,
    out: Option<&mut *mut PmlState>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlState(pipeline_of(pipeline)?.to_state()?)))
}

/// Builds and validates a pipeline from such a part. If it has foreign parts, you must run them.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_from_state(
    state: Option<&PmlState>,
    out: Option<&mut *mut PmlPipeline>,
) -> PmlStatus {
    return_handle(out, || {
        Ok(PmlPipeline(state_of(state)?.load(&accepting_foreign(Registry::new()))?))
    })
}
