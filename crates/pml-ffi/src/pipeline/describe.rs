//! What a pipeline says about itself and about a table.

use super::{PmlPipeline, pipeline_of};
use crate::PmlBuffer;
use crate::arguments::Text;
use crate::dataset::{PmlDataset, dataset_of};
use crate::rows::JsonCell;
use crate::status::{Failure, Outcome, PmlStatus, return_handle};
use pml::internal::describe::{model_json, scores_json};
use pml::{Dataset, Pipeline};
use pml_report::Report;
use serde_json::json;

/// A label that the table was given for its tensors must not stand in for the target.
fn with_target(pipeline: &Pipeline, dataset: Option<&PmlDataset>) -> Outcome<Dataset> {
    let data = dataset_of(dataset)?.clone();
    Ok(match pipeline.target() {
        Some(target) => data.with_label(target)?,
        None => data,
    })
}

/// JSON: the keys of `pml inspect --json`, such as `target`, `columns`, `settings`, `choices` and
/// `warnings`, which a person should see. For trees each column has its `importance`, and
/// `validation` holds only scores.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_describe(
    pipeline: Option<&PmlPipeline>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let pipeline = pipeline_of(pipeline)?;
        let mut object = model_json(pipeline);
        for column in object["columns"].as_array_mut().into_iter().flatten() {
            column["importance"] = json!(column.get("gain"));
        }
        object["positive"] = json!(pipeline.positive().map(JsonCell));
        let validation = pipeline.summary().validation();
        object["validation"] =
            json!(validation.map(|validation| scores_json(validation.scores(), None)));
        PmlBuffer::json(&object)
    })
}

/// A JSON array of the labels, with the type that they had in training and in the order of the
/// probabilities. It is empty for regression.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_classes(
    pipeline: Option<&PmlPipeline>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let classes = pipeline_of(pipeline)?.classes().into_iter();
        let labels = classes.flat_map(|classes| classes.labels().values()).map(JsonCell);
        PmlBuffer::json(&labels.collect::<Vec<_>>())
    })
}

/// The label of one class, as plain text.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_class_name(
    pipeline: Option<&PmlPipeline>,
    index: usize,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let classes = pipeline_of(pipeline)?.classes();
        let name = classes.and_then(|classes| classes.names().nth(index));
        name.map(PmlBuffer::new).ok_or_else(|| {
            let count = classes.map_or(0, |classes| classes.count());
            Failure::argument(format!("index is {index}, but the model has {count} classes"))
        })
    })
}

/// Hexadecimal digits that are equal for equal pipelines, before a save and after a load.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_fingerprint(
    pipeline: Option<&PmlPipeline>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlBuffer::new(pipeline_of(pipeline)?.fingerprint()?.to_string())))
}

/// Scores `dataset` against its column of the target's name. JSON: `rows`, and each score that has
/// a meaning, such as `rmse`, `pinball_loss` or `recall`. If there are any, as for a model that does
/// not beat a constant guess, it also has a list of `warnings`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_evaluate(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let pipeline = pipeline_of(pipeline)?;
        let data = with_target(pipeline, dataset)?;
        let evaluation = pipeline.evaluate(&data)?;
        let warning = pipeline.baseline_warning(&evaluation, &pipeline.constant_guess(&data)?);
        let mut object = scores_json(&evaluation, None);
        object.extend(warning.map(|warning| ("warnings".into(), json!([warning]))));
        PmlBuffer::json(&object)
    })
}

/// How much the loss on `dataset` rises when each column is shuffled, as `pml eval --importance` gives
/// it. JSON: an array of the used columns, each with its `name` and `importance`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_permutation_importance(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    seed: u64,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let pipeline = pipeline_of(pipeline)?;
        let rises = pipeline.permutation_importance(&with_target(pipeline, dataset)?, seed)?;
        let used =
            pipeline.schema().iter().zip(rises).filter(|(field, _)| field.feature_count() > 0);
        let columns = used.map(|(field, rise)| json!({ "name": field.name(), "importance": rise }));
        PmlBuffer::json(&columns.collect::<Vec<_>>())
    })
}

/// A table of the SHAP values of boosted trees: `base`, then each used column's contribution. With
/// more than two classes, each row gets a row for each class, named in a first column `class`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_explain(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_handle(out, || {
        Ok(PmlDataset(pipeline_of(pipeline)?.explain(dataset_of(dataset)?)?.into()))
    })
}

/// The page of `pml report` for `dataset`, as HTML. `target` names the column that holds the truth,
/// or is NULL for the one that the model was trained on.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_report(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    target: Text,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let pipeline = pipeline_of(pipeline)?;
        let target = target.optional("target")?.or(pipeline.target());
        let target = target.ok_or_else(|| {
            Failure::argument("an imported model does not know its target; name it")
        })?;
        Ok(PmlBuffer::new(Report::new(pipeline, dataset_of(dataset)?, target)?.to_html()?))
    })
}
