//! Everything about a read that can be stated instead of guessed.

use crate::parse::NullRule;
use crate::time_zone;
use crate::{ColumnType, DateOrder, Error, ErrorKind, Result, names};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How to read tables. By default everything is worked out from each file.
///
/// Each option's serde key is the name of its method without `with_`.
///
/// ```
/// use pml_frame::{ColumnType, Dataset, ReadOptions};
///
/// let options = ReadOptions::new().with_decimal(',').with_type("zip", ColumnType::Text);
/// let data = Dataset::from_bytes("zip;price\n10115;1.234\n", &options)?;
/// assert_eq!(data.numbers("price")?, [1234.0]);
/// # Ok::<(), pml_frame::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    pub(crate) delimiter: Option<char>,
    pub(crate) quoting: Option<bool>,
    pub(crate) quote: Option<char>,
    pub(crate) escape: Option<char>,
    pub(crate) decimal: Option<char>,
    pub(crate) encoding: Option<String>,
    pub(crate) header: Option<bool>,
    pub(crate) skip_lines: Option<usize>,
    pub(crate) skip_below_header: usize,
    pub(crate) skip_footer: Option<usize>,
    pub(crate) keep_empty_rows: bool,
    pub(crate) pad_rows: bool,
    pub(crate) row_names: Option<bool>,
    pub(crate) time_zone: Option<String>,
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) null_words: Option<Vec<String>>,
    pub(crate) text_nulls: Option<bool>,
    pub(crate) types: BTreeMap<String, ColumnType>,
    pub(crate) columns: Option<Vec<String>>,
    pub(crate) keep: Vec<String>,
    pub(crate) max_inflated_bytes: Option<u64>,
    #[serde(skip)]
    chunk_bytes: Option<usize>,
    pub(crate) batch_bytes: Option<usize>,
    #[serde(skip)]
    pub(super) expected: BTreeMap<String, (ColumnType, Option<DateOrder>)>,
    /// A column that joins the selection if the file has it.
    #[serde(skip)]
    pub(crate) optional: Option<String>,
}

impl ReadOptions {
    /// Options that leave everything to be guessed.
    pub fn new() -> Self {
        Self::default()
    }

    /// The ASCII character between cells. Guessed among comma, semicolon, tab, `|` and space.
    #[must_use]
    pub fn with_delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// Whether `"` at the start of a cell quotes it. On by default.
    #[must_use]
    pub fn with_quoting(self, quoting: bool) -> Self {
        Self { quoting: Some(quoting), ..self }
    }

    /// The character that quotes cells, in place of `"`.
    #[must_use]
    pub fn with_quote(self, quote: char) -> Self {
        Self { quote: Some(quote), ..self }
    }

    /// The character before a quote inside a quoted cell, such as a backslash. The quote itself
    /// means that quotes are only ever doubled.
    #[must_use]
    pub fn with_escape(self, escape: char) -> Self {
        Self { escape: Some(escape), ..self }
    }

    /// The decimal mark, `.` or `,`. The other one may then separate thousands.
    #[must_use]
    pub fn with_decimal(self, mark: char) -> Self {
        Self { decimal: Some(mark), ..self }
    }

    /// The text encoding, by any label that browsers know, such as `windows-1251` or `shift_jis`.
    #[must_use]
    pub fn with_encoding(self, label: impl Into<String>) -> Self {
        Self { encoding: Some(label.into()), ..self }
    }

    /// Whether the first row names the columns. Without names they are `column_1` and so on.
    #[must_use]
    pub fn with_header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// The number of lines above the table. Stating it, even as 0, turns off the search for a title.
    #[must_use]
    pub fn with_skip_lines(self, lines: usize) -> Self {
        Self { skip_lines: Some(lines), ..self }
    }

    /// The number of rows between the header and the data, such as a row of units.
    #[must_use]
    pub fn with_skip_below_header(self, rows: usize) -> Self {
        Self { skip_below_header: rows, ..self }
    }

    /// The number of lines below the data, such as totals, not counting blank ones. Stating it,
    /// even as 0, turns off the check for a row of totals.
    #[must_use]
    pub fn with_skip_footer(self, lines: usize) -> Self {
        Self { skip_footer: Some(lines), ..self }
    }

    /// Whether a line of bare separators between data rows is a row of missing values. By default
    /// it is skipped with a warning.
    #[must_use]
    pub fn with_keep_empty_rows(self, keep: bool) -> Self {
        Self { keep_empty_rows: keep, ..self }
    }

    /// Whether a row may leave out its last cells, which are then missing. By default that is an
    /// error.
    #[must_use]
    pub fn with_pad_rows(self, pad_rows: bool) -> Self {
        Self { pad_rows, ..self }
    }

    /// Whether each row starts with a name that the header has no cell for, as R writes tables.
    #[must_use]
    pub fn with_row_names(self, row_names: bool) -> Self {
        Self { row_names: Some(row_names), ..self }
    }

    /// The time zone, such as `Europe/Berlin` or `+02:00`, of the times that have no offset. A model
    /// that is trained on the table keeps it, and takes hours and weekdays in that zone.
    #[must_use]
    pub fn with_time_zone(self, name: impl Into<String>) -> Self {
        Self { time_zone: Some(name.into()), ..self }
    }

    /// How to read dates such as `04/05/2024`, in every column.
    #[must_use]
    pub fn with_date_order(self, order: DateOrder) -> Self {
        Self { date_order: Some(order), ..self }
    }

