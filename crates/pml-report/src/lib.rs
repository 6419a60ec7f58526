//! A model's report: one HTML file with inline SVG, which loads nothing and runs nothing.
//!
//! ```
//! use pml::{Dataset, PipelineTrainer};
//!
//! # std::env::set_current_dir("../..").unwrap();
//! let penguins = Dataset::from_csv("data/penguins.csv")?;
//! let pipeline = PipelineTrainer::new("species").with_json(r#"{"preset": "plain"}"#)?.fit(&penguins)?;
//! let page = pml_report::Report::new(&pipeline, &penguins, "species")?.to_html()?;
//! assert!(page.contains("Confusion matrix"));
//! # Ok::<(), pml::Error>(())
//! ```
#![warn(clippy::missing_errors_doc)]

mod axis;
mod classes;
mod coefficients;
mod data;
mod decisions;
mod drift;
mod html;
mod importance;
mod in_words;
mod learning_curve;
mod overview;
mod partial_dependence;
mod plot;
mod queries;
mod regression;
mod shap_summary;
mod tree;
mod unsupervised;

use data::ReportData;
use html::{section, visible};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use pml::internal::has_target;
use pml::{
    Costs, Dataset, Drift, Error, ErrorKind, EvalOptions, EvalReport, OutputKind, Pipeline, Result,
};

/// A model's scores, curves and effects on a table, and how far the table has drifted from training.
pub struct Report<'a> {
    pipeline: &'a Pipeline,
    table: Dataset,
    target: &'a str,
    /// There is none without the target.
    labeled: Option<ReportData<'a>>,
    /// For a model of several targets, each that the table has.
    of_targets: Vec<ReportData<'a>>,
    /// There is none without the model's profile.
    drift: Option<Drift>,
    costs: Option<Costs>,
    names: Option<overview::Names>,
}

impl<'a> Report<'a> {
    /// Scores `table` against its column `target`, with the table's weights if it has any. For
    /// anomaly, that column marks the true anomalies.
    ///
    /// # Errors
    /// If the table cannot be scored, has no row with weight, or lacks the target in some row.
    pub fn new(pipeline: &'a Pipeline, table: &Dataset, target: &'a str) -> Result<Self> {
        if pipeline.output_kind().is_unsupervised() {
            return Self::without_target(pipeline, &table.clone().with_label(target)?);
        }
        let labeled = ReportData::new(pipeline, table.clone().with_label(target)?, target)?;
        let drift = match pipeline.drift(table) {
            Err(error) if error.kind() == ErrorKind::Setting => None,
            drift => Some(drift?),
        };
        Ok(Self {
            pipeline,
            table: table.clone(),
            target,
            labeled: Some(labeled),
            of_targets: Vec::new(),
            drift,
            costs: None,
            names: None,
        })
    }

    /// The page of rows whose target is not known: their drift, and what moves their predictions. It is
    /// also that of a model without a target, and of one with several, which scores those that the table has.
    ///
    /// # Errors
    /// As [`Pipeline::drift`].
    pub fn without_target(pipeline: &'a Pipeline, table: &Dataset) -> Result<Self> {
        let drift = pipeline.drift(table).map_err(|error| match error.kind() {
            ErrorKind::Setting => {
                error.context("the table has no target, so only drift could be shown")
            }
            _ => error,
        })?;
        let target = match pipeline.output_kind() {
            OutputKind::Targets(_) => "several targets",
            OutputKind::Clusters(_) => "clusters",
            OutputKind::Anomaly => "anomalies",
            OutputKind::Embedding(_) => "components",
            _ => pipeline.target().unwrap_or("the target"),
        };
        let mut of_targets = Vec::new();
        for own in pipeline.targets() {
            if let Some(name) = own.target().filter(|name| has_target(table, name)) {
                of_targets.push(ReportData::new(
                    own,
                    table.drop_missing_target(name)?.with_label(name)?,
                    name,
                )?);
            }
        }
        Ok(Self {
            pipeline,
            table: table.clone(),
            target,
            labeled: None,
            of_targets,
            drift: Some(drift),
            costs: None,
            names: None,
        })
    }

    /// Gives the names by which the page calls the model and the table.
    #[must_use]
    pub fn with_names(mut self, model: impl Into<String>, table: impl Into<String>) -> Self {
        self.names = Some(overview::Names { model: model.into(), table: table.into() });
        self
    }

