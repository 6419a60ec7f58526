//! Working out a file's layout from its first rows.

use super::fault::{Fault, Problem};
use super::header::{column_names, fit_to_rows};
use super::lines::{count_lines, line_start, next_line};
use super::records::Syntax;
use super::sample::{Row, SAMPLE_BYTES, Sample, is_typed, is_value};
use super::text::Text;
use crate::frame::check_width;
use crate::io::options::can_delimit;
use crate::limits::MAX_ROW_BYTES;
use crate::parse::number::formatted;
use crate::parse::{NullRule, is_placeholder, trim};
use crate::value::quote_truncated;
use crate::{Error, ErrorKind, Note, ReadOptions, ReadReport, Result};
use bytes::Bytes;
use std::borrow::Cow;

/// In order of preference: a comma is the likeliest to turn up inside cells.
const DELIMITERS: [u8; 4] = [b'\t', b';', b',', b'|'];

pub(super) struct Layout {
    pub(super) syntax: Syntax,
    pub(super) names: Vec<String>,
    /// The header as it is written; empty if there is none.
    pub(super) header_line: String,
    /// Columns that the header leaves unnamed.
    pub(super) unnamed: Vec<bool>,
    /// Where the data starts.
    pub(super) body: usize,
    /// For each column the sampled cells, without the missing ones.
    pub(super) sample: Vec<Vec<String>>,
    pub(super) sampled_rows: usize,
    /// Whether there are comments above the header.
    pub(super) has_comments: bool,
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
    let sample = |delimiter| {
        Sample::new(text, Syntax::new(delimiter, options), options.skip_below_header_or_default())
    };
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

/// How well a table's cells are separated by spaces.
#[derive(PartialEq)]
enum Spaces {
    No,
    /// The rows split alike, but so would addresses or amounts with their unit.
    Perhaps,
    Yes,
}

fn split_at_spaces<'a>(text: &'a [u8], options: &ReadOptions) -> Sample<'a> {
    let syntax = Syntax { is_aligned: true, ..Syntax::new(b' ', options) };
    Sample::new(text, syntax, options.skip_below_header_or_default())
}

/// Judges a `sample` of `text` that was split at spaces, where no other separator was found.
fn classify_spaces(
    sample: &Sample<'_>,
    text: &[u8],
    options: &ReadOptions,
    nulls: &NullRule,
) -> Spaces {
    let line = |row: &Row<'_>| str::from_utf8(&text[row.start..row.end]).unwrap_or_default().trim();
    let width = sample.usual_width();
    let Some((top, rest)) = sample.rows.split_first() else { return Spaces::No };
    let data = rest.get(options.skip_below_header_or_default()..).unwrap_or_default();
    let data: Vec<&Row<'_>> = data.iter().filter(|row| !is_rule(line(row))).collect();
    // The header may lack a cell for the row names.
    let is_regular = (width - 1..=width).contains(&top.cells.len())
        && data.iter().all(|row| row.cells.len() == width);
    if top.cells.len() < 2 || data.is_empty() || !is_regular || sample.fault.is_some() {
        return Spaces::No;
    }
    let wanted = options.columns.as_deref().unwrap_or_default();
    if sample.has_names(0, wanted) {
        return Spaces::Yes;
    }
    if wanted.iter().any(|name| name == line(top)) || data.iter().all(|row| is_value(line(row))) {
        return Spaces::No;
    }
    let holds_values = |&column: &usize| {
        let fits = |cell: &str| is_value(cell) || nulls.matches(cell) || is_placeholder(cell);
        data.iter().all(|row| fits(&row.cells[column]))
    };
    let is_set_apart = |row: &&Row<'_>| line(row).contains("  ") || row.starts_quoted;
    let value_columns = (0..width).filter(holds_values).count();
    match value_columns {
        2.. => Spaces::Yes,
        _ if top.starts_quoted => Spaces::Yes,
        1 if 2 * data.iter().copied().filter(is_set_apart).count() > data.len() => Spaces::Yes,
        1 if top.cells.len() == width => Spaces::Perhaps,
        _ => Spaces::No,
    }
}