    /// The words that mean missing, in any case, in place of `NA`, `null` and the like.
    #[must_use]
    pub fn with_null_words(self, words: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { null_words: Some(words.into_iter().map(Into::into).collect()), ..self }
    }

    /// Whether null words count in text columns too. Off by default: `NA` may be Namibia.
    #[must_use]
    pub fn with_text_nulls(self, text_nulls: bool) -> Self {
        Self { text_nulls: Some(text_nulls), ..self }
    }

    /// Reads a column as this type; a cell that does not fit is an error. The key is `types`.
    #[must_use]
    pub fn with_type(mut self, column: impl Into<String>, column_type: ColumnType) -> Self {
        self.types.insert(column.into(), column_type);
        self
    }

    /// Reads only these columns, in this order and under these spellings.
    #[must_use]
    pub fn with_columns(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { columns: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Adds a column to the selection, to be read as a model knows it, with nothing inferred.
    /// Integers and floats stand in for each other, `yes` and `no` in place of numbers stay text for the
    /// model to judge, and Parquet columns keep their own type.
    #[must_use]
    pub fn with_known_column(self, name: impl Into<String>, column_type: ColumnType) -> Self {
        self.with_known_columns([(name.into(), column_type, None)])
    }

    pub(crate) fn with_known_columns(
        mut self,
        known: impl IntoIterator<Item = (String, ColumnType, Option<DateOrder>)>,
    ) -> Self {
        let selection = self.columns.get_or_insert_default();
        let mut selected: foldhash::HashSet<String> = selection.iter().cloned().collect();
        for (name, column_type, order) in known {
            if selected.insert(name.clone()) {
                selection.push(name.clone());
            }
            self.expected.insert(name, (column_type, order));
        }
        self
    }

    /// Also reads these columns exactly as they are written, for [`Dataset::kept`](crate::Dataset::kept).
    #[must_use]
    pub fn with_keep(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { keep: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// How far a compressed file may inflate in memory: see [`limits`](crate::limits).
    #[must_use]
    pub fn with_max_inflated_bytes(self, bytes: u64) -> Self {
        Self { max_inflated_bytes: Some(bytes), ..self }
    }

    /// About how many bytes make one of the [`Batches`](crate::Batches), 8 MiB by default.
    #[must_use]
    pub fn with_batch_bytes(self, bytes: usize) -> Self {
        Self { batch_bytes: Some(bytes), ..self }
    }

    pub(crate) fn null_rule(&self) -> NullRule {
        let words = self.null_words.clone().unwrap_or_else(|| NullRule::default().words);
        NullRule { words, in_text: self.text_nulls == Some(true) }
    }

    pub(crate) fn chunk_bytes(&self) -> usize {
        self.chunk_bytes.unwrap_or(1 << 20)
    }

    pub(crate) fn batch_bytes(&self) -> usize {
        self.batch_bytes.unwrap_or(8 << 20)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Some(odd) = self.delimiter.filter(|&c| !can_delimit(c)) {
            let must_be = "a tab, a space or ASCII punctuation other than a quote";
            return Err(Error::setting("delimiter", format_args!("{odd:?}"), must_be));
        }
        for (name, given) in [("quote", self.quote), ("escape", self.escape)] {
            let Some(given) = given else { continue };
            if !given.is_ascii_punctuation() || self.delimiter == Some(given) {
                let must_be = "ASCII punctuation other than the delimiter";
                return Err(Error::setting(name, format_args!("{given:?}"), must_be));
            }
            if self.quoting == Some(false) {
                let message = format!("{name} has no effect with quoting turned off");
                return Err(Error::new(ErrorKind::Setting, message));
            }
        }
        self.time_zone.as_deref().map(time_zone::by_name).transpose()?;
        if let Some(odd) = self.decimal.filter(|mark| !matches!(mark, '.' | ',')) {
            return Err(Error::setting("decimal", format_args!("{odd:?}"), "'.' or ','"));
        }
        for (name, bytes, power) in
            [("chunk_bytes", self.chunk_bytes(), 26), ("batch_bytes", self.batch_bytes(), 30)]
        {
            if !(1..=1 << power).contains(&bytes) {
                return Err(Error::setting(name, bytes, &format!("from 1 to 2^{power}")));
            }
        }
        for (option, list) in [("columns", self.columns.as_deref()), ("keep", Some(&self.keep))] {
            if let Some(name) = names::repeated(list.unwrap_or_default().iter().map(String::as_str))
            {
                let message = format!("{option} names {name:?} twice");
                return Err(Error::new(ErrorKind::Setting, message));
            }
        }
        self.types.values().try_for_each(|column_type| column_type.check_usable())
    }
}

pub(crate) fn can_delimit(c: char) -> bool {
    c.is_ascii() && !c.is_ascii_alphanumeric() && !matches!(c, '"' | '\n' | '\r' | '\0')
}

/// The bytes of CSV that a thread takes at a time, 1 MiB by default. It changes no result.
pub fn with_chunk_bytes(options: ReadOptions, bytes: usize) -> ReadOptions {
    ReadOptions { chunk_bytes: Some(bytes), ..options }
}

/// `options` that also select the column `name`, if every file has it.
pub fn with_optional_column(options: ReadOptions, name: &str) -> ReadOptions {
    ReadOptions { optional: Some(name.into()), ..options }
}
