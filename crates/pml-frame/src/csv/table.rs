//! From the text of whole records to columns.

use super::cells::{Found, Scanner, Skipped, TextCells, TextSource};
use super::chunks::{self, Chunk};
use super::decimal_separator::DecimalEvidence;
use super::fault::Fault;
use super::infer::Inference;
use super::records::Syntax;
use super::sniff::Layout;
use super::text::Text;
use super::totals::ColumnTotal;
use crate::arena::ColumnArena;
use crate::column::validity;
use crate::io::{Numbers, Part};
use crate::io::{Request, TypeRequest};
use crate::limits::MAX_ROWS;
use crate::parse::NullRule;
use crate::parse::number::formatted;
use crate::value::quote_truncated;
use crate::{Column, ColumnType, Error, ErrorKind, Note, ReadOptions, ReadReport, Result};
use arrow_array::{ArrayRef, Float64Array, Int64Array};
use arrow_buffer::ScalarBuffer;
use pml_tensor::Tensor;
use pml_tensor::internal::parallel;
use std::sync::Arc;

/// A file's layout, and what has been learnt from its rows so far.
#[derive(Clone)]
pub(super) struct Table {
    pub(super) syntax: Syntax,
    pub(super) header_line: String,
    pub(super) lines_before: usize,
    pub(super) rows_before: usize,
    requests: Vec<Request>,
    /// For each column of the file, whether its sampled cells are all numbers.
    numeric: Vec<bool>,
    unnamed: Vec<bool>,
    decimals: DecimalEvidence,
    nulls: NullRule,
    has_comments: bool,
    /// Whether the first column has a value in each sampled row but the last.
    pub(super) first_is_always_filled: bool,
    /// For each column of the file.
    pub(super) totals: Vec<ColumnTotal>,
}

/// The rows to convert.
pub(super) struct Window<'a> {
    pub(super) text: &'a Text,
    pub(super) chunks: &'a [Chunk],
    pub(super) more: bool,
    /// Whether to add up its numbers, because a row of totals may follow.
    pub(super) keeps_totals: bool,
}

impl Table {
    pub(super) fn new(layout: Layout, lines_before: usize, options: &ReadOptions) -> Result<Self> {
        let Layout {
            syntax, header_line, names, unnamed, sample, sampled_rows, has_comments, ..
        } = layout;
        let marks = DecimalEvidence::new(options, syntax.delimiter, &sample);
        let mark = marks.for_plain_numbers().unwrap_or(b'.');
        let is_plain =
            |cell: &String| formatted(cell, mark).is_some_and(|n| !n.grouped && n.unit.is_none());
        let numeric = sample.iter().map(|cells| cells.iter().all(is_plain)).collect();
        let mut requests = options.requests(&names)?;
        if options.keeps_lines {
            let name = "line".into();
            requests.push(Request { source: 0, name, want: TypeRequest::Line, order: None });
        }
        Ok(Self {
            syntax,
            header_line,
            lines_before,
            rows_before: 0,
            requests,
            numeric,
            unnamed,
            decimals: marks,
            nulls: options.null_rule(),
            has_comments,
            first_is_always_filled: sample[0].len() + 1 >= sampled_rows,
            totals: vec![ColumnTotal::default(); names.len()],
        })
    }

