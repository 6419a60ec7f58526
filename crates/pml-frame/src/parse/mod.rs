//! Turning text into values. Inference and parsing share these functions, so they cannot disagree.

pub(crate) mod convert;
pub(crate) mod date;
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

/// `text` without the white space around it, non-breaking spaces included.
#[inline]
pub(crate) fn trim(text: &str) -> &str {
    let bytes = text.as_bytes();
    match (bytes.first(), bytes.last()) {
        (Some(first), Some(last)) if first.is_ascii_graphic() && last.is_ascii_graphic() => text,
        _ => text.trim(),
    }
}
