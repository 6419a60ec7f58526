//! From columns to features, each a `double` of shape `[N, 1]`.

use super::dates;
use super::graph::{Graph, Value};
use super::proto::{Attribute, DataType, Tensor};
use crate::columns::{Lookup, UsedColumn, levels_of};
use crate::part::Part;
use crate::refusal::refused;
use pml::frame::internal::SMOOTH_LIMIT;
use pml::frame::{ColumnType, Precision, Role};
use pml::{Error, Result};

pub(super) fn input_type(column: &UsedColumn<'_>) -> DataType {
    match (column.field.role(), column.field.column_type()) {
        (Role::Category | Role::Text, _) => DataType::String,
        (Role::Date, _) | (_, ColumnType::Date | ColumnType::Timestamp) => DataType::Int64,
        _ => DataType::Double,
    }
}

/// `gaps` are the strings that mean missing.
pub(super) fn features<'g>(
    graph: &'g Graph,
    column: &UsedColumn<'_>,
    gaps: &[String],
) -> Result<Vec<Value<'g>>> {
    let input = graph.input(column.field.name(), input_type(column));
    let input = if input.of == DataType::Int64 { dates::seconds(input) } else { input };
    let mut features = Vec::new();
    if column.transformers.is_empty() {
        features.push(input);
    }
    for &transformer in &column.transformers {
        features.extend(match levels_of(transformer)? {
            Some(levels) => encode(transformer, &levels, input, column, gaps)?,
            None => transform(transformer, input)?,
        });
    }
    let rounded = features.into_iter().zip(column.features).map(|(value, feature)| {
        if feature.precision() == Precision::F32 { value.rounded_to_f32() } else { value }
    });
    Ok(rounded.collect())
}

fn encode<'g>(
    encoder: Part<'_>,
    levels: &[String],
    input: Value<'g>,
    column: &UsedColumn<'_>,
    gaps: &[String],
) -> Result<Vec<Value<'g>>> {
    let of = column.field.column_type();
    if input.of != DataType::String
        && matches!(of, ColumnType::Date | ColumnType::Timestamp | ColumnType::Text)
    {
        return Err(refused(
            "ONNX",
            "an encoder of levels in this role",
            "train with --role COL=category",
        ));
    }
    let feature = |lookup: Lookup| {
        let mut pairs =
            Vec::from_iter(lookup.levels.iter().map(|&(at, value)| (levels[at].clone(), value)));
        let keys = if input.of == DataType::String {
            let others = pairs
                .iter()
                .filter_map(|(level, value)| Some((other_spelling(level, of)?, *value)));
            pairs.extend(Vec::from_iter(others));
            pairs.retain(|(level, _)| !gaps.contains(level));
            pairs.extend(gaps.iter().map(|gap| (gap.clone(), lookup.gap)));
            Tensor::strings(pairs.iter().map(|(level, _)| level.clone()).collect())
        } else {
            pairs.push(("NaN".into(), lookup.gap));
            let number = |level: &str| level.parse().unwrap_or(f64::from(level == "true"));
            Tensor::numbers(
                DataType::Double,
                &Vec::from_iter(pairs.iter().map(|(level, _)| number(level))),
            )
        };
        let values = Vec::from_iter(pairs.iter().map(|&(_, value)| value));
        let attributes = vec![
            Attribute::tensor("keys_tensor", keys),
            Attribute::tensor("values_tensor", Tensor::numbers(DataType::Double, &values)),
            Attribute::tensor(
                "default_tensor",
                Tensor::numbers(DataType::Double, &[lookup.unseen]),
            ),
        ];
        input.graph.node("LabelEncoder", &[input], attributes, DataType::Double)
    };
    Ok(Lookup::of(encoder, levels)?.into_iter().map(feature).collect())
}

/// How Python prints a level of this type, if that differs: `7.0` beside a gap, or `True`.
fn other_spelling(level: &str, of: ColumnType) -> Option<String> {
    match (of, level) {
        (ColumnType::Boolean, "true") => Some("True".into()),
        (ColumnType::Boolean, "false") => Some("False".into()),
        (ColumnType::Integer | ColumnType::Float, _) => {
            level.parse::<i64>().ok().map(|whole| format!("{whole}.0"))
        }
        _ => None,
    }
}

fn transform<'g>(transformer: Part<'_>, x: Value<'g>) -> Result<Vec<Value<'g>>> {
    Ok(match transformer.kind() {
        "frame.chain" => {
            let between = transform(transformer.child("first")?, x)?;
            let seconds = transformer.numbered("second_").into_iter().zip(between);
            seconds.map(|(second, x)| transform(second, x)).collect::<Result<Vec<_>>>()?.concat()
        }
        "frame.text_score" | "frame.tf_idf" => {
            return Err(refused(
                "ONNX",
                "free text",
                "train with --drop COL or --role COL=category",
            ));
        }
        _ if x.of == DataType::String => {
            return Err(refused(
                "ONNX",
                "a category that is read as a number",
                "train with --role COL=number",
            ));
        }
        "frame.unchanged" => vec![x],
        "frame.scale" => vec![scale(transformer, x)?],
        "frame.quantiles" => vec![rank(&transformer.values("quantiles")?, x)],
        "frame.impute" => {
            let filled = x.unless(x.is_nan(), transformer.values::<f64>("value")?[0]);
            let indicator = transformer
                .setting::<bool>("indicator")?
                .then(|| x.is_nan().cast(DataType::Double));
            [filled].into_iter().chain(indicator).collect()
        }
        "frame.date_parts" => dates::parts(x, transformer.setting("hour")?),
        "frame.date_cycles" => dates::cycles(x, transformer.setting("hour")?),
        other => return Err(unknown(other)),
    })
}

fn unknown(kind: &str) -> Error {
    refused("ONNX", format_args!("the transformer {kind:?}"), "train with a built-in one")
}

fn scale<'g>(scaler: Part<'_>, x: Value<'g>) -> Result<Value<'g>> {
    let line: Vec<f64> = scaler.values("centre_and_spread")?;
    let range: Vec<f64> = scaler.values("range")?;
    let x = x.unless(x.is("Equal", f64::NEG_INFINITY), range[0]);
    let x = x.unless(x.is("Equal", f64::INFINITY), range[1]);
    let z = (x - line[0]) / line[1];
    if !scaler.setting::<bool>("smooth_clipping")? {
        return Ok(z);
    }
    let z = z.clamp(-1e100, 1e100);
    Ok(z / (z * z * (1.0 / (SMOOTH_LIMIT * SMOOTH_LIMIT)) + 1.0).unary("Sqrt"))
}

/// From 0 to 1 among the ascending `edges`, interpolated.
fn rank<'g>(edges: &[f64], x: Value<'g>) -> Value<'g> {
    let last = (edges.len() - 1) as f64;
    let edges = x.graph.doubles(edges);
    let count = |comparison| edges.is(comparison, x).cast(DataType::Double).sum(1);
    let below = count("Less");
    let up_to = count("LessOrEqual");
    let above = below.clamp(1.0, last);
    let low = edges.gather(above - 1.0) / 2.0;
    let high = edges.gather(above) / 2.0;
    ((below - 1.0 + (x / 2.0 - low) / (high - low)) / last)
        .unless(below.is("Less", up_to), (below + up_to - 1.0) / 2.0 / last)
        .unless(up_to.is("Greater", last), 1.0)
        .unless(below.is("Equal", 0.0), 0.0)
        .unless(x.is_nan(), f64::NAN)
}
