//! Following a trend. Trees stay flat beyond their training dates, so where the target keeps rising or
//! falling they learn only what a straight line leaves.

use crate::families::family::FitData;
use pml_frame::{Precision, Preprocessor};
use pml_gbdt::internal::Trend;
use pml_model::internal::{Weights, column_view, weighted_mean};
use pml_model::{Result, Samples, TrainingData};

/// The latest part of the rows, on which a trend must show.
const LATE_SHARE: f64 = 0.2;
/// A flat forecast must be off by this many standard errors.
const MIN_STANDARD_ERRORS: f64 = 3.0;

/// The least-squares line of the target over time.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) level: f64,
    pub(super) trend: Trend,
}

struct Row {
    time: f64,
    target: f64,
    weight: f64,
}

/// The rows that have a time and a weight, and a flat trend along that time.
fn timed_rows(
    preprocessor: &Preprocessor,
    data: &TrainingData,
    column: &str,
) -> Option<(Vec<Row>, Trend)> {
    let features = preprocessor.features();
    // The feature that has the column's own name is the time itself.
    let feature =
        features.iter().position(|own| own.name() == column && own.category_count() == 0)?;
    let is_f32 = features[feature].precision() == Precision::F32;
    let times = column_view(data.samples(), feature);
    let row = |(at, &target): (usize, &f64)| {
        let time = if is_f32 { f64::from(times.get(at) as f32) } else { times.get(at) };
        Row { time, target, weight: Weights(data.weights()).of(at) }
    };
    let rows = data.target().values().iter().enumerate().map(row);
    let rows = rows.filter(|row| row.time.is_finite() && row.weight > 0.0).collect();
    Some((rows, Trend { feature, origin: 0.0, slope: 0.0, is_f32 }))
}

fn mean(rows: &[Row], value: impl Fn(&Row) -> f64) -> f64 {
    weighted_mean(rows.iter().map(|row| (value(row), row.weight)))
}

impl Line {
    fn through(rows: &[Row], flat: Trend) -> Option<Self> {
        let origin = mean(rows, |row| row.time);
        let level = mean(rows, |row| row.target);
        let covariance = mean(rows, |row| (row.time - origin) * (row.target - level));
        let slope = covariance / mean(rows, |row| (row.time - origin) * (row.time - origin));
        slope.is_finite().then_some(Self { level, trend: Trend { origin, slope, ..flat } })
    }

    /// The line of the training rows along `column`. Its values become the margins of `data`.
    pub(super) fn take_from(data: &mut FitData<'_>, column: &str) -> Result<Option<Self>> {
        let rows = timed_rows(data.preprocessor, &data.training, column);
        let Some(line) = rows.and_then(|(rows, flat)| Self::through(&rows, flat)) else {
            return Ok(None);
        };
        for rows in [Some(&mut data.training), data.validation.as_mut()].into_iter().flatten() {
            *rows = rows.clone().with_margins(line.values(rows.samples()))?;
        }
        Ok(Some(line))
    }

    /// Its value at each row's time.
    pub(super) fn values(self, samples: &Samples) -> Vec<f64> {
        let times = column_view(samples, self.trend.feature);
        (0..samples.rows()).map(|row| self.level + self.trend.at(times.get(row))).collect()
    }
}

/// Whether the line of the earlier rows foretells the level of the latest ones much better than staying
/// flat does.
pub(super) fn carries_on(preprocessor: &Preprocessor, data: &TrainingData, column: &str) -> bool {
    let Some((mut rows, flat)) = timed_rows(preprocessor, data, column) else { return false };
    rows.sort_by(|a, b| a.time.total_cmp(&b.time));
    let late_rows = (rows.len() as f64 * LATE_SHARE) as usize;
    let (early, late) = rows.split_at(rows.len() - late_rows);
    let Some(line) = Line::through(early, flat) else { return false };
    let residual = |row: &Row| row.target - line.level - line.trend.at(row.time);

    // Trees go on from the last rows that they saw, with or without the line.
    let recent = &early[early.len() - late_rows / 2..];
    let flat_error = mean(late, |row| row.target) - mean(recent, |row| row.target);
    let line_error = mean(late, residual) - mean(recent, residual);
    let standard_error =
        (mean(early, |row| residual(row) * residual(row)) * 3.0 / late_rows as f64).sqrt();
    flat_error.abs() > MIN_STANDARD_ERRORS * standard_error
        && line_error.abs() < flat_error.abs() / 2.0
}
