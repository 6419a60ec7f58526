//! The learning curve that training recorded.

use crate::axis::Axis;
use crate::data::ReportData;
use crate::html::{self, visible, with_legend};
use crate::plot::{Plot, Point, WIDE};
use maud::{Markup, html};
use pml::gbdt::HistoryPoint;
use pml::{Pipeline, nn};

#[derive(Default)]
struct Curves {
    steps: &'static str,
    score: String,
    training: Vec<Point>,
    validation: Vec<Point>,
    /// The step that validation chose.
    best: Option<usize>,
    /// Set if the model has other parts than the one that is drawn.
    part: &'static str,
}

fn curves(pipeline: &Pipeline) -> Option<Curves> {
    if let Some(history) = pipeline.forest().map(|forest| forest.history()) {
        let series = |score: fn(&HistoryPoint) -> Option<f64>| {
            let points = history.points().iter();
            points.filter_map(|point| Some((point.rounds() as f64, score(point)?))).collect()
        };
        let (mut validation, best): (Vec<Point>, _) =
            (series(HistoryPoint::validation), history.best_score());
        // The points are sparse, and may pass over the best one.
        validation.extend(best.map(|score| (history.rounds() as f64, score)));
        validation.sort_by(|a, b| a.0.total_cmp(&b.0));
        let settings: serde_json::Value = pipeline.summary().settings_json().parse().ok()?;
        return Some(Curves {
            steps: "Rounds",
            score: history.metric().replace('_', " ").replace("rmse", "root mean squared error"),
            training: series(HistoryPoint::training),
            validation,
            best: best.map(|_| history.rounds()),
            part: if settings["blend"].is_null() {
                ""
            } else {
                " of the first booster in the blend"
            },
        });
    }
    let mlp = pipeline.mlp()?;
    let history: &nn::History = mlp.history();
    let series = |losses: &[f64]| (1..).map(f64::from).zip(losses.iter().copied()).collect();
    let score =
        if pipeline.classes().is_some() { "loss" } else { "loss, on the standardised target," };
    Some(Curves {
        steps: "Epochs",
        score: score.into(),
        training: series(history.training_loss()),
        validation: series(history.validation_loss()),
        best: history.best_epoch(),
        part: if mlp.members().len() > 1 { " of the first network" } else { "" },
    })
}

pub(crate) fn card(report: &ReportData<'_>) -> Markup {
    let curves = curves(report.pipeline).unwrap_or_default();
    let series = [("Training rows", &curves.training), ("Validation rows", &curves.validation)];
    let points = || series.iter().flat_map(|(_, points)| points.iter());
    if points().next().is_none()
        && report.pipeline.summary().rows() > 0
        && report.pipeline.estimator().kind() != "blend"
    {
        // It did not learn in steps.
        return html! {};
    }
    if points().next().is_none() {
        return html::card(
            "Learning curve",
            "",
            "There is none: the model has no record of its training.",
        );
    }
    // A loss that comes close to zero is shown against it.
    let scores = || points().map(|point| point.1);
    let [low, high] = Axis::over("", scores()).ends();
    let up = Axis::over("", scores().chain((low < high / 4.0).then_some(0.0)));
    let [low, high] = up.ends();
    let across = Axis::of_counts(curves.steps, points().map(|point| point.0).chain([0.0]));
    let mut plot = Plot::new(WIDE, across, up);
    let mut entries = Vec::new();
    let mut caption = format!("The {}{} as training went on.", visible(&curves.score), curves.part);
    if let Some(best) = curves.best {
        plot.guide((best as f64, low), (best as f64, high));
        let steps = curves.steps.to_lowercase();
        caption += &format!(" The dashes mark the best validation score, after {best} {steps}.");
        let validation = report.pipeline.summary().validation();
        if validation.is_some_and(|validation| validation.is_before_refit()) {
            caption += &format!(
                " The saved model was then trained on all rows, so its {steps} may differ."
            );
        }
    }
    for (colour, (words, points)) in series.into_iter().enumerate() {
        if !points.is_empty() {
            plot.line(colour, points);
            entries.push((colour, html! { (words) }));
        }
    }
    html::card("Learning curve", with_legend(plot.finish("Learning curve"), entries), caption)
}
