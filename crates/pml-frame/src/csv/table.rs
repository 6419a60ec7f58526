//! From the text of whole records to columns.

use super::cells::{Found, Scanner, TextSource};
use super::infer::Inference;
use super::lines::{Chunk, count_lines};
use super::marks::Marks;
use super::records::{Fault, Syntax};
use super::sniff::Layout;
use crate::column::validity;
use crate::limits::MAX_ROWS;
use crate::parse::NullRule;
use crate::parse::number::formatted;
use crate::read::{Numbers, Part};
use crate::read::{Request, Want};
use crate::slab::Slab;
use crate::{Column, ColumnType, Error, ErrorKind, Note, ReadOptions, ReadReport, Result};
use arrow_array::{ArrayRef, Float64Array, Int64Array};
use arrow_buffer::ScalarBuffer;
use pml_tensor::Tensor;
use pml_tensor::internal::map;
use std::sync::Arc;

/// A file's layout, and what has been learnt from its rows so far.
pub(super) struct Table {
    pub(super) syntax: Syntax,
    pub(super) lines_before: usize,
    rows_before: usize,
    requests: Vec<Request>,
    /// For each column of the file, whether its sampled cells are all numbers.
    numeric: Vec<bool>,
    unnamed: Vec<bool>,
    marks: Marks,
    nulls: NullRule,
}

/// The rows to convert.
pub(super) struct Window<'a> {
    pub(super) text: &'a [u8],
    pub(super) chunks: &'a [Chunk],
    pub(super) more: bool,
}

impl Table {
    pub(super) fn new(layout: Layout, lines_before: usize, options: &ReadOptions) -> Result<Self> {
        let Layout { syntax, names, unnamed, sample, .. } = layout;
        let marks = Marks::new(options, syntax.delimiter, &sample);
        let mark = marks.for_plain_numbers().unwrap_or(b'.');
        let is_plain =
            |cell: &String| formatted(cell, mark).is_some_and(|n| !n.grouped && n.unit.is_none());
        let numeric = sample.iter().map(|cells| cells.iter().all(is_plain)).collect();
        let (requests, nulls) = (options.requests(&names)?, options.null_rule());
        Ok(Self { syntax, lines_before, rows_before: 0, requests, numeric, unnamed, marks, nulls })
    }

