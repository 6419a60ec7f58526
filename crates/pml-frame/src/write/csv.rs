//! CSV that reads back as it was.

use super::{check_same_names, write_error};
use crate::column::CellReader;
use crate::io::Heading;
use crate::io::options::can_delimit;
use crate::parse::number::formatted;
use crate::parse::trim;
use crate::{Column, DataFrame, Error, Result, Value};
use pml_tensor::internal::parallel;
use std::fmt::Write as _;
use std::io::Write;

const BLOCK_CELLS: usize = 1 << 15;
const BLOCKS_AT_ONCE: usize = 32;

/// Writes frames as one UTF-8 table with a header, LF line ends, and floats in the fewest digits
/// that read back the same.
///
/// ```
/// use pml_frame::{Column, CsvWriter, DataFrame};
///
/// let frame = DataFrame::new(vec![Column::texts("note", [Some("=1+1"), Some("a, b")])])?;
/// let mut writer = CsvWriter::new(Vec::new()).with_spreadsheet(true);
/// writer.write(&frame)?;
/// assert_eq!(writer.finish()?, b"note\n'=1+1\n\"a, b\"\n");
/// # Ok::<(), pml_frame::Error>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter<W> {
    out: W,
    style: Style,
    first: Option<DataFrame>,
    /// That of the lines which it has copied.
    copied: Option<Heading>,
    formula_cells: u64,
}

#[derive(Clone, Copy, Debug)]
struct Style {
    delimiter: char,
    spreadsheet: bool,
}

/// Whether a spreadsheet would run `text` as a formula. A signed number is harmless.
fn is_formula(text: &str) -> bool {
    let text_start = text.trim_start_matches(' ');
    text_start.starts_with(['=', '+', '-', '@', '\t', '\r', '＝', '＋', '－', '＠'])
        && text_start != "-"
        && [b'.', b','].into_iter().all(|mark| formatted(trim(text), mark).is_none())
}

impl Style {
    /// Appends one cell, and tells whether it looks like a formula.
    fn push_text(self, text: &str, line: &mut String) -> bool {
        let formula = is_formula(text);
        // The usual separators are all quoted, so that no reader mistakes which one is in use.
        let special =
            |byte| matches!(byte, b'"' | b'\n' | b'\r' | b',' | b';' | b'\t' | b'|' | 0x1a);
        let quoted = text.bytes().any(|byte| special(byte) || byte == self.delimiter as u8)
            || trim(text).len() != text.len()
            || text.starts_with('\u{feff}');
        line.extend(quoted.then_some('"'));
        line.extend((formula && self.spreadsheet).then_some('\''));
        match quoted {
            true => line.extend([&text.replace('"', "\"\""), "\""]),
            false => line.push_str(text),
        }
        formula
    }

    /// Appends one row, and returns the number of its formula-like cells.
    fn push_row<'a>(self, cells: impl Iterator<Item = Value<'a>>, text: &mut String) -> u64 {
        let start = text.len();
        let mut formulas = 0;
        let mut count = 0;
        for cell in cells {
            text.extend((count > 0).then_some(self.delimiter));
            count += 1;
            match cell {
                Value::Text(cell) => formulas += u64::from(self.push_text(cell, text)),
                Value::Float(value) => text.push_str(zmij::Buffer::new().format(value)),
                other => write!(text, "{other}").expect("a string accepts any text"),
            }
        }
        // Without the quotes, a row of missing values would pass for a blank line.
        if text.len() - start < count {
            text.insert_str(start, "\"\"");
        }
        text.push('\n');
        formulas
    }
}

impl<W: Write> CsvWriter<W> {
    /// A writer of comma-separated cells. It writes in large pieces, so `out` needs no buffer.
    pub fn new(out: W) -> Self {
        Self {
            out,
            style: Style { delimiter: ',', spreadsheet: false },
            first: None,
            copied: None,
            formula_cells: 0,
        }
    }

    /// Separates cells with another character, such as a tab.
    #[must_use]
    pub fn with_delimiter(mut self, delimiter: char) -> Self {
        self.style.delimiter = delimiter;
        self
    }

