//! Times of day and durations, which are both read as seconds.

use super::date::time_of_day;
use jiff::{Span, SpanRelativeTo, Unit};

/// The seconds in `14:35`, `2:35 PM`, `33:11:10`, `1:23.45` (minutes), `2 days 03:00:00` or `PT90M`.
pub(crate) fn seconds(cell: &str) -> Option<f64> {
    if cell.starts_with('P') {
        return iso_duration(cell);
    }
    if cell.ends_with(['m', 'M']) {
        return time_of_day(cell).map(|micros| micros as f64 / 1e6);
    }
    // pandas writes `-1 days +23:00:00`, and Python `1 day, 2:00:00`.
    if let Some((days, rest)) = cell.split_once(" day") {
        let rest = rest.strip_prefix('s').unwrap_or(rest).trim_start_matches([',', ' ', '+']);
        let time = if rest.is_empty() { 0.0 } else { clock(rest)? };
        return Some(f64::from(days.parse::<i32>().ok()?) * 86_400.0 + time);
    }
    match cell.strip_prefix('-') {
        Some(rest) => clock(rest).map(|seconds| -seconds),
        None => clock(cell),
    }
}

/// Whether a column mixes cells such as `9:30` and `1:02:03`, so that the first may count hours or
/// minutes. Times of day with two digits for the hour often leave out their seconds.
pub(crate) fn are_ambiguous<'a>(mut cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let is_short = |cell: &str| cell.matches(':').count() == 1 && !cell.contains(['.', 'm', 'M']);
    let is_time_of_day = |cell: &str| cell.find(':') == Some(2) && time_of_day(cell).is_some();
    cells.clone().any(is_short) && !cells.clone().all(is_short) && !cells.all(is_time_of_day)
}

/// Hours, minutes and seconds between colons.
fn clock(text: &str) -> Option<f64> {
    let (first, rest) = text.split_once(':')?;
    let is_count = (1..=6).contains(&first.len()) && first.bytes().all(|b| b.is_ascii_digit());
    let first: f64 = first.parse().ok().filter(|_| is_count)?;
    Some(match rest.split_once(':') {
        Some((minutes, _)) if minutes.len() != 2 => return None,
        Some((minutes, seconds)) => {
            (first * 60.0 + sixtieths(minutes)?) * 60.0 + sixtieths(seconds)?
        }
        // Only seconds have a fraction.
        None if rest.len() > 2 => first * 60.0 + sixtieths(rest)?,
        None => (first * 60.0 + sixtieths(rest)?) * 60.0,
    })
}

/// Two digits below 60, and perhaps a fraction.
fn sixtieths(text: &str) -> Option<f64> {
    match text.as_bytes() {
        [b'0'..=b'5', b'0'..=b'9'] => text.parse().ok(),
        [b'0'..=b'5', b'0'..=b'9', b'.', fraction @ ..]
            if fraction.iter().all(u8::is_ascii_digit) =>
        {
            text.parse().ok()
        }
        _ => None,
    }
}

/// Only with a time part, since `P1D` is as likely a code. Months and years have no fixed length.
fn iso_duration(cell: &str) -> Option<f64> {
    let span: Span = cell.contains('T').then(|| cell.parse().ok())??;
    span.total((Unit::Second, SpanRelativeTo::days_are_24_hours())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_times_and_durations() {
        for (cell, expected) in [
            ("14:35", 52_500.0),
            ("2:35 PM", 52_500.0),
            ("33:11:10.5", 119_470.5),
            ("1:23.5", 83.5),
            ("-0:30", -1800.0),
            ("-1 days +23:00:00", -3600.0),
            ("1 day, 2:00:00", 93_600.0),
            ("P1DT90M", 91_800.0),
        ] {
            assert_eq!(seconds(cell), Some(expected), "{cell}");
        }
        for cell in ["2:1", "1:100", "12:60", "1:2:3", "P1D", "Paris", "a:00", "1:00:00:00", "5"] {
            assert_eq!(seconds(cell), None, "{cell}");
        }
    }
}
