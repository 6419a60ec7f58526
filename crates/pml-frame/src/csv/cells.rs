//! The parallel pass over the chunks, which parses plain numbers and collects all else as text.
//!
//! A block of rows is split first and then parsed a column at a time, so that each inner loop does
//! one thing and no cell waits for the one before it.

use super::chunks::Chunk;
use super::fault::{Fault, Problem};
use super::lines::{is_blank, is_remark};
use super::records::{Records, Span, Syntax};
use super::text::Text;
use crate::arena::split_off;
use crate::io::TypeRequest;
use crate::parse::number::{EXACT_INTEGERS, Number, plain};
use crate::parse::{NullRule, short_number, trim};
use crate::vocabulary::Vocabulary;
use pml_tensor::internal::parallel;

const BLOCK_CELLS: usize = 4096;
const MIN_BLOCK_ROWS: usize = 16;

/// What a pass needs to know about the file.
pub(super) struct Scanner<'a> {
    pub(super) text: &'a Text,
    pub(super) chunks: &'a [Chunk],
    pub(super) syntax: Syntax,
    pub(super) width: usize,
    /// The decimal mark, if it is settled. If not, only integers count as plain numbers.
    pub(super) mark: Option<u8>,
    pub(super) nulls: &'a NullRule,
    pub(super) keep_empty_rows: bool,
    pub(super) pad_rows: bool,
    /// Whether there are comments above the header.
    pub(super) has_comments: bool,
}

/// Where the first line of each kind is that was skipped.
#[derive(Clone, Copy, Default)]
pub(super) struct Skipped {
    /// A row of bare separators.
    pub(super) empty_row: Option<usize>,
    pub(super) remark: Option<usize>,
}

/// What turned up in a column that was parsed as numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct Found {
    pub(super) floats: bool,
    pub(super) missing: usize,
    /// Something that is not a plain number. The values are then incomplete.
    pub(super) others: bool,
}

#[derive(Clone, Copy)]
pub(super) struct TextSource {
    pub(super) column: usize,
    pub(super) want: TypeRequest,
}

#[derive(Clone, Default)]
pub(super) struct TextCells {
    pub(super) levels: Vocabulary,
    pub(super) codes: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Scan {
    pub(super) rows: usize,
    pub(super) numbers: Vec<Found>,
    pub(super) texts: Vec<TextCells>,
    pub(super) skipped: Skipped,
}

impl Scanner<'_> {
    /// The most rows that `chunk` can hold. Each takes a byte a column, which keeps a file of blank
    /// lines under a wide header from claiming memory.
    fn capacity_of(&self, chunk: &Chunk) -> usize {
        let least_bytes = if self.pad_rows { self.width.min(2) } else { self.width };
        chunk.lines.min(chunk.bytes.len() / least_bytes + 1)
    }

    pub(super) fn capacity(&self) -> usize {
        self.chunks.iter().map(|chunk| self.capacity_of(chunk)).sum()
    }

