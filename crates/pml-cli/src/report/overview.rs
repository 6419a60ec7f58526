//! The parts of the page that are words and figures.

use super::Study;
use super::html::{Text, count, name, section};
use crate::text::{objective, score};
use pml::{Evaluation, Metric, RegressionLoss, Result};

pub(super) fn header(study: &Study<'_>, model: &str, table: &str) -> String {
    let task = match study.class_names.len() {
        0 => objective(study.pipeline.objective())
            .map_or("Regression".into(), |objective| format!("Regression ({objective})")),
        classes => format!("Classification into {} classes", count(classes)),
    };
    let kind = if study.pipeline.forest().is_some() { "boosted trees" } else { "neural networks" };
    let weighted = if study.data.weights().is_some() { " weighted" } else { "" };
    let aim = match study.pipeline.objective() {
        Some(RegressionLoss::Quantile(quantile)) => format!(" the {quantile} quantile of"),
        Some(RegressionLoss::Absolute) => " the median of".into(),
        _ => String::new(),
    };
    format!(
        "<header><p class=\"kicker\">Model report</p><h1><span>Predicting{aim}</span> {}</h1>\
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
    let mut cautions = Vec::from_iter(study.baseline_warning());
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

pub(super) fn title(metric: Metric) -> &'static str {
    match metric {
        Metric::Rmse => "Root mean squared error",
        Metric::Mae => "Mean absolute error",
        Metric::R2 => "R²",
        Metric::LogLoss => "Log loss",
        Metric::Accuracy => "Accuracy",
        Metric::Auc => "Area under ROC",
        Metric::AveragePrecision => "Average precision",
        Metric::PinballLoss => "Pinball loss",
        Metric::Coverage => "Coverage",
        Metric::HuberLoss => "Huber loss",
        Metric::PoissonDeviance => "Poisson deviance",
        Metric::GammaDeviance => "Gamma deviance",
        Metric::TweedieDeviance => "Tweedie deviance",
        other => other.name(),
    }
}

pub(super) fn scores(study: &Study<'_>) -> String {
    let pipeline = study.pipeline;
    let guess = &study.constant_guess;
    let validation = pipeline.summary().validation().map(|validation| validation.scores());
    let tile = |(metric, value): (Metric, f64)| {
        let beside = |words: &str, other: Option<&Evaluation>| {
            let figure = other.and_then(|other| other.score(metric)).map(|x| score(metric, x));
            figure.map_or(String::new(), |figure| format!("<dt>{words}</dt><dd>{figure}</dd>"))
        };
        let guessed = guess.score(metric);
        let (aim, is_beaten) = match study.quantile() {
            Some(quantile) if metric == Metric::Coverage => {
                (format!("should be near {quantile}"), false)
            }
            _ if metric.higher_is_better() => {
                ("higher is better".into(), guessed.is_some_and(|guessed| value <= guessed))
            }
            _ => ("lower is better".into(), guessed.is_some_and(|guessed| value >= guessed)),
        };
        format!(
            "<figure class=\"score\"><h3>{}</h3>\
             <p><strong>{}</strong><small>{aim}</small>{}</p><dl>{}{}</dl></figure>\n",
            title(metric),
            score(metric, value),
            if is_beaten { "<mark>no better than guessing</mark>" } else { "" },
            beside("Constant guess", Some(guess)),
            beside("Validation in training", validation),
        )
    };
    let constant = match pipeline.objective() {
        _ if pipeline.classes().is_some() => "the class shares and the commonest class".into(),
        Some(RegressionLoss::Quantile(quantile)) => format!("the {quantile} quantile"),
        Some(RegressionLoss::Absolute) => "the median".into(),
        Some(RegressionLoss::Huber(_)) => "the Huber estimate".into(),
        _ => "the mean".into(),
    };
    let lead = format!("The constant guess always answers with {constant} of this table.");
    section("Scores", &lead, "tiles", &study.scores.scores().map(tile).collect::<String>())
}

pub(super) fn facts(study: &Study<'_>, facts: &[Vec<String>]) -> Result<String> {
    let fingerprint = vec!["Fingerprint".into(), study.pipeline.fingerprint()?.to_string()];
    let fact = |fact: &Vec<String>| {
        format!("<dt>{}</dt><dd>{}</dd>", Text(&fact[0]), Text(&fact[1..].join(" ")))
    };
    let list: String = facts.iter().chain([&fingerprint]).map(fact).collect();
    Ok(section("The model", "", "whole", &format!("<figure><dl>{list}</dl></figure>")))
}
