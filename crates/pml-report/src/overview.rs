//! The parts of the page that are words and figures.

use crate::Report;
use crate::data::ReportData;
use crate::html::{count, name, section, visible};
use maud::{Markup, html};
use pml::gbdt::Method;
use pml::internal::describe::model_facts;
use pml::internal::text::{objective, score};
use pml::{Metric, OutputKind, Pipeline, RegressionLoss, Result};

/// What the page calls its subjects.
pub(crate) struct Names {
    pub(crate) model: String,
    pub(crate) table: String,
}

pub(crate) fn header(report: &Report<'_>) -> Markup {
    let names = report.names.as_ref();
    let pipeline = report.pipeline;
    let (heading, task) = match pipeline.output_kind() {
        OutputKind::Classes(classes) => {
            ("Predicting", format!("Classification into {} classes", count(classes)))
        }
        OutputKind::Ranking => ("Ranking by", "Ranking".into()),
        OutputKind::Targets(_) => {
            ("Predicting", format!("{} targets", count(pipeline.targets().len())))
        }
        OutputKind::Clusters(_) => ("Finding", "Clustering".into()),
        OutputKind::Anomaly => ("Finding", "Anomaly detection".into()),
        OutputKind::Embedding(_) => ("Finding", "Embedding".into()),
        _ => {
            let objective = objective(pipeline.objective());
            (
                "Predicting",
                objective
                    .map_or("Regression".into(), |objective| format!("Regression ({objective})")),
            )
        }
    };
    let kind = model_in_words(pipeline);
    let weighted = if report.table.weights().is_some() { " weighted" } else { "" };
    let aim = match report.pipeline.objective() {
        Some(RegressionLoss::Quantile(quantile)) => format!(" the {quantile} quantile of"),
        Some(RegressionLoss::Absolute) => " the median of".into(),
        _ => String::new(),
    };
    html! {
        header {
            p class="kicker" { "Model report" }
            h1 { span { (heading) (aim) } " " (name(report.target)) }
            p {
                (task) " with " (kind)
                @if let Some(names) = names { ": the model " (name(&names.model)) }
                " on " (count(report.table.rows())) (weighted) " rows"
                @if let Some(names) = names { " of " (name(&names.table)) }
            }
        }
    }
}

fn model_in_words(pipeline: &Pipeline) -> &str {
    let method = pipeline.forest().map(|forest| (forest.history().method(), forest.trees()));
    match (method, pipeline.estimator().kind()) {
        (Some((Method::RandomForest, 1)), _) => "a single tree",
        (Some((Method::RandomForest, _)), _) => "a random forest",
        (Some((Method::IsolationForest, _)), _) => "an isolation forest",
        (Some(_), _) => "boosted trees",
        _ if pipeline.mlp().is_some() => "neural networks",
        _ if pipeline.linear().is_some() => "a linear model",
        (_, "blend") => "a blend of models",
        (_, "targets") => "a model for each",
        (_, "classic.neighbors") => "nearest neighbours",
        (_, "classic.bayes") => "naive Bayes",
        (_, "classic.kmeans") => "k-means",
        (_, "classic.pca") => "principal components",
        (_, "classic.projected") => "a model of principal components",
        (_, kind) => kind,
    }
}

/// What should make a reader doubt the figures.
pub(crate) fn cautions(report: &Report<'_>) -> Markup {
    let summary = report.pipeline.summary();
    let mut cautions = report.warnings();
    // The warning about the scores comes last there, and matters the most.
    cautions.reverse();
    if summary.rows() == report.table.rows()
        && (report.labeled.is_some() || !report.of_targets.is_empty())
    {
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
        Metric::Ndcg => "NDCG of the top 10",
        Metric::Map => "Mean average precision",
        Metric::Mrr => "Mean reciprocal rank",
        Metric::Inertia => "Inertia",
        Metric::Silhouette => "Silhouette",
        Metric::ExplainedVariance => "Explained variance",
        Metric::OutlierShare => "Share of outliers",
        other => other.name(),
    }
}

/// A score, beside that which a constant `guessed`.
pub(crate) fn score_tile(
    pipeline: &Pipeline,
    metric: Metric,
    value: f64,
    guessed: Option<f64>,
) -> Markup {
    let validation = pipeline.summary().validation();
    let validated = validation.and_then(|validation| validation.scores().score(metric));
    let (aim, is_beaten) = match pipeline.objective() {
        _ if metric == Metric::OutlierShare => (String::new(), false),
        Some(RegressionLoss::Quantile(quantile)) if metric == Metric::Coverage => {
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
    let lead = match pipeline.output_kind() {
        OutputKind::Ranking => html! { "The constant guess puts each query's rows in any order." },
        _ => html! { "The constant guess always answers with " (constant) " of this table." },
    };
    section("Scores", Some(lead), "tiles", score_tiles(report))
}

pub(crate) fn score_tiles(report: &ReportData<'_>) -> Markup {
    html! {
        @for (metric, value) in report.scores.scores() {
            (score_tile(report.pipeline, metric, value, report.constant_guess.score(metric)))
        }
    }
}

pub(crate) fn facts(pipeline: &Pipeline) -> Result<Markup> {
    let mut facts = model_facts(pipeline);
    facts.push(("Fingerprint", pipeline.fingerprint()?.to_string()));
    let list = html! { figure { dl { @for (heading, fact) in facts { dt { (heading) } dd { (visible(&fact)) } } } } };
    Ok(section("The model", None, "whole", list))
}
