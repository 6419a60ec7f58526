//! Dates and timestamps in their common spellings.

use crate::Value;
use crate::value::named;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};
use serde::{Deserialize, Serialize};

pub(crate) const DAY_MICROS: i64 = 86_400_000_000;
const EPOCH: Date = Date::constant(1970, 1, 1);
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

/// The calendar date and time `micros` after 1970, within the years -9999 to 9999.
pub(crate) fn civil(micros: i64) -> Option<DateTime> {
    DateTime::from(EPOCH).checked_add(SignedDuration::from_micros(micros)).ok()
}

/// A date or timestamp. Without an `order`, only spellings that need none are read.
pub(crate) fn moment(cell: &str, order: Option<DateOrder>) -> Option<Value<'static>> {
    let mut rest = Cursor(cell.as_bytes());
    let days = rest.date(order)?;
    if rest.0.is_empty() {
        return Some(Value::Date(days));
    }
    if !(rest.eat(b"Tt") || rest.skip(b", ")) {
        return None;
    }
    let micros = rest.time()? - rest.offset()?;
    rest.0.is_empty().then(|| Value::Timestamp(i64::from(days) * DAY_MICROS + micros))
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
        let starts = |month: &&str| {
            month.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        let month = MONTHS.iter().position(starts).filter(|_| word.len() >= 3)?;
        Some(Part::Month(month as i64 + 1))
    }

    fn date(&mut self, order: Option<DateOrder>) -> Option<i32> {
        use Part::{Digits, Month};
        let is_gap = |byte: &u8| b"-/., ".contains(byte);
        let (first, gap) = (self.part()?, self.take_while(is_gap));
        let (second, other_gap) = (self.part()?, self.take_while(is_gap));
        let third = self.part()?;
        let even_gaps = gap == other_gap && matches!(gap, b"-" | b"/" | b"." | b". ");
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
            ) if even_gaps => match (a_len, c_len) {
                (4, ..=2) => (a, b, c),
                // `1.2.10` is a version number.
                (..=2, 2) if gap != b"/" && a_len + b_len < 4 => return None,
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
        let date = Date::new(year as i16, month as i8, day as i8).ok()?;
        Some((date.duration_since(EPOCH).as_secs() / 86_400) as i32)
    }

    /// Microseconds since midnight.
    fn time(&mut self) -> Option<i64> {
        let (mut hour, _) = self.digits().filter(|&(hour, len)| hour < 24 && len <= 2)?;
        let minute = self.eat(b":").then(|| self.two_digits(60))??;
        // A leap second counts as the second before it.
        let second = if self.eat(b":") { self.two_digits(61)?.min(59) } else { 0 };
        let (fraction, places) = if self.eat(b".,") { self.digits()? } else { (0, 0) };
        self.skip(b" ");
        self.eat_word("\u{202f}");
        for (half, start) in [("am", 0), ("pm", 12)] {
            if self.eat_word(half) {
                hour = (1..=12).contains(&hour).then_some(hour % 12 + start)?;
            }
        }
        let micros = fraction * 1_000_000 / 10_i64.pow(places as u32);
        Some(((hour * 60 + minute) * 60 + second) * 1_000_000 + micros)
    }

    /// Microseconds ahead of UTC.
    fn offset(&mut self) -> Option<i64> {
        self.skip(b" ");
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
        if self.0.starts_with(b"[") && self.0.ends_with(b"]") {
            self.0 = &[];
        }
        (hours < 24 && minutes < 60).then_some(sign * (hours * 60 + minutes) * 60_000_000)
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
            ("9999-12-31 23:59:59 UTC", None, "9999-12-31T23:59:59"),
        ] {
            assert_eq!(moment(cell, order).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn refuses_what_is_no_date() {
        for cell in ["2023-02-29", "1.2.10", "2024-01-31x", "2024-01-31 25:00", "1-2/2024", "12"] {
            assert_eq!(moment(cell, Some(DateOrder::Dmy)), None, "{cell}");
        }
        assert_eq!(moment("04/05/2024", None), None);
    }
}