    fn tries_numbers(&self, request: &Request) -> bool {
        let may_be = match request.want {
            Want::Infer => true,
            Want::Exactly(stated) | Want::Like(stated) => stated.is_number(),
            Want::Verbatim => false,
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
        let scanner = Scanner {
            text: window.text,
            chunks: window.chunks,
            syntax: self.syntax,
            width: self.numeric.len(),
            mark: self.marks.for_plain_numbers(),
            nulls: &self.nulls,
            keep_empty_rows: options.keep_empty_rows,
        };
        if scanner.capacity() > MAX_ROWS {
            let message =
                format!("a table in memory holds at most {MAX_ROWS} rows; read it in batches");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let locate = |fault: Fault| fault.into_error(window.text, self.lines_before);
        let text_sources = |requests: &[usize]| -> Vec<TextSource> {
            let source =
                |r: &Request| TextSource { column: r.source, verbatim: r.want == Want::Verbatim };
            requests.iter().map(|&at| source(&self.requests[at])).collect()
        };
        let (tried, mut texts): (Vec<usize>, Vec<usize>) =
            (0..self.requests.len()).partition(|&at| self.tries_numbers(&self.requests[at]));
        let sources: Vec<usize> = tried.iter().map(|&at| self.requests[at].source).collect();
        let mut slab = Slab::new(tried.len(), scanner.capacity())?;
        let mut scan =
            scanner.scan(&sources, slab.as_mut_slice(), &text_sources(&texts)).map_err(locate)?;
        if let Some(at) = scan.empty_row {
            let line = self.lines_before + count_lines(&window.text[..at]) + 1;
            let message = format!("rows without any value were skipped, first on line {line}");
            report.warn(Note::new(message).changed_by("keep_empty_rows"));
        }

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
        let (rows, capacity, mark) = (scan.rows, scanner.capacity(), scanner.mark);
        let has_floats = scan.numbers.iter().any(|found| found.floats && !found.others);
        if let Some(mark) = mark.filter(|_| has_floats) {
            self.marks.record(mark);
        }

        let slots = tried.iter().zip(types).zip(&scan.numbers);
        let slots = slots
            .map(|((&at, of), found)| Some((self.requests[at].name.as_str(), of?, found.gaps)));
        let slots = Slots { columns: slots.collect(), rows, capacity };
        let parsed = match numbers == Numbers::AsTensors && texts.is_empty() {
            true => slots.into_tensors(slab)?,
            false => slots.into_arrays(slab),
        };
        let mut columns = vec![None; self.requests.len()];
        tried.iter().zip(parsed).for_each(|(&at, column)| columns[at] = column);

        let inferred =
            map(rows * texts.len() > 1 << 16, texts.iter().zip(scan.texts), |(&at, cells)| {
                let (request, nulls, rows_before) =
                    (&self.requests[at], &self.nulls, self.rows_before);
                Inference { cells, request, nulls, stated_mark: self.marks.stated, rows_before }
                    .run()
            });
        let inferred: Vec<_> = inferred.into_iter().collect::<Result<_>>()?;
        inferred.iter().filter_map(|found| found.mark).for_each(|mark| self.marks.record(mark));
        self.marks.describe(report);
        for (&at, found) in texts.iter().zip(inferred) {
            found.guess.into_iter().for_each(|note| report.guess(note));
            found.warning.into_iter().for_each(|note| report.warn(note));
            columns[at] =
                Some(self.marks.resolve(found.reading, &self.requests[at].name, report)?);
        }
        let mut columns: Vec<Column> = columns.into_iter().flatten().collect();

        // A separator at the end of every line is not a column.

        if options.columns.is_none() && !window.more && self.rows_before == 0 {
            let mut spare =
                self.requests.iter().map(|r| r.want == Want::Infer && self.unnamed[r.source]);
            columns.retain(|column| !(spare.next() == Some(true) && column.is_all_missing()));
        } else {
            self.fix_types(&columns);
        }
        self.rows_before += rows;
        Part::new(rows, columns, options)
    }

    /// Holds later batches to the types and date orders of this one.
    fn fix_types(&mut self, columns: &[Column]) {
        for (request, column) in self.requests.iter_mut().zip(columns) {
            request.order = request.order.or(column.date_order);
            if request.want == Want::Infer {
                request.want = Want::Exactly(column.column_type());
            }
        }
    }
}

/// The type of a column in which the scan `found` these things, or `None` if it needs a closer look.
fn number_type(want: Want, found: &Found, rows: usize) -> Option<ColumnType> {
    match want {
        _ if found.others => None,
        Want::Exactly(ColumnType::Integer) if found.floats => None,
        Want::Exactly(stated) => Some(stated),
        Want::Like(stated) if found.gaps == rows => Some(stated),
        _ if found.floats || found.gaps == rows => Some(ColumnType::Float),
        _ => Some(ColumnType::Integer),
    }
}

/// A column's name, type and number of gaps.
type Slot<'a> = (&'a str, ColumnType, usize);

/// The columns of a slab, with `None` for those that were given up.
struct Slots<'a> {
    columns: Vec<Option<Slot<'a>>>,
    rows: usize,
    capacity: usize,
}

impl Slots<'_> {
    /// Tensors over the slab.
    fn into_tensors(self, slab: Slab<f64>) -> Result<Vec<Option<Column>>> {
        let view = |(slot, part): (&Option<Slot<'_>>, ScalarBuffer<f64>)| {
            let values = Tensor::from_owner(part.slice(0, self.rows), &[self.rows])?;
            Ok(slot.map(|(name, of, _)| Column::over_tensor(name, of, values)))
        };
        self.columns.iter().zip(slab.into_parts(self.columns.len())).map(view).collect()
    }

    /// Arrow arrays over the slab, with integers converted where they lie.
    fn into_arrays(self, mut slab: Slab<f64>) -> Vec<Option<Column>> {
        let Self { columns, rows, capacity } = self;
        let mut rest = slab.as_mut_slice();
        let values = columns.iter().map(|slot| (slot, crate::slab::carve(&mut rest, capacity)));
        let nulls = map(rows * columns.len() > 1 << 16, values, |(slot, values)| {
            let &(_, of, gaps) = slot.as_ref()?;
            let nulls = (gaps > 0).then(|| validity(rows, |row| !values[row].is_nan())).flatten();
            if of == ColumnType::Integer {
                values.iter_mut().for_each(|value| *value = f64::from_bits(*value as i64 as u64));
            }
            nulls
        });
        let parts = slab.into_parts(columns.len());
        let column = |((slot, nulls), part): ((Option<Slot<'_>>, _), ScalarBuffer<f64>)| {
            let ((name, of, _), values) = (slot?, part.slice(0, rows));
            let array: ArrayRef = match of {
                ColumnType::Integer => Arc::new(Int64Array::new(values.into_inner().into(), nulls)),
                _ => Arc::new(Float64Array::new(values, nulls)),
            };
            Some(Column::over_array(name, of, array))
        };
        columns.into_iter().zip(nulls).zip(parts).map(column).collect()
    }
}
