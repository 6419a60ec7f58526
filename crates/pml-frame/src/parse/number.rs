//! Numbers as programs write them, and as people do.

use crate::Value;

/// Every integer up to this size has its own `f64`.
pub(crate) const EXACT_INTEGERS: u64 = 1 << 53;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Integer(i64),
    Float(f64),
    /// Digits that are more likely a code than an amount: zero-padded, as in `007`.
    Padded(i64),
    /// Digits that do not fit an `i64`.
    Oversized(f64),
}

impl Number {
    pub(crate) fn value(self) -> Value<'static> {
        match self {
            Self::Integer(value) | Self::Padded(value) => Value::Integer(value),
            Self::Float(value) | Self::Oversized(value) => value.into(),
        }
    }
}

/// A number in the grammar of `str::parse::<f64>`, with the same result.
#[inline]
pub(crate) fn plain(cell: &str) -> Option<Number> {
    let digits = cell.strip_prefix(['-', '+']).unwrap_or(cell).as_bytes();
    if digits.is_empty() || !digits.iter().all(u8::is_ascii_digit) {
        return fast_float2::parse(cell).ok().map(Number::Float);
    }
    Some(match cell.parse() {
        Ok(value) if digits.len() > 1 && digits[0] == b'0' => Number::Padded(value),
        Ok(value) => Number::Integer(value),
        Err(_) => Number::Oversized(fast_float2::parse(cell).ok()?),
    })
}

const CURRENCY_SIGNS: [&str; 21] = [
    "US$", "R$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "₴", "₦", "₱", "฿", "zł",
    "Kč", "kr", "CHF ",
];

/// A number with what people put around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Formatted {
    pub(crate) number: Number,
    /// A currency sign or `%`.
    pub(crate) unit: Option<&'static str>,
    pub(crate) grouped: bool,
    /// Whether the minus follows the digits, as in the ledgers of SAP and mainframes.
    pub(crate) trailing_minus: bool,
}

/// A trimmed cell with the decimal `mark`, and optionally thousands separators, a currency or
/// percent sign, and accounting brackets. `12.5%` is 0.125.
pub(crate) fn formatted(cell: &str, mark: u8) -> Option<Formatted> {
    if (mark == b'.' || !cell.contains('.'))
        && let Some(number) = plain(cell)
    {
        return Some(Formatted { number, unit: None, grouped: false, trailing_minus: false });
    }
    let bracketed = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let (minus_before, rest) = strip_minus(bracketed.unwrap_or(cell));
    let (unit, rest) = strip_unit(rest);
    let (minus_after, rest) = strip_minus(rest);
    // Only after a digit: `100,-` is a round price.
    let unsigned = rest.strip_suffix('-').filter(|rest| rest.ends_with(|c| digit(c).is_some()));
    let trailing_minus = unsigned.is_some();
    let rest = unsigned.unwrap_or(rest);
    let minuses = [bracketed.is_some(), minus_before, minus_after, trailing_minus];
    let minuses = minuses.into_iter().filter(|&minus| minus).count();
    if minuses > 1 || !rest.starts_with(|c| digit(c).is_some() || c == char::from(mark)) {
        return None;
    }
    let mut digits = String::from(if minuses == 1 { "-" } else { "" });
    let (whole, tail) =
        rest.split_at(rest.find([char::from(mark), 'e', 'E']).unwrap_or(rest.len()));
    let grouped = ungroup(whole, &mut digits)?;
    for c in tail.chars() {
        digits.push(match c {
            _ if c == char::from(mark) => '.',
            'e' | 'E' | '+' | '-' => c,
            _ => digit(c)?,
        });
    }
    // A bare `(1)` is a footnote or a list item more often than a debt.
    if bracketed.is_some() && unit.is_none() && !grouped && tail.is_empty() {
        return None;
    }
    if unit == Some("%") {
        digits.push_str("e-2");
    }
    Some(Formatted { number: plain(&digits)?, unit, grouped, trailing_minus })
}

/// The currency sign or `%` of a number with either decimal mark. Signs for the same thing are one.
pub(crate) fn unit_of(cell: &str) -> Option<&'static str> {
    Some(match formatted(cell, b'.').or_else(|| formatted(cell, b','))?.unit? {
        "US$" => "$",
        "￥" => "¥",
        sign => sign.trim_end(),
    })
}

fn strip_minus(text: &str) -> (bool, &str) {
    match text.strip_prefix(['-', '−']) {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn strip_unit(text: &str) -> (Option<&'static str>, &str) {
    if let Some(rest) = text.strip_suffix(['%', '％']) {
        return (Some("%"), rest.trim_end());
    }
    let stripped = CURRENCY_SIGNS.into_iter().find_map(|sign| {
        let rest = text.strip_prefix(sign).or_else(|| text.strip_suffix(sign.trim_end()))?;
        Some((Some(sign), rest.trim()))
    });
    stripped.unwrap_or((None, text))
}

fn digit(c: char) -> Option<char> {
    match c {
        '0'..='9' => Some(c),
        '０'..='９' => char::from_digit(u32::from(c) - u32::from('０'), 10),
        _ => None,
    }
}

/// Appends the digits of `whole`, and tells whether they were in groups: of three, or in the
/// Indian manner of two before the last three.
fn ungroup(whole: &str, digits: &mut String) -> Option<bool> {
    let Some(separator) = whole.chars().find(|&c| digit(c).is_none()) else {
        digits.extend(whole.chars().filter_map(digit));
        return Some(false);
    };
    if !matches!(separator, ',' | '.' | '\'' | '’' | ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}') {
        return None;
    }
    let sizes: Vec<usize> = whole.split(separator).map(str::len).collect();
    let [first, middle @ .., 3] = sizes.as_slice() else { return None };
    let western = (1..=3).contains(first) && middle.iter().all(|&size| size == 3);
    let indian =
        separator == ',' && (1..=2).contains(first) && middle.iter().all(|&size| size == 2);
    let only_digits = whole.chars().all(|c| c == separator || c.is_ascii_digit());
    digits.extend(whole.chars().filter(char::is_ascii_digit));
    ((western || indian) && only_digits && !whole.starts_with('0')).then_some(true)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cell: &str, mark: u8) -> Option<f64> {
        formatted(cell, mark)?.number.value().number()
    }

    #[test]
    fn reads_what_spreadsheets_write() {
        for (cell, mark, expected) in [
            ("1,234.50", b'.', 1234.5),
            ("1.234,50 €", b',', 1234.5),
            ("1\u{202f}234\u{202f}567,5", b',', 1_234_567.5),
            ("CHF 1'200", b'.', 1200.0),
            ("12,34,567", b'.', 1_234_567.0),
            ("-$5", b'.', -5.0),
            ("$-5", b'.', -5.0),
            ("($1,000)", b'.', -1000.0),
            ("−3,5E+02", b',', -350.0),
            ("7.1 %", b'.', 0.071),
            ("１２", b'.', 12.0),
            ("1.234,50-", b',', -1234.5),
        ] {
            assert_eq!(read(cell, mark), Some(expected), "{cell}");
        }
    }

    #[test]
    fn refuses_what_only_resembles_a_number() {
        for cell in
            ["1,23", "0,123", "1,2345", "1.2.3", "--1", "(1)", "$", "1 2", "5$%", ",123", "."]
        {
            assert_eq!(read(cell, b'.'), None, "{cell}");
        }
        assert_eq!(read("1.5", b','), None);
        assert_eq!(read("100,-", b','), None);
    }
}
