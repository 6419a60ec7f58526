//! The parts of the page that are words and figures.

use super::Study;
use super::html::{Text, count, name, section};
use crate::text::number;
use pml::{Evaluation, Metric, Result};

pub(super) fn header(study: &Study<'_>, model: &str, table: &str) -> String {
    let task = match study.class_names.len() {
        0 => "Regression".into(),
        classes => format!("Classification into {} classes", count(classes)),
    };
    let kind = if study.pipeline.forest().is_some() { "boosted trees" } else { "neural networks" };
    let weighted = if study.data.weights().is_some() { " weighted" } else { "" };
    format!(
        "<header><p class=\"kicker\">Model report</p><h1><span>Predicting</span> {}</h1>\
         <p>{task} with {kind}: the model {} on {}{weighted} rows of {}</p></header>\n",
        name(study.target),
        name(model),
        count(study.data.rows()),
        name(table),
    )
}

/// What should make a reader doubt the figures.
pub(super) fn cautions(study: &Study<'_>) -> String {
    let summary = study.pipeline.summary();
    let mut cautions = Vec::new();
    if summary.rows() == study.data.rows() {
        let caution = "This table has as many rows as the model was trained on. If they are the \
                       same rows, this page flatters the model.";
        cautions.push(caution.into());
    }
    cautions.extend(summary.warnings().iter().map(|warning| format!("In training: {warning}")));
    cautions.extend(study.data.report().warnings().iter().map(ToString::to_string));
    cautions.extend(study.predictions.tolerated().iter().map(ToString::to_string));
    if cautions.is_empty() {
        return String::new();
    }
    let items = |cautions: &[String]| -> String {
        cautions.iter().map(|caution| format!("<li>{}</li>", Text(caution))).collect()
    };
    let (first, rest) = cautions.split_at(cautions.len().min(4));
    let rest = match rest.len() {
        0 => String::new(),
        more => {
            format!("<details><summary>{more} more</summary><ul>{}</ul></details>", items(rest))
        }
    };
    format!("<aside><ul>{}</ul>{rest}</aside>\n", items(first))
}

fn title(metric: Metric) -> &'static str {
    match metric {
        Metric::Rmse => "Root mean squared error",
        Metric::Mae => "Mean absolute error",
        Metric::R2 => "R²",
        Metric::LogLoss => "Log loss",
        Metric::Accuracy => "Accuracy",
        Metric::Auc => "Area under ROC",
        Metric::AveragePrecision => "Average precision",
        other => other.name(),
    }
}

pub(super) fn scores(study: &Study<'_>) -> Result<String> {
    let (pipeline, data) = (study.pipeline, study.data);
    let (found, guess) =
        (study.predictions.evaluate(data, study.target)?, pipeline.constant_guess(data)?);
    let validation = pipeline.summary().validation().map(|validation| validation.scores());
    let tile = |(metric, score): (Metric, f64)| {
        // What rounding leaves of a zero, such as the constant guess's R².
        let shown = |score: f64| {
            number(if metric == Metric::R2 && score.abs() < 1e-9 { 0.0 } else { score })
        };
        let beside = |words: &str, other: Option<&Evaluation>| {
            let figure = other.and_then(|other| other.score(metric)).map(shown);
            figure.map_or(String::new(), |figure| format!("<dt>{words}</dt><dd>{figure}</dd>"))
        };
        let (better, sign) =
            if metric.higher_is_better() { ("higher", 1.0) } else { ("lower", -1.0) };
        let is_beaten = guess.score(metric).is_some_and(|guess| sign * score <= sign * guess);
        format!(
            "<figure class=\"score\"><h3>{}</h3>\
             <p><strong>{}</strong><small>{better} is better</small>{}</p><dl>{}{}</dl></figure>\n",
            title(metric),
            shown(score),
            if is_beaten { "<mark>no better than guessing</mark>" } else { "" },
            beside("Constant guess", Some(&guess)),
            beside("Validation in training", validation),
        )
    };
    let lead = match pipeline.classes() {
        Some(_) => {
            "The constant guess always answers with the shares of the classes in this table."
        }
        None => "The constant guess always answers with the mean of this table.",
    };
    Ok(section("Scores", lead, "tiles", &found.scores().map(tile).collect::<String>()))
}

pub(super) fn facts(study: &Study<'_>, facts: &[Vec<String>]) -> Result<String> {
    let fingerprint = vec!["Fingerprint".into(), study.pipeline.fingerprint()?.to_string()];
    let fact = |fact: &Vec<String>| {
        format!("<dt>{}</dt><dd>{}</dd>", Text(&fact[0]), Text(&fact[1..].join(" ")))
    };
    let list: String = facts.iter().chain([&fingerprint]).map(fact).collect();
    Ok(section("The model", "", "whole", &format!("<figure><dl>{list}</dl></figure>")))
}
