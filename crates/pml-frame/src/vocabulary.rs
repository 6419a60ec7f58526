//! Distinct strings, numbered in the order that they were added.

use crate::Result;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use pml_model::{StateReader, StateWriter};
use std::fmt;
use std::hash::{BuildHasher, Hasher};

#[derive(Clone)]
pub(crate) struct Vocabulary {
    text: String,
    /// Word `code` is `text[bounds[code]..bounds[code + 1]]`.
    bounds: Vec<usize>,
    table: HashTable<u32>,
    hasher: RandomState,
}

impl Default for Vocabulary {
    fn default() -> Self {
        let (text, table) = (String::new(), HashTable::new());
        Self { text, bounds: vec![0], table, hasher: RandomState::default() }
    }
}

#[inline]
fn hash(hasher: &RandomState, word: &[u8]) -> u64 {
    let mut hasher = hasher.build_hasher();
    hasher.write(word);
    hasher.finish()
}

#[inline]
fn word<'a>(text: &'a str, bounds: &[usize], code: u32) -> &'a [u8] {
    &text.as_bytes()[bounds[code as usize]..bounds[code as usize + 1]]
}

impl Vocabulary {
    pub(crate) fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    #[inline]
    pub(crate) fn get(&self, code: usize) -> &str {
        &self.text[self.bounds[code]..self.bounds[code + 1]]
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|code| self.get(code))
    }

    pub(crate) fn text_bytes(&self) -> usize {
        self.text.len()
    }

    #[inline]
    pub(crate) fn find(&self, wanted: &str) -> Option<u32> {
        let matches = |&code: &u32| word(&self.text, &self.bounds, code) == wanted.as_bytes();
        self.table.find(hash(&self.hasher, wanted.as_bytes()), matches).copied()
    }

    /// The code of `new`, which is added if it is not known.
    #[inline]
    pub(crate) fn add(&mut self, new: &str) -> u32 {
        self.find(new).unwrap_or_else(|| self.push(new))
    }

    fn push(&mut self, new: &str) -> u32 {
        let code = self.len() as u32;
        let Self { text, bounds, table, hasher } = self;
        text.push_str(new);
        bounds.push(text.len());
        let rehash = |&code: &u32| hash(hasher, word(text, bounds, code));
        table.insert_unique(rehash(&code), code, rehash);
        code
    }

    pub(crate) fn save(&self, state: &mut StateWriter, key: &str) -> Result<()> {
        let ends: Vec<i64> = self.bounds[1..].iter().map(|&end| end as i64).collect();
        state.values(&format!("{key}_text"), self.text.as_bytes())?;
        state.values(&format!("{key}_ends"), &ends)
    }

    pub(crate) fn load(state: &StateReader<'_>, key: &str) -> Result<Self> {
        let damaged = || state.invalid(format!("the list {key:?} is damaged"));
        let text =
            String::from_utf8(state.values(&format!("{key}_text"))?).map_err(|_| damaged())?;
        let (mut words, mut start) = (Self::default(), 0);
        for (code, end) in state.values::<i64>(&format!("{key}_ends"))?.into_iter().enumerate() {
            let end = usize::try_from(end).map_err(|_| damaged())?;
            if words.add(text.get(start..end).ok_or_else(damaged)?) as usize != code {
                return Err(damaged());
            }
            start = end;
        }
        if start == text.len() { Ok(words) } else { Err(damaged()) }
    }
}

impl<'a> FromIterator<&'a str> for Vocabulary {
    fn from_iter<I: IntoIterator<Item = &'a str>>(words: I) -> Self {
        let mut vocabulary = Self::default();
        for word in words {
            vocabulary.add(word);
        }
        vocabulary
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Vocabulary({} words)", self.len())
    }
}