/// Whether a line is the rule that Markdown and database shells draw below a header.
fn is_rule(line: &str) -> bool {
    line.contains("---") && line.trim().chars().all(|c| "-+|: ".contains(c))
}

/// The first rows of `text`, under the delimiter that was `stated` or that suits them.
fn take_sample<'a>(
    text: &'a [u8],
    stated: Option<u8>,
    options: &ReadOptions,
    nulls: &NullRule,
) -> (Sample<'a>, Spaces) {
    let Some(delimiter) = stated else {
        let sample = choose_delimiter(text, options, nulls);
        if sample.regularity(options, nulls).is_some() {
            return (sample, Spaces::No);
        }
        let spaced = split_at_spaces(text, options);
        let spaces = classify_spaces(&spaced, text, options, nulls);
        return (if spaces == Spaces::Yes { spaced } else { sample }, spaces);
    };
    let sample =
        Sample::new(text, Syntax::new(delimiter, options), options.skip_below_header_or_default());
    // Between single spaces, an empty cell is a missing value.
    if delimiter == b' ' && sample.regularity(options, nulls) != Some(1.0) {
        let spaced = split_at_spaces(text, options);
        if spaced.regularity(options, nulls) > sample.regularity(options, nulls) {
            return (spaced, Spaces::No);
        }
    }
    (sample, Spaces::No)
}

/// The length of the comments that start `text`. A header or a row may start with `#` too, so a
/// header has to follow them, and a single comment must not fit the table.
fn comments_len(text: &[u8], stated: Option<u8>, options: &ReadOptions, nulls: &NullRule) -> usize {
    let mut len = 0;
    let mut lines = 0;
    while text[len..].starts_with(b"#") {
        len = next_line(text, len);
        lines += 1;
    }
    if lines == 0 || options.skip_lines.is_some() {
        return 0;
    }
    let (below, _) = take_sample(&text[len..], stated, options, nulls);
    let Some(top) = below.rows.first().filter(|top| top.cells.len() > 1) else { return 0 };
    let comments = Sample::new(&text[..len], below.syntax, 0);
    let fits_table = comments.rows.iter().all(|row| row.cells.len() == top.cells.len());
    let is_header = !top.cells.iter().any(|cell| is_typed(cell));
    let are_comments = match options.header {
        Some(false) => !fits_table,
        _ if fits_table => lines > 1 && is_header && below.heads_typed_column(0, nulls),
        _ => is_header,
    };
    if are_comments { len } else { 0 }
}

/// Control characters are rare in any text.
fn is_binary(text: &[u8]) -> bool {
    let head = &text[..text.len().min(4096)];
    let controls = head.iter().filter(|byte| matches!(byte, 2..=8 | 14..=26)).count();
    controls > 4 && controls * 32 > head.len()
}

