//! What a pipeline says about itself and about a table.

use super::{PmlPipeline, pipeline_of};
use crate::PmlBuffer;
use crate::dataset::{PmlDataset, dataset_of};
use crate::rows::JsonCell;
use crate::status::{Failure, PmlStatus, give};
use pml::Evaluation;
use pml::gbdt::Importance;
use serde_json::{Map, Value, json};

fn scores(evaluation: &Evaluation) -> Map<String, Value> {
    let mut scores: Vec<_> = evaluation.scores().map(|(metric, x)| (metric.name(), x)).collect();
    if let Some(confusion) = evaluation.confusion() {
        scores.extend(confusion.precision().map(|precision| ("precision", precision)));
        scores.extend(confusion.recall().map(|recall| ("recall", recall)));
    }
    let scores = scores.into_iter().map(|(name, score)| (name.into(), score.into()));
    scores.chain([("rows".into(), evaluation.rows().into())]).collect()
}

/// JSON: `target`, `positive`, `threshold`; `columns` with the `name`, `type`, `role` and, for
/// trees, `importance` of each; and training's `rows`, `settings`, `choices`, `validation` and
/// `warnings`, which a person should see.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_describe(
    pipeline: Option<&PmlPipeline>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    give(out, || {
        let pipeline = pipeline_of(pipeline)?;
        let summary = pipeline.summary();
        let gains = pipeline.importance(Importance::Gain).ok();
        let columns = pipeline.schema().iter().enumerate().map(|(at, field)| {
            json!({
                "name": field.name(),
                "type": field.column_type(),
                "role": field.role(),
                "importance": gains.as_ref().map(|gains| gains[at]),
            })
        });
        PmlBuffer::json(&json!({
            "target": pipeline.target(),
            "positive": pipeline.positive().map(JsonCell),
            "threshold": pipeline.threshold(),
            "columns": columns.collect::<Vec<_>>(),
            "rows": summary.rows(),
            "settings": summary.settings_json().parse::<Value>().ok(),
            "choices": summary.choices(),
            "validation": summary.validation().map(|validation| scores(validation.scores())),
            "warnings": summary.warnings(),
        }))
    })
}

/// A JSON array of the labels, with the type that they had in training and in the order of the
/// probabilities. It is empty for regression.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_classes(
    pipeline: Option<&PmlPipeline>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    give(out, || {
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
    give(out, || {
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
    give(out, || Ok(PmlBuffer::new(pipeline_of(pipeline)?.fingerprint()?.to_string())))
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
    give(out, || {
        let pipeline = pipeline_of(pipeline)?;
        let data = dataset_of(dataset)?;
        // A label that the table was given for its tensors must not stand in for the target.
        let data = match pipeline.target() {
            Some(target) => data.clone().with_label(target)?,
            None => data.clone(),
        };
        let evaluation = pipeline.evaluate(&data)?;
        let warning = pipeline.baseline_warning(&evaluation, &pipeline.constant_guess(&data)?);
        let mut object = scores(&evaluation);
        object.extend(warning.map(|warning| ("warnings".into(), json!([warning]))));
        PmlBuffer::json(&object)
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
    give(out, || Ok(PmlDataset(pipeline_of(pipeline)?.explain(dataset_of(dataset)?)?.into())))
}
