//! Reading one sheet of a workbook: xlsx, xlsb, xls or ods.

use super::as_csv::{AsCsv, check_cells, push_number, push_text};
use super::decoding::{self, guarded};
use crate::io::input::Input;
use crate::io::{ReadOptions, Spool};
use crate::parse::convert::whole;
use crate::parse::number::formatted;
use crate::parse::trim;
use crate::{Error, ErrorKind, Note, ReadReport, Result, names};
use bytes::Bytes;
use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Sheets};
use pml_model::internal::nearest_or_list;
use std::io::Cursor;

const FORMAT: &str = "Excel or OpenDocument";

type Workbook = Sheets<Cursor<Bytes>>;

/// One that is not empty.
struct Cell {
    row: u32,
    column: u32,
    value: Data,
}

fn damaged(why: impl std::fmt::Display) -> Error {
    decoding::damaged(FORMAT, why)
}

/// `limit` is the most bytes that the sheet may inflate to.
pub(super) fn as_csv(
    input: Input,
    limit: u64,
    options: &ReadOptions,
    report: &mut ReadReport,
) -> Result<AsCsv> {
    let file = Cursor::new(input.into_bytes()?);
    let mut cells = guarded(FORMAT, || {
        let mut workbook = calamine::open_workbook_auto_from_rs(file).map_err(|_| {
            let message = "this is no Excel or OpenDocument workbook, is damaged, or has a password; \
                           open it and save it as xlsx without one";
            Error::new(ErrorKind::Parse, message)
        })?;
        chosen_sheet(&mut workbook, limit, options, report)
    })?;
    cells.sort_by_key(|cell| (cell.row, cell.column));
    cells.dedup_by_key(|cell| (cell.row, cell.column));
    error_warning(&cells).into_iter().for_each(|note| report.warn(note));
    // Without a mark, each column of text settles its own.
    let decimal = options.decimal.or_else(|| (!has_decimal_commas(&cells)).then_some('.'));
    let text = write(&cells, decimal, limit)?;
    Ok(AsCsv::new(text.into_reader()?, decimal, options.clone()))
}

fn chosen_sheet(
    workbook: &mut Workbook,
    limit: u64,
    options: &ReadOptions,
    report: &mut ReadReport,
) -> Result<Vec<Cell>> {
    let sheets =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let all: Vec<String> = sheets.clone().map(|sheet| sheet.name.clone()).collect();
    if let Some(wanted) = &options.sheet {
        let Some(at) = names::positions(&all, &[wanted])[0] else {
            let hint = nearest_or_list(wanted, all.iter().map(String::as_str), "it has");
            let message = format!("the workbook has no sheet {wanted:?}; {hint}");
            return Err(Error::new(ErrorKind::Setting, message));
        };
        return cells_of(workbook, &all[at], limit, report);
    }
    let visible = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible);
    let visible: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
    for (at, name) in visible.iter().enumerate() {
        let cells = cells_of(workbook, name, limit, report)?;
        if cells.is_empty() {
            continue;
        }
        let note = |message| Note::new(message).changed_by("sheet");
        match &visible[at + 1..] {
            [] => report.guess(note(format!("the sheet is {name:?}"))),
            others => report.warn(note(format!("the sheet {name:?} was read, and not {others:?}"))),
        }
        return Ok(cells);
    }
    Err(Error::new(ErrorKind::Parse, "no visible sheet of the workbook has any cells"))
}

