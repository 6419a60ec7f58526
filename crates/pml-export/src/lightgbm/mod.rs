//! A pipeline of trees as LightGBM's text model.

mod features;
mod tree;

use crate::columns::used_columns;
use crate::part::Part;
use crate::refusal::refused;
use features::{Input, Source};
use pml::frame::ColumnType;
use pml::gbdt::internal::{Rule, parts_of};
use pml::gbdt::{Forest, Link};
use pml::internal::text::some_of;
use pml::{OutputKind, Pipeline, Result};
use serde_json::Value;
use std::collections::BTreeSet;

pub(crate) fn write(
    pipeline: &Pipeline,
    saved: Part<'_>,
    notes: &mut Vec<String>,
) -> Result<Vec<u8>> {
    let forest = forest_of(pipeline, saved)?;
    let (inputs, sources) = features::of_columns(&used_columns(pipeline, saved)?)?;
    let line = Line::of(forest, saved)?;
    let blocks = blocks(forest, &line, &inputs, &sources)?;

    let outputs = forest.outputs();
    let names = names(&inputs);
    let mut text =
        format!("tree\nversion=v4\nnum_class={outputs}\nnum_tree_per_iteration={outputs}\n");
    text += &format!("label_index=0\nmax_feature_idx={}\n", inputs.len() - 1);
    text.extend(objective(pipeline, forest)?.map(|objective| format!("objective={objective}\n")));
    text += &format!("feature_names={}\n", names.join(" "));
    text += &format!("feature_infos={}\n", infos(forest, &inputs, &sources).join(" "));
    let sizes = Vec::from_iter(blocks.iter().map(|block| block.len().to_string()));
    text += &format!("tree_sizes={}\n\n", sizes.join(" "));
    text.extend(blocks);
    let levels = Value::from_iter(inputs.iter().filter_map(typed_levels));
    text += &format!("end of trees\n\npandas_categorical:{levels}\n");
    notes.extend(usage(pipeline, &inputs));
    Ok(text.into_bytes())
}

fn forest_of<'a>(pipeline: &'a Pipeline, saved: Part<'_>) -> Result<&'a Forest> {
    if !pipeline.targets().is_empty() {
        return Err(refused(
            "LightGBM",
            "several targets",
            "choose one with --target, or export to ONNX",
        ));
    }
    if !pipeline.quantiles().is_empty() {
        return Err(refused(
            "LightGBM",
            "several quantiles",
            "train with one --quantile, or export to ONNX",
        ));
    }
    if saved.setting::<Option<Vec<String>>>("margin")?.is_some() {
        return Err(refused(
            "LightGBM",
            "a column of margins",
            "train without --margin, or export to ONNX",
        ));
    }
    let forest = pipeline.forest().ok_or_else(|| {
        let what = format!("a model of the kind {:?}", pipeline.estimator().kind());
        refused(
            "LightGBM",
            what,
            "train with --model gbdt or forest, and without --preset best or --pca",
        )
    })?;
    if parts_of(forest).trend.is_some() {
        return Err(refused(
            "LightGBM",
            "a trend under the trees",
            "train without --valid-by-time, or export to ONNX",
        ));
    }
    Ok(forest)
}

/// What each raw score is multiplied by and starts from, with any calibration folded in.
struct Line {
    slope: f64,
    starts: Vec<f64>,
}

impl Line {
    fn of(forest: &Forest, saved: Part<'_>) -> Result<Self> {
        let base = parts_of(forest).base;
        let Some(calibration) = saved.optional_child("calibration") else {
            return Ok(Self { slope: 1.0, starts: base.into() });
        };
        let slope: f64 = calibration.setting("slope")?;
        let intercepts: Vec<f64> = calibration.values("intercepts")?;
        let shifts = match forest.link() {
            Link::Logistic => vec![intercepts[1] - intercepts[0]],
            Link::Softmax => intercepts,
            _ => {
                return Err(refused(
                    "LightGBM",
                    "a calibrated forest",
                    "train with --calibrate=false, or export to ONNX",
                ));
            }
        };
        Ok(Self {
            slope,
            starts: base.iter().zip(shifts).map(|(base, shift)| slope * base + shift).collect(),
        })
    }
}

