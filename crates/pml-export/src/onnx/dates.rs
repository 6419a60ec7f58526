//! The calendar, in arithmetic on whole numbers that are held as doubles.

use super::graph::Value;
use super::proto::DataType;

const DAY_SECONDS: f64 = 86_400.0;
/// The days from 1970 to the first of the year -9999 and to the last of 9999. Others have no parts.
const CALENDAR: [f64; 2] = [-4_371_587.0, 2_932_896.0];
/// Counting years from March puts each leap day last.
const DAYS_FROM_MARCH_OF_YEAR_0: f64 = 719_468.0;
const DAYS_IN_400_YEARS: f64 = 146_097.0;

/// Since 1970, from microseconds. The least `int64`, which is NumPy's `NaT`, is a gap.
pub(super) fn seconds(micros: Value<'_>) -> Value<'_> {
    let is_gap = micros.is("Equal", micros.graph.integers(&[i64::MIN]));
    let micros = micros.unless(is_gap, 0.0);
    let fraction = micros.binary("Mod", 1e6);
    let whole = (micros - fraction) / 1e6;
    (whole.cast(DataType::Double) + fraction.cast(DataType::Double) / 1e6).unless(is_gap, f64::NAN)
}

fn quotient(value: Value<'_>, divisor: f64) -> Value<'_> {
    (value / divisor).floor()
}

fn remainder(value: Value<'_>, divisor: f64) -> Value<'_> {
    value - quotient(value, divisor) * divisor
}

/// The days in so many `years` of the Gregorian calendar.
fn days_in(years: Value<'_>) -> Value<'_> {
    years * 365.0 + quotient(years, 4.0) - quotient(years, 100.0) + quotient(years, 400.0)
}

/// The outputs of `DateParts`.
pub(super) fn parts(seconds: Value<'_>, with_hour: bool) -> Vec<Value<'_>> {
    let day = quotient(seconds.floor(), DAY_SECONDS);
    let day = day
        .unless(day.is("Less", CALENDAR[0]), f64::NAN)
        .unless(day.is("Greater", CALENDAR[1]), f64::NAN);
    let count = day + DAYS_FROM_MARCH_OF_YEAR_0;
    // The mean length of a year gives the right one or the one after it.
    let guess = quotient((count + 2.0) * 400.0, DAYS_IN_400_YEARS);
    let march_year = guess.unless(days_in(guess).is("Greater", count), guess - 1.0);
    let since_march = count - days_in(march_year);
    // From March on, every five months have 153 days.
    let months = quotient(since_march * 5.0 + 2.0, 153.0);
    let is_next_year = months.is("Greater", 9.0);
    let year = march_year.unless(is_next_year, march_year + 1.0);
    let mut parts = vec![
        seconds / DAY_SECONDS,
        year,
        (months + 3.0).unless(is_next_year, months - 9.0),
        since_march - quotient(months * 153.0 + 2.0, 5.0) + 1.0,
        // 1970 began on a Thursday.
        remainder(day + 3.0, 7.0),
        // January begins 306 days after March.
        count - days_in(year - 1.0) - 305.0,
    ];
    parts.extend(with_hour.then(|| (seconds - day * DAY_SECONDS) / 3600.0));
    parts
}

/// The days, and as codes the month, the weekday and perhaps the hour.
pub(super) fn cycles(seconds: Value<'_>, with_hour: bool) -> Vec<Value<'_>> {
    let parts = parts(seconds, with_hour);
    let hour = parts.get(6).map(|hour| remainder(hour.floor(), 24.0));
    [parts[0], parts[2] - 1.0, parts[4]].into_iter().chain(hour).collect()
}
