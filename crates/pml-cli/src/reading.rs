//! The flags that overrule what is guessed about a file.

use crate::console::warn;
use crate::settings::{pair, usage};
use pml::frame::{ColumnType, DateOrder};
use pml::model::internal::json::Given;
use pml::{Dataset, ReadOptions, Result};
use std::path::Path;

#[derive(clap::Args)]
#[command(next_help_heading = "Reading (found from each file if left out)")]
pub(crate) struct Reading {
    /// The character between cells, or "tab"
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<char>,
    /// The decimal mark: . or ,
    #[arg(long, value_name = "CHAR")]
    decimal: Option<char>,
    /// The text encoding, such as utf-8, utf-16le or windows-1251
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Whether the first row names the columns
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    header: Option<bool>,
    /// The first row is data; the columns are called column_1, column_2 and so on
    #[arg(long, conflicts_with = "header")]
    no_header: bool,
    /// Read " as a plain character
    #[arg(long)]
    no_quoting: bool,
    /// The character that quotes cells, in place of "
    #[arg(long, value_name = "CHAR")]
    quote: Option<char>,
    /// The character before a quote inside a quoted cell, such as a backslash
    #[arg(long, value_name = "CHAR")]
    escape: Option<char>,
    /// Let a row leave out its last cells, which are then missing
    #[arg(long)]
    pad_rows: bool,
    /// Whether each row starts with a name that the header has no cell for, as R writes tables
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    row_names: Option<bool>,
    /// The number of lines above the table
    #[arg(long, value_name = "N")]
    skip_lines: Option<usize>,
    /// The number of rows between the header and the data, such as a row of units
    #[arg(long, value_name = "N")]
    skip_below_header: Option<usize>,
    /// The number of lines below the data, such as totals
    #[arg(long, value_name = "N")]
    skip_footer: Option<usize>,
    /// Read a line of bare separators as a row of missing values, instead of skipping it
    #[arg(long)]
    keep_empty_rows: bool,
    /// How to read dates such as 04/05/2024: dmy, mdy or ymd
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// The time zone, such as Europe/Berlin, of times without an offset; a model trained on them keeps it
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,
    /// The words that mean missing, in place of NA, null and the like
    #[arg(long, value_name = "WORD,...", value_delimiter = ',')]
    null_words: Option<Vec<String>>,
    /// Let those words mean missing in text columns too
    #[arg(long)]
    text_nulls: bool,
    /// A column's type: integer, float, boolean, text, date or timestamp
    #[arg(long, visible_alias = "type", value_name = "COL=TYPE", value_parser = pair)]
    types: Vec<(String, String)>,
    /// How far a compressed file may inflate in memory
    #[arg(long, value_name = "N")]
    max_inflated_bytes: Option<u64>,
}

fn delimiter(text: &str) -> std::result::Result<char, String> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        _ => text.parse().map_err(|_| "give one character, or tab".into()),
    }
}

impl Reading {
    pub(crate) fn options(&self) -> Result<ReadOptions> {
        let mut options = ReadOptions::new()
            .with_keep_empty_rows(self.keep_empty_rows)
            .with_pad_rows(self.pad_rows)
            .given(self.quote, ReadOptions::with_quote)
            .given(self.escape, ReadOptions::with_escape)
            .given(self.row_names, ReadOptions::with_row_names)
            .given(self.delimiter, ReadOptions::with_delimiter)
            .given(self.decimal, ReadOptions::with_decimal)
            .given(self.skip_lines, ReadOptions::with_skip_lines)
            .given(self.skip_below_header, ReadOptions::with_skip_below_header)
            .given(self.skip_footer, ReadOptions::with_skip_footer)
            .given(self.date_order, ReadOptions::with_date_order)
            .given(self.max_inflated_bytes, ReadOptions::with_max_inflated_bytes)
            .given(self.time_zone.clone(), ReadOptions::with_time_zone)
            .given(self.encoding.clone(), ReadOptions::with_encoding)
            .given(self.null_words.clone(), ReadOptions::with_null_words)
            .given(self.header.or(self.no_header.then_some(false)), ReadOptions::with_header)
            .given(self.no_quoting.then_some(false), ReadOptions::with_quoting)
            .given(self.text_nulls.then_some(true), ReadOptions::with_text_nulls);
        for (column, name) in &self.types {
            let of: ColumnType =
                name.parse().map_err(|error| usage(format!("--types {column}: {error}")))?;
            options = options.with_type(column, of);
        }
        Ok(options)
    }
}

/// Reads a whole table, and passes its warnings on.
pub(crate) fn read(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Dataset> {
    let data = Dataset::read(paths, options)?;
    warn(data.report().warnings());
    Ok(data)
}
