//! Free text as word weights.

use super::statistics::load_finite;
use super::{FitInput, FittedTransformer, Outcome, Output, Reads, Transformer};
use crate::limits::MAX_ENCODED_WIDTH;
use crate::vocabulary::Vocabulary;
use crate::{Error, Result, Value};
use pml_model::{StateReader, StateWriter, Stateful};
use unicode_normalization::char::is_combining_mark;

/// Longer runs of letters are not words.
const MAX_WORD_BYTES: usize = 64;

/// Makes a feature `NAME:WORD` for each of the words that are in the most rows: the word's count
/// times `ln((1 + rows) / (1 + rows with it)) + 1`, with each row scaled to length 1.
///
/// A word is two or more letters, digits or underscores, in lower case. Chinese and Japanese
/// characters are a word each. A missing value is an empty text.
#[derive(Clone, Debug)]
pub struct TfIdf {
    max_words: usize,
    min_rows: usize,
}

impl Default for TfIdf {
    fn default() -> Self {
        Self { max_words: 256, min_rows: 1 }
    }
}

impl TfIdf {
    /// A transformer that keeps 256 words.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most words to keep, from 1 to [`MAX_ENCODED_WIDTH`].
    #[must_use]
    pub fn with_max_words(self, max_words: usize) -> Self {
        Self { max_words, ..self }
    }

    /// Leaves out words that are in fewer rows than this.
    #[must_use]
    pub fn with_min_rows(self, min_rows: usize) -> Self {
        Self { min_rows, ..self }
    }
}

/// Scripts that put no spaces between words.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// Calls `visit` with each word of `text`, without allocating.
pub(super) fn for_each_word(text: &str, mut visit: impl FnMut(&str)) {
    let mut word = [0; MAX_WORD_BYTES];
    let mut bytes = 0;
    let mut letters = 0;
    for c in text.chars().chain([' ']) {
        if (c.is_alphanumeric() || c == '_' || is_combining_mark(c)) && !is_unspaced(c) {
            for lower in c.to_lowercase() {
                if let Some(room) = word.get_mut(bytes..bytes + lower.len_utf8()) {
                    lower.encode_utf8(room);
                }
                bytes += lower.len_utf8();
            }
            letters += 1;
            continue;
        }
        if let Some(Ok(word)) = word.get(..bytes).filter(|_| letters > 1).map(str::from_utf8) {
            visit(word);
        }
        if is_unspaced(c) {
            visit(c.encode_utf8(&mut word));
        }
        (bytes, letters) = (0, 0);
    }
}

impl Transformer for TfIdf {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        if !(1..=MAX_ENCODED_WIDTH).contains(&self.max_words) {
            return Err(Error::setting(
                "max_words",
                self.max_words,
                &format!("from 1 to {MAX_ENCODED_WIDTH}"),
            ));
        }
        let texts = input.categories()?;
        // For each word, the rows that have it and the last text in which it was counted.
        let mut all = Vocabulary::default();
        let mut found = Vec::<(usize, usize)>::new();
        for (at, (text, rows)) in texts.levels().zip(texts.counts()).enumerate() {
            for_each_word(text, |word| match found.get_mut(all.add(word) as usize) {
                None => found.push((rows, at)),
                Some(seen) if seen.1 != at => *seen = (seen.0 + rows, at),
                Some(_) => {}
            });
        }
        let mut kept: Vec<(&str, usize)> =
            all.iter().zip(found.iter().map(|seen| seen.0)).collect();
        kept.retain(|&(_, rows)| rows >= self.min_rows);
        kept.sort_unstable_by_key(|&(word, rows)| (std::cmp::Reverse(rows), word));
        kept.truncate(self.max_words);
        kept.sort_unstable();
        let total = texts.codes().len() as f64;
        let weight =
            |&(_, rows): &(&str, usize)| libm::log((1.0 + total) / (1.0 + rows as f64)) + 1.0;
        let weights = kept.iter().map(weight).collect();
        Ok(Box::new(Words { words: kept.into_iter().map(|(word, _)| word).collect(), weights }))
    }
}

#[derive(Debug)]
pub(super) struct Words {
    words: Vocabulary,
    weights: Vec<f64>,
}

impl FittedTransformer for Words {
    fn reads(&self) -> Reads {
        Reads::Text
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        self.words.iter().map(|word| Output::number(format!("{column}:{word}"))).collect()
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        out.fill(0.0);
        for_each_word(cell.text().unwrap_or_default(), |word| {
            if let Some(code) = self.words.find(word) {
                out[code as usize] += self.weights[code as usize];
            }
        });
        let length = out.iter().map(|weight| weight * weight).sum::<f64>().sqrt();
        if length > 0.0 {
            out.iter_mut().for_each(|weight| *weight /= length);
        }
        Outcome::Known
    }
}

impl Stateful for Words {
    const KIND: &'static str = "frame.tf_idf";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.values("weights", &self.weights)?;
        self.words.save(state, "words")
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let words = Vocabulary::load(state, "words")?;
        Ok(Self { weights: load_finite(state, "weights", words.len())?, words })
    }
}
