//! A classifier's confusion matrix, ROC curves and calibration.

use super::Study;
use super::axis::Axis;
use super::html::{card, count, legend, name};
use super::plot::{Plot, Point, SQUARE};
use crate::text::number;

/// Rarer classes share one row and one column of the confusion matrix.
const MOST_CELLS: usize = 12;
/// A matrix with more classes than this takes the width of the page.
const NARROW_CELLS: usize = 4;
/// Points of a curve that lie closer than this cannot be told apart.
const RESOLUTION: f64 = 0.002;

pub(super) fn cards(study: &Study<'_>) -> String {
    [confusion(study), roc(study), calibration(study)].concat()
}

fn confusion(study: &Study<'_>) -> String {
    let shown = study.common_classes(MOST_CELLS);
    let all = study.class_names.len();
    let mut names: Vec<String> = shown.iter().map(|&at| name(study.class_names[at])).collect();
    names.extend((all > shown.len()).then(|| format!("<em>{} others</em>", all - shown.len())));
    let place = |class: usize| shown.binary_search(&class).unwrap_or(shown.len());
    let mut counts = vec![vec![0; names.len()]; names.len()];
    for (prediction, &truth) in study.predictions.iter().zip(&study.truth) {
        counts[place(truth as usize)][place(prediction.class().unwrap_or(0))] += 1;
    }

    let heads: String = names.iter().map(|name| format!("<th>{name}</th>")).collect();
    let width = if names.len() > NARROW_CELLS { "broad" } else { "narrow" };
    let mut table = format!(
        "<div class=\"matrix {width}\"><table><tr><td></td><th class=\"side\" colspan=\"{}\">\
         Predicted</th></tr><tr><th class=\"side\">Actual</th>{heads}</tr>",
        names.len()
    );
    for (actual, row) in counts.iter().enumerate() {
        let total = row.iter().sum::<usize>().max(1) as f64;
        let cell = |(predicted, &rows): (usize, &usize)| {
            let kind = match rows {
                0 => "none",
                _ if predicted != actual => "miss",
                _ if actual == shown.len() => "mixed",
                _ => "hit",
            };
            let share = rows as f64 / total;
            let percent = 100.0 * share;
            let rows = count(rows);
            format!(
                "<td class=\"{kind}\" style=\"--share:{share:.2}\">{rows}\
                 <small>{percent:.0}%</small></td>"
            )
        };
        let cells: String = row.iter().enumerate().map(cell).collect();
        table += &format!("<tr><th>{}</th>{cells}</tr>", names[actual]);
    }

    let mut caption = String::from("Rows counted, and shaded by their share of the actual class.");
    if let Some((positive, confusion)) = study.positive().zip(study.scores.confusion()) {
        let shown = |share: Option<f64>| share.map_or("undefined".into(), number);
        caption += &format!(
            " For {}, from a probability of {}: precision {}, recall {}{}.",
            names[positive],
            study.pipeline.threshold().unwrap_or(0.5),
            shown(confusion.precision()),
            shown(confusion.recall()),
            if study.data.weights().is_some() { ", both weighted" } else { "" },
        );
    }
    card("Confusion matrix", &(table + "</table></div>"), &caption)
}

/// The rows that share one probability of something, and the weight of those for which it held.
struct Tie {
    probability: f64,
    weight: f64,
    hits: f64,
}

