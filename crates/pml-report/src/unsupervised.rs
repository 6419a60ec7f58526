//! The sections of a model without a target: its clusters, its outliers or its components.

use crate::axis::Axis;
use crate::html::{self, bars, card, count, name, visible};
use crate::overview::score_tile;
use crate::plot::{Plot, Point, WIDE};
use maud::{Markup, html};
use pml::internal::describe::{cluster_in_words, component_in_words};
use pml::internal::text::{number, percent};
use pml::{Dataset, OutputKind, Pipeline, Predictions, Result};

const MAX_CARDS: usize = 12;
const MAX_DOTS: usize = 1500;
const STRANGEST_ROWS: usize = 10;
const REASONS: usize = 3;
const SCORE_BARS: usize = 40;

pub(crate) fn sections(pipeline: &Pipeline, table: &Dataset) -> Result<Markup> {
    let scores = pipeline.evaluate(table)?;
    let predictions = pipeline.predict(table)?;
    let tiles = html! { @for (metric, value) in scores.scores() { (score_tile(pipeline, metric, value, None)) } };
    let findings = match pipeline.output_kind() {
        OutputKind::Clusters(_) => clusters(pipeline, &predictions),
        OutputKind::Anomaly => outliers(pipeline, table, &predictions)?,
        _ => components(pipeline, &predictions),
    };
    Ok(html! { (html::section("Scores", None, "tiles", tiles)) (findings) })
}

fn pairs(parts: Vec<(&str, String)>) -> Markup {
    html! { dl class="traits" { @for (own, words) in parts { dt { (name(own)) } dd { (visible(&words)) } } } }
}

fn first_of(all: usize, what: &str) -> String {
    if all > MAX_CARDS {
        format!(" These are the first {MAX_CARDS} of {} {what}.", count(all))
    } else {
        String::new()
    }
}

fn clusters(pipeline: &Pipeline, predictions: &Predictions) -> Markup {
    let summary = pipeline.summary();
    let cards = html! {
        @for (at, cluster) in summary.clusters().iter().enumerate().take(MAX_CARDS) {
            @let rows = predictions.iter().filter(|row| row.values()[0] == at as f64).count();
            @let caption = format!(
                "Its share of this table is {}, and of the training rows {}.",
                percent(rows as f64 / predictions.rows() as f64),
                percent(cluster.rows as f64 / summary.rows() as f64)
            );
            (card(format!("Cluster {at}"), pairs(cluster_in_words(pipeline, cluster)), caption))
        }
    };
    let lead = html! {
        "The columns that set each apart in training: a mean, or the share of a level."
        (first_of(summary.clusters().len(), "clusters"))
    };
    html::section("The clusters", Some(lead), "thirds", cards)
}

fn outliers(pipeline: &Pipeline, table: &Dataset, predictions: &Predictions) -> Result<Markup> {
    let scores: Vec<f64> = predictions.iter().map(|row| row.values()[0]).collect();
    let threshold = pipeline.isolation_forest().map_or(0.5, |model| model.threshold());
    let across = Axis::over("Score", scores.iter().copied().chain([threshold]));
    let [low, high] = across.ends();
    let mut counts = [0.0; SCORE_BARS];
    for &score in &scores {
        counts[((across.share(score) * SCORE_BARS as f64) as usize).min(SCORE_BARS - 1)] += 1.0;
    }
    let tallest = counts.into_iter().fold(0.0, f64::max);
    let mut plot = Plot::new(WIDE, across, Axis::of_counts("Rows", [0.0, tallest]));
    let edge = |bar: usize| low + (high - low) * bar as f64 / SCORE_BARS as f64;
    counts.into_iter().enumerate().for_each(|(bar, rows)| plot.bar(edge(bar), edge(bar + 1), rows));
    plot.guide((threshold, 0.0), (threshold, tallest));
    let spread = card(
        "Spread of the scores",
        plot.finish("Histogram of scores"),
        "Right of the dashes, a row is called an outlier.",
    );

    let mut rows: Vec<usize> = (0..scores.len()).collect();
    rows.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    rows.truncate(STRANGEST_ROWS);
    let reasons = pipeline.reasons(&table.take(&rows)?, REASONS)?;
    let reason = |at: usize, rank: usize| {
        let cell = |kind: &str| reasons.column(&format!("{kind}_{rank}")).ok()?.get(at);
        let value = cell("value")
            .filter(|own| !own.is_missing())
            .map_or("missing".into(), |own| own.to_string());
        (cell("effect")?.number()? > 0.0).then_some(format!("{} = {value}", cell("reason")?))
    };
    let strangest = html! {
        dl { @for (at, &row) in rows.iter().enumerate() {
            dt { "Row " (count(row + 1)) }
            dd { b { (number(scores[row])) } " " (visible(&Vec::from_iter((1..=REASONS).filter_map(|rank| reason(at, rank))).join(", "))) }
        } }
    };
    let strangest = card(
        "The strangest rows",
        strangest,
        "Each with its score, and the cells that raised it the most.",
    );
    Ok(html::section("The outliers", None, "halves", html! { (spread) (strangest) }))
}

fn components(pipeline: &Pipeline, predictions: &Predictions) -> Markup {
    let shares = pipeline.pca().map_or(&[][..], |model| model.variance_shares());
    let drawn = || shares.iter().copied().enumerate().take(MAX_CARDS);
    let variance =
        bars(drawn().map(|(at, share)| (format!("Component {}", at + 1), share, percent(share))));
    let caption = format!(
        "Each one's share of the training rows' variance.{}",
        first_of(shares.len(), "components")
    );

    let sample = predictions.iter().step_by(predictions.rows().div_ceil(MAX_DOTS));
    let points: Vec<Point> =
        sample.filter_map(|row| Some((row.values()[0], *row.values().get(1)?))).collect();
    let across = Axis::over("Component 1", points.iter().map(|point| point.0));
    let mut plot =
        Plot::new(WIDE, across, Axis::over("Component 2", points.iter().map(|point| point.1)));
    plot.scatter(&points);
    let overview = html! {
        (card("Variance", variance, caption))
        @if !points.is_empty() {
            (card("The first two", plot.finish("Scatter plot"), format!("A dot for each of {} rows.", count(points.len()))))
        }
    };
    let loadings = html! {
        @for (at, _) in drawn() { (card(format!("Component {}", at + 1), pairs(component_in_words(pipeline, at)), "")) }
    };
    html! {
        (html::section("The components", None, "halves", overview))
        (html::section("Loadings", Some(html! { "The scaled features that weigh the most in each." }), "thirds", loadings))
    }
}
