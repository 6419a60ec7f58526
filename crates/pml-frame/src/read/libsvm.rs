//! Reading LibSVM: on each line a label, perhaps `qid:3`, and the features that are not zero, as `7:0.5`.

use super::typed::Selection;
use crate::io::input::{Input, read_error};
use crate::io::{Part, PartStream, ReadOptions};
use crate::limits::{MAX_COLUMNS, MAX_ROW_BYTES, MAX_ROWS};
use crate::parse::convert::whole;
use crate::value::quote_truncated;
use crate::{Column, DataFrame, Error, ErrorKind, ReadReport, Result};
use bytes::Buf;
use pml_model::internal::ColumnView;
use std::io::{BufRead, BufReader, Read};

/// A table of up to so many cells is held dense, and so gives the model that it gives as CSV.
const MAX_SMALL_CELLS: usize = 1 << 22;
/// So is one of which one cell in so many is stored.
const MAX_CELLS_PER_VALUE: usize = 4;

/// The lines that have been read, column by column.
#[derive(Default)]
struct Rows {
    labels: Vec<f64>,
    queries: Vec<Option<i64>>,
    /// By the index that the file gives them.
    features: Vec<Feature>,
}

#[derive(Default)]
struct Feature {
    rows: Vec<u32>,
    values: Vec<f64>,
}

pub(super) struct LibSvmStream {
    /// `None` once it has ended.
    reader: Option<Box<dyn BufRead + Send>>,
    lines: u64,
}

impl LibSvmStream {
    pub(super) fn new(reader: impl Read + Send + 'static) -> Self {
        Self { reader: Some(Box::new(BufReader::new(reader))), lines: 0 }
    }

    /// The next lines, until they have taken so many `bytes`.
    fn rows(&mut self, bytes: usize) -> Result<Rows> {
        let mut rows = Rows::default();
        let mut line = Vec::new();
        let mut taken = 0;
        while let Some(reader) = self.reader.as_mut().filter(|_| taken < bytes) {
            line.clear();
            let mut bounded = reader.take(MAX_ROW_BYTES as u64 + 1);
            taken += bounded.read_until(b'\n', &mut line).map_err(read_error)?;
            self.lines += 1;
            if line.is_empty() {
                self.reader = None;
            }
            rows.push(&line).map_err(|error| error.at_line(self.lines))?;
        }
        Ok(rows)
    }
}

impl PartStream for LibSvmStream {
    fn next_part(&mut self, options: &ReadOptions, _: &mut ReadReport) -> Result<Option<Part>> {
        if self.reader.is_none() {
            return Ok(None);
        }
        // Only the last line settles which columns there are, unless the options do.
        let bytes = if options.columns.is_some() { options.batch_bytes() } else { usize::MAX };
        if options.infers_each_batch && options.columns.is_none() {
            let message = "LibSVM is read whole, so it takes no memory_limit and no ranks";
            return Err(Error::new(ErrorKind::Parse, message));
        }
        self.rows(bytes)?.into_part(options).map(Some)
    }
}

pub(super) fn read(input: Input, options: &ReadOptions) -> Result<Part> {
    LibSvmStream::new(input.into_bytes()?.reader()).rows(usize::MAX)?.into_part(options)
}

fn invalid(word: &str, what: &str) -> Error {
    Error::new(ErrorKind::Parse, format!("{} is not {what}", quote_truncated(word)))
}

