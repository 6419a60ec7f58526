//! A ranker's order against the true grades.

use crate::axis::Axis;
use crate::data::ReportData;
use crate::html::{bars, card, with_legend};
use crate::plot::{Plot, Point, WIDE};
use maud::{Markup, html};
use pml::Result;
use pml::internal::text::short_number;
use pml::model::Target;
use pml::model::internal::{Weights, ndcg_at, queries_of, weighted_mean};

const CUTOFFS: [usize; 7] = [1, 2, 3, 5, 10, 15, 20];
const PLACES: usize = 10;

pub(crate) fn cards(report: &ReportData<'_>) -> Result<Markup> {
    let grouped = report.table.clone().with_groups(report.pipeline.query().unwrap_or_default())?;
    let truth = Target::grades(report.truth.clone(), grouped.groups().unwrap_or_default().into())?;
    let scores: Vec<f64> = report.predictions.values().to_vec()?;
    let curve = |scores: &[f64]| -> Vec<Point> {
        let weights = Weights(report.table.weights());
        CUTOFFS.map(|cutoff| (cutoff as f64, ndcg_at(cutoff, &truth, scores, weights))).into()
    };
    let across = Axis::of_counts("Rows from the top", CUTOFFS.map(|cutoff| cutoff as f64));
    let mut plot = Plot::new(WIDE, across, Axis::over("NDCG", [0.0, 1.0]));
    plot.line(0, &curve(&scores));
    plot.line(5, &curve(&vec![0.0; scores.len()]));
    let legend = [(0, html! { "The model" }), (5, html! { "Any order" })];
    let by_cutoff = card(
        "NDCG by cutoff",
        with_legend(plot.finish("NDCG by cutoff"), legend),
        "The gain of each query's top rows, as a share of that in the best order.",
    );

    let mut by_place = vec![Vec::new(); PLACES];
    for rows in queries_of(&truth).into_iter().flat_map(|queries| queries.iter()) {
        let mut rows = rows.to_vec();
        rows.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        // Rows with equal scores share their grades.
        let ties = rows.chunk_by(|&a, &b| scores[a] == scores[b]).flat_map(|tie| {
            std::iter::repeat_n(
                weighted_mean(tie.iter().map(|&row| (report.truth[row], 1.0))),
                tie.len(),
            )
        });
        by_place.iter_mut().zip(ties).for_each(|(grades, grade)| grades.push((grade, 1.0)));
    }
    let means = by_place.into_iter().map(weighted_mean).zip(1..).filter(|(mean, _)| !mean.is_nan());
    let means =
        bars(means.map(|(mean, place)| (format!("Place {place}"), mean, short_number(mean))));
    let by_place = card(
        "Mean grade by place",
        means,
        "The true grade of the row that the model puts there, over all queries.",
    );
    Ok(html! { (by_cutoff) (by_place) })
}
