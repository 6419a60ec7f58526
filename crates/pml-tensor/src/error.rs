//! The one error type of every PML crate.

use std::fmt;
use std::path::{Path, PathBuf};

/// A result whose error is PML's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to do about it.
///
/// It displays as `sales.csv, row 41, column "price": "n/a" is not a number`.
pub struct Error(Box<Detail>);

struct Detail {
    kind: ErrorKind,
    message: String,
    file: Option<PathBuf>,
    line: Option<u64>,
    row: Option<u64>,
    column: Option<String>,
    cause: Option<Box<dyn std::error::Error + Send + Sync>>,
}

/// The broad class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused a read or a write.
    Io,
    /// A file or a cell does not have the form that it should.
    Parse,
    /// Shapes or dtypes do not fit together.
    Shape,
    /// A setting is unknown, out of range, or in conflict with another.
    Setting,
    /// The data is well formed, but cannot be used as asked.
    Data,
    /// A saved model is damaged, or of a kind or version that this build does not know.
    Model,
    /// A stated limit was passed, or memory could not be had.
    Limit,
    /// A progress callback cancelled the work.
    Cancelled,
}

impl Error {
    /// An error with no place yet. Add one with `in_file`, `at_row` and `in_column`.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        let detail =
            Detail { kind, message, file: None, line: None, row: None, column: None, cause: None };
        Self(Box::new(detail))
    }

    /// A failed `action` ("read", "create") on `path`.
    pub fn io(action: &str, path: impl AsRef<Path>, cause: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {action}: {cause}")).in_file(path).caused_by(cause)
    }

    /// A setting whose `value` is not what it `must_be`.
    pub fn setting(name: &str, value: impl fmt::Display, must_be: &str) -> Self {
        Self::new(ErrorKind::Setting, format!("{name} is {value}, but must be {must_be}"))
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file at fault.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The line of the file, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// The data row, counted from 1. A header is not counted.
    pub fn row(&self) -> Option<u64> {
        self.0.row
    }

    /// The column at fault.
    pub fn column(&self) -> Option<&str> {
        self.0.column.as_deref()
    }

    /// Names the file, unless one is named already: the innermost is the most exact.
    #[must_use]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        self.0.file.get_or_insert_with(|| path.as_ref().to_owned());
        self
    }

    /// Names the line of the file, counted from 1.
    #[must_use]
    pub fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    /// Names the data row, counted from 1.
    #[must_use]
    pub fn at_row(mut self, row: u64) -> Self {
        self.0.row = Some(row);
        self
    }

    /// Names the column.
    #[must_use]
    pub fn in_column(mut self, column: impl Into<String>) -> Self {
        self.0.column = Some(column.into());
        self
    }

    /// Puts `context` in front of the message.
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Keeps `cause` for [`source`](std::error::Error::source).
    #[must_use]
    pub fn caused_by(mut self, cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.cause = Some(Box::new(cause));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.file().map(|file| file.display().to_string()),
            self.line().map(|line| format!("line {line}")),
            self.row().map(|row| format!("row {row}")),
            self.column().map(|column| format!("column {column:?}")),
        ];
        let place: Vec<String> = parts.into_iter().flatten().collect();
        if !place.is_empty() {
            write!(f, "{}: ", place.join(", "))?;
        }
        f.write_str(self.message())
    }
}

// `fn main() -> Result<()>` prints this form, so it has to read well too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_deref().map(|cause| cause as _)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_the_place_before_the_message() {
        let error = Error::new(ErrorKind::Parse, "\"n/a\" is not a number");
        let error = error.in_column("price").at_row(41).in_file("sales.csv").in_file("folder");
        let expected = "sales.csv, row 41, column \"price\": \"n/a\" is not a number";
        assert_eq!(error.to_string(), expected);
        assert_eq!(size_of::<Error>(), size_of::<usize>());
    }
}
