//! A file's first rows, and what they suggest about its layout.

use super::fault::{Fault, Problem};
use super::lines::is_remark;
use super::records::{Records, Syntax};
use crate::parse::number::formatted;
use crate::parse::{NullRule, boolean, date, duration, trim};
use crate::{DateOrder, ReadOptions, names};
use foldhash::HashMap;
use std::borrow::Cow;

/// The sample ends at the first of these limits, once it holds a few rows.
pub(super) const SAMPLE_BYTES: usize = 64 << 10;
const SAMPLE_ROWS: usize = 200;
const MAX_TITLE_ROWS: usize = 40;

pub(super) struct Row<'a> {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) cells: Vec<Cow<'a, str>>,
    pub(super) filled: usize,
    pub(super) starts_quoted: bool,
    after_blank: bool,
}

impl Row<'_> {
    /// Whether it has `width` cells and then a separator.
    pub(super) fn has_spare_separator(&self, width: usize) -> bool {
        self.cells.len() == width + 1 && self.cells[width].is_empty()
    }
}

/// The first rows under one delimiter, without the blank ones.
pub(super) struct Sample<'a> {
    pub(super) syntax: Syntax,
    pub(super) rows: Vec<Row<'a>>,
    pub(super) fault: Option<Fault>,
}

/// Whether a cell is a number, a date or a boolean.
pub(super) fn is_typed(cell: &str) -> bool {
    let cell = trim(cell);
    let is_date = |order| date::moment(cell, Some(order)).is_some();
    [b'.', b','].into_iter().any(|mark| formatted(cell, mark).is_some_and(|n| !n.trailing_minus))
        || [DateOrder::Dmy, DateOrder::Mdy].into_iter().any(is_date)
        || boolean(cell).is_some()
}

/// Like [`is_typed`], but also for the months and times of day that columns are often named after.
pub(super) fn is_value(cell: &str) -> bool {
    is_typed(cell) || date::month(trim(cell)).is_some() || duration::seconds(trim(cell)).is_some()
}

