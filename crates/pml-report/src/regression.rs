//! A regressor's predictions against the truth, and its errors.

use crate::axis::{Axis, round_step};
use crate::data::ReportData;
use crate::html::{card, count};
use crate::plot::{Plot, Point, SQUARE};
use maud::{Markup, html};

const MAX_DOTS: usize = 1500;
const MAX_BARS: f64 = 40.0;

/// An axis over `values`, except for the few that lie so far out that they would flatten the rest.
fn axis_of_most(title: &'static str, values: impl IntoIterator<Item = f64>) -> Axis {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let tail = values.len() / 100;
    let low = values[tail];
    let high = values[values.len() - 1 - tail];
    let reach = if high > low { high - low } else { f64::INFINITY };
    Axis::over(title, values.into_iter().filter(|&x| x >= low - reach && x <= high + reach))
}

fn outside(rows: usize) -> String {
    match rows {
        0 => String::new(),
        rows => format!(" Too far out to draw: {}.", count(rows)),
    }
}

pub(crate) fn cards(report: &ReportData<'_>) -> Markup {
    let predicted: Vec<f64> =
        report.predictions.iter().map(|row| row.value().number().unwrap_or(f64::NAN)).collect();
    let errors: Vec<f64> = predicted.iter().zip(&report.truth).map(|(a, b)| a - b).collect();
    let rows = report.sample(MAX_DOTS);
    let pairs =
        |x: &[f64], y: &[f64]| -> Vec<Point> { rows.iter().map(|&row| (x[row], y[row])).collect() };
    let dots = report.sample_in_words(rows.len());

    // A quantile is meant to miss: this share of the predictions should be the higher.
    let share = report.quantile().map(|quantile| format!("{}%", (100.0 * quantile) as f32));
    let [scatter_hint, residual_hint, histogram_hint] = match share {
        Some(share) => [
            format!("About {share} should lie above the dashes."),
            format!(
                "About {share} should lie above the dashes, for low and high predictions alike."
            ),
            format!("About {share} should lie right of the dashes."),
        ],
        None => [
            "On the dashes, the model is right.",
            "A bend shows bias, and a funnel shows errors that grow.",
            "Right of the dashes, the prediction is too high.",
        ]
        .map(String::from),
    };

    let points = pairs(&report.truth, &predicted);
    let axis = axis_of_most("Actual", points.iter().flat_map(|&(x, y)| [x, y]));
    let mut plot = Plot::new(SQUARE, axis.clone(), axis.titled("Predicted"));
    let missed = outside(plot.scatter(&points));
    plot.diagonal();
    let caption = format!("A dot for each of {dots}. {scatter_hint}{missed}");
    let scatter = card("Predicted against actual", plot.finish("Scatter plot"), caption);

    let points = pairs(&predicted, &errors);
    let across = axis_of_most("Predicted", points.iter().map(|point| point.0));
    let up = axis_of_most("Predicted − actual", points.iter().map(|point| point.1).chain([0.0]));
    let [low, high] = across.ends();
    let mut plot = Plot::new(SQUARE, across, up.clone());
    let missed = outside(plot.scatter(&points));
    plot.guide((low, 0.0), (high, 0.0));
    let caption = format!("{residual_hint}{missed}");
    let residuals = card("Error by prediction", plot.finish("Scatter plot of errors"), caption);

    html! { (scatter) (residuals) (histogram(&errors, &up, &histogram_hint)) }
}

fn histogram(errors: &[f64], range: &Axis, hint: &str) -> Markup {
    let [low, high] = range.ends();
    let bars = (2.0 * (errors.len() as f64).sqrt()).clamp(6.0, MAX_BARS);
    let step = round_step(high - low, bars);
    let first = (low / step).floor();
    let mut counts = vec![0; ((high / step).floor() - first) as usize + 1];
    for error in errors.iter().filter(|&&error| range.holds(error)) {
        counts[((error / step).floor() - first) as usize] += 1;
    }
    let edge = |bar: usize| (first + bar as f64) * step;
    let tallest = counts.iter().copied().max().unwrap_or(0) as f64;
    let across = Axis::over(range.title, [edge(0), edge(counts.len())]);
    let has_zero = across.holds(0.0);
    let mut plot = Plot::new(SQUARE, across, Axis::of_counts("Rows", [0.0, tallest]));
    for (bar, &rows) in counts.iter().enumerate() {
        plot.bar(edge(bar), edge(bar + 1), rows as f64);
    }
    if has_zero {
        plot.guide((0.0, 0.0), (0.0, tallest));
    }
    let missed = outside(errors.len() - counts.iter().sum::<usize>());
    let caption = format!("All rows. {hint}{missed}");
    card("Spread of the errors", plot.finish("Histogram of errors"), caption)
}
