//! Dates and timestamps in their common spellings.

use crate::Value;
use crate::calendar::{DAY_MICROS, EPOCH};
use crate::value::named;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// How to read a date such as `04/05/2024`. Dates that start with a four-digit year or name their
/// month need no order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DateOrder {
    /// Day, month, year.
    Dmy,
    /// Month, day, year.
    Mdy,
    /// Two-digit year, month, day. Never guessed.
    Ymd,
}

named!(DateOrder, "date_order", Dmy => "dmy", Mdy => "mdy", Ymd => "ymd");

/// A date or timestamp. Without an `order`, only spellings that need none are read.
pub(crate) fn moment(cell: &str, order: Option<DateOrder>) -> Option<Value<'static>> {
    moment_with_offset(cell, order).map(|(value, _)| value)
}

/// The seconds by which the timestamp in `cell` is ahead of UTC, if it says.
pub(crate) fn offset_of(cell: &str) -> Option<i32> {
    let orders = [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd];
    orders.into_iter().find_map(|order| moment_with_offset(cell, Some(order)))?.1
}

/// [`moment`] and [`offset_of`] at once.
pub(crate) fn moment_with_offset(
    cell: &str,
    order: Option<DateOrder>,
) -> Option<(Value<'static>, Option<i32>)> {
    let mut rest = Cursor(cell.as_bytes());
    // ISO 8601's basic format. Without its time, it would be a plain integer.
    let is_compact =
        matches!(rest.0.split_at_checked(8), Some((date, [b'T', ..])) if all_digits(date));
    let days = if is_compact { rest.compact_date()? } else { rest.date(order)? };
    if rest.0.is_empty() {
        return Some((Value::Date(days), None));
    }
    if !(rest.eat(b"Tt") || rest.skip(b", ")) {
        return None;
    }
    let time = if is_compact { rest.compact_time()? } else { rest.time()? };
    rest.skip(b" ");
    let offset = if rest.0.is_empty() { None } else { Some(rest.offset()?) };
    let micros = i64::from(days) * DAY_MICROS + time - i64::from(offset.unwrap_or(0)) * 1_000_000;
    rest.0.is_empty().then_some((Value::Timestamp(micros), offset))
}

/// The first day of a month such as `2024-01`, `01/2024` or `Jan 2024`. Years far from today's are
/// more likely parts of a code.
pub(crate) fn month(cell: &str) -> Option<Value<'static>> {
    use Part::{Digits, Month};
    let mut rest = Cursor(cell.as_bytes());
    let first = rest.part()?;
    let separator = rest.take_while(|byte| b"-/ ".contains(byte));
    let (year, month) = match (first, separator, rest.part()?) {
        (Digits { value: year, len: 4 }, b"-" | b"/", Digits { value: month, len: 2 })
        | (Digits { value: month, len: 2 }, b"/", Digits { value: year, len: 4 })
        | (Digits { value: year, len: 4 }, [_], Month(month))
        | (Month(month), [_], Digits { value: year, len: 4 }) => (year, month),
        _ => return None,
    };
    let is_month = rest.0.is_empty() && (1800..2200).contains(&year);
    days_since_1970(year, month, 1).filter(|_| is_month).map(Value::Date)
}

/// Whether `cell` may be a season or a school year, as `2011-12` is.
pub(crate) fn is_season(cell: &str) -> bool {
    let years = cell.split_once(['-', '/']).map(|(a, b)| (a.parse::<u32>(), b.parse::<u32>()));
    matches!(years, Some((Ok(first), Ok(second))) if (first % 100 + 1) % 100 == second)
}

/// Microseconds since midnight, of a time such as `14:35` or `2:35 PM`.
pub(super) fn time_of_day(cell: &str) -> Option<i64> {
    let mut rest = Cursor(cell.as_bytes());
    rest.time().filter(|_| rest.0.is_empty())
}

fn all_digits(bytes: &[u8]) -> bool {
    bytes.iter().all(u8::is_ascii_digit)
}

fn days_since_1970(year: i64, month: i64, day: i64) -> Option<i32> {
    let date = Date::new(year as i16, month as i8, day as i8).ok()?;
    Some((date.duration_since(EPOCH).as_secs() / 86_400) as i32)
}

