//! What each threshold of a classifier of two classes would bring: precision, recall, lift and cost.

use crate::axis::Axis;
use crate::classes::ranking;
use crate::data::ReportData;
use crate::html::{self, card, name, with_legend};
use crate::plot::{Plot, Point, SQUARE};
use maud::{Markup, html};
use pml::internal::costs_along;
use pml::internal::text::{figure, number, percent, short_number};
use pml::model::internal::Tie;
use pml::{Costs, EvalReport};

/// A curve keeps one point in each of this many steps across.
const STEPS: f64 = 200.0;
/// Without given costs, a miss is drawn at these multiples of a false alarm.
const EXAMPLE_COSTS: [f64; 2] = [1.0, 5.0];

/// The rows from the likeliest down to one probability.
struct Top {
    recall: f64,
    precision: f64,
    /// Their share of all rows.
    share: f64,
}

fn tops(ties: &[Tie]) -> Vec<Top> {
    let all_hits: f64 = ties.iter().map(|tie| tie.hits).sum();
    let all_rows: f64 = ties.iter().map(|tie| tie.hits + tie.misses).sum();
    let (mut hits, mut rows) = (0.0, 0.0);
    let top = |tie: &Tie| {
        hits += tie.hits;
        rows += tie.hits + tie.misses;
        Top { recall: hits / all_hits, precision: hits / rows, share: rows / all_rows }
    };
    ties.iter().map(top).collect()
}

/// `points` between 0 and 1 across, without those too close to tell apart.
fn thinned(points: impl IntoIterator<Item = Point>) -> Vec<Point> {
    let mut points: Vec<Point> = points.into_iter().collect();
    points.dedup_by_key(|point| (point.0 * STEPS).floor());
    points
}

pub(crate) fn section(
    report: &ReportData<'_>,
    costs: Option<Costs>,
    figures: &EvalReport,
) -> Markup {
    let Some(positive) = report.positive() else { return html! {} };
    let ties = ranking(report, Some(positive));
    if ties.iter().all(|tie| tie.hits == 0.0) {
        return html! {};
    }
    let tops = tops(&ties);
    let lead = html! { "What a higher or lower probability of " (name(report.class_names[positive])) " would bring." };
    let cards =
        html! { (precision_recall(&tops, figures)) (lift(&tops)) (cost(&ties, costs, figures)) };
    html::section("Choosing a threshold", Some(lead), "thirds", cards)
}

fn base_rate(tops: &[Top]) -> f64 {
    tops.last().map_or(1.0, |all| all.precision)
}

fn precision_recall(tops: &[Top], figures: &EvalReport) -> Markup {
    let unit = Axis::over("Recall", [0.0, 1.0]);
    let mut plot = Plot::new(SQUARE, unit.clone(), unit.titled("Precision"));
    plot.guide((0.0, base_rate(tops)), (1.0, base_rate(tops)));
    plot.line(
        0,
        &thinned(tops.iter().filter(|top| top.recall > 0.0).map(|top| (top.recall, top.precision))),
    );
    let now = figures.figure("recall").zip(figures.figure("precision"));
    plot.dots(1, now.as_slice());
    let dot = if now.is_some() { " The dot is the threshold in use." } else { "" };
    let caption = format!(
        "Finding more of the class raises more false alarms. Guessing follows the dashes.{dot}"
    );
    card("Precision and recall", plot.finish("Precision-recall curve"), caption)
}

fn lift(tops: &[Top]) -> Markup {
    let lift = |top: &Top| top.precision / base_rate(tops);
    // The first few rows are mostly chance.
    let points =
        thinned(tops.iter().filter(|top| top.share >= 0.01).map(|top| (top.share, lift(top))));
    let up = Axis::over("Lift", points.iter().map(|point| point.1).chain([0.0, 1.0]));
    let mut plot =
        Plot::new(SQUARE, Axis::over("Share of the rows, likeliest first", [0.0, 1.0]), up);
    plot.guide((0.0, 1.0), (1.0, 1.0));
    plot.line(0, &points);
    let caption = html! {
        @if let Some(top) = tops.iter().find(|top| top.share >= 0.1) {
            "The likeliest " (percent(top.share)) " of the rows hold " (percent(top.recall)) " of the class: "
            (number(lift(top))) " times what a random choice would."
        }
    };
    card("Lift", plot.finish("Lift curve"), caption)
}

/// The total cost at evenly spaced thresholds.
fn cost_curve(ties: &[Tie], costs: Costs) -> Vec<Point> {
    let totals = costs_along(costs, ties);
    let at = |threshold: f64| {
        (threshold, totals[ties.partition_point(|tie| tie.probability >= threshold)])
    };
    (0..=STEPS as usize).map(|step| at(step as f64 / STEPS)).collect()
}

fn cost(ties: &[Tie], given: Option<Costs>, figures: &EvalReport) -> Markup {
    let examples = EXAMPLE_COSTS.iter().filter_map(|&miss| Costs::new(1.0, miss).ok());
    let drawn: Vec<Costs> = given.map_or_else(|| examples.collect(), |costs| vec![costs]);
    let curves: Vec<Vec<Point>> = drawn.into_iter().map(|costs| cost_curve(ties, costs)).collect();
    let best = figures.figure("best_threshold").zip(figures.figure("best_cost"));
    let up = Axis::over(
        "Total cost",
        curves.iter().flatten().chain(&best).map(|point| point.1).chain([0.0]),
    );
    let mut plot = Plot::new(SQUARE, Axis::over("Threshold", [0.0, 1.0]), up);
    for (colour, curve) in curves.iter().enumerate() {
        plot.line(colour, curve);
    }
    plot.dots(1, best.as_slice());
    let svg = plot.finish("Cost by threshold");
    let Some((threshold, cost)) = best else {
        let entries = EXAMPLE_COSTS.iter().map(|miss| html! { "a miss costs " (miss) }).enumerate();
        let caption = "Two examples, in which a false alarm costs 1. Give your own costs to find their best threshold.";
        return card("Cost", with_legend(svg, entries), caption);
    };
    let threshold = figure("best_threshold", threshold);
    card(
        "Cost",
        svg,
        format!(
            "At the given costs. The dot is the least: {} at a threshold of {threshold}.",
            short_number(cost)
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curves_match_worked_values_with_a_tie() {
        let ties = [(0.75, 1.0, 0.0), (0.5, 1.0, 2.0), (0.25, 0.0, 4.0)]
            .map(|(probability, hits, misses)| Tie { probability, hits, misses });
        let found = tops(&ties).into_iter().map(|top| [top.recall, top.precision, top.share]);
        assert!(found.eq([[0.5, 1.0, 0.125], [1.0, 0.5, 0.5], [1.0, 0.25, 1.0]]));
        let curve = cost_curve(&ties, Costs::new(1.0, 5.0).unwrap());
        assert_eq!([0, 100, 101, 200].map(|step| curve[step].1), [6.0, 2.0, 5.0, 10.0]);
    }
}