    fn scanner<'a>(
        &'a self,
        text: &'a Text,
        chunks: &'a [Chunk],
        options: &ReadOptions,
    ) -> Scanner<'a> {
        Scanner {
            text,
            chunks,
            syntax: self.syntax,
            width: self.numeric.len(),
            mark: self.decimals.for_plain_numbers(),
            nulls: &self.nulls,
            keep_empty_rows: options.keep_empty_rows_or_default(),
            pad_rows: options.pad_rows_or_default(),
            has_comments: self.has_comments,
        }
    }

    /// Cuts `text` into chunks. From here on a backslash protects a quote, if only that reading
    /// gives regular rows.
    pub(super) fn divide(
        &mut self,
        text: &Text,
        more: bool,
        options: &ReadOptions,
        report: &mut ReadReport,
    ) -> Result<Vec<Chunk>> {
        let divide = |syntax| chunks::divide(text, options.chunk_bytes(), syntax, more);
        let is_regular = |chunks: &Result<Vec<Chunk>, Fault>, syntax| {
            chunks.as_ref().is_ok_and(|chunks| {
                let scanner = Scanner { syntax, ..self.scanner(text, chunks, options) };
                !chunks.is_empty()
                    && !chunks.iter().any(|chunk| chunk.has_loose_quotes)
                    && scanner.scan(&[], &mut [], &[]).is_ok()
            })
        };
        let mut chunks = divide(self.syntax);
        let is_open = options.escape.is_none() && self.syntax.escape.is_none();
        let is_suspect = chunks.as_ref().map_or(true, |all| all.iter().any(|c| c.may_have_escapes));
        if is_open && is_suspect && !is_regular(&chunks, self.syntax) {
            let syntax = Syntax { escape: Some(b'\\'), ..self.syntax };
            let escaped = divide(syntax);
            if is_regular(&escaped, syntax) {
                let message = "a backslash protects the quotes inside cells";
                report.guess(Note::new(message).changed_by("escape"));
                self.syntax = syntax;
                chunks = escaped;
            }
        }
        chunks.map_err(|fault| fault.into_error(text, self.lines_before))
    }

    /// The rows and the lines of `text`, if it holds whole, regular records that read the same
    /// whatever came before.
    pub(super) fn count(&self, text: &Text, options: &ReadOptions) -> Option<(usize, usize)> {
        let chunks = chunks::divide(text, options.chunk_bytes(), self.syntax, false).ok()?;
        if options.escape.is_none() && chunks.iter().any(|chunk| chunk.may_have_escapes) {
            return None;
        }
        let rows = self.scanner(text, &chunks, options).scan(&[], &mut [], &[]).ok()?.rows;
        Some((rows, chunks.iter().map(|chunk| chunk.lines).sum()))
    }

    fn warn_of_skipped(&self, skipped: Skipped, text: &Text, report: &mut ReadReport) {
        let line = |at| self.lines_before + text.count_lines(at).unwrap_or(0) + 1;
        if let Some(at) = skipped.empty_row {
            let message =
                format!("rows without any value were skipped, first on line {}", line(at));
            report.warn(Note::new(message).changed_by("keep_empty_rows"));
        }
        if let Some(at) = skipped.remark {
            let start = text.bytes(at..at + 256).unwrap_or_default();
            let remark =
                quote_truncated(String::from_utf8_lossy(&start).lines().next().unwrap_or_default());
            let message = format!("remarks such as {remark} on line {} were skipped", line(at));
            report.warn(Note::new(message).changed_by("skip_footer"));
        }
    }

    fn tries_numbers(&self, request: &Request) -> bool {
        let may_be = match request.want {
            TypeRequest::Infer => true,
            TypeRequest::Exactly(stated) | TypeRequest::Like(stated) => stated.is_number(),
            TypeRequest::Verbatim | TypeRequest::Line => false,
        };
        may_be && self.numeric[request.source]
    }

    pub(super) fn convert(
        &mut self,
        window: &Window<'_>,
        options: &ReadOptions,
        numbers: Numbers,
        report: &mut ReadReport,
    ) -> Result<Part> {
        let scanner = self.scanner(window.text, window.chunks, options);
        if scanner.capacity() > MAX_ROWS {
            let message =
                format!("a table in memory holds at most {MAX_ROWS} rows; read it in batches");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let locate = |fault: Fault| fault.into_error(window.text, self.lines_before);
        let text_sources = |requests: &[usize]| -> Vec<TextSource> {
            let source = |r: &Request| TextSource { column: r.source, want: r.want };
            requests.iter().map(|&at| source(&self.requests[at])).collect()
        };
        let (tried, mut texts): (Vec<usize>, Vec<usize>) =
            (0..self.requests.len()).partition(|&at| self.tries_numbers(&self.requests[at]));
        let sources: Vec<usize> = tried.iter().map(|&at| self.requests[at].source).collect();
        let mut arena = ColumnArena::new(tried.len(), scanner.capacity())?;
        let mut scan =
            scanner.scan(&sources, arena.as_mut_slice(), &text_sources(&texts)).map_err(locate)?;
        self.warn_of_skipped(scan.skipped, window.text, report);

        let types: Vec<_> = (tried.iter().zip(&scan.numbers))
            .map(|(&at, found)| number_type(self.requests[at].want, found, scan.rows))
            .collect();
        let failed = tried.iter().zip(&types).filter(|(_, of)| of.is_none()).map(|(&at, _)| at);
        let failed: Vec<usize> = failed.collect();
        if !failed.is_empty() {
            scan.texts
                .extend(scanner.scan(&[], &mut [], &text_sources(&failed)).map_err(locate)?.texts);
            texts.extend(failed);
        }
        let rows = scan.rows;
        let capacity = scanner.capacity();
        let mark = scanner.mark;
        let has_floats = scan.numbers.iter().any(|found| found.floats && !found.others);
        if let Some(mark) = mark.filter(|_| has_floats) {
            self.decimals.record(mark);
        }

        let slots = tried.iter().zip(types).zip(&scan.numbers);
        let slots = slots
            .map(|((&at, of), found)| Some((self.requests[at].name.as_str(), of?, found.missing)));
        let slots = Slots { columns: slots.collect(), rows, capacity };
        let parsed = match numbers == Numbers::AsTensors && texts.is_empty() {
            true => slots.into_tensors(arena)?,
            false => slots.into_arrays(arena),
        };
        let mut columns = vec![None; self.requests.len()];
        tried.iter().zip(parsed).for_each(|(&at, column)| columns[at] = column);

        let inferred = self.infer_columns(&texts, scan.texts, rows, report)?;
        texts.iter().zip(inferred).for_each(|(&at, column)| columns[at] = Some(column));
        let columns = self.finish_columns(columns.into_iter().flatten().collect(), window, options);
        self.rows_before += rows;
        Part::new(rows, columns, options.keep.len() + usize::from(options.keeps_lines))
    }

    /// The columns of these `requests`, typed from their `cells`, which were collected as text.
    fn infer_columns(
        &mut self,
        requests: &[usize],
        cells: Vec<TextCells>,
        rows: usize,
        report: &mut ReadReport,
    ) -> Result<Vec<Column>> {
        let inferred = parallel::map(
            rows * requests.len() > 1 << 16,
            requests.iter().zip(cells),
            |(&at, cells)| {
                let request = &self.requests[at];
                let nulls = &self.nulls;
                let rows_before = self.rows_before;
                Inference { cells, request, nulls, stated_mark: self.decimals.stated, rows_before }
                    .run()
            },
        );
        let inferred: Vec<_> = inferred.into_iter().collect::<Result<_>>()?;
        inferred.iter().filter_map(|found| found.mark).for_each(|mark| self.decimals.record(mark));
        self.decimals.describe(report);
        let mut columns = Vec::new();
        for (&at, found) in requests.iter().zip(inferred) {
            found.guess.into_iter().for_each(|note| report.guess(note));
            found.warnings.into_iter().for_each(|note| report.warn(note));
            let mut column =
                self.decimals.resolve(found.reading, &self.requests[at].name, report)?;
            column.formatting.text = found.text;
            column.formatting.decimal = Some(self.decimals.for_plain_numbers().unwrap_or(b'.'));
            column.formatting.is_type_stated =
                matches!(self.requests[at].want, TypeRequest::Exactly(_));
            columns.push(column);
        }
        Ok(columns)
    }

    /// Applies what only the whole row of columns shows, and remembers what later windows need.
    fn finish_columns(
        &mut self,
        mut columns: Vec<Column>,
        window: &Window<'_>,
        options: &ReadOptions,
    ) -> Vec<Column> {
        let leading_unnamed = self.unnamed.iter().take_while(|&&unnamed| unnamed).count();
        for (column, request) in columns.iter_mut().zip(&self.requests) {
            column.formatting.may_be_index = request.source < leading_unnamed;
            column.formatting.may_be_spare = options.columns.is_none()
                && request.want == TypeRequest::Infer
                && self.unnamed[request.source];
        }
        if window.keeps_totals {
            self.add_to_totals(&columns, options);
        }

        // A separator at the end of every line is not a column.
        if !window.more && self.rows_before == 0 && !options.infers_each_batch {
            columns.retain(|column| !(column.formatting.may_be_spare && column.is_all_missing()));
        } else {
            self.fix_types(&columns, options);
        }
        columns
    }

    fn add_to_totals(&mut self, columns: &[Column], options: &ReadOptions) {
        let mut by_source = vec![None; self.totals.len()];
        for (request, column) in self.requests.iter().zip(columns) {
            let is_copied = options.verbatim_except.is_some() && request.want != TypeRequest::Line;
            if column.column_type().is_number() || is_copied {
                by_source[request.source] = Some(column);
            }
        }
        let is_large = columns.iter().map(Column::len).sum::<usize>() > 1 << 16;
        parallel::for_each(is_large, self.totals.iter_mut().zip(by_source), |(total, column)| {
            column.into_iter().for_each(|column| total.add(column));
        });
    }

    /// Holds later batches to the types and date orders of this one.
    fn fix_types(&mut self, columns: &[Column], options: &ReadOptions) {
        for (request, column) in self.requests.iter_mut().zip(columns) {
            request.order = request.order.or(column.formatting.date_order);
            if request.want == TypeRequest::Infer && !options.infers_each_batch {
                request.want = TypeRequest::Exactly(column.column_type());
            }
        }
    }
}