    /// Draws the cost of each threshold at these `costs`, and names the cheapest.
    ///
    /// # Errors
    /// Unless the model has two classes, and the table their target.
    pub fn with_costs(self, costs: Costs) -> Result<Self> {
        if self.pipeline.positive().is_none() || self.labeled.is_none() {
            let message = "cost needs a model of two classes, and rows with their target";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        Ok(Self { costs: Some(costs), ..self })
    }

    /// What scoring the table warns of. The page shows these too.
    pub fn warnings(&self) -> Vec<String> {
        let Some(data) = &self.labeled else {
            let lacks_scores =
                self.of_targets.is_empty() && !self.pipeline.output_kind().is_unsupervised();
            let no_scores = format!(
                "the table has no values of {:?}, so the report has no scores",
                self.target
            );
            return self
                .drift
                .iter()
                .flat_map(Drift::warnings)
                .cloned()
                .chain(lacks_scores.then_some(no_scores))
                .chain(self.of_targets.iter().filter_map(|own| {
                    Some(format!(
                        "target {:?}: {}",
                        own.pipeline.target()?,
                        own.baseline_warning()?
                    ))
                }))
                .collect();
        };
        let tolerated = data.predictions.tolerated().iter().map(ToString::to_string);
        tolerated.chain(data.baseline_warning()).collect()
    }

    /// The whole page. The same model and rows always give the same text.
    ///
    /// # Errors
    /// If the model fails on the altered rows from which importance and effects are measured.
    pub fn to_html(&self) -> Result<String> {
        let (sentences, sections) = match &self.labeled {
            Some(data) => self.of_labeled_rows(data)?,
            None if self.pipeline.output_kind().is_unsupervised() => {
                (html! {}, unsupervised::sections(self.pipeline, &self.table)?)
            }
            None => (html! {}, html! { @for data in &self.of_targets { (of_one_target(data)?) } }),
        };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy"
                        content="default-src 'none'; style-src 'unsafe-inline'";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (visible(self.target)) ": model report" }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body { main {
                    (overview::header(self))
                    p class="lead" { (sentences) @if let Some(drift) = &self.drift { (in_words::drift(drift)) } }
                    (overview::cautions(self))
                    (sections)
                    (tree::section(self.pipeline))
                    @if let Some(drift) = &self.drift { (drift::section(drift)) }
                    (shap_summary::section(self.pipeline, &self.table)?)
                    (overview::facts(self.pipeline)?)
                } }
            }
        };
        Ok(page.into_string() + "\n")
    }

    /// The opening sentences and the sections that need the target.
    fn of_labeled_rows(&self, data: &ReportData<'a>) -> Result<(Markup, Markup)> {
        let options = self.costs.into_iter().fold(EvalOptions::new(), EvalOptions::with_costs);
        let figures = self.pipeline.evaluate_with(&data.table, &options)?;
        let ranking = importance::Ranking::new(data)?;
        let layout = if self.pipeline.query().is_some() { "halves" } else { "thirds" };
        let of_model = coefficients::table(data).unwrap_or_else(|| learning_curve::card(data));
        let sections = html! {
            (overview::scores(data))
            (section("Predictions against the truth", None, layout, fit_cards(data, &figures)?))
            (decisions::section(data, self.costs, &figures))
            (section("What it learnt", None, "halves", html! { (ranking.card()) (of_model) }))
            (partial_dependence::section(data, ranking.fields())?)
        };
        Ok((in_words::quality(data, &figures, ranking.fields()), sections))
    }
}

fn fit_cards(data: &ReportData<'_>, figures: &EvalReport) -> Result<Markup> {
    match data.pipeline.output_kind() {
        OutputKind::Classes(_) => Ok(classes::cards(data, figures)),
        OutputKind::Ranking => queries::cards(data),
        _ => Ok(regression::cards(data)),
    }
}

/// The scores and the fit of one of several targets.
fn of_one_target(data: &ReportData<'_>) -> Result<Markup> {
    let figures = data.pipeline.evaluate_with(&data.table, &EvalOptions::new())?;
    Ok(html! {
        section {
            h2 { (html::name(data.pipeline.target().unwrap_or_default())) }
            p { (in_words::quality(data, &figures, std::iter::empty())) "It is known in " (html::count(data.table.rows())) " rows." }
            div class="cards tiles" { (overview::score_tiles(data)) }
            div class="cards thirds" { (fit_cards(data, &figures)?) }
        }
    })
}

impl std::fmt::Debug for Report<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Report").field("target", &self.target).finish_non_exhaustive()
    }
}
