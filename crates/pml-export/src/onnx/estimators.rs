//! From features to a `double` of shape `[N, width]`: a number, or each class's probability.

use super::graph::{Value, concat};
use super::proto::DataType::Double;
use super::{network, trees};
use crate::part::Part;
use crate::refusal::refused;
use pml::classic::NeighborsSettings;
use pml::classic::internal::regression_loss;
use pml::internal::{MAX_STACKED_CHANGE, MIN_STACKED_PROBABILITY};
use pml::tensor::DType;
use pml::{RegressionLoss, Result};

/// Only trees take `margins`.
pub(super) fn predict<'g>(
    estimator: Part<'_>,
    features: &[Value<'g>],
    margins: &[Value<'g>],
) -> Result<Value<'g>> {
    if let Some(forest) = estimator.forest()? {
        return trees::predict(&forest, features, margins);
    }
    let (what, remedy) = match estimator.kind() {
        "blend" => return blend(estimator, features),
        "linear.model" => return linear(estimator, features),
        "nn.mlp" => return network::predict(estimator, features),
        "classic.neighbors" => return neighbors(estimator, features),
        "classic.bayes" => ("naive Bayes", "train with another --model"),
        "classic.projected" => ("principal components", "train without --pca"),
        "classic.kmeans" | "classic.pca" => {
            ("clusters or embeddings", "score this --task with PML")
        }
        other => (other, "train with a built-in --model"),
    };
    Err(refused("ONNX", what, remedy))
}

fn blend<'g>(blend: Part<'_>, features: &[Value<'g>]) -> Result<Value<'g>> {
    let mut members = Vec::new();
    let mut shares = Vec::new();
    for member in blend.numbered("members.") {
        let own = Vec::from_iter(member.indices("features")?.into_iter().map(|at| features[at]));
        let predicted = predict(member.child("estimator")?, &own, &[])?;
        members.push(predicted);
        shares.push(predicted * member.setting::<f64>("weight")?);
    }
    let blended = features[0].graph.node("Sum", &shares, Vec::new(), Double);
    match blend.optional_child("stacker") {
        Some(stacker) => stacked(stacker, blended, &members),
        None => Ok(blended),
    }
}

/// The `blended` prediction, corrected by how far its `members` are from it.
fn stacked<'g>(stacker: Part<'_>, blended: Value<'g>, members: &[Value<'g>]) -> Result<Value<'g>> {
    let has_classes: bool = stacker.setting("has_classes")?;
    let score = |predicted: Value<'g>| {
        if !has_classes {
            return predicted;
        }
        let floored = predicted.binary("Max", MIN_STACKED_PROBABILITY);
        (floored.columns([1]) / floored.columns([0])).unary("Log")
    };
    let centre = score(blended);
    let gaps = members.iter().map(|&own| score(own) - centre);
    let features = Vec::from_iter([centre].into_iter().chain(gaps));
    let change = predict(stacker.child("estimator")?, &features, &[])?;
    if !has_classes {
        return Ok(blended + change);
    }
    let factor = change.clamp(-MAX_STACKED_CHANGE, MAX_STACKED_CHANGE).unary("Exp");
    let raised = concat(&[blended.columns([0]), blended.columns([1]) * factor]);
    Ok(raised / raised.sum(1))
}

fn linear<'g>(model: Part<'_>, features: &[Value<'g>]) -> Result<Value<'g>> {
    let graph = features[0].graph;
    let intercepts: Vec<f64> = model.values("intercepts")?;
    let means: Vec<f64> = model.values("means")?;
    let coefficients: Vec<f64> = model.values("coefficients")?;
    let outputs = intercepts.len();
    let of_slot = |slot: usize| coefficients[slot..].iter().copied().step_by(means.len());

    // Term by term as PML adds them, since large ones may cancel.
    let mut scores = graph.doubles(&intercepts);
    let mut slot = 0;
    for (&x, levels) in features.iter().zip(model.indices("category_counts")?) {
        let term = if levels == 0 {
            x.unless(x.is_nan(), means[slot]) * graph.doubles(&Vec::from_iter(of_slot(slot)))
        } else {
            // A last row of zeros serves the missing and unknown levels.
            let mut table = Vec::from_iter((slot..slot + levels).flat_map(of_slot));
            table.resize((levels + 1) * outputs, 0.0);
            let row = x.unless(x.is("Less", levels as f64).unary("Not"), levels as f64);
            graph.numbers(Double, &table, &[levels + 1, outputs]).gather(row.reshape(&[-1]))
        };
        scores = scores + term;
        slot += levels.max(1);
    }
    Ok(match model.setting::<Option<usize>>("classes")? {
        Some(2) => scores.logistic_pair(),
        Some(_) => scores.unary("Softmax"),
        None if regression_loss(&model.setting("settings")?) == RegressionLoss::Squared => scores,
        None => scores.unary("Exp").clamp(f64::MIN_POSITIVE, f64::MAX),
    })
}

fn neighbors<'g>(model: Part<'_>, features: &[Value<'g>]) -> Result<Value<'g>> {
    let graph = features[0].graph;
    let settings: NeighborsSettings = model.setting("settings")?;
    let count = settings.neighbors().unwrap_or(1);
    let points = model.tensor("points")?.cast(DType::F64)?;
    let coordinates = match model.optional_child("projection") {
        Some(projection) => components(projection, features)?,
        None => features.into(),
    };
    // One by one, as PML adds them, so that the same rows tie.
    let mut distances = graph.doubles(&[0.0]);
    for (at, &x) in coordinates.iter().enumerate() {
        let gaps = x - graph.doubles(&points.select(1, at)?.to_vec()?);
        distances = distances + gaps * gaps;
    }
    let [distances, rows] = distances.least(count);

    let mut weights = distances * 0.0 + 1.0;
    if settings.distance_weights() == Some(true) {
        let nearest = distances.columns([0]);
        let are_equal = distances.is("Equal", 0.0).cast(Double);
        weights = (nearest / distances).unary("Sqrt").unless(nearest.is("Equal", 0.0), are_equal);
    }
    if let Ok(row_weights) = model.values("weights") {
        weights = weights * graph.doubles(&row_weights).gather(rows);
    }
    let targets = graph.doubles(&model.values("targets")?).gather(rows);
    let mean = |values: Value<'g>| (weights * values).sum(1) / weights.sum(1);
    let shares: Vec<f64> = model.values("class_shares")?;
    if shares.is_empty() {
        return Ok(mean(targets));
    }
    let vote = |class: usize| mean(targets.is("Equal", class as f64).cast(Double));
    let votes = concat(&Vec::from_iter((0..shares.len()).map(vote)));
    let smoothing = settings.smoothing().unwrap_or(0.0);
    Ok(votes + (graph.doubles(&shares) - votes) * (smoothing / (smoothing + count as f64)))
}

/// What a learned metric maps the `features` to, each as a column.
fn components<'g>(projection: Part<'_>, features: &[Value<'g>]) -> Result<Vec<Value<'g>>> {
    let graph = features[0].graph;
    let count: usize = projection.setting("components")?;
    let factors: Vec<f64> = projection.values("factors")?;
    let mut sums = graph.doubles(&[0.0]);
    for (&x, factors) in features.iter().zip(factors.chunks(count)) {
        sums = sums + x * graph.doubles(factors);
    }
    Ok((0..count).map(|at| sums.columns([at])).collect())
}
