//! What a pipeline says about itself.

use super::{PmlPipeline, pipeline_of};
use crate::PmlBuffer;
use crate::rows::JsonCell;
use crate::status::{Failure, PmlStatus, return_handle};
use pml::OutputKind;
use pml::internal::describe::{model_json, scores_json};
use serde_json::json;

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
/// probabilities. For clustering it has the clusters' indices, and for other tasks it is empty.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_classes(
    pipeline: Option<&PmlPipeline>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let pipeline = pipeline_of(pipeline)?;
        if let OutputKind::Clusters(count) = pipeline.output_kind() {
            return PmlBuffer::json(&Vec::from_iter(0..count));
        }
        let classes = pipeline.classes().into_iter();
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