/// Round by round, a tree for each output.
fn blocks(
    forest: &Forest,
    line: &Line,
    inputs: &[Input],
    sources: &[Source<'_>],
) -> Result<Vec<String>> {
    let mut of_outputs = vec![Vec::new(); forest.outputs()];
    for own in parts_of(forest).trees {
        let mut tests = Vec::new();
        for split in &own.splits {
            let source = &sources[split.feature as usize];
            let test = source
                .test(split)
                .map_err(|error| error.in_column(&inputs[source.input].column))?;
            tests.push((source.input, test));
        }
        for lane in 0..own.width() {
            let blocks = &mut of_outputs[own.output + lane];
            let start = if blocks.is_empty() { line.starts[own.output + lane] } else { 0.0 };
            let leaves = own.values[lane..]
                .iter()
                .step_by(own.width())
                .map(|value| start + line.slope * value);
            blocks.push(tree::block(own, &tests, &Vec::from_iter(leaves)));
        }
    }
    let rounds = of_outputs.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let mut blocks = Vec::new();
    for round in 0..rounds {
        for (own, &start) in of_outputs.iter_mut().zip(&line.starts) {
            let filler = || tree::constant(if round == 0 { start } else { 0.0 });
            let block = own.get_mut(round).map_or_else(filler, std::mem::take);
            blocks.push(format!("Tree={}\n{block}\n\n", blocks.len()));
        }
    }
    Ok(blocks)
}

/// The one with the forest's link. Without any, LightGBM gives the raw scores.
fn objective(pipeline: &Pipeline, forest: &Forest) -> Result<Option<String>> {
    let outputs = forest.outputs();
    Ok(Some(match forest.link() {
        Link::Identity if pipeline.output_kind() == OutputKind::Ranking => "lambdarank".into(),
        Link::Identity => "regression".into(),
        Link::Probability if outputs == 1 => "regression".into(),
        Link::Probability => return Ok(None),
        Link::SignedSquare => "regression sqrt".into(),
        Link::Exp => "poisson".into(),
        Link::Softplus => "cross_entropy_lambda".into(),
        Link::Logistic if forest.classes().is_none() => "cross_entropy".into(),
        Link::Logistic => "binary sigmoid:1".into(),
        Link::Softmax => format!("multiclass num_class:{outputs}"),
        Link::OneVsRest => format!("multiclassova num_class:{outputs} sigmoid:1"),
        other => {
            return Err(refused(
                "LightGBM",
                format_args!("the link {other:?}"),
                "choose another objective",
            ));
        }
    }))
}

/// Distinct, and without the characters that LightGBM's text and JSON cannot hold.
fn names(inputs: &[Input]) -> Vec<String> {
    let is_special = |c: char| c.is_whitespace() || c.is_control() || "\"\\,:=[]{}".contains(c);
    let mut taken = BTreeSet::new();
    let name = |input: &Input| {
        let mut name = input.column.replace(is_special, "_");
        while name.is_empty() || !taken.insert(name.clone()) {
            name.push('_');
        }
        name
    };
    inputs.iter().map(name).collect()
}

/// A category's codes, or the range of a number's thresholds.
fn infos(forest: &Forest, inputs: &[Input], sources: &[Source<'_>]) -> Vec<String> {
    let mut ranges = vec![None::<[f64; 2]>; inputs.len()];
    let mut codes = vec![BTreeSet::new(); inputs.len()];
    for split in parts_of(forest).trees.iter().flat_map(|tree| &tree.splits) {
        let input = sources[split.feature as usize].input;
        match split.rule {
            Rule::Numerical { threshold, .. } if threshold.is_finite() => {
                let [low, high] = ranges[input].unwrap_or([threshold; 2]);
                ranges[input] = Some([low.min(threshold), high.max(threshold)]);
            }
            Rule::Numerical { .. } => {}
            Rule::Categorical { codes: ref own, .. } => codes[input].extend(own.iter().copied()),
        }
    }
    let info = |((input, range), mut codes): ((&Input, Option<[f64; 2]>), BTreeSet<u32>)| {
        if let Some(levels) = &input.levels {
            codes = (0..levels.len() as u32).collect();
        }
        match range {
            _ if !codes.is_empty() => {
                format!("-1:{}", Vec::from_iter(codes.iter().map(u32::to_string)).join(":"))
            }
            Some([low, high]) => format!("[{low:?}:{high:?}]"),
            None => "none".into(),
        }
    };
    inputs.iter().zip(ranges).zip(codes).map(info).collect()
}

/// As pandas holds them.
fn typed_levels(input: &Input) -> Option<Value> {
    let level = |level: &String| match input.column_type {
        ColumnType::Integer | ColumnType::Float | ColumnType::Boolean => {
            level.parse().unwrap_or(level.as_str().into())
        }
        _ => Value::from(level.as_str()),
    };
    Some(input.levels.as_ref()?.iter().map(level).collect())
}

fn usage(pipeline: &Pipeline, inputs: &[Input]) -> Vec<String> {
    let named = |is_meant: fn(&Input) -> bool| {
        let own = inputs.iter().filter(|input| is_meant(input)).map(|input| &input.column);
        Some(some_of(own)).filter(|names| !names.is_empty())
    };
    let mut notes = vec!["give the columns in the order of the file's feature_names".to_owned()];
    notes.extend(named(|input| input.levels.is_some()).map(|names| {
        format!("give {names} as pandas categories that are spelled as in the file's last line, or as codes into that")
    }));
    let is_time = |input: &Input| {
        input.levels.is_none()
            && matches!(input.column_type, ColumnType::Date | ColumnType::Timestamp)
    };
    notes.extend(named(is_time).map(|names| format!("give {names} as seconds since 1970")));
    match (pipeline.positive(), pipeline.classes()) {
        (Some(positive), _) => notes.push(format!("it predicts the probability of {positive}")),
        (_, Some(classes)) => notes.push(format!(
            "it predicts the probabilities of {}",
            some_of(classes.labels().values())
        )),
        _ => {}
    }
    notes.extend(
        pipeline
            .threshold()
            .map(|threshold| format!("apply the threshold of {threshold} yourself")),
    );
    notes
}
