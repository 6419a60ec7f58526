//! A whole pipeline as an ONNX graph.

mod dates;
mod estimators;
mod graph;
mod network;
mod proto;
mod transformers;
mod trees;

use crate::columns::used_columns;
use crate::part::Part;
use crate::refusal::refused;
use graph::{Graph, ML_DOMAIN, Value};
use pml::frame::{Classes, ColumnType};
use pml::internal::MIN_PROBABILITY;
use pml::internal::text::some_of;
use pml::{Error, ErrorKind, Pipeline, Result};
use prost::Message;
use proto::{Attribute, DataType, Entry, Model, OperatorSet, Tensor};

const IR_VERSION: i64 = 10;
const OPERATOR_SETS: [(&str, i64); 2] = [("", 21), (ML_DOMAIN, 5)];
/// Protocol buffers hold no more.
const MAX_BYTES: usize = i32::MAX as usize;

pub(crate) fn write(
    pipeline: &Pipeline,
    saved: Part<'_>,
    notes: &mut Vec<String>,
) -> Result<Vec<u8>> {
    let margins = margin_columns(saved)?;
    let columns = pipeline.schema().iter().map(|field| field.name());
    let graph = Graph::new(&Vec::from_iter(columns.chain(margins.iter().map(String::as_str))));
    let mut metadata_props = Vec::new();
    if pipeline.targets().is_empty() {
        metadata_props.extend(add_pipeline(&graph, pipeline, saved, "")?);
    }
    for (own, saved) in pipeline.targets().iter().zip(saved.child("estimator")?.numbered("target_"))
    {
        let suffix = format!("_{}", own.target().unwrap_or_default());
        metadata_props.extend(add_pipeline(&graph, own, saved, &suffix)?);
    }
    notes.extend(notes_on_inputs(pipeline, saved)?);

    let graph = graph.finish();
    if let Some(output) =
        graph.output.iter().find(|own| graph.input.iter().any(|input| input.name == own.name))
    {
        return Err(refused(
            "ONNX",
            "an input with the name of an output",
            "rename it, and train again",
        )
        .in_column(&output.name));
    }
    let model = Model {
        ir_version: IR_VERSION,
        producer_name: "PML".into(),
        graph: Some(graph),
        opset_import: OPERATOR_SETS
            .map(|(domain, version)| OperatorSet { domain: domain.into(), version })
            .into(),
        metadata_props,
    };
    if model.encoded_len() > MAX_BYTES {
        let message = "an ONNX file holds up to 2 GiB; train a smaller model, as with --max-trees";
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(model.encode_to_vec())
}

fn margin_columns(saved: Part<'_>) -> Result<Vec<String>> {
    Ok(saved.setting::<Option<_>>("margin")?.unwrap_or_default())
}

/// Adds a pipeline of one target, whose outputs' names end in `suffix`, and returns its classes as metadata.
fn add_pipeline(
    graph: &Graph,
    pipeline: &Pipeline,
    saved: Part<'_>,
    suffix: &str,
) -> Result<Option<Entry>> {
    let preprocessor = saved.child("preprocessor")?;
    let null_words: Vec<String> = preprocessor.setting("null_words")?;
    let text_nulls: bool = preprocessor.setting("text_nulls")?;
    let mut features = Vec::new();
    for column in used_columns(pipeline, saved)? {
        let takes_words = text_nulls || column.field.column_type() != ColumnType::Text;
        let mut gaps = if takes_words { null_words.clone() } else { Vec::new() };
        gaps.push(String::new());
        let own = transformers::features(graph, &column, &gaps);
        features.extend(own.map_err(|error| error.in_column(column.field.name()))?);
    }
    let margins = Vec::from_iter(
        margin_columns(saved)?.iter().map(|name| graph.input(name, DataType::Double)),
    );
    let mut values = estimators::predict(saved.child("estimator")?, &features, &margins)?;

    let Some(classes) = pipeline.classes() else {
        graph.output(&format!("prediction{suffix}"), values, None);
        if let Some(quantiles) = saved.optional_child("quantiles") {
            let others = quantiles.numbered("others.").into_iter();
            let others = others.map(|other| estimators::predict(other, &features, &margins));
            let all = all_quantiles(quantiles, values, others.collect::<Result<_>>()?)?;
            for (level, own) in pipeline.quantiles().iter().zip(all) {
                graph.output(&format!("q_{level}{suffix}"), own, None);
            }
        }
        return Ok(None);
    };
    if let Some(calibration) = saved.optional_child("calibration") {
        let logits = values.binary("Max", MIN_PROBABILITY).unary("Log")
            * calibration.setting::<f64>("slope")?;
        values = (logits + graph.doubles(&calibration.values("intercepts")?)).unary("Softmax");
    }
    let is_swapped: bool = saved.setting("positive_is_first")?;
    let probabilities = if is_swapped { values.columns([1, 0]) } else { values };
    let class = match pipeline.threshold() {
        Some(threshold) => {
            values.columns([1]).is(if is_swapped { "Less" } else { "GreaterOrEqual" }, threshold)
        }
        None => {
            graph.node("ArgMax", &[probabilities], vec![Attribute::int("axis", 1)], DataType::Int64)
        }
    };
    graph.output(&format!("prediction{suffix}"), labels(graph, classes)?.gather(class), None);
    graph.output(&format!("probabilities{suffix}"), probabilities, Some(classes.count()));
    let names =
        serde_json::Value::from_iter(classes.labels().values().map(|label| label.to_string()));
    Ok(Some(Entry { key: format!("classes{suffix}"), value: names.to_string() }))
}

/// In the order of their levels. Going outwards from the `central` one, none crosses its neighbour.
fn all_quantiles<'g>(
    saved: Part<'_>,
    central: Value<'g>,
    mut others: Vec<Value<'g>>,
) -> Result<Vec<Value<'g>>> {
    let middle = pml::internal::central_quantile(&saved.setting::<Vec<f64>>("levels")?);
    others.insert(middle, central);
    if saved.setting::<Option<bool>>("may_cross")? == Some(true) {
        return Ok(others);
    }
    for at in (0..middle).rev() {
        others[at] = others[at].binary("Min", others[at + 1]);
    }
    for at in middle + 1..others.len() {
        others[at] = others[at].binary("Max", others[at - 1]);
    }
    Ok(others)
}

