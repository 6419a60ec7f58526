//! Everything about a read that can be stated instead of guessed.

use crate::parse::NullRule;
use crate::time_zone;
use crate::{ColumnType, DateOrder, Error, ErrorKind, Result, names};
use std::collections::BTreeMap;

pml_model::settings! {
    /// How to read tables. By default everything is worked out from each file.
    ///
    /// Each option has one name: its `with_*` method, its key in JSON and its command-line flag.
    ///
    /// ```
    /// use pml_frame::{ColumnType, Dataset, ReadOptions};
    ///
    /// let options = ReadOptions::new().with_decimal(',').with_type("zip", ColumnType::Text);
    /// let data = Dataset::from_bytes("zip;price\n10115;1.234\n", &options)?;
    /// assert_eq!(data.numbers("price")?, [1234.0]);
    /// # Ok::<(), pml_frame::Error>(())
    /// ```
    pub struct ReadOptions {
        /// The ASCII character between cells; on the command line also "tab"
        delimiter: char { otherwise: "guessed among comma, semicolon, tab, | and space", },
        /// Whether " at the start of a cell quotes it
        quoting: bool { otherwise: "true", },
        /// The character that quotes cells, in place of "
        quote: char,
        /// The character before a quote inside a quoted cell, such as a backslash; the quote itself means that quotes are only ever doubled
        escape: char,
        /// The decimal mark, a dot or a comma; the other one may then separate thousands
        decimal: char,
        /// The text encoding, by any label that browsers know, such as utf-16le or windows-1251
        encoding: String,
        /// Whether the first row names the columns, which are otherwise column_1, column_2 and so on
        header: bool,
        /// The number of lines above the table; stating it, even as 0, turns off the search for a title
        skip_lines: usize,
        /// The number of rows between the header and the data, such as a row of units
        skip_below_header: usize { default: 0, },
        /// The number of lines below the data, not counting blank ones; stating it, even as 0, turns off the check for totals
        skip_footer: usize,
        /// Read a line of bare separators between data rows as a row of missing values, instead of skipping it with a warning
        keep_empty_rows: bool { default: false, },
        /// Let a row leave out its last cells, which are then missing
        pad_rows: bool { default: false, },
        /// Whether each row starts with a name that the header has no cell for, as R writes tables
        row_names: bool,
        /// The time zone, such as Europe/Berlin or +02:00, of times without an offset; a model trained on them keeps it, and takes hours and weekdays in it
        time_zone: String,
        /// How to read dates such as 04/05/2024, in every column: dmy, mdy or ymd
        date_order: DateOrder,
        /// The words that mean missing, in any case, in place of NA, null and the like
        null_words: Vec<String> { kind: Words, },
        /// Let those words mean missing in text columns too, where NA may be Namibia
        text_nulls: bool { default: false, },
        /// A column's type: integer, float, boolean, text, date or timestamp; a cell that does not fit is an error
        types: BTreeMap<String, ColumnType>,
        /// The sheet of a workbook to read
        sheet: String { otherwise: "the first that is visible and has cells", },
        /// How many bytes a compressed file may inflate to in memory
        max_inflated_bytes: u64,
    }
    also {
        columns: Option<Vec<String>>,
        keep: Vec<String>,
        batch_bytes: Option<usize>,
        #[serde(skip)]
        chunk_bytes: Option<usize>,
        /// The type and date order of each column that a model knows.
        #[serde(skip)]
        expected: BTreeMap<String, (ColumnType, Option<DateOrder>)>,
        /// Columns that join the selection if the file has them.
        #[serde(skip)]
        optional: Vec<String>,
        /// If set, every column but these is read exactly as it is written.
        #[serde(skip)]
        verbatim_except: Option<Vec<String>>,
        /// Whether the text of each row of CSV is kept, as a last kept column.
        #[serde(skip)]
        keeps_lines: bool,
        /// Whether each batch has types of its own, in place of the first one's.
        #[serde(skip)]
        infers_each_batch: bool,
    }
}

impl ReadOptions {
    /// Reads a column as this type; a cell that does not fit is an error. The key is `types`.
    #[must_use]
    pub fn with_type(mut self, column: impl Into<String>, column_type: ColumnType) -> Self {
        self.types.get_or_insert_default().insert(column.into(), column_type);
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

    /// About how many bytes make one of the [`Batches`](crate::Batches), 8 MiB by default.
    #[must_use]
    pub fn with_batch_bytes(self, bytes: usize) -> Self {
        Self { batch_bytes: Some(bytes), ..self }
    }

    /// For what a [`CsvWriter`](crate::CsvWriter) has written.
    pub(crate) fn for_own_csv() -> Self {
        let dialect = Self::new().with_delimiter(',').with_decimal('.').with_encoding("utf-8");
        dialect.with_header(true).with_skip_lines(0).with_skip_footer(0)
    }

    pub(crate) fn null_rule(&self) -> NullRule {
        let words = self.null_words.clone().unwrap_or_else(|| NullRule::default().words);
        NullRule { words, in_text: self.text_nulls_or_default() }
    }

    pub(crate) fn chunk_bytes(&self) -> usize {
        self.chunk_bytes.unwrap_or(1 << 20)
    }

    pub(crate) fn batch_bytes(&self) -> usize {
        self.batch_bytes.unwrap_or(8 << 20)
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.check_ranges()?;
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
        self.types
            .iter()
            .flat_map(BTreeMap::values)
            .try_for_each(|column_type| column_type.check_usable())
    }
}

pub(crate) fn can_delimit(c: char) -> bool {
    c.is_ascii() && !c.is_ascii_alphanumeric() && !matches!(c, '"' | '\n' | '\r' | '\0')
}

/// The bytes of CSV that a thread takes at a time, 1 MiB by default. It changes no result.
pub fn with_chunk_bytes(options: ReadOptions, bytes: usize) -> ReadOptions {
    ReadOptions { chunk_bytes: Some(bytes), ..options }
}

/// `options` that select the column `name` only if every file has it.
pub fn with_optional_column(mut options: ReadOptions, name: &str) -> ReadOptions {
    options.columns.iter_mut().for_each(|columns| columns.retain(|column| column != name));
    options.optional.push(name.into());
    options
}
