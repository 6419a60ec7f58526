//! The few plain sentences that open the page.

use crate::data::ReportData;
use crate::html::{count, name};
use maud::{Markup, html};
use pml::frame::Field;
use pml::internal::text::{figure, percent, short_number};
use pml::{Drift, EvalReport, Metric};

const NAMED_COLUMNS: usize = 3;

/// How good the model is on these rows, and what it goes by.
pub(crate) fn quality<'a>(
    report: &ReportData<'_>,
    figures: &EvalReport,
    ranked: impl Iterator<Item = &'a Field>,
) -> Markup {
    let both = |first: &str, second: &str| figures.figure(first).zip(figures.figure(second));
    let against_guess =
        |metric| report.scores.score(metric).zip(report.constant_guess.score(metric));
    let columns: Vec<&str> = ranked.map(Field::name).take(NAMED_COLUMNS).collect();
    html! {
        @if let Some((error, guessed)) = against_guess(Metric::Mae) {
            "The predictions are off by " (short_number(error)) " on average, and a constant guess by " (short_number(guessed)) ". "
        }
        @if let Some((accuracy, guessed)) = against_guess(Metric::Accuracy) {
            "The model is right for " (percent(accuracy)) " of the rows, and always naming the commonest class for " (percent(guessed)) ". "
        }
        @if let Some((ndcg, guessed)) = against_guess(Metric::Ndcg) {
            "Its top ten rows have " (percent(ndcg)) " of the gain of the best order, and those of any order " (percent(guessed)) ". "
        }
        @if let Some((positive, (recall, precision))) = report.positive().zip(both("recall", "precision")) {
            "It finds " (percent(recall)) " of the rows of " (name(report.class_names[positive])) ", and "
            (percent(precision)) " of those that it picks are right. "
        }
        @if let Some((coverage, width)) = both("coverage", "width") {
            @if report.class_names.is_empty() {
                "Its ranges hold the truth for " (percent(coverage)) " of the rows, and are " (short_number(width)) " wide on average. "
            } @else {
                "Its sets hold the true class for " (percent(coverage)) " of the rows, with " (short_number(width)) " classes on average. "
            }
        }
        @if let Some(((threshold, least), cost)) = both("best_threshold", "best_cost").zip(figures.figure("cost")) {
            "Its decisions cost " (short_number(cost)) ", and would cost " (short_number(least)) " with a threshold of "
            (figure("best_threshold", threshold)) ". "
        }
        @if !columns.is_empty() { "It relies most on " (listed(&columns)) ". " }
    }
}

pub(crate) fn drift(drift: &Drift) -> Markup {
    let drifted = drift.columns().iter().filter(|column| column.is_drifted);
    let names: Vec<&str> = drifted.map(|column| &column.name[..]).collect();
    let (named, more) = names.split_at(names.len().min(NAMED_COLUMNS));
    html! {
        @if !drift.is_drifted() { "These rows show no drift from those of training." }
        @if !named.is_empty() {
            "These rows differ from those of training in " (listed(named))
            @if !more.is_empty() { ", and in " (count(more.len())) " more" } ". "
        }
        @if drift.predictions().is_some_and(|own| own.is_drifted) { "The predictions have drifted." }
    }
}

fn listed(names: &[&str]) -> Markup {
    html! {
        @for (at, own) in names.iter().enumerate() {
            @if at > 0 { @if at + 1 == names.len() { " and " } @else { ", " } }
            (name(own))
        }
    }
}
