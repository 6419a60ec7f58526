//! Turning text into values. Inference and parsing share these functions, so they cannot disagree.

pub(crate) mod convert;
pub(crate) mod date;
pub(crate) mod duration;
pub(crate) mod number;
pub(crate) mod short_number;

const NULL_WORDS: [&str; 13] =
    ["NA", "N/A", "#N/A", "<NA>", "n.a.", "NaN", "NaT", "null", "(null)", "None", "\\N", "?", "-"];

/// Which cells, besides empty ones, are missing.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NullRule {
    pub(crate) words: Vec<String>,
    /// Whether the words count in text columns too, where `NA` may well be Namibia.
    pub(crate) in_text: bool,
}

impl Default for NullRule {
    fn default() -> Self {
        Self { words: NULL_WORDS.map(String::from).into(), in_text: false }
    }
}

impl NullRule {
    /// No word is missing.
    pub(crate) fn none() -> Self {
        Self { words: Vec::new(), in_text: false }
    }

    /// Whether a trimmed `cell` is missing in a column of numbers, dates or booleans.
    #[inline]
    pub(crate) fn matches(&self, cell: &str) -> bool {
        cell.is_empty() || self.words.iter().any(|word| word.eq_ignore_ascii_case(cell))
    }

    pub(crate) fn matches_text(&self, cell: &str) -> bool {
        cell.is_empty() || (self.in_text && self.matches(cell))
    }
}

pub(crate) fn boolean(cell: &str) -> Option<bool> {
    [("true", true), ("false", false)]
        .into_iter()
        .find_map(|(word, value)| cell.eq_ignore_ascii_case(word).then_some(value))
}

/// The usual spellings of true and false, in pairs.
pub(crate) const BOOLEAN_WORDS: [[&str; 2]; 6] =
    [["false", "true"], ["no", "yes"], ["off", "on"], ["f", "t"], ["n", "y"], ["0", "1"]];

/// A boolean in any usual spelling. Only for a column that is known to have two values.
pub(crate) fn boolean_word(cell: &str) -> Option<bool> {
    let position = |pair: &[&str; 2]| pair.iter().position(|word| word.eq_ignore_ascii_case(cell));
    BOOLEAN_WORDS.iter().find_map(position).map(|at| at == 1)
}

/// Whether a cell stands in for a value that could not be given: a spreadsheet's error in any
/// language, such as `#DIV/0!` or `#WERT!`, or the dots of SAS, Stata and statistical offices.
pub(crate) fn is_placeholder(cell: &str) -> bool {
    if let Some(name) = cell.strip_prefix('#') {
        let is_error = name.ends_with(['!', '?']) && !name.contains(char::is_lowercase);
        let is_too_narrow = name.len() > 1 && name.bytes().all(|byte| byte == b'#');
        return is_error || is_too_narrow || ["N/A", "NV", "N/D", "N/B"].contains(&name);
    }
    let is_libre_office_error = |code: &str| code.len() == 3 && code.parse::<u16>().is_ok();
    matches!(cell, "." | "..") || cell.strip_prefix("Err:").is_some_and(is_libre_office_error)
}

/// `text` without the white space around it, non-breaking spaces included.
#[inline]
pub(crate) fn trim(text: &str) -> &str {
    let bytes = text.as_bytes();
    match (bytes.first(), bytes.last()) {
        (Some(first), Some(last)) if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim(),
    }
}
