//! A linear model's coefficients.

use crate::data::ReportData;
use crate::html::{card, count, name};
use maud::{Markup, html};
use pml::RegressionLoss::{Gamma, Poisson, Tweedie};
use pml::internal::describe::Coefficients;
use pml::internal::text::number;

const MAX_ROWS: usize = 40;

/// `None` unless the model is linear.
pub(crate) fn table(report: &ReportData<'_>) -> Option<Markup> {
    let coefficients = Coefficients::of(report.pipeline)?;
    let outputs = if coefficients.classes.is_empty() { vec![0] } else { report.drawn_classes() };
    let cells =
        |values: &[f64]| html! { @for &output in &outputs { td { (number(values[output])) } } };
    let table = html! {
        div class="figures" { table {
            tr {
                th { "Feature" }
                @for &output in &outputs { th { (name(coefficients.classes.get(output).unwrap_or(&"Coefficient"))) } }
            }
            tr { th { "Intercept" } (cells(coefficients.intercepts)) }
            @for (feature, values) in coefficients.rows.iter().take(MAX_ROWS) { tr { th { (name(feature)) } (cells(values)) } }
        } }
    };
    let score = match (report.class_names.len(), report.pipeline.objective()) {
        (0, Some(Poisson | Gamma | Tweedie(_))) => "the logarithm of the prediction",
        (0, _) => "the prediction",
        (2, _) => "the log odds of the positive class",
        _ => "each class's score",
    };
    let mut caption = format!("What one unit of a column, or one level, adds to {score}.");
    if coefficients.rows.len() > MAX_ROWS {
        caption +=
            &format!(" These are the first {MAX_ROWS} of {}.", count(coefficients.rows.len()));
    }
    Some(card("Coefficients", table, caption + &report.undrawn_classes()))
}