impl<'a> Sample<'a> {
    pub(super) fn new(text: &'a [u8], syntax: Syntax, more_rows: usize) -> Self {
        let mut records = Records::new(text, syntax);
        let mut spans = Vec::new();
        let mut rows = Vec::<Row<'a>>::new();
        let mut fault = None;
        let mut after_blank = false;
        let enough = |rows: &[Row<'_>]| match rows.len().saturating_sub(more_rows) {
            0..4 => false,
            len => len >= SAMPLE_ROWS || rows[rows.len() - 1].end > SAMPLE_BYTES,
        };
        while !records.is_done() && !enough(&rows) {
            let start = records.position();
            spans.clear();
            if let Err(found) = records.read(&mut spans) {
                fault = Some(found);
                break;
            }
            let raw = spans.iter().map(|span| &text[span.start as usize..span.end as usize]);
            let cells: Vec<_> =
                raw.map(|raw| syntax.content(str::from_utf8(raw).unwrap_or(""))).collect();
            let filled = cells.iter().filter(|cell| !trim(cell).is_empty()).count();
            // A row of empty quotes is a row of missing values, not a blank line.
            let end = records.position();
            let has_quotes = syntax.quote.is_some_and(|quote| text[start..end].contains(&quote));
            // Below the first row, remarks say nothing about the table.
            let is_remark = rows.last().is_some_and(|above: &Row<'_>| {
                let line = str::from_utf8(&text[start..end]).unwrap_or_default();
                above.cells.len() != cells.len() && rows.len() > 1 && is_remark(line, false)
            });
            if (filled > 0 || (!rows.is_empty() && has_quotes)) && !is_remark {
                let starts_quoted = text.get(start).copied() == syntax.quote;
                rows.push(Row { start, end, cells, filled, starts_quoted, after_blank });
            }
            after_blank = filled == 0;
        }
        Self { syntax, rows, fault }
    }

    /// The commonest number of cells in a row, and the larger in a tie.
    pub(super) fn usual_width(&self) -> usize {
        let mut counts = HashMap::<usize, usize>::default();
        self.rows.iter().for_each(|row| *counts.entry(row.cells.len()).or_default() += 1);
        counts.into_iter().map(|(width, count)| (count, width)).max().map_or(0, |(_, width)| width)
    }

    /// Whether some column has a word in row `at`, and numbers, dates or booleans below it.
    pub(super) fn heads_typed_column(&self, at: usize, nulls: &NullRule) -> bool {
        let is_filled = |cell: &&Cow<'_, str>| !nulls.matches(trim(cell));
        self.rows[at].cells.iter().enumerate().any(|(column, head)| {
            let below = self.rows[at + 1..].iter().filter_map(|row| row.cells.get(column));
            let mut below = below.filter(is_filled).take(20).peekable();
            is_filled(&head)
                && !is_typed(head)
                && below.peek().is_some()
                && below.all(|c| is_typed(c))
        })
    }

    pub(super) fn has_names(&self, at: usize, wanted: &[String]) -> bool {
        let cells = &self.rows[at].cells;
        !wanted.is_empty()
            && cells.len() >= wanted.len()
            && names::positions(cells, wanted).iter().all(Option::is_some)
    }

    /// The first row of the table, below any title.
    pub(super) fn first_row(&self, options: &ReadOptions, nulls: &NullRule) -> usize {
        if options.skip_lines.is_some() || options.header == Some(false) {
            return 0;
        }
        let width = self.usual_width();
        let wanted = options.columns.as_deref().unwrap_or_default();
        let mut candidates = (0..self.rows.len().min(MAX_TITLE_ROWS))
            .filter(|&at| at == 0 || self.rows[at].cells.len() == width);
        let named = candidates.clone().find(|&at| self.has_names(at, wanted));
        let below_title = |&at: &usize| {
            let row = &self.rows[at];
            let above = &self.rows[..at];
            let is_set_apart = row.after_blank && self.heads_typed_column(at, nulls);
            let sparse = |title: &Row<'_>| match title.cells.len() == width && !is_set_apart {
                true => 2 * title.filled <= row.filled,
                false => title.filled < row.filled,
            };
            let lone = |title: &Row<'_>| title.filled == 1 && !title.cells[0].is_empty();
            at > 0
                && above.iter().all(sparse)
                && !row.cells.iter().any(|cell| is_typed(cell))
                && (row.after_blank || above.iter().all(lone) || self.heads_typed_column(at, nulls))
        };
        named.or_else(|| candidates.find(below_title)).unwrap_or(0)
    }

    /// The share of all rows, any title included, that are as wide as the first of the table, if
    /// that has several cells.
    pub(super) fn regularity(&self, options: &ReadOptions, nulls: &NullRule) -> Option<f64> {
        let table = &self.rows[self.first_row(options, nulls)..];
        let width = Some(table.first()?.cells.len()).filter(|&width| width > 1)?;
        let fits = |row: &&Row<'_>| {
            row.cells.len() == width
                || row.has_spare_separator(width)
                || table[0].has_spare_separator(row.cells.len())
                || (options.pad_rows_or_default() && row.cells.len() < width)
        };
        let broken = matches!(self.fault, Some(Fault { problem: Problem::TextAfterQuote, .. }));
        Some(
            table.iter().filter(fits).count() as f64
                / (self.rows.len() + usize::from(broken)) as f64,
        )
    }

    /// Whether the row `at` names the columns, and a warning if that is in doubt.
    pub(super) fn has_header(
        &self,
        at: usize,
        wanted: &[String],
        nulls: &NullRule,
    ) -> (bool, Option<&'static str>) {
        let cells = &self.rows[at].cells;
        let typed: Vec<_> = cells.iter().filter(|cell| is_typed(cell)).collect();
        if typed.is_empty() || self.has_names(at, wanted) || self.heads_typed_column(at, nulls) {
            return (true, None);
        }
        // Programs number columns from 0, and people name them after years.
        let numbers: Option<Vec<u32>> = typed.iter().map(|cell| cell.parse().ok()).collect();
        let counts_up = numbers.is_some_and(|numbers| {
            numbers.len() > 1
                && matches!(numbers[0], 0 | 1900..=2100)
                && numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]))
        });
        match counts_up {
            true => (true, Some("the first row counts up, and was taken for column names")),
            false => (
                false,
                Some("the first row looks like data, so the columns are named column_1 and on"),
            ),
        }
    }
}