fn cells_of(
    workbook: &mut Workbook,
    sheet: &str,
    limit: u64,
    report: &mut ReadReport,
) -> Result<Vec<Cell>> {
    let Sheets::Xlsx(workbook) = workbook else {
        let range = workbook.worksheet_range(sheet).map_err(damaged)?;
        let (top, left) = range.start().unwrap_or_default();
        check_cells(range.height() as u64, range.width() as u64, limit)?;
        let cell = |(row, column, value): (usize, usize, &Data)| Cell {
            row: top + row as u32,
            column: left + column as u32,
            value: value.clone(),
        };
        return Ok(range.used_cells().map(cell).collect());
    };
    // Cell by cell, since a range would take room for all that lies before a stray one.
    let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let mut cells = Vec::new();
    let mut uncalculated = Vec::new();
    let mut text_bytes = 0;
    while let Some(cell) = reader.next_cell_with_formula().map_err(damaged)? {
        let (row, column) = cell.pos;
        let value = Data::from(cell.value);
        // Any number of cells can share one long string.
        if let Data::String(text) = &value {
            text_bytes += text.len() as u64;
            check_cells(text_bytes / 8, 1, limit)?;
        }
        match value {
            Data::Empty if cell.formula.is_some() => uncalculated.push(row + 1),
            Data::Empty => {}
            value => cells.push(Cell { row, column, value }),
        }
    }
    if let Some(row) = uncalculated.first() {
        report.warn(Note::new(format!(
            "{} formulas, the first in row {row} of the sheet, have no saved value and were read as \
             missing; open the workbook and save it again",
            uncalculated.len()
        )));
    }
    Ok(cells)
}

/// Whether a number was typed as text with a decimal comma, such as `1,5`.
fn has_decimal_commas(cells: &[Cell]) -> bool {
    cells.iter().any(|cell| match &cell.value {
        Data::String(text) => {
            formatted(trim(text), b',').is_some() && formatted(trim(text), b'.').is_none()
        }
        _ => false,
    })
}

fn error_warning(cells: &[Cell]) -> Option<Note> {
    let mut errors = cells.iter().filter(|cell| matches!(cell.value, Data::Error(_)));
    let Cell { row, value, .. } = errors.next()?;
    let count = errors.count() + 1;
    Some(Note::new(format!(
        "{count} cells with errors, such as {value} in row {} of the sheet, were read as missing",
        row + 1
    )))
}

/// Each row of the sheet becomes a line, so that the options and messages count as the sheet does.
fn write(cells: &[Cell], decimal: Option<char>, limit: u64) -> Result<Spool> {
    let left = cells.iter().map(|cell| cell.column).min().unwrap_or(0);
    let right = cells.iter().map(|cell| cell.column).max().unwrap_or(0);
    let rows = cells.last().map_or(0, |last| u64::from(last.row) + 1);
    let extent =
        format!("the sheet has cells up to row {rows} and column {}", u64::from(right) + 1);
    check_cells(rows, u64::from(right - left) + 1, limit).map_err(|error| error.context(extent))?;
    let mut text = Spool::new(limit);
    let mut line = String::new();
    let mut cells = cells.iter().peekable();
    for row in 0..rows {
        line.clear();
        for column in left..=right {
            if let Some(cell) =
                cells.next_if(|cell| (cell.row.into(), cell.column) == (row, column))
            {
                push_cell(&cell.value, decimal, &mut line);
            }
            line.push(if column == right { '\n' } else { ',' });
        }
        text.write(line.as_bytes())?;
    }
    Ok(text)
}

fn push_cell(value: &Data, decimal: Option<char>, line: &mut String) {
    match value {
        // A workbook keeps whole numbers as floats too.
        Data::Float(number) => match whole(*number) {
            Some(integer) => line.push_str(&integer.to_string()),
            None => push_number(*number, decimal, line),
        },
        Data::Error(_) => line.push_str("\"\""),
        Data::DateTime(moment) => line.push_str(&moment_text(moment)),
        Data::DateTimeIso(moment) => push_text(moment.trim_end_matches("T00:00:00"), line),
        other => push_text(&other.to_string(), line),
    }
}

fn moment_text(moment: &ExcelDateTime) -> String {
    let days = moment.as_f64();
    // A time of day has no date.
    if moment.is_duration() || days < 1.0 {
        let sign = if days < 0.0 { "-" } else { "" };
        let millis = (days.abs() * 86_400_000.0).round() as u64;
        let [hours, minutes, seconds] =
            [millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60];
        return format!("{sign}{hours:02}:{minutes:02}:{seconds:02}.{:03}", millis % 1000);
    }
    let (year, month, day, hour, minute, second, millis) = moment.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    match (hour, minute, second, millis) {
        (0, 0, 0, 0) => date,
        _ => format!("{date} {hour:02}:{minute:02}:{second:02}.{millis:03}"),
    }
}
