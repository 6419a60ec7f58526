//! The SHAP summary: what each column contributed to each row of a sample.

use crate::axis::Axis;
use crate::html::{self, card, count, name, with_legend};
use maud::{Markup, html};
use pml::frame::{Field, Role};
use pml::internal::sample_to_explain;
use pml::tensor::Rng;
use pml::{Dataset, ErrorKind, Pipeline, RegressionLoss, Result};
use std::fmt::Write;

const MAX_ROWS: usize = 300;
const MAX_COLUMNS: usize = 10;
/// The colours of low and high values, and of all others.
const LOW: usize = 0;
const HIGH: usize = 1;
const OTHER: usize = 5;

/// A column, with its contribution to each row.
struct Strip<'a> {
    field: &'a Field,
    contributions: Vec<f64>,
}

impl Strip<'_> {
    fn size(&self) -> f64 {
        self.contributions.iter().map(|value| value.abs()).sum()
    }
}

/// It is empty for a model that cannot be explained.
pub(crate) fn section(pipeline: &Pipeline, table: &Dataset) -> Result<Markup> {
    let sample = sample_to_explain(pipeline, table, MAX_ROWS)?;
    let explained = match pipeline.explain(&sample) {
        Err(error) if error.kind() == ErrorKind::Setting => return Ok(html! {}),
        explained => explained?,
    };
    // With over two classes, a row has contributions to each.
    let outputs = explained.rows() / sample.rows();
    let predictions = pipeline.predict(&sample)?;
    let places = predictions
        .iter()
        .enumerate()
        .map(|(row, own)| row * outputs + own.class().unwrap_or(0) % outputs);
    let explained = explained.take(&places.collect::<Vec<_>>())?;

    let mut strips = Vec::new();
    for field in pipeline.schema().iter().filter(|field| field.feature_count() > 0) {
        strips.push(Strip { field, contributions: explained.column(field.name())?.to_numbers()? });
    }
    strips.sort_by(|a, b| b.size().total_cmp(&a.size()));
    strips.truncate(MAX_COLUMNS);
    let axis = Axis::over(
        "",
        strips.iter().flat_map(|strip| strip.contributions.iter().copied()).chain([0.0]),
    );
    let rows = html! {
        div class="levels swarm" {
            @for strip in &strips { (name(strip.field.name())) (swarm(strip, &colours(strip.field, &sample)?, &axis)) b {} }
            u { @for (at, label) in &axis.ticks { small style=(format!("left:{:.1}%", 100.0 * axis.share(*at))) { (label) } } }
        }
    };
    let legend =
        [(LOW, "low value"), (HIGH, "high value"), (OTHER, "middle, missing or a category")];
    let caption = html! {
        "A dot for each of " (count(sample.rows())) " rows. Right of the dashes, its value raised " (subject(pipeline)) "."
    };
    let body = with_legend(rows, legend.map(|(colour, words)| (colour, html! { (words) })));
    Ok(html::section(
        "What moves the predictions",
        None,
        "whole",
        card("SHAP summary", body, caption),
    ))
}

/// What the contributions add up to.
fn subject(pipeline: &Pipeline) -> Markup {
    use RegressionLoss::{Gamma, Poisson, Tweedie};
    let has_log_link = matches!(pipeline.objective(), Some(Poisson | Gamma | Tweedie(_)))
        && pipeline.estimator().kind() != "blend";
    let is_averaged =
        pipeline.forest().is_some_and(|forest| forest.link() == pml::gbdt::Link::Probability);
    let scale = if is_averaged { "probability" } else { "log odds" };
    html! {
        @if pipeline.isolation_forest().is_some() { "the logarithm of its score" }
        @else if let Some(positive) = pipeline.positive() { "the " (scale) " of " (name(&positive.to_string())) }
        @else if pipeline.classes().is_some() { "the score of its predicted class" }
        @else if has_log_link { "the logarithm of the prediction" }
        @else { "the prediction" }
    }
}

/// Each row's colour, by the third of the sample that its value lies in.
fn colours(field: &Field, sample: &Dataset) -> Result<Vec<usize>> {
    let is_ordered = matches!(field.role(), Role::Number | Role::Date);
    let cells = sample.column(field.name())?.values();
    let values: Vec<_> = cells.map(|cell| cell.number().filter(|_| is_ordered)).collect();
    let known = || values.iter().flatten();
    let colour = |value: &Option<f64>| {
        let Some(value) = value else { return OTHER };
        let below = known().filter(|other| *other < value).count();
        let above = known().filter(|other| *other > value).count();
        match (below, above) {
            _ if above > 2 * below => LOW,
            _ if below > 2 * above => HIGH,
            _ => OTHER,
        }
    };
    Ok(values.iter().map(colour).collect())
}

fn swarm(strip: &Strip<'_>, colours: &[usize], axis: &Axis) -> Markup {
    let across = |value: f64| 1000.0 * axis.share(value);
    let mut rng = Rng::new(0);
    let mut dots = |colour: usize| {
        let mut steps = String::new();
        for (&value, _) in
            strip.contributions.iter().zip(colours).filter(|(_, own)| **own == colour)
        {
            let _ = write!(steps, "M{:.0} {}h0", across(value), 10 + rng.below(80));
        }
        html! { path class={ "c" (colour) } d=(steps) {} }
    };
    html! {
        svg viewBox="0 0 1000 100" preserveAspectRatio="none" role="img" aria-label="Contributions" {
            path class="guide" d=(format!("M{:.0} 0V100", across(0.0))) {}
            @for colour in [OTHER, LOW, HIGH] { (dots(colour)) }
        }
    }
}
