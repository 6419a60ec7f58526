//! The parts of the page that are words and figures.

use crate::Report;
use crate::data::ReportData;
use crate::html::{count, name, section, visible};
use maud::{Markup, html};
use pml::internal::describe::model_facts;
use pml::internal::text::{objective, score};
use pml::{Metric, Pipeline, RegressionLoss, Result};

/// What the page calls its subjects.
pub(crate) struct Names {
    pub(crate) model: String,
    pub(crate) table: String,
}

pub(crate) fn header(report: &Report<'_>) -> Markup {
    let names = report.names.as_ref();
    let task = match report.pipeline.classes().map_or(0, |classes| classes.count()) {
        0 => objective(report.pipeline.objective())
            .map_or("Regression".into(), |objective| format!("Regression ({objective})")),
        classes => format!("Classification into {} classes", count(classes)),
    };
    let kind = match (report.pipeline.forest(), report.pipeline.mlp()) {
        (Some(_), _) => "boosted trees",
        (_, Some(_)) => "neural networks",
        _ if report.pipeline.linear().is_some() => "a linear model",
        _ if report.pipeline.estimator().kind() == "blend" => "a blend of models",
        _ => report.pipeline.estimator().kind(),
    };
    let weighted = if report.table.weights().is_some() { " weighted" } else { "" };
    let aim = match report.pipeline.objective() {
        Some(RegressionLoss::Quantile(quantile)) => format!(" the {quantile} quantile of"),
        Some(RegressionLoss::Absolute) => " the median of".into(),
        _ => String::new(),
    };
    html! {
        header {
            p class="kicker" { "Model report" }
            h1 { span { "Predicting" (aim) } " " (name(report.target)) }
            p {
                (task) " with " (kind)
                @if let Some(names) = names { ": the model " (name(&names.model)) }
                " on " (count(report.table.rows())) (weighted) " rows"
                @if let Some(names) = names { " of " (name(&names.table)) }
            }
        }
    }
}

/// What should make a reader doubt the figures.
pub(crate) fn cautions(report: &Report<'_>) -> Markup {
    let summary = report.pipeline.summary();
    let mut cautions = report.warnings();
    // The warning about the scores comes last there, and matters the most.
    cautions.reverse();
    if summary.rows() == report.table.rows() && report.labeled.is_some() {
        let caution = "This table has as many rows as the model was trained on. If they are the \
                       same rows, this page flatters the model.";
        cautions.push(caution.into());
    }
    cautions.extend(summary.warnings().iter().map(|warning| format!("In training: {warning}")));
    cautions.extend(report.table.report().warnings().iter().map(ToString::to_string));
    let list = |cautions: &[String]| html! { ul { @for caution in cautions { li { (visible(caution)) } } } };
    let (first, rest) = cautions.split_at(cautions.len().min(4));
    html! {
        @if !first.is_empty() {
            aside {
                (list(first))
                @if !rest.is_empty() { details { summary { (rest.len()) " more" } (list(rest)) } }
            }
        }
    }
}

pub(crate) fn title(metric: Metric) -> &'static str {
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

fn score_tile(report: &ReportData<'_>, metric: Metric, value: f64) -> Markup {
    let guessed = report.constant_guess.score(metric);
    let validation = report.pipeline.summary().validation();
    let validated = validation.and_then(|validation| validation.scores().score(metric));
    let (aim, is_beaten) = match report.quantile() {
        Some(quantile) if metric == Metric::Coverage => {
            (format!("should be near {quantile}"), false)
        }
        _ if metric.higher_is_better() => {
            ("higher is better".into(), guessed.is_some_and(|guessed| value <= guessed))
        }
        _ => ("lower is better".into(), guessed.is_some_and(|guessed| value >= guessed)),
    };
    html! {
        figure class="score" {
            h3 { (title(metric)) }
            p {
                strong { (score(metric, value)) }
                small { (aim) }
                @if is_beaten { mark { "no better than guessing" } }
            }
            dl {
                @for (words, other) in [("Constant guess", guessed), ("Validation in training", validated)] {
                    @if let Some(other) = other { dt { (words) } dd { (score(metric, other)) } }
                }
            }
        }
    }
}

pub(crate) fn scores(report: &ReportData<'_>) -> Markup {
    let pipeline = report.pipeline;
    let constant = match pipeline.objective() {
        _ if pipeline.classes().is_some() => "the class shares and the commonest class".into(),
        Some(RegressionLoss::Quantile(quantile)) => format!("the {quantile} quantile"),
        Some(RegressionLoss::Absolute) => "the median".into(),
        Some(RegressionLoss::Huber(_)) => "the Huber estimate".into(),
        _ => "the mean".into(),
    };
    let lead = html! { "The constant guess always answers with " (constant) " of this table." };
    let tiles = html! { @for (metric, value) in report.scores.scores() { (score_tile(report, metric, value)) } };
    section("Scores", Some(lead), "tiles", tiles)
}

pub(crate) fn facts(pipeline: &Pipeline) -> Result<Markup> {
    let mut facts = model_facts(pipeline);
    facts.push(("Fingerprint", pipeline.fingerprint()?.to_string()));
    let list = html! { figure { dl { @for (heading, fact) in facts { dt { (heading) } dd { (visible(&fact)) } } } } };
    Ok(section("The model", None, "whole", list))
}