/// With the type that they had in training.
fn labels<'g>(graph: &'g Graph, classes: &Classes) -> Result<Value<'g>> {
    let labels = classes.labels();
    Ok(match labels.column_type() {
        ColumnType::Integer => {
            let whole = |label| if let pml::Value::Integer(whole) = label { whole } else { 0 };
            graph.integers(&Vec::from_iter(labels.values().map(whole)))
        }
        ColumnType::Float => graph.doubles(&labels.to_numbers()?),
        ColumnType::Boolean => {
            graph.numbers(DataType::Bool, &labels.to_numbers()?, &[labels.len()])
        }
        _ => graph.constant(
            DataType::String,
            Tensor::strings(labels.values().map(|label| label.to_string()).collect()),
        ),
    })
}

/// What PML does to a cell before its transformers, and the graph leaves to its caller.
fn notes_on_inputs(pipeline: &Pipeline, saved: Part<'_>) -> Result<Vec<String>> {
    let columns = used_columns(pipeline, saved)?;
    let named = |of: DataType| {
        let own = columns.iter().filter(|column| transformers::input_type(column) == of);
        Some(some_of(own.map(|column| column.field.name()))).filter(|names| !names.is_empty())
    };
    let zone: Option<String> = saved.child("preprocessor")?.setting("time_zone")?;
    let clock = zone
        .map_or("as the clock of their place reads, without any offset".into(), |zone| {
            format!("as clocks in {zone} read")
        });
    let strings = named(DataType::String).map(|names| {
        format!("give {names} as strings in the case of training, without spaces around them; a gap is \"\"")
    });
    let dates = named(DataType::Int64).map(|names| {
        format!("give {names} as microseconds since 1970, {clock}; a gap is the least int64")
    });
    Ok(strings.into_iter().chain(dates).collect())
}
