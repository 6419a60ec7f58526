//! Working out a file's layout from its first rows.

use super::lines::{count_lines, line_start, next_line};
use super::records::{Fault, Problem, Records, Syntax};
use crate::frame::check_width;
use crate::limits::MAX_ROW_BYTES;
use crate::parse::number::formatted;
use crate::parse::{NullRule, boolean, date, trim};
use crate::read::options::can_delimit;
use crate::value::cite;
use crate::{DateOrder, Error, ErrorKind, Note, ReadOptions, ReadReport, Result, names};
use foldhash::{HashMap, HashSet};
use std::borrow::Cow;

/// The sample ends at the first of these limits, once it holds a few rows.
pub(super) const SAMPLE_BYTES: usize = 64 << 10;
const SAMPLE_ROWS: usize = 200;
const MAX_TITLE_ROWS: usize = 40;

/// In order of preference: a comma is the likeliest to turn up inside cells.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];

pub(super) struct Layout {
    pub(super) syntax: Syntax,
    pub(super) names: Vec<String>,
    /// Columns that the header leaves unnamed.
    pub(super) unnamed: Vec<bool>,
    /// Where the data starts.
    pub(super) body: usize,
    /// For each column the sampled cells, without the missing ones.
    pub(super) sample: Vec<Vec<String>>,
}

struct Row<'a> {
    start: usize,
    end: usize,
    cells: Vec<Cow<'a, str>>,
    filled: usize,
    after_blank: bool,
}

/// The first rows under one delimiter, without the blank ones.
struct Sample<'a> {
    syntax: Syntax,
    rows: Vec<Row<'a>>,
    fault: Option<Fault>,
}

fn is_typed(cell: &str) -> bool {
    let cell = trim(cell);
    [b'.', b','].into_iter().any(|mark| formatted(cell, mark).is_some())
        || [DateOrder::Dmy, DateOrder::Mdy]
            .into_iter()
            .any(|o| date::moment(cell, Some(o)).is_some())
        || boolean(cell).is_some()
}

impl<'a> Sample<'a> {
    fn new(text: &'a [u8], syntax: Syntax, more_rows: usize) -> Self {
        let (mut records, mut spans) = (Records::new(text, syntax), Vec::new());
        let (mut rows, mut fault, mut after_blank) = (Vec::<Row<'a>>::new(), None, false);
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
            // A row of empty quotes is a row of gaps, not a blank line.
            if filled > 0 || (!rows.is_empty() && text[start..records.position()].contains(&b'"')) {
                rows.push(Row { start, end: records.position(), cells, filled, after_blank });
            }
            after_blank = filled == 0;
        }
        Self { syntax, rows, fault }
    }

    /// The commonest number of cells in a row, and the larger in a tie.
    fn usual_width(&self) -> usize {
        let mut counts = HashMap::<usize, usize>::default();
        self.rows.iter().for_each(|row| *counts.entry(row.cells.len()).or_default() += 1);
        counts.into_iter().map(|(width, count)| (count, width)).max().map_or(0, |(_, width)| width)
    }

    /// Whether some column has a word in row `at`, and numbers, dates or booleans below it.
    fn heads_typed_column(&self, at: usize, nulls: &NullRule) -> bool {
        let is_value = |cell: &&Cow<'_, str>| !nulls.matches(trim(cell));
        self.rows[at].cells.iter().enumerate().any(|(column, head)| {
            let below = self.rows[at + 1..].iter().filter_map(|row| row.cells.get(column));
            let mut below = below.filter(is_value).take(20).peekable();
            is_value(&head)
                && !is_typed(head)
                && below.peek().is_some()
                && below.all(|c| is_typed(c))
        })
    }

    fn has_names(&self, at: usize, wanted: &[String]) -> bool {
        let cells = &self.rows[at].cells;
        !wanted.is_empty()
            && cells.len() >= wanted.len()
            && names::positions(cells, wanted).iter().all(Option::is_some)
    }

