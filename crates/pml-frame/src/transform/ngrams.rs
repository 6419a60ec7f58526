//! Texts as sparse vectors of word and character n-grams.
//!
//! An n-gram is known by its hash alone, which `docs/format.md` defines.

use super::tfidf::for_each_word;
use crate::Result;
use foldhash::HashMap;
use pml_model::{StateReader, StateWriter};
use unicode_normalization::UnicodeNormalization;

const MAX_CHARACTERS: usize = 5;
/// Character n-grams are about ten times as many as those of words, so only texts of up to this many
/// bytes in all get them.
const MAX_BYTES_FOR_CHARACTERS: usize = 4 << 20;
/// An n-gram in fewer texts than this says nothing of others.
const MIN_TEXTS: u32 = 2;

const CHARACTER_SEED: u64 = 0xcbf2_9ce4_8422_2325;
const WORD_SEED: u64 = CHARACTER_SEED + (1 << 32);

/// FNV-1a, over whole characters.
fn hash(seed: u64, characters: impl IntoIterator<Item = char>) -> u64 {
    characters
        .into_iter()
        .fold(seed, |hash, next| (hash ^ u64::from(next)).wrapping_mul(0x100_0000_01b3))
}

/// Room to cut texts up in.
#[derive(Default)]
pub(super) struct Tokenizer {
    token: String,
    characters: Vec<char>,
}

impl Tokenizer {
    /// Calls `visit` with each n-gram's hash and the token, between spaces, in which it ends.
    fn for_each_ngram<'t>(
        &mut self,
        text: &'t str,
        has_characters: bool,
        mut visit: impl FnMut(u64, &'t str),
    ) {
        let mut previous = None;
        for token in text.split_whitespace() {
            self.token.clear();
            if token.is_ascii() {
                self.token.push_str(token);
                self.token.make_ascii_lowercase();
            } else {
                self.token.extend(token.nfkc().flat_map(char::to_lowercase));
            }
            for_each_word(&self.token, |word| {
                let own = hash(WORD_SEED, word.chars());
                visit(own, token);
                if let Some(previous) = previous.replace(own) {
                    visit(hash(previous, " ".chars().chain(word.chars())), token);
                }
            });
            if !has_characters {
                continue;
            }
            self.characters.clear();
            self.characters.extend(" ".chars().chain(self.token.chars()).chain([' ']));
            for first in 0..self.characters.len() {
                let mut own = CHARACTER_SEED;
                for (at, &next) in self.characters[first..].iter().take(MAX_CHARACTERS).enumerate()
                {
                    own = hash(own, [next]);
                    // Alone, only a symbol or an emoji says something.
                    if at > 0 || !(next.is_alphanumeric() || next == ' ') {
                        visit(own, token);
                    }
                }
            }
        }
    }
}

/// The n-grams of some texts, with their inverse document frequencies.
pub(super) struct NGrams {
    has_characters: bool,
    /// Ascending.
    hashes: Vec<u64>,
    weights: Vec<f32>,
    indices: HashMap<u64, u32>,
}

impl NGrams {
    /// Keeps the `most` that are in the most of the distinct `texts`.
    pub(super) fn fit(texts: &[&str], most: usize) -> Self {
        let has_characters =
            texts.iter().map(|text| text.len()).sum::<usize>() <= MAX_BYTES_FOR_CHARACTERS;
        // For each n-gram, the texts that have it, and the last of them.
        let mut seen: HashMap<u64, (u32, u32)> = HashMap::default();
        let mut tokenizer = Tokenizer::default();
        for (text, number) in texts.iter().zip(1..) {
            tokenizer.for_each_ngram(text, has_characters, |hash, _| {
                let (count, last) = seen.entry(hash).or_default();
                *count += u32::from(std::mem::replace(last, number) != number);
            });
        }
        let counts = seen.into_iter().map(|(hash, (count, _))| (hash, count));
        let mut kept: Vec<(u64, u32)> = counts.filter(|&(_, count)| count >= MIN_TEXTS).collect();
        kept.sort_unstable_by_key(|&(hash, count)| (std::cmp::Reverse(count), hash));
        kept.truncate(most);
        kept.sort_unstable();
        let weight =
            |count: u32| (libm::log((1 + texts.len()) as f64 / f64::from(1 + count)) + 1.0) as f32;
        let (hashes, weights) = kept.into_iter().map(|(hash, count)| (hash, weight(count))).unzip();
        Self::new(has_characters, hashes, weights)
    }

