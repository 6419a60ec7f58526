//! What the library would otherwise print.

use std::fmt;
use std::path::{Path, PathBuf};

/// A guess or a warning. It displays with its place, as an error does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    file: Option<PathBuf>,
    column: Option<String>,
    message: String,
    option: Option<&'static str>,
}

impl Note {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { file: None, column: None, message: message.into(), option: None }
    }

    pub(crate) fn in_column(self, column: &str) -> Self {
        Self { column: Some(column.into()), ..self }
    }

    pub(crate) fn changed_by(self, option: &'static str) -> Self {
        Self { option: Some(option), ..self }
    }

    /// The file that it is about.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The column that it is about.
    pub fn column(&self) -> Option<&str> {
        self.column.as_deref()
    }

    /// The message, without the place and the option.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The name of the option that decides otherwise.
    pub fn option(&self) -> Option<&'static str> {
        self.option
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, &self.column) {
            (Some(file), Some(column)) => write!(f, "{}, column {column:?}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some(column)) => write!(f, "column {column:?}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.message)?;
        self.option.map_or(Ok(()), |option| write!(f, " (option {option})"))
    }
}

/// What a read guessed, and what its user should check.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReadReport {
    files: Vec<PathBuf>,
    guesses: Vec<Note>,
    warnings: Vec<Note>,
    first_of_file: (usize, usize),
}

impl ReadReport {
    /// The files that were read, in order.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// What was worked out from the files: separator, encoding, decimal mark, date order.
    pub fn guesses(&self) -> &[Note] {
        &self.guesses
    }

    /// What was tolerated, or guessed from little evidence. Show these to the user.
    pub fn warnings(&self) -> &[Note] {
        &self.warnings
    }

    pub(crate) fn begin_file(&mut self, path: &Path) {
        self.files.push(path.into());
        self.first_of_file = self.checkpoint();
    }

    pub(crate) fn guess(&mut self, note: Note) {
        let note = Note { file: self.files.last().cloned(), ..note };
        self.guesses.push(note);
    }

    pub(crate) fn warn(&mut self, note: Note) {
        let note = Note { file: self.files.last().cloned(), ..note };
        self.warnings.push(note);
    }

    /// The numbers of guesses and warnings so far, for [`roll_back`](Self::roll_back).
    pub(crate) fn checkpoint(&self) -> (usize, usize) {
        (self.guesses.len(), self.warnings.len())
    }

    /// Forgets the notes of a reading that was given up.
    pub(crate) fn roll_back(&mut self, (guesses, warnings): (usize, usize)) {
        self.guesses.truncate(guesses);
        self.warnings.truncate(warnings);
    }

    /// Keeps the current file's first note for each column and option, so that a stream does not
    /// repeat itself batch after batch.
    pub(crate) fn drop_repeats(&mut self) {
        let (guesses, warnings) = self.first_of_file;
        for (notes, first) in [(&mut self.guesses, guesses), (&mut self.warnings, warnings)] {
            let mut seen = foldhash::HashSet::default();
            let mut current = notes.split_off(first);
            current.retain(|note| {
                let topic = note.option.map_or_else(|| note.message.clone(), String::from);
                seen.insert((note.column.clone(), topic))
            });
            notes.append(&mut current);
        }
    }
}