    /// The first row of the table, below any title.
    fn first_row(&self, options: &ReadOptions, nulls: &NullRule) -> usize {
        if options.skip_lines.is_some() || options.header == Some(false) {
            return 0;
        }
        let (width, wanted) = (self.usual_width(), options.columns.as_deref().unwrap_or_default());
        let mut candidates = (0..self.rows.len().min(MAX_TITLE_ROWS))
            .filter(|&at| at == 0 || self.rows[at].cells.len() == width);
        let named = candidates.clone().find(|&at| self.has_names(at, wanted));
        let below_title = |&at: &usize| {
            let (row, above) = (&self.rows[at], &self.rows[..at]);
            let sparse = |title: &Row<'_>| match title.cells.len() == width {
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
    fn regularity(&self, options: &ReadOptions, nulls: &NullRule) -> Option<f64> {
        let table = &self.rows[self.first_row(options, nulls)..];
        let width = Some(table.first()?.cells.len()).filter(|&width| width > 1)?;
        let fits =
            |row: &&Row<'_>| row.cells.len() == width || ends_with_spare_separator(row, width);
        let broken = matches!(self.fault, Some(Fault { problem: Problem::TextAfterQuote, .. }));
        Some(
            table.iter().filter(fits).count() as f64
                / (self.rows.len() + usize::from(broken)) as f64,
        )
    }

    /// Whether the row `at` names the columns, and a warning if that is in doubt.
    fn has_header(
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

fn ends_with_spare_separator(row: &Row<'_>, width: usize) -> bool {
    row.cells.len() == width + 1 && row.cells[width].is_empty()
}

/// Excel's `sep=;` line: the delimiter and the line's length.
fn separator_line(text: &[u8]) -> Option<(u8, usize)> {
    let end = next_line(text, 0);
    let line = text[..end].strip_prefix(b"\"").unwrap_or(&text[..end]);
    let (start, [delimiter, rest @ ..]) = line.split_at_checked(4)? else { return None };
    let alone = rest.iter().all(|byte| byte == delimiter || b"\"\r\n ".contains(byte));
    (start.eq_ignore_ascii_case(b"sep=") && alone && can_delimit(char::from(*delimiter)))
        .then_some((*delimiter, end))
}

fn choose_delimiter<'a>(text: &'a [u8], options: &ReadOptions, nulls: &NullRule) -> Sample<'a> {
    let quoting = options.quoting != Some(false);
    let sample =
        |delimiter| Sample::new(text, Syntax { delimiter, quoting }, options.skip_below_header);
    let head = &text[..text.len().min(4 * SAMPLE_BYTES)];
    let present =
        DELIMITERS.into_iter().filter(|&delimiter| memchr::memchr(delimiter, head).is_some());
    let mut samples: Vec<_> = present.map(sample).collect();
    let scores =
        samples.iter().enumerate().filter_map(|(at, s)| Some((s.regularity(options, nulls)?, at)));
    if let Some((_, best)) = scores.rev().max_by(|a, b| a.0.total_cmp(&b.0)) {
        return samples.swap_remove(best);
    }
    // One column, unless the rows split alike. Even so, commas may only be decimal marks.
    let whole_lines = sample(b';');
    let numbers = whole_lines.rows.iter().skip(1).all(|row| {
        row.cells.len() == 1
            && (nulls.matches(&row.cells[0]) || formatted(&row.cells[0], b',').is_some())
    });
    match samples.iter().position(|sample| sample.usual_width() > 1 || sample.rows.is_empty()) {
        _ if numbers && head.contains(&b',') && whole_lines.rows.len() > 1 => whole_lines,
        Some(at) => samples.swap_remove(at),
        None => sample(b','),
    }
}

/// Distinct names for the cells of a header.
fn column_names(header: &[Cow<'_, str>], report: &mut ReadReport) -> Vec<String> {
    let given: HashSet<&str> = header.iter().map(|name| trim(name)).collect();
    let (mut taken, mut names) = (HashMap::<String, usize>::default(), Vec::new());
    let mut copies = HashMap::<String, usize>::default();
    for (name, position) in header.iter().map(|name| trim(name)).zip(1..) {
        let stem = if name.is_empty() { format!("column_{position}") } else { name.into() };
        let mut unique = stem.clone();
        while taken.contains_key(&unique) || (unique != name && given.contains(unique.as_str())) {
            let copies = copies.entry(stem.clone()).or_insert(1);
            *copies += 1;
            unique = format!("{stem}_{copies}");
        }
        if let Some(first) = taken.get(name) {
            let message = format!("columns {first} and {position} are both named {}", cite(name));
            report.warn(Note::new(format!("{message}, so the second is {}", cite(&unique))));
        }

        taken.insert(unique.clone(), position);
        names.push(unique);
    }
    names
}

/// The layout of the table that starts `text`. `None` if `more` text follows and is needed.
pub(super) fn layout(
    whole: &[u8],
    more: bool,
    options: &ReadOptions,
    report: &mut ReadReport,
) -> Result<Option<Layout>> {
    let nulls = options.null_rule();
    let declared = separator_line(whole);
    let mut start = 0;
    for _ in (0..options.skip_lines.unwrap_or(0)).take(whole.len()) {
        start = next_line(whole, start);
    }
    start = start.max(declared.map_or(0, |(_, len)| len));
    let end = whole.len().min(start + MAX_ROW_BYTES);
    let end = if more || end < whole.len() { line_start(whole, end).max(start) } else { end };
    let text = &whole[start..end];
    let sample =
        match options.delimiter.map(|c| c as u8).or(declared.map(|(delimiter, _)| delimiter)) {
            Some(delimiter) => {
                let syntax = Syntax { delimiter, quoting: options.quoting != Some(false) };
                Sample::new(text, syntax, options.skip_below_header)
            }
            None => choose_delimiter(text, options, &nulls),
        };
    let cut_short =
        sample.fault.is_none_or(|fault| matches!(fault.problem, Problem::UnclosedQuote));
    if more && cut_short && sample.rows.len().saturating_sub(options.skip_below_header) < 4 {
        return Ok(None);
    }
    if sample.rows.is_empty() {
        let long = (end < whole.len()).then_some(Fault { at: 0, problem: Problem::LongRow });
        return Err(match sample.fault.or(long) {
            Some(fault) => fault.shifted(start).into_error(whole, 0),
            None if start > 0 => Error::new(ErrorKind::Parse, "nothing follows the skipped lines"),
            None => Error::new(ErrorKind::Parse, "the file is empty"),
        });
    }
    let syntax = sample.syntax;
    if options.delimiter.is_none() {
        let message = format!("the separator is {:?}", char::from(syntax.delimiter));
        report.guess(Note::new(message).changed_by("delimiter"));
    }

    let first = sample.first_row(options, &nulls);
    let top = &sample.rows[first];
    if first > 0 {
        let line = count_lines(&whole[..start + top.start]) + 1;
        let title =
            sample.rows[0].cells.iter().find(|cell| !cell.is_empty()).map_or("", |cell| cell);
        let message =
            format!("the table starts on line {line}; {} above it was skipped", cite(title));
        report.warn(Note::new(message).changed_by("skip_lines"));
    }
    let has_header = options.header.unwrap_or_else(|| {
        let wanted = options.columns.as_deref().unwrap_or_default();
        let (found, doubt) = sample.has_header(first, wanted, &nulls);
        match doubt {
            Some(doubt) => report.warn(Note::new(doubt).changed_by("header")),
            None => report.guess(Note::new("the first row names the columns").changed_by("header")),
        }
        found
    });
    let skipped = (first + usize::from(has_header)).saturating_add(options.skip_below_header);
    let (above, data) = sample.rows.split_at(skipped.min(sample.rows.len()));
    let mut header =
        if has_header { top.cells.clone() } else { vec![Cow::from(""); top.cells.len()] };
    if !data.is_empty() && data.iter().all(|row| ends_with_spare_separator(row, header.len())) {
        header.push("".into());
    }
    check_width(header.len())?;
    let only_gaps =
        |row: &Row<'_>| row.filled > 0 && row.cells.iter().all(|cell| nulls.matches(trim(cell)));
    if header.len() > 1 && data.first().is_some_and(only_gaps) {
        let message =
            "the first row has no value in any column; skip it if it is part of the header";
        report.warn(Note::new(message).changed_by("skip_below_header"));
    }
    let values = |column: usize| {
        let cells = data.iter().filter_map(|row| row.cells.get(column)).map(|cell| trim(cell));
        cells.filter(|cell| !nulls.matches(cell)).map(String::from).collect()
    };
    Ok(Some(Layout {
        syntax,
        names: column_names(&header, report),
        unnamed: header.iter().map(|name| has_header && trim(name).is_empty()).collect(),
        body: start + above.last().map_or(top.start, |row| row.end),
        sample: (0..header.len()).map(values).collect(),
    }))
}