    /// Parses the columns `numbers` into `arena`, `capacity` values apart, and collects `texts`.
    pub(super) fn scan(
        &self,
        numbers: &[usize],
        arena: &mut [f64],
        texts: &[TextSource],
    ) -> Result<Scan, Fault> {
        let mut rests: Vec<&mut [f64]> = arena.chunks_mut(self.capacity().max(1)).collect();
        let slots = self.chunks.iter().map(|chunk| {
            (chunk, rests.iter_mut().map(|rest| split_off(rest, self.capacity_of(chunk))).collect())
        });
        let large = self.text.len() > 1 << 18;
        let scans = parallel::map(large, slots, |(chunk, slots): (_, Vec<_>)| {
            let scan = self.scan_chunk(chunk, numbers, slots, texts);
            scan.map_err(|fault| fault.shifted(chunk.bytes.start))
        });
        let scans: Vec<Scan> = scans.into_iter().collect::<Result<_, _>>()?;

        // Where a chunk had fewer rows than lines, the later ones move up.
        parallel::for_each(large, arena.chunks_mut(self.capacity().max(1)), |column| {
            let mut from = 0;
            let mut to = 0;
            for (chunk, scan) in self.chunks.iter().zip(&scans) {
                if from != to {
                    column.copy_within(from..from + scan.rows, to);
                }
                (from, to) = (from + self.capacity_of(chunk), to + scan.rows);
            }
        });
        let rows = scans.iter().map(|scan| scan.rows).sum();
        let found = |at: usize| {
            scans.iter().map(|scan| scan.numbers[at]).fold(Found::default(), |a, b| Found {
                floats: a.floats | b.floats,
                missing: a.missing + b.missing,
                others: a.others | b.others,
            })
        };
        let numbers = (0..numbers.len()).map(found).collect();
        let skipped = Skipped {
            empty_row: scans.iter().find_map(|scan| scan.skipped.empty_row),
            remark: scans.iter().find_map(|scan| scan.skipped.remark),
        };
        let mut pieces = vec![Vec::new(); texts.len()];
        for scan in scans {
            pieces.iter_mut().zip(scan.texts).for_each(|(pieces, piece)| pieces.push(piece));
        }
        let texts = parallel::map(large, pieces, |pieces| merge(pieces, rows));
        Ok(Scan { rows, numbers, texts, skipped })
    }

    fn scan_chunk(
        &self,
        chunk: &Chunk,
        numbers: &[usize],
        mut slots: Vec<&mut [f64]>,
        texts: &[TextSource],
    ) -> Result<Scan, Fault> {
        let changed = Fault { at: 0, problem: Problem::Changed };
        let bytes = self.text.bytes(chunk.bytes.clone())?;
        let text = simdutf8::basic::from_utf8(&bytes)
            .map_err(|_| Fault { at: 0, problem: Problem::NotUtf8 })?;
        let capacity = self.capacity_of(chunk);
        let empty = |_| TextCells { codes: Vec::with_capacity(capacity), ..TextCells::default() };
        let mut scan = Scan {
            numbers: vec![Found::default(); numbers.len()],
            texts: texts.iter().map(empty).collect(),
            ..Scan::default()
        };
        let numeric_nulls = self.nulls.words.iter().any(|word| {
            plain(&word.replace(',', ".")).is_some_and(|number| !number.value().is_missing())
        });
        let mut records = Records::new(text.as_bytes(), self.syntax);
        let mut block = Vec::new();
        while !records.is_done() {
            self.split_block(text, &mut records, &mut block, &mut scan.skipped)?;
            let rows = scan.rows..scan.rows + block.len() / self.width;
            if rows.end > capacity {
                return Err(changed);
            }
            let cells = |column: usize| block.chunks_exact(self.width).map(move |row| row[column]);
            for ((&column, slots), found) in numbers.iter().zip(&mut slots).zip(&mut scan.numbers) {
                let cells = cells(column).zip(&mut slots[rows.clone()]);
                self.parse_numbers(text, cells, found, !numeric_nulls);
            }
            for (source, TextCells { levels, codes }) in texts.iter().zip(&mut scan.texts) {
                codes.extend(block.chunks_exact(self.width).map(|row| {
                    let cell = row[source.column].of(text);
                    match source.want {
                        TypeRequest::Verbatim => levels.add(&self.syntax.verbatim(cell)),
                        TypeRequest::Line => levels.add(Span::around(row).of(text)),
                        _ => levels.add(&self.syntax.content(cell)),
                    }
                }));
            }
            scan.rows = rows.end;
        }
        for at in [&mut scan.skipped.empty_row, &mut scan.skipped.remark].into_iter().flatten() {
            *at += chunk.bytes.start;
        }
        Ok(scan)
    }

