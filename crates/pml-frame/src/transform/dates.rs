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
        let column = input.column();
        if column.column_type() == ColumnType::Boolean {
            return Err(Error::new(ErrorKind::Data, "booleans have no date parts"));
        }
        let hour = input.numbers()?.iter().any(|seconds| (seconds % DAY_SECONDS).abs() > 0.0);
        Ok(Box::new(Self { hour }))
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
