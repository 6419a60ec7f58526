//! Telling the rows of totals below a table from rows of data that look like them.

use super::lines::{is_remark, last_line};
use super::records::{Records, Syntax};
use crate::parse::convert::Converter;
use crate::parse::number::formatted;
use crate::parse::{NullRule, trim};
use crate::{Column, ColumnType};

const SUM_WORDS: [&str; 9] =
    ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal", "合计"];
const MEAN_WORDS: [&str; 6] = ["mean", "average", "avg", "mittelwert", "moyenne", "平均"];
const MAX_FOOTER_LINES: usize = 8;

/// The last lines of a table, which are labelled as totals.
pub(super) struct Footer {
    pub(super) start: usize,
    rows: Vec<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FooterKind {
    Data,
    Doubtful,
    Totals,
}

/// What the rows so far add up to in one column of numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct ColumnTotal {
    sum: f64,
    count: usize,
    largest: f64,
    first: Option<f64>,
}

impl ColumnTotal {
    /// Text counts if all of it spells numbers.
    pub(super) fn add(&mut self, column: &Column) {
        let nulls = NullRule::default();
        let converter = Converter { to: ColumnType::Float, ..column.converter(&nulls) };
        let Ok(values) = column.numbers(converter) else { return };
        self.first = self.first.or_else(|| values.iter().copied().find(|value| !value.is_nan()));
        for &value in values.iter().filter(|value| !value.is_nan()) {
            self.sum += value;
            self.count += 1;
            if value.abs() > self.largest {
                self.largest = value.abs();
            }
        }
    }
}

/// The first cell that is filled, in lower case and without a closing colon.
fn label(cells: &[String]) -> String {
    let first = cells.iter().find(|cell| !cell.is_empty());
    first.map_or("", |cell| cell.trim_end_matches(':')).to_lowercase()
}

fn is_labelled(cells: &[String]) -> bool {
    let label = label(cells);
    SUM_WORDS.contains(&label.as_str()) || MEAN_WORDS.contains(&label.as_str())
}

fn cells_of(line: &str, syntax: Syntax) -> Vec<String> {
    let mut spans = Vec::new();
    match Records::new(line.as_bytes(), syntax).read(&mut spans) {
        Ok(()) => spans.iter().map(|span| trim(&syntax.content(span.of(line))).into()).collect(),
        Err(_) => Vec::new(),
    }
}

/// The number in `cell` with either decimal mark, each with the value of its last digit.
fn readings(cell: &str) -> impl Iterator<Item = (f64, f64)> {
    [b'.', b','].into_iter().filter_map(|mark| {
        let found = formatted(cell, mark)?;
        let fraction = cell.rsplit_once(char::from(mark)).map_or("", |(_, fraction)| fraction);
        let places = fraction.bytes().take_while(u8::is_ascii_digit).count();
        let places = places + if found.unit == Some("%") { 2 } else { 0 };
        Some((found.number.value().number()?, libm::exp10(-(places as f64))))
    })
}

impl Footer {
    /// The footer of `text`. If the first column is `always_filled` above, a last row that leaves it
    /// empty may hold totals too.
    pub(super) fn find(text: &[u8], syntax: Syntax, always_filled: bool) -> Option<Self> {
        let mut footer = Self { start: text.len(), rows: Vec::new() };
        let mut end = text.len();
        for _ in 0..MAX_FOOTER_LINES {
            let Some(range) = last_line(&text[..end], syntax.delimiter) else { break };
            let Ok(line) = str::from_utf8(&text[range.clone()]) else { break };
            end = range.start;
            if is_remark(line, false) {
                continue;
            }
            let cells = cells_of(line, syntax);
            let is_unlabelled = always_filled
                && footer.rows.is_empty()
                && cells.first().is_some_and(String::is_empty);
            // A note such as a source may follow the totals.
            let is_note = matches!(&cells[..], [first, rest @ ..] if !first.is_empty() && rest.iter().all(String::is_empty));
            if is_note && footer.rows.is_empty() && !is_labelled(&cells) {
                continue;
            }
            if !(is_labelled(&cells) || is_unlabelled) {
                break;
            }
            footer.start = range.start;
            footer.rows.push(cells);
        }
        (!footer.rows.is_empty()).then_some(footer)
    }

    /// What the first of its rows starts with.
    pub(super) fn first_cell(&self) -> &str {
        let cells = self.rows.last().into_iter().flatten();
        cells.map(String::as_str).find(|cell| !cell.is_empty()).unwrap_or_default()
    }

    /// Compares its numbers with the `totals` of the file's columns.
    pub(super) fn classify(&self, totals: &[ColumnTotal]) -> FooterKind {
        let verdicts = || self.rows.iter().map(|cells| classify_row(cells, totals));
        match (verdicts().min(), verdicts().max()) {
            (Some(least), Some(most)) if least == most => least,
            _ => FooterKind::Doubtful,
        }
    }
}

fn classify_row(cells: &[String], totals: &[ColumnTotal]) -> FooterKind {
    let has_label = is_labelled(cells);
    let names_mean = MEAN_WORDS.contains(&label(cells).as_str());
    let mut matches = 0;
    let mut misses = 0;
    let mut is_outsized = false;
    for (cell, total) in cells.iter().zip(totals).filter(|(_, total)| total.count >= 2) {
        let mean = total.sum / total.count as f64;
        let is_total = |(value, step): (f64, f64)| {
            // The file may show rounded numbers, but add up the exact ones.
            let rounding = (step * (total.count as f64).sqrt()).min(0.01 * total.sum.abs());
            let is_sum = (value - total.sum).abs() <= rounding + 1e-6 * total.sum.abs();
            // A roughly rounded mean is what a row of data might hold too.
            let slack = if names_mean { step } else { step.min(0.01 * mean.abs()) };
            is_sum || (has_label && (value - mean).abs() <= 0.51 * slack + 1e-9 * mean.abs())
        };
        let Some((value, _)) = readings(cell).next() else { continue };
        // Below subtotals, a total is half of the column's sum.
        let is_half = total.count > 3
            && value != 0.0
            && (2.0 * value - total.sum).abs() <= 1e-6 * total.sum.abs();
        is_outsized |= value.abs() > 2.0 * total.largest || (has_label && is_half);
        // In a constant column, every row equals the mean.
        let is_constant = Some(value) == total.first && value.abs() == total.largest;
        match readings(cell).any(is_total) {
            true if is_constant => {}
            true => matches += 1,
            false => misses += 1,
        }
    }
    match (matches, misses) {
        // Without a label, one sum may be chance.
        (1, 0) if !has_label && !is_outsized => FooterKind::Data,
        (1.., 0) => FooterKind::Totals,
        _ if !has_label => FooterKind::Data,
        (0, 1..) if !is_outsized => FooterKind::Data,
        _ => FooterKind::Doubtful,
    }
}