/// Ties from the likeliest down. `judge` gives a row's probability, and whether it came true.
fn ties(study: &Study<'_>, judge: impl Fn(&[f64], usize, usize) -> (f64, bool)) -> Vec<Tie> {
    let rows = study.predictions.iter().zip(&study.truth).enumerate();
    let tie = |(row, (prediction, &truth)): (usize, (pml::Prediction<'_>, &f64))| {
        let chosen = prediction.class().unwrap_or(0);
        let (probability, is_hit) = judge(prediction.probabilities(), chosen, truth as usize);
        let weight = study.weight(row);
        Tie { probability, weight, hits: weight * f64::from(is_hit) }
    };
    let mut ties: Vec<Tie> = rows.map(tie).filter(|tie| tie.weight > 0.0).collect();
    ties.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    ties.dedup_by(|next, kept| {
        let is_tied = next.probability == kept.probability;
        if is_tied {
            kept.weight += next.weight;
            kept.hits += next.hits;
        }
        is_tied
    });
    ties
}

fn ties_of_class(study: &Study<'_>, class: usize) -> Vec<Tie> {
    ties(study, |probabilities, _, truth| (probabilities[class], truth == class))
}

/// The curve and the area under it, unless the rows are all hits or all misses.
fn roc_curve(ties: &[Tie]) -> Option<(Vec<Point>, f64)> {
    let hits: f64 = ties.iter().map(|tie| tie.hits).sum();
    let misses: f64 = ties.iter().map(|tie| tie.weight - tie.hits).sum();
    if hits <= 0.0 || misses <= 0.0 {
        return None;
    }
    let mut x = 0.0;
    let mut y = 0.0;
    let mut area = 0.0;
    let mut points = vec![(0.0, 0.0)];
    for tie in ties {
        let across = (tie.weight - tie.hits) / misses;
        let up = tie.hits / hits;
        area += across * (y + up / 2.0);
        (x, y) = (x + across, y + up);
        if points.last().is_some_and(|last| x - last.0 + y - last.1 > RESOLUTION) {
            points.push((x, y));
        }
    }
    Some((points, area))
}

fn roc(study: &Study<'_>) -> String {
    let unit = Axis::over("False positive rate", [0.0, 1.0]);
    let mut plot = Plot::new(SQUARE, unit.clone(), unit.titled("True positive rate"));
    plot.diagonal();
    let mut entries = Vec::new();
    for (colour, class) in study.drawn_classes().into_iter().enumerate() {
        if let Some((points, area)) = roc_curve(&ties_of_class(study, class)) {
            plot.line(colour, &points);
            entries.push((colour, format!("{}<b>{area:.3}</b>", name(study.class_names[class]))));
        }
    }
    if entries.is_empty() {
        return card("ROC curve", "", "There is none: this table has only one class.");
    }
    let caption = format!(
        "A class against the rest, with the area under its curve. Guessing follows the dashes.{}",
        study.undrawn_classes()
    );
    card("ROC curve", &(plot.finish("ROC curves") + &legend(entries)), &caption)
}

/// The mean probability and the share of hits in each of about `groups` runs of equal weight.
fn calibration_curve(ties: &[Tie], groups: usize) -> Vec<Point> {
    let total: f64 = ties.iter().map(|tie| tie.weight).sum();
    let mut sums = vec![[0.0; 3]; groups];
    let mut before = 0.0;
    for tie in ties {
        let group = ((before + tie.weight / 2.0) / total * groups as f64) as usize;
        let [weight, probability, hits] = &mut sums[group.min(groups - 1)];
        *weight += tie.weight;
        *probability += tie.weight * tie.probability;
        *hits += tie.hits;
        before += tie.weight;
    }
    sums.retain(|[weight, ..]| *weight > 0.0);
    sums.iter().map(|[weight, probability, hits]| (probability / weight, hits / weight)).collect()
}

fn calibration(study: &Study<'_>) -> String {
    let (ties, of) = match study.positive() {
        Some(class) => (ties_of_class(study, class), name(study.class_names[class])),
        None => (
            ties(study, |probabilities, chosen, truth| (probabilities[chosen], chosen == truth)),
            "the predicted class".into(),
        ),
    };
    let points = calibration_curve(&ties, (study.data.rows() / 30).clamp(3, 12));
    // A rare class keeps to one corner, so the axes reach only as far as needed.
    let reach = points.iter().fold(0.0, |reach: f64, &(x, y)| reach.max(x).max(y));
    let axis = Axis::over("Predicted probability", [0.0, (reach * 1.25).min(1.0)]);
    let mut plot = Plot::new(SQUARE, axis.clone(), axis.titled("Share that came true"));
    plot.diagonal();
    plot.line(0, &points);
    plot.knots(0, &points);
    let caption = format!(
        "Rows in groups of about equal size, by the probability of {of}. Below the dashes, that \
         probability is too high."
    );
    card("Calibration", &plot.finish("Calibration curve"), &caption)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curves_match_worked_values_with_a_tie() {
        let ties = [(0.75, 1.0, 1.0), (0.5, 2.0, 1.0), (0.25, 1.0, 0.0)]
            .map(|(probability, weight, hits)| Tie { probability, weight, hits });
        let corners = vec![(0.0, 0.0), (0.0, 0.5), (0.5, 1.0), (1.0, 1.0)];
        assert_eq!(roc_curve(&ties), Some((corners, 3.5 / 4.0)));
        assert_eq!(roc_curve(&ties[..1]), None);
        assert_eq!(calibration_curve(&ties, 2), [(0.75, 1.0), (1.25 / 3.0, 1.0 / 3.0)]);
    }
}