/// The position among `names` of the one that `word` spells out or shortens.
fn position_of_name(word: &[u8], names: &[&str]) -> Option<usize> {
    let starts = |name: &&str| {
        name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    names.iter().position(starts).filter(|_| word.len() >= 3)
}

#[derive(Clone, Copy)]
enum Part {
    Digits { value: i64, len: usize },
    Month(i64),
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn take_while(&mut self, test: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self.0.split_at(self.0.iter().take_while(|byte| test(byte)).count());
        self.0 = rest;
        taken
    }

    fn skip(&mut self, any_of: &[u8]) -> bool {
        !self.take_while(|byte| any_of.contains(byte)).is_empty()
    }

    fn eat(&mut self, one_of: &[u8]) -> bool {
        let found = self.0.first().is_some_and(|byte| one_of.contains(byte));
        self.0 = &self.0[usize::from(found)..];
        found
    }

    fn eat_word(&mut self, word: &str) -> bool {
        let found =
            self.0.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word.as_bytes()));
        self.0 = &self.0[if found { word.len() } else { 0 }..];
        found
    }

    /// The value and count of up to nine digits.
    fn digits(&mut self) -> Option<(i64, usize)> {
        let digits = self.take_while(u8::is_ascii_digit);
        let value = || digits.iter().fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
        (1..=9).contains(&digits.len()).then(|| (value(), digits.len()))
    }

    fn two_digits(&mut self, below: i64) -> Option<i64> {
        self.digits().filter(|&(value, len)| len == 2 && value < below).map(|(value, _)| value)
    }

    fn part(&mut self) -> Option<Part> {
        let word = self.take_while(u8::is_ascii_alphabetic);
        if word.is_empty() {
            return self.digits().map(|(value, len)| Part::Digits { value, len });
        }
        position_of_name(word, &MONTHS).map(|month| Part::Month(month as i64 + 1))
    }

    /// Passes over the `Mon, ` that starts a date in mail and HTTP.
    fn skip_weekday(&mut self) {
        let mut rest = Cursor(self.0);
        let word = rest.take_while(u8::is_ascii_alphabetic);
        if position_of_name(word, &WEEKDAYS).is_some() && rest.skip(b", ") {
            *self = rest;
        }
    }

    fn compact_date(&mut self) -> Option<i32> {
        let (digits, _) = self.digits()?;
        days_since_1970(digits / 10_000, digits / 100 % 100, digits % 100)
    }

    fn compact_time(&mut self) -> Option<i64> {
        let digits = match self.digits()? {
            (digits, 4) => digits * 100,
            (digits, 6) => digits,
            _ => return None,
        };
        let [hour, minute, second] = [digits / 10_000, digits / 100 % 100, digits % 100];
        let micros = ((hour * 60 + minute) * 60 + second.min(59)) * 1_000_000 + self.fraction()?;
        (hour < 24 && minute < 60 && second <= 60).then_some(micros)
    }

    /// The microseconds in a fraction of a second, which may be absent.
    fn fraction(&mut self) -> Option<i64> {
        let (fraction, places) = if self.eat(b".,") { self.digits()? } else { (0, 0) };
        Some(fraction * 1_000_000 / 10_i64.pow(places as u32))
    }

    fn date(&mut self, order: Option<DateOrder>) -> Option<i32> {
        use Part::{Digits, Month};
        self.skip_weekday();
        let is_separator = |byte: &u8| b"-/., ".contains(byte);
        let first = self.part()?;
        let separator = self.take_while(is_separator);
        let second = self.part()?;
        let other_separator = self.take_while(is_separator);
        let third = self.part()?;
        let even_separators =
            separator == other_separator && matches!(separator, b"-" | b"/" | b"." | b". ");
        // Two-digit years follow POSIX: 69 is 1969, and 68 is 2068.
        let year_of = |value, len| match len {
            4 => Some(value),
            2 => Some(value + if value < 69 { 2000 } else { 1900 }),
            _ => None,
        };
        let (year, month, day) = match (first, second, third) {
            (Digits { value: year, len: 4 }, Month(month), Digits { value: day, len: ..=2 }) => {
                (year, month, day)
            }
            (Digits { value: day, len: ..=2 }, Month(month), Digits { value, len })
            | (Month(month), Digits { value: day, len: ..=2 }, Digits { value, len }) => {
                (year_of(value, len)?, month, day)
            }
            (
                Digits { value: a, len: a_len },
                Digits { value: b, len: b_len @ ..=2 },
                Digits { value: c, len: c_len },
            ) if even_separators => match (a_len, c_len) {
                (4, ..=2) => (a, b, c),
                // `1.2.10` is a version number.
                (..=2, 2) if separator != b"/" && a_len + b_len < 4 => return None,
                (..=2, _) => match order? {
                    DateOrder::Dmy => (year_of(c, c_len)?, b, a),
                    DateOrder::Mdy => (year_of(c, c_len)?, a, b),
                    DateOrder::Ymd if c_len <= 2 => (year_of(a, a_len)?, b, c),
                    DateOrder::Ymd => return None,
                },
                _ => return None,
            },
            _ => return None,
        };
        days_since_1970(year, month, day)
    }

    /// Microseconds since midnight.
    fn time(&mut self) -> Option<i64> {
        let (mut hour, _) = self.digits().filter(|&(hour, len)| hour < 24 && len <= 2)?;
        let minute = self.eat(b":").then(|| self.two_digits(60))??;
        // A leap second counts as the second before it.
        let second = if self.eat(b":") { self.two_digits(61)?.min(59) } else { 0 };
        let micros = self.fraction()?;
        self.skip(b" ");
        self.eat_word("\u{202f}");
        for (half, start) in [("am", 0), ("pm", 12)] {
            if self.eat_word(half) {
                hour = (1..=12).contains(&hour).then_some(hour % 12 + start)?;
            }
        }
        Some(((hour * 60 + minute) * 60 + second) * 1_000_000 + micros)
    }

    /// Seconds ahead of UTC.
    fn offset(&mut self) -> Option<i32> {
        let _ = self.eat(b"Zz") || self.eat_word("utc") || self.eat_word("gmt");
        let sign = if self.0.first() == Some(&b'-') { -1 } else { 1 };
        if !self.eat(b"+-") {
            return Some(0);
        }
        let (hours, minutes) = match self.digits()? {
            (both, 4) => (both / 100, both % 100),
            (hours, ..=2) if self.eat(b":") => (hours, self.two_digits(60)?),
            (hours, ..=2) => (hours, 0),
            _ => return None,
        };
        // A zone name in brackets only repeats what the offset says.
        if matches!(self.0, [b'[', .., b']'] | [b' ', b'(', .., b')']) {
            self.0 = &[];
        }
        (hours < 24 && minutes < 60).then_some((sign * (hours * 60 + minutes) * 60) as i32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_common_spellings() {
        for (cell, order, expected) in [
            ("2024/1/31", None, "2024-01-31"),
            ("31-JAN-24", None, "2024-01-31"),
            ("January 31, 2024", None, "2024-01-31"),
            ("31.01.99", Some(DateOrder::Dmy), "1999-01-31"),
            ("24/01/31", Some(DateOrder::Ymd), "2024-01-31"),
            ("1/31/2024 12:05 AM", Some(DateOrder::Mdy), "2024-01-31T00:05:00"),
            ("2024-01-31T23:30:00.25-01:00", None, "2024-02-01T00:30:00.25"),
            ("2024-01-31 01:00:00+0530", None, "2024-01-30T19:30:00"),
            ("20240131T101500.5+0100", None, "2024-01-31T09:15:00.5"),
            ("Wed, 31 Jan 2024 10:00:00 -0500 (EST)", None, "2024-01-31T15:00:00"),
            ("9999-12-31 23:59:59 UTC", None, "9999-12-31T23:59:59"),
        ] {
            assert_eq!(moment(cell, order).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn refuses_what_is_no_date() {
        for cell in
            ["2023-02-29", "1.2.10", "2024-01-31x", "2024-01-31 25:00", "1-2/2024", "20240131"]
        {
            assert_eq!(moment(cell, Some(DateOrder::Dmy)), None, "{cell}");
        }
        assert_eq!(moment("04/05/2024", None), None);
    }
}