impl Rows {
    fn push(&mut self, line: &[u8]) -> Result<()> {
        if line.len() > MAX_ROW_BYTES || self.labels.len() == MAX_ROWS {
            let message = format!("a table may have {MAX_ROWS} rows of {MAX_ROW_BYTES} bytes");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let line = String::from_utf8_lossy(line);
        let content = line.trim_start_matches('\u{feff}').split('#').next().unwrap_or_default();
        let mut words = content.split_ascii_whitespace();
        let Some(label) = words.next() else { return Ok(()) };
        let row = self.labels.len() as u32;
        self.labels
            .push(label.parse().map_err(|_| invalid(label, "one number, as a label must be"))?);
        let mut query = None;
        for word in words {
            if let Some(id) = word.strip_prefix("qid:") {
                query = Some(id.parse().map_err(|_| invalid(word, "a query such as qid:3"))?);
                continue;
            }
            let parse =
                |(index, value): (&str, &str)| Some((index.parse().ok()?, value.parse().ok()?));
            let pair = word.split_once(':').and_then(parse);
            let (index, value) = pair.ok_or_else(|| invalid(word, "a feature such as 7:0.5"))?;
            self.store(row, index, value)?;
        }
        self.queries.push(query);
        Ok(())
    }

    fn store(&mut self, row: u32, index: u64, value: f64) -> Result<()> {
        if index >= MAX_COLUMNS as u64 {
            let message =
                format!("feature {index} is past the {MAX_COLUMNS} columns that a table may have");
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let index = index as usize;
        self.features.resize_with(self.features.len().max(index + 1), Feature::default);
        let feature = &mut self.features[index];
        if feature.rows.last() == Some(&row) {
            return Err(Error::new(
                ErrorKind::Parse,
                format!("the line has feature {index} twice"),
            ));
        }
        feature.rows.push(row);
        feature.values.push(value);
        Ok(())
    }

    fn into_part(mut self, options: &ReadOptions) -> Result<Part> {
        // A feature that is asked for and never occurs is zero throughout.
        let asked = options.columns.iter().flatten().chain(&options.optional).chain(&options.keep);
        let asked: Vec<usize> = asked.filter_map(|name| index_of(name)).collect();
        let width = asked.iter().map(|index| index + 1).fold(self.features.len(), usize::max);
        self.features.resize_with(width, Feature::default);
        let has_zeroth = self.features.first().is_some_and(|own| !own.rows.is_empty());
        let first = usize::from(!has_zeroth && !asked.contains(&0));

        let rows = self.labels.len();
        let stored: usize = self.features.iter().map(|own| own.values.len()).sum();
        let is_dense =
            rows.saturating_mul(width) <= MAX_SMALL_CELLS.max(MAX_CELLS_PER_VALUE * stored);
        let mut columns = vec![numbers("label", self.labels)];
        if self.queries.iter().any(Option::is_some) {
            columns.push(Column::integers("qid", self.queries));
        }
        for (index, feature) in self.features.into_iter().enumerate().skip(first) {
            let view = ColumnView::Sparse { rows: &feature.rows, values: &feature.values };
            let name = format!("f{index}");
            columns.push(match is_dense {
                true => numbers(&name, view.to_vec(rows)),
                false => Column::sparse(name, view, rows),
            });
        }
        let names: Vec<String> = columns.iter().map(|column| column.name().into()).collect();
        let selection = Selection::new(&names, options)?;
        let selected = Vec::from_iter(selection.sources.iter().map(|&at| columns[at].clone()));
        Ok(Part { omits_zeros: true, ..selection.part(rows, &selected, options)? })
    }
}

fn index_of(name: &str) -> Option<usize> {
    name.strip_prefix('f')?.parse().ok().filter(|&index| index < MAX_COLUMNS)
}

/// Integers if all of the `values` are.
fn numbers(name: &str, values: Vec<f64>) -> Column {
    match values.iter().all(|&value| value.is_nan() || whole(value).is_some()) {
        true => Column::integers(name, values.into_iter().map(whole)),
        false => Column::floats(name, values),
    }
}

/// Gives each of several files the features that only others have.
pub(super) fn widen(parts: &mut [Part]) -> Result<()> {
    let names = parts.iter().flat_map(|part| part.frame.names());
    let all: std::collections::BTreeSet<usize> = names.filter_map(index_of).collect();
    for part in parts {
        let rows = part.frame.rows();
        let (mut features, mut columns): (Vec<Column>, Vec<Column>) =
            part.frame.columns().iter().cloned().partition(|own| index_of(own.name()).is_some());
        let mut absent = all.clone();
        for index in features.iter().filter_map(|own| index_of(own.name())) {
            absent.remove(&index);
        }
        if absent.is_empty() {
            continue;
        }
        let zeros = ColumnView::Sparse { rows: &[], values: &[] };
        features
            .extend(absent.iter().map(|index| Column::sparse(format!("f{index}"), zeros, rows)));
        features.sort_by_key(|own| index_of(own.name()));
        columns.append(&mut features);
        part.frame = DataFrame::with_rows(rows, columns)?;
    }
    Ok(())
}