    /// Fills `block` with whole rows.
    fn split_block(
        &self,
        text: &str,
        records: &mut Records<'_>,
        block: &mut Vec<Span>,
        skipped: &mut Skipped,
    ) -> Result<(), Fault> {
        block.clear();
        while block.len() < BLOCK_CELLS.max(MIN_BLOCK_ROWS * self.width) && !records.is_done() {
            let at = records.position();
            let before = block.len();
            records.read(block)?;
            let found = block.len() - before;
            // In a table of one column, a blank line is the only way to write a missing value.
            let kept = found == self.width && (self.width == 1 || self.keep_empty_rows);
            let first =
                text[at..].chars().next().filter(|&c| c != char::from(self.syntax.delimiter));
            let may_be_blank = !kept && !first.is_some_and(|c| c.is_ascii_graphic());
            let line = || &text[at..records.position()];
            // Between spaces, a remark has as many cells as it has words.
            let may_be_remark = found != self.width || self.syntax.is_aligned;
            if may_be_blank && is_blank(line().as_bytes(), self.syntax.delimiter) {
                block.truncate(before);
                skipped.empty_row = skipped.empty_row.or((found == self.width).then_some(at));
            } else if may_be_remark && is_remark(line(), self.has_comments && !self.pad_rows) {
                block.truncate(before);
                skipped.remark.get_or_insert(at);
            } else if found < self.width && self.pad_rows {
                block.resize(before + self.width, Span { start: at as u32, end: at as u32 });
            } else if found != self.width {
                return Err(Fault { at, problem: Problem::Ragged { found, expected: self.width } });
            }
        }
        Ok(())
    }

    fn parse_numbers<'s>(
        &self,
        text: &str,
        mut cells: impl Iterator<Item = (Span, &'s mut f64)>,
        found: &mut Found,
        shortcuts: bool,
    ) {
        let bytes = text.as_bytes();
        let unsigned =
            |cell: Span| short_number::unsigned(bytes, cell.start as usize, cell.end as usize);
        while !found.others {
            // Run the loop that suits the column until a cell needs the full parser.
            let odd = match self.mark.filter(|_| found.floats) {
                _ if !shortcuts => cells.next(),
                None => cells.find_map(|(cell, slot)| store(unsigned(cell), cell, slot)),
                Some(mark) => cells.find_map(|(cell, slot)| {
                    let value =
                        short_number::decimal(bytes, cell.start as usize, cell.end as usize, mark);
                    store(value.or_else(|| unsigned(cell)), cell, slot)
                }),
            };
            let Some((cell, slot)) = odd else { return };
            *slot = self.parse_number(cell.of(text), found, shortcuts);
        }
    }

    fn parse_number(&self, raw: &str, found: &mut Found, nulls_last: bool) -> f64 {
        let content = self.syntax.content(raw);
        let cell = trim(&content);
        let number = match self.mark {
            _ if cell.is_empty() || (!nulls_last && self.nulls.matches(cell)) => None,
            Some(b',') if cell.contains('.') => None,
            Some(b',') => plain(&cell.replacen(',', ".", 1)),
            _ => plain(cell),
        };
        match number {
            Some(Number::Integer(0)) if cell.starts_with('-') => return -0.0,
            Some(Number::Integer(value)) if value.unsigned_abs() <= EXACT_INTEGERS => {
                return value as f64;
            }
            Some(Number::Float(value)) if value.is_nan() => found.missing += 1,
            Some(Number::Float(value)) if self.mark.is_some() => {
                found.floats = true;
                return value;
            }
            None if self.nulls.matches(cell) => found.missing += 1,
            _ => found.others = true,
        }
        f64::NAN
    }
}

/// Stores `value`, or hands the cell back if there is none.
#[inline(always)]
fn store(value: Option<f64>, cell: Span, slot: &mut f64) -> Option<(Span, &mut f64)> {
    match value {
        Some(value) => *slot = value,
        None => return Some((cell, slot)),
    }
    None
}

/// The chunks of a column as one. Levels stay in the order of their first rows.
fn merge(pieces: Vec<TextCells>, rows: usize) -> TextCells {
    let mut pieces = pieces.into_iter();
    let mut all = pieces.next().unwrap_or_default();
    all.codes.reserve_exact(rows - all.codes.len());
    for piece in pieces {
        let merged: Vec<u32> = piece.levels.iter().map(|level| all.levels.add(level)).collect();
        all.codes.extend(piece.codes.iter().map(|&code| merged[code as usize]));
    }
    all
}