    /// Puts `'` before text that a spreadsheet would run as a formula. Off by default, which keeps
    /// cells exact.
    #[must_use]
    pub fn with_spreadsheet(mut self, spreadsheet: bool) -> Self {
        self.style.spreadsheet = spreadsheet;
        self
    }

    /// Appends the rows of `frame`, whose column names must be those of the first frame.
    ///
    /// # Errors
    /// If the columns differ or have an unsupported type, or the output fails.
    pub fn write(&mut self, frame: &DataFrame) -> Result<()> {
        let style = self.style;
        if !can_delimit(style.delimiter) || "+-.:".contains(style.delimiter) {
            let must_be = "a tab, a space or ASCII punctuation that no number or date holds";
            return Err(Error::setting(
                "delimiter",
                format_args!("{:?}", style.delimiter),
                must_be,
            ));
        }
        frame.columns().iter().try_for_each(Column::check_usable)?;
        match &self.first {
            Some(first) => check_same_names(first, frame)?,
            None => {
                let mut header = String::new();
                self.formula_cells +=
                    style.push_row(frame.names().into_iter().map(Value::Text), &mut header);
                self.out.write_all(header.as_bytes()).map_err(write_error)?;
                self.first = Some(frame.head(0));
            }
        }
        let spelled = Vec::from_iter(frame.columns().iter().map(Column::with_offsets_spelled));
        let readers: Vec<CellReader<'_>> = spelled.iter().map(Column::reader).collect();
        let block_rows = BLOCK_CELLS.div_ceil(readers.len().max(1));
        let starts: Vec<usize> = (0..frame.rows()).step_by(block_rows).collect();
        for starts in starts.chunks(BLOCKS_AT_ONCE) {
            let blocks = parallel::map(true, starts, |&start| {
                let mut text = String::new();
                let push = |row| style.push_row(readers.iter().map(|read| read(row)), &mut text);
                let formulas: u64 = (start..frame.rows().min(start + block_rows)).map(push).sum();
                (text, formulas)
            });
            for (text, formulas) in blocks {
                self.formula_cells += formulas;
                self.out.write_all(text.as_bytes()).map_err(write_error)?;
            }
        }
        Ok(())
    }

    /// Appends the `lines` that the rows of `frame` were read from, under their file's `heading`.
    /// Where they would not fit what is asked for or was written before, it writes the cells anew.
    pub(crate) fn copy(
        &mut self,
        frame: &DataFrame,
        lines: &Column,
        heading: &Heading,
    ) -> Result<()> {
        let is_alike = self.first.is_none() || self.copied.as_ref() == Some(heading);
        if !is_alike || self.style.spreadsheet || self.style.delimiter != heading.delimiter {
            return self.write(frame);
        }
        let mut text = String::new();
        if self.first.is_none() {
            text.extend((!heading.line.is_empty()).then(|| format!("{}\n", heading.line)));
            self.first = Some(frame.head(0));
            self.copied = Some(heading.clone());
        }
        lines
            .values()
            .for_each(|line| writeln!(text, "{line}").expect("a string accepts any text"));
        let cells = frame.columns().iter().flat_map(Column::values);
        let formulas = cells.filter(|cell| matches!(cell, Value::Text(text) if is_formula(text)));
        self.formula_cells += formulas.count() as u64;
        self.out.write_all(text.as_bytes()).map_err(write_error)
    }

    /// Before any row.
    pub(super) fn set_delimiter(&mut self, delimiter: char) {
        if self.first.is_none() {
            self.style.delimiter = delimiter;
        }
    }

    /// How many cells so far start like a formula, neutralised or not.
    pub fn formula_cells(&self) -> u64 {
        self.formula_cells
    }

    /// Flushes the output and hands it back.
    ///
    /// # Errors
    /// If the output fails.
    pub fn finish(mut self) -> Result<W> {
        self.out.flush().map_err(write_error)?;
        Ok(self.out)
    }
}
