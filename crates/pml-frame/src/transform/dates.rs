//! Dates as numbers that a model can use.

use super::{FitInput, FittedTransformer, Outcome, Output, Reads, Transformer};
use crate::calendar::civil;
use crate::{ColumnType, Error, ErrorKind, Result, Value};
use pml_model::Stateful;

const DAY_SECONDS: f64 = 86_400.0;
const PARTS: [&str; 6] = ["year", "month", "day", "weekday", "day_of_year", "hour"];

/// Makes `NAME`, the days since 1970, and `NAME:year`, `:month`, `:day`, `:weekday` (Monday is 0)
/// and `:day_of_year`. If the training rows have times of day, `:hour` follows, with its fraction.
/// A timestamp with an offset is taken as its clock reads, unless the model has a
/// [time zone](crate::FitOptions::with_time_zone).
#[derive(Clone, Debug, Default, Stateful)]
#[stateful(kind = "frame.date_parts")]
pub struct DateParts {
    hour: bool,
}

impl DateParts {
    /// The transformer, which has no settings.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Transformer for DateParts {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        Ok(Box::new(Self { hour: has_times_of_day(input)? }))
    }
}

impl FittedTransformer for DateParts {
    fn reads(&self) -> Reads {
        Reads::Numbers
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        let parts =
            PARTS[..5 + usize::from(self.hour)].iter().map(|part| format!("{column}:{part}"));
        [column.to_owned()].into_iter().chain(parts).map(Output::number).collect()
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        let seconds = cell.number().unwrap_or(f64::NAN);
        out.fill(f64::NAN);
        out[0] = seconds / DAY_SECONDS;
        let micros =
            (seconds.floor() as i64).checked_mul(1_000_000).filter(|_| seconds.is_finite());
        if let Some(moment) = micros.and_then(civil) {
            let parts = [
                moment.year().into(),
                moment.month().into(),
                moment.day().into(),
                moment.weekday().to_monday_zero_offset().into(),
                moment.day_of_year().into(),
                seconds.rem_euclid(DAY_SECONDS) / 3600.0,
            ];
            out[1..].iter_mut().zip(parts).for_each(|(slot, part)| *slot = part);
        }
        Outcome::Known
    }
}

/// For linear models: `NAME`, the days since 1970, and `NAME:month`, `:weekday` and perhaps `:hour` as
/// categories, since their effects are no straight lines.
#[derive(Clone, Debug, Default, Stateful)]
#[stateful(kind = "frame.date_cycles")]
pub(crate) struct DateCycles {
    hour: bool,
}

impl Transformer for DateCycles {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        Ok(Box::new(Self { hour: has_times_of_day(input)? }))
    }
}

impl FittedTransformer for DateCycles {
    fn reads(&self) -> Reads {
        Reads::Numbers
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        let cycles = &[("month", 12), ("weekday", 7), ("hour", 24)][..2 + usize::from(self.hour)];
        let cycles =
            cycles.iter().map(|&(part, count)| Output::category(format!("{column}:{part}"), count));
        [Output::number(column)].into_iter().chain(cycles).collect()
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        let mut parts = [0.0; 1 + PARTS.len()];
        DateParts { hour: true }.transform(cell, &mut parts);
        let [days, _, month, _, weekday, _, hour] = parts;
        // A moment just before midnight may round up to hour 24.
        out.copy_from_slice(&[days, month - 1.0, weekday, hour.floor() % 24.0][..out.len()]);
        Outcome::Known
    }

    fn level_suffix(&self, output: usize, code: usize) -> Option<String> {
        Some(match output {
            1 => format!("={}", code + 1),
            2 => format!("={}", ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"].get(code)?),
            _ => format!("={code}"),
        })
    }
}

fn has_times_of_day(input: &FitInput<'_>) -> Result<bool> {
    if input.column().column_type() == ColumnType::Boolean {
        return Err(Error::new(ErrorKind::Data, "booleans have no date parts"));
    }
    Ok(input.numbers()?.iter().any(|seconds| (seconds % DAY_SECONDS).abs() > 0.0))
}