/// The layout of the table that starts `whole`. `None` if `more` text follows and is needed.
pub(super) fn layout(
    whole: &Bytes,
    more: bool,
    options: &ReadOptions,
    report: &mut ReadReport,
) -> Result<Option<Layout>> {
    if options.encoding.is_none() && is_binary(whole) {
        return Err(Error::new(
            ErrorKind::Parse,
            "this is binary data, not a table in any format that PML reads",
        ));
    }
    let nulls = options.null_rule();
    let declared = separator_line(whole);
    let stated = options.delimiter.map(|c| c as u8).or(declared.map(|(delimiter, _)| delimiter));
    let mut start = 0;
    for _ in (0..options.skip_lines.unwrap_or(0)).take(whole.len()) {
        start = next_line(whole, start);
    }
    start = start.max(declared.map_or(0, |(_, len)| len));
    let mut end = whole.len().min(start + MAX_ROW_BYTES);
    if more || end < whole.len() {
        end = line_start(whole, end).max(start);
    }
    let title_start = start;
    start += comments_len(&whole[start..end], stated, options, &nulls);
    let text = &whole[start..end];
    let (sample, spaces) = take_sample(text, stated, options, &nulls);
    let cut_short =
        sample.fault.is_none_or(|fault| matches!(fault.problem, Problem::UnclosedQuote));
    if more
        && cut_short
        && sample.rows.len().saturating_sub(options.skip_below_header_or_default()) < 4
    {
        return Ok(None);
    }
    if sample.rows.is_empty() {
        let long = (end < whole.len()).then_some(Fault { at: 0, problem: Problem::LongRow });
        return Err(match sample.fault.or(long) {
            Some(fault) => fault.shifted(start).into_error(&Text::Memory(whole.clone()), 0),
            None if start > 0 => Error::new(ErrorKind::Parse, "nothing follows the skipped lines"),
            None => Error::new(ErrorKind::Parse, "the file is empty"),
        });
    }
    if spaces == Spaces::Perhaps {
        let message = "the file was read as one column; if spaces separate its cells, say so";
        report.warn(Note::new(message).changed_by("delimiter"));
    } else if options.delimiter.is_none() {
        let message = format!("the separator is {:?}", char::from(sample.syntax.delimiter));
        report.guess(Note::new(message).changed_by("delimiter"));
    }

    let first = sample.first_row(options, &nulls);
    let has_comments = start > title_start;
    if first > 0 || has_comments {
        let line = count_lines(&whole[..start + sample.rows[first].start]) + 1;
        let title = match has_comments {
            true => String::from_utf8_lossy(&whole[title_start..next_line(whole, title_start)]),
            false => sample.rows[0]
                .cells
                .iter()
                .find(|cell| !cell.is_empty())
                .cloned()
                .unwrap_or_default(),
        };
        let message = format!(
            "the table starts on line {line}; {} above it was skipped",
            quote_truncated(title.trim())
        );
        report.warn(Note::new(message).changed_by("skip_lines"));
    }
    let layout = layout_from(&sample, first, text, options, report)?;
    Ok(Some(Layout { body: start + layout.body, has_comments, ..layout }))
}

/// The layout of the table whose top row is `first` in a sample of `text`.
fn layout_from(
    sample: &Sample<'_>,
    first: usize,
    text: &[u8],
    options: &ReadOptions,
    report: &mut ReadReport,
) -> Result<Layout> {
    let nulls = options.null_rule();
    let syntax = sample.syntax;
    let top = &sample.rows[first];
    let has_header = options.header.unwrap_or_else(|| {
        let wanted = options.columns.as_deref().unwrap_or_default();
        let (found, doubt) = sample.has_header(first, wanted, &nulls);
        match doubt {
            Some(doubt) => report.warn(Note::new(doubt).changed_by("header")),
            None => report.guess(Note::new("the first row names the columns").changed_by("header")),
        }
        found
    });
    let has_rule = has_header
        && top.cells.len() > 1
        && options.skip_below_header_or_default() == 0
        && sample
            .rows
            .get(first + 1)
            .is_some_and(|row| is_rule(&String::from_utf8_lossy(&text[row.start..row.end])));
    let skipped = first + usize::from(has_header) + usize::from(has_rule);
    let skipped = skipped.saturating_add(options.skip_below_header_or_default());
    let (above, data) = sample.rows.split_at(skipped.min(sample.rows.len()));
    let header = match has_header {
        true => fit_to_rows(top, data, syntax.delimiter, options, report),
        false => {
            let is_spare = |row: &Row<'_>| row.has_spare_separator(top.cells.len());
            let widest = data.iter().map(|row| row.cells.len()).max();
            let width =
                widest.filter(|_| options.pad_rows_or_default() || data.iter().all(is_spare));
            vec![Cow::from(""); width.unwrap_or(top.cells.len())]
        }
    };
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
        cells
            .filter(|cell| !nulls.matches(cell) && !is_placeholder(cell))
            .map(String::from)
            .collect()
    };
    let header_line = if has_header { &text[top.start..top.end] } else { &[] };
    Ok(Layout {
        syntax,
        header_line: String::from_utf8_lossy(header_line).trim_end_matches(['\r', '\n']).into(),
        names: column_names(&header, report),
        unnamed: header.iter().map(|name| has_header && trim(name).is_empty()).collect(),
        body: above.last().map_or(top.start, |row| row.end),
        sample: (0..header.len()).map(values).collect(),
        sampled_rows: data.len(),
        has_comments: false,
    })
}