/// The type of a column in which the scan `found` these things, or `None` if it needs a closer look.
fn number_type(want: TypeRequest, found: &Found, rows: usize) -> Option<ColumnType> {
    match want {
        _ if found.others => None,
        TypeRequest::Exactly(ColumnType::Integer) if found.floats => None,
        TypeRequest::Exactly(stated) => Some(stated),
        TypeRequest::Like(stated) if found.missing == rows => Some(stated),
        _ if found.floats || found.missing == rows => Some(ColumnType::Float),
        _ => Some(ColumnType::Integer),
    }
}

/// A column's name, type and number of missing values.
type Slot<'a> = (&'a str, ColumnType, usize);

/// The columns of an arena, with `None` for those that were given up.
struct Slots<'a> {
    columns: Vec<Option<Slot<'a>>>,
    rows: usize,
    capacity: usize,
}

impl Slots<'_> {
    /// Tensors over the arena.
    fn into_tensors(self, arena: ColumnArena<f64>) -> Result<Vec<Option<Column>>> {
        let view = |(slot, part): (&Option<Slot<'_>>, ScalarBuffer<f64>)| {
            let values = Tensor::from_owner(part.slice(0, self.rows), &[self.rows])?;
            Ok(slot.map(|(name, of, _)| Column::over_tensor(name, of, values)))
        };
        self.columns.iter().zip(arena.into_parts(self.columns.len())).map(view).collect()
    }

    /// Arrow arrays over the arena, with integers converted where they lie.
    fn into_arrays(self, mut arena: ColumnArena<f64>) -> Vec<Option<Column>> {
        let Self { columns, rows, capacity } = self;
        let mut rest = arena.as_mut_slice();
        let values =
            columns.iter().map(|slot| (slot, crate::arena::split_off(&mut rest, capacity)));
        let nulls = parallel::map(rows * columns.len() > 1 << 16, values, |(slot, values)| {
            let &(_, of, missing) = slot.as_ref()?;
            let nulls =
                (missing > 0).then(|| validity(rows, |row| !values[row].is_nan())).flatten();
            if of == ColumnType::Integer {
                values.iter_mut().for_each(|value| *value = f64::from_bits(*value as i64 as u64));
            }
            nulls
        });
        let parts = arena.into_parts(columns.len());
        let column = |((slot, nulls), part): ((Option<Slot<'_>>, _), ScalarBuffer<f64>)| {
            let (name, of, _) = slot?;
            let values = part.slice(0, rows);
            let array: ArrayRef = match of {
                ColumnType::Integer => Arc::new(Int64Array::new(values.into_inner().into(), nulls)),
                _ => Arc::new(Float64Array::new(values, nulls)),
            };
            Some(Column::over_array(name, of, array))
        };
        columns.into_iter().zip(nulls).zip(parts).map(column).collect()
    }
}
