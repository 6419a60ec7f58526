//! A classifier's confusion matrix, ROC curves and calibration.

use crate::axis::Axis;
use crate::data::ReportData;
use crate::html::{card, count, name, with_legend};
use crate::plot::{Plot, Point, SQUARE};
use maud::{Markup, html};
use pml::EvalReport;
use pml::internal::text::number;
use pml::model::internal::{Tie, calibration_bins, rank, roc_area};

/// Rarer classes share one row and one column of the confusion matrix.
const MAX_CELLS: usize = 12;
/// A matrix with more classes than this takes the width of the page.
const NARROW_CELLS: usize = 4;
/// Points of a curve that lie closer than this cannot be told apart.
const RESOLUTION: f64 = 0.002;

pub(crate) fn cards(report: &ReportData<'_>, figures: &EvalReport) -> Markup {
    html! { (confusion(report)) (roc(report)) (calibration(report, figures)) }
}

fn confusion(report: &ReportData<'_>) -> Markup {
    let shown = report.common_classes(MAX_CELLS);
    let mut names: Vec<Markup> = shown.iter().map(|&at| name(report.class_names[at])).collect();
    if let others @ 1.. = report.class_names.len() - shown.len() {
        names.push(html! { em { (others) " others" } });
    }
    let place = |class: usize| shown.binary_search(&class).unwrap_or(shown.len());
    let mut counts = vec![vec![0; names.len()]; names.len()];
    for (prediction, &truth) in report.predictions.iter().zip(&report.truth) {
        counts[place(truth as usize)][place(prediction.class().unwrap_or(0))] += 1;
    }
    let cell = |actual: usize, predicted: usize| {
        let rows = counts[actual][predicted];
        let kind = match rows {
            0 => "none",
            _ if predicted != actual => "miss",
            _ if actual == shown.len() => "mixed",
            _ => "hit",
        };
        let share = rows as f64 / counts[actual].iter().sum::<usize>().max(1) as f64;
        html! {
            td class=(kind) style=(format!("--share:{share:.2}")) {
                (count(rows)) small { (format!("{:.0}%", 100.0 * share)) }
            }
        }
    };
    let width = if names.len() > NARROW_CELLS { "broad" } else { "narrow" };
    let matrix = html! {
        div class={ "matrix " (width) } { table {
            tr { td {} th class="side" colspan=(names.len()) { "Predicted" } }
            tr { th class="side" { "Actual" } @for name in &names { th { (name) } } }
            @for (actual, name) in names.iter().enumerate() {
                tr { th { (name) } @for predicted in 0..names.len() { (cell(actual, predicted)) } }
            }
        } }
    };
    card("Confusion matrix", matrix, confusion_caption(report))
}

fn confusion_caption(report: &ReportData<'_>) -> Markup {
    let shown = |share: Option<f64>| share.map_or("undefined".into(), number);
    html! {
        "Rows counted, and shaded by their share of the actual class."
        @if let Some((positive, confusion)) = report.positive().zip(report.scores.confusion()) {
            " For " (name(report.class_names[positive]))
            ", from a probability of " (report.pipeline.threshold().unwrap_or(0.5))
            ": precision " (shown(confusion.precision())) ", recall " (shown(confusion.recall()))
            @if report.table.weights().is_some() { ", both weighted" }
            "."
        }
    }
}

/// The rows ranked by the probability of `class`, or without one by that of their predicted class.
pub(crate) fn ranking(report: &ReportData<'_>, class: Option<usize>) -> Vec<Tie> {
    let mut rows = Vec::new();
    for (row, (prediction, &truth)) in report.predictions.iter().zip(&report.truth).enumerate() {
        let class = class.or(prediction.class()).unwrap_or(0);
        let weight = report.weight(row);
        if weight > 0.0 {
            rows.push(Tie::of_row(
                prediction.probabilities()[class],
                class == truth as usize,
                weight,
            ));
        }
    }
    rank(rows)
}

/// The ROC curve, unless the rows are all hits or all misses.
fn roc_curve(ties: &[Tie]) -> Option<Vec<Point>> {
    let hits: f64 = ties.iter().map(|tie| tie.hits).sum();
    let misses: f64 = ties.iter().map(|tie| tie.misses).sum();
    if hits <= 0.0 || misses <= 0.0 {
        return None;
    }
    let mut x = 0.0;
    let mut y = 0.0;
    let mut points = vec![(0.0, 0.0)];
    for tie in ties {
        x += tie.misses / misses;
        y += tie.hits / hits;
        if points.last().is_some_and(|last| x - last.0 + y - last.1 > RESOLUTION) {
            points.push((x, y));
        }
    }
    Some(points)
}

fn roc(report: &ReportData<'_>) -> Markup {
    let unit = Axis::over("False positive rate", [0.0, 1.0]);
    let mut plot = Plot::new(SQUARE, unit.clone(), unit.titled("True positive rate"));
    plot.diagonal();
    let mut entries = Vec::new();
    for (colour, class) in report.drawn_classes().into_iter().enumerate() {
        let ties = ranking(report, Some(class));
        if let Some(points) = roc_curve(&ties) {
            plot.line(colour, &points);
            let area = format!("{:.3}", roc_area(&ties));
            entries.push((colour, html! { (name(report.class_names[class])) b { (area) } }));
        }
    }
    if entries.is_empty() {
        return card("ROC curve", "", "There is none: this table has only one class.");
    }
    let caption = format!(
        "A class against the rest, with the area under its curve. Guessing follows the dashes.{}",
        report.undrawn_classes()
    );
    card("ROC curve", with_legend(plot.finish("ROC curves"), entries), caption)
}

fn calibration(report: &ReportData<'_>, figures: &EvalReport) -> Markup {
    let ties = ranking(report, report.positive());
    let subject = match report.positive() {
        Some(class) => name(report.class_names[class]),
        None => html! { "the predicted class" },
    };
    let bins = calibration_bins(&ties, report.table.rows());
    let points: Vec<Point> = bins.iter().map(|bin| (bin.predicted, bin.observed)).collect();
    // A rare class keeps to one corner, so the axes reach only as far as needed.
    let reach = points.iter().fold(0.0, |reach: f64, &(x, y)| reach.max(x).max(y));
    let axis = Axis::over("Predicted probability", [0.0, (reach * 1.25).min(1.0)]);
    let mut plot = Plot::new(SQUARE, axis.clone(), axis.titled("Share that came true"));
    plot.diagonal();
    plot.line(0, &points);
    plot.dots(0, &points);
    let caption = html! {
        "Rows in groups of about equal size, by the probability of " (subject) ". "
        "Below the dashes, that probability is too high."
        @if let Some(error) = figures.figure("calibration_error") { " The mean gap is " (number(error)) "." }
    };
    card("Calibration", plot.finish("Calibration curve"), caption)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curves_match_worked_values_with_a_tie() {
        let ties = [(0.75, 1.0, 0.0), (0.5, 1.0, 1.0), (0.25, 0.0, 1.0)]
            .map(|(probability, hits, misses)| Tie { probability, hits, misses });
        let corners = vec![(0.0, 0.0), (0.0, 0.5), (0.5, 1.0), (1.0, 1.0)];
        assert_eq!(roc_curve(&ties), Some(corners));
        assert_eq!(roc_area(&ties), 3.5 / 4.0);
        assert_eq!(roc_curve(&ties[..1]), None);
    }
}
