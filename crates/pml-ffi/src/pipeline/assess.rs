//! What a pipeline says about a table: scores, explanations, drift and the report.

use super::{PmlPipeline, pipeline_of};
use crate::PmlBuffer;
use crate::arguments::{Text, array};
use crate::dataset::{PmlDataset, dataset_of};
use crate::json::{list, settings};
use crate::status::{Failure, Outcome, PmlStatus, return_handle};
use pml::internal::describe::scores_json;
use pml::internal::{Evaluating, report_target};
use pml::{Comparison, Dataset, EvalOptions, Pipeline};
use pml_report::Report;
use serde::Deserialize;
use serde_json::json;

/// A label that the table was given for its tensors must not stand in for the target.
fn with_target(pipeline: &Pipeline, dataset: Option<&PmlDataset>) -> Outcome<Dataset> {
    let data = dataset_of(dataset)?.clone();
    Ok(match pipeline.target() {
        Some(target) => data.with_label(target)?,
        None => data,
    })
}

/// Scores `dataset` against its column of the target's name. JSON: `rows`, and each score that has
/// a meaning, such as `rmse`, `pinball_loss` or `recall`. If there are any, as for a model that does
/// not beat a constant guess, it also has a list of `warnings`. For a model with no target or with
/// several, it is the object of pml_pipeline_evaluate_with.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_evaluate(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let pipeline = pipeline_of(pipeline)?;
        let data = with_target(pipeline, dataset)?;
        if pipeline.output_kind().is_unsupervised() || !pipeline.targets().is_empty() {
            return Ok(PmlBuffer::new(
                pipeline.evaluate_with(&data, &EvalOptions::new())?.to_json(),
            ));
        }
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

/// A table of SHAP values: `base`, then each used column's contribution. With more than
/// two classes, each row gets a row for each class, named in a first column `class`.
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

/// A table of each row's prediction and its `top` strongest reasons, as `pml explain --top` writes it.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_reasons(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    top: usize,
    out: Option<&mut *mut PmlDataset>,
) -> PmlStatus {
    return_handle(out, || {
        Ok(PmlDataset(pipeline_of(pipeline)?.reasons(dataset_of(dataset)?, top)?.into()))
    })
}

fn eval_options(options: &Text) -> Outcome<EvalOptions> {
    Ok(settings::<Evaluating>(options, "options")?.options()?)
}

/// pml_pipeline_evaluate_with on a file, a folder or a pattern, which is read a batch at a time. `reading`
/// has the options of pml_dataset_read. The JSON's `warnings` include those of reading and of the cells.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_evaluate_file(
    pipeline: Option<&PmlPipeline>,
    path: Text,
    options: Text,
    reading: Text,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let reading = settings(&reading, "reading")?;
        let report = pipeline_of(pipeline)?.evaluate_files(
            &[path.path("path")?],
            &reading,
            &eval_options(&options)?,
        )?;
        let mut object: serde_json::Value = report.to_json().parse().unwrap_or_default();
        object["warnings"] = report.warnings().collect();
        PmlBuffer::json(&object)
    })
}

/// Evaluates in depth. JSON: the object of `pml eval --json`. Options: `cost`, such as "fp=1,fn=5"; `by`, a
/// column whose values make the `segments`; and `target`, `weight` and `drop_missing_target`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_evaluate_with(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    options: Text,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let pipeline = pipeline_of(pipeline)?;
        let data = with_target(pipeline, dataset)?;
        Ok(PmlBuffer::new(pipeline.evaluate_with(&data, &eval_options(&options)?)?.to_json()))
    })
}

/// Scores `count` pipelines on `dataset`, each against the first. `names` is a JSON array with a name
/// for each. JSON: the object of `pml compare --json`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_pipeline_compare(
    pipelines: *const Option<&PmlPipeline>,
    count: usize,
    names: Text,
    dataset: Option<&PmlDataset>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        // SAFETY: C vouches for `count` handles.
        let handles = unsafe { array(pipelines, count, "pipelines") }?;
        let pipelines =
            handles.iter().map(|&handle| pipeline_of(handle)).collect::<Outcome<Vec<_>>>()?;
        let names: Vec<String> = list(names.get("names")?, "names")?;
        if names.len() != count {
            return Err(Failure::argument(format!(
                "there are {} names for {count} pipelines",
                names.len()
            )));
        }
        let data = match pipelines.iter().find(|pipeline| pipeline.target().is_some()) {
            Some(trained) => with_target(trained, dataset)?,
            None => dataset_of(dataset)?.clone(),
        };
        let models: Vec<_> = names.iter().map(String::as_str).zip(pipelines).collect();
        Ok(PmlBuffer::new(Comparison::new(&models, &data)?.to_json()))
    })
}

/// Compares `dataset`, which needs no target, with the training rows. JSON: the object of
/// `pml drift --json`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_drift(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        Ok(PmlBuffer::new(pipeline_of(pipeline)?.drift(dataset_of(dataset)?)?.to_json()))
    })
}

/// The same for a file, a folder or a pattern of any size. `options` are those of pml_dataset_read.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_drift_of_files(
    pipeline: Option<&PmlPipeline>,
    path: Text,
    options: Text,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let drift = pipeline_of(pipeline)?
            .drift_of_files(&[path.path("path")?], &settings(&options, "options")?)?;
        Ok(PmlBuffer::new(drift.to_json()))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reporting {
    target: Option<String>,
    cost: Option<String>,
}

impl Reporting {
    fn page(&self, pipeline: &Pipeline, data: &Dataset) -> Outcome<PmlBuffer> {
        let given = self.target.as_deref();
        let chosen = given
            .filter(|_| !pipeline.targets().is_empty())
            .map(|name| pipeline.for_target(name))
            .transpose()?;
        let pipeline = chosen.as_ref().unwrap_or(pipeline);
        let target = report_target(pipeline, data, given)
            .map_err(|error| Failure::argument(error.message()))?;
        let mut report = match target {
            Some(target) => Report::new(pipeline, data, target)?,
            None => Report::without_target(pipeline, data)?,
        };
        if let Some(costs) = &self.cost {
            report = report.with_costs(costs.parse()?)?;
        }
        Ok(PmlBuffer::new(report.to_html()?))
    }
}

/// The page of `pml report` for `dataset`, as HTML. `target` names the column that holds the truth,
/// or is NULL for the one that the model was trained on. Without that one, the page has no scores.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_report(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    target: Text,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let pipeline = pipeline_of(pipeline)?;
        let target = target.optional("target")?.map(String::from);
        Reporting { target, cost: None }.page(pipeline, dataset_of(dataset)?)
    })
}

/// The same with options: `target`, and `cost` as in pml_pipeline_evaluate_with.
#[unsafe(no_mangle)]
pub extern "C" fn pml_pipeline_report_with(
    pipeline: Option<&PmlPipeline>,
    dataset: Option<&PmlDataset>,
    options: Text,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        settings::<Reporting>(&options, "options")?
            .page(pipeline_of(pipeline)?, dataset_of(dataset)?)
    })
}
