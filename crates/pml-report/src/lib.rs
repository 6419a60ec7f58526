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
mod html;
mod importance;
mod learning_curve;
mod overview;
mod partial_dependence;
mod plot;
mod regression;

use data::ReportData;
use html::{section, visible};
use maud::{DOCTYPE, PreEscaped, html};
use pml::{Dataset, OutputKind, Pipeline, Result};

/// A model's scores, curves and effects on a table whose target is known.
pub struct Report<'a> {
    data: ReportData<'a>,
    names: Option<overview::Names>,
}

impl<'a> Report<'a> {
    /// Scores `table` against its column `target`, with the table's weights if it has any.
    ///
    /// # Errors
    /// If the table cannot be scored, has no row with weight, or lacks the target in some row.
    pub fn new(pipeline: &'a Pipeline, table: &Dataset, target: &'a str) -> Result<Self> {
        Ok(Self {
            data: ReportData::new(pipeline, table.clone().with_label(target)?, target)?,
            names: None,
        })
    }

    /// Gives the names by which the page calls the model and the table.
    #[must_use]
    pub fn with_names(mut self, model: impl Into<String>, table: impl Into<String>) -> Self {
        self.names = Some(overview::Names { model: model.into(), table: table.into() });
        self
    }

    /// What scoring the table warns of. The page shows these too.
    pub fn warnings(&self) -> Vec<String> {
        let tolerated = self.data.predictions.tolerated().iter().map(ToString::to_string);
        tolerated.chain(self.data.baseline_warning()).collect()
    }

    /// The whole page. The same model and rows always give the same text.
    ///
    /// # Errors
    /// If the model fails on the altered rows from which importance and effects are measured.
    pub fn to_html(&self) -> Result<String> {
        let data = &self.data;
        let ranking = importance::Ranking::new(data)?;
        let fit = match data.pipeline.output_kind() {
            OutputKind::Classes(_) => classes::cards(data),
            _ => regression::cards(data),
        };
        let of_model = coefficients::table(data).unwrap_or_else(|| learning_curve::card(data));
        let learnt = html! { (ranking.card()) (of_model) };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy"
                        content="default-src 'none'; style-src 'unsafe-inline'";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (visible(data.target)) ": model report" }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body { main {
                    (overview::header(data, self.names.as_ref()))
                    (overview::cautions(data))
                    (overview::scores(data))
                    (section("Predictions against the truth", None, "thirds", fit))
                    (section("What it learnt", None, "halves", learnt))
                    (partial_dependence::section(data, ranking.fields())?)
                    (overview::facts(data)?)
                } }
            }
        };
        Ok(page.into_string() + "\n")
    }
}

impl std::fmt::Debug for Report<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Report").field("target", &self.data.target).finish_non_exhaustive()
    }
}