    fn new(has_characters: bool, hashes: Vec<u64>, weights: Vec<f32>) -> Self {
        Self { has_characters, indices: hashes.iter().copied().zip(0..).collect(), hashes, weights }
    }

    pub(super) fn len(&self) -> usize {
        self.hashes.len()
    }

    /// Calls `visit` with the index of each known n-gram of `text`, and with its token.
    pub(super) fn for_each_known<'t>(
        &self,
        tokenizer: &mut Tokenizer,
        text: &'t str,
        mut visit: impl FnMut(u32, &'t str),
    ) {
        tokenizer.for_each_ngram(text, self.has_characters, |hash, token| {
            if let Some(&index) = self.indices.get(&hash) {
                visit(index, token);
            }
        });
    }

    /// Overwrites `indices` with those of the n-grams of `text`, ascending and each once. Returns the
    /// factor that gives their weights a length of 1.
    pub(super) fn find(
        &self,
        tokenizer: &mut Tokenizer,
        text: &str,
        indices: &mut Vec<u32>,
    ) -> f64 {
        indices.clear();
        self.for_each_known(tokenizer, text, |index, _| indices.push(index));
        indices.sort_unstable();
        indices.dedup();
        let squares: f64 =
            indices.iter().map(|&index| self.weight(index) * self.weight(index)).sum();
        if squares > 0.0 { squares.sqrt().recip() } else { 0.0 }
    }

    pub(super) fn weight(&self, index: u32) -> f64 {
        self.weights[index as usize].into()
    }

    pub(super) fn save(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("character_ngrams", &self.has_characters)?;
        state.values("hashes", &self.hashes.iter().map(|&hash| hash as i64).collect::<Vec<_>>())?;
        state.values("weights", &self.weights)
    }

    pub(super) fn load(state: &StateReader<'_>) -> Result<Self> {
        let hashes: Vec<u64> =
            state.values::<i64>("hashes")?.into_iter().map(|hash| hash as u64).collect();
        let weights: Vec<f32> = state.values("weights")?;
        let is_sound = weights.len() == hashes.len()
            && hashes.is_sorted_by(|a, b| a < b)
            && weights.iter().all(|weight| weight.is_finite());
        if !is_sound {
            return Err(state.invalid("its n-grams are damaged"));
        }
        Ok(Self::new(state.setting("character_ngrams")?, hashes, weights))
    }
}

impl std::fmt::Debug for NGrams {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "NGrams({})", self.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hashes(text: &str, has_characters: bool) -> Vec<u64> {
        let mut found = Vec::new();
        Tokenizer::default().for_each_ngram(text, has_characters, |hash, _| found.push(hash));
        found
    }

    #[test]
    fn words_pairs_and_runs_of_characters_are_found() {
        let word = |text: &str| hash(WORD_SEED, text.chars());
        assert_eq!(hashes("Not, GOOD", false), [word("not"), word("good"), word("not good")]);
        assert_eq!(hashes("你好", false), [word("你"), word("好"), word("你 好")]);
        let runs = [" a", " a!", " a! ", "a!", "a! ", "!", "! "];
        assert_eq!(hashes("A!", true), runs.map(|run| hash(CHARACTER_SEED, run.chars())));
    }

    #[test]
    fn spellings_of_one_text_are_equal() {
        assert_eq!(hashes("CAFE\u{301}  ｏｋ\n", true), hashes("café ok", true));
    }
}
