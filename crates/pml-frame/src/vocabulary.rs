//! Distinct strings, numbered in the order that they were added.

use crate::Result;
use crate::parse::{BOOLEAN_WORDS, boolean_word};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use pml_model::{StateReader, StateWriter};
use std::fmt;
use std::hash::{BuildHasher, Hasher};
use std::sync::OnceLock;

#[derive(Clone)]
pub(crate) struct Vocabulary {
    text: String,
    /// Word `code` is `text[bounds[code]..bounds[code + 1]]`.
    bounds: Vec<usize>,
    table: HashTable<u32>,
    hasher: RandomState,
    /// The codes by their words in lower case, once a word was not found as it is spelled.
    caseless: OnceLock<HashTable<u32>>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        let text = String::new();
        let table = HashTable::new();
        Self {
            text,
            bounds: vec![0],
            table,
            hasher: RandomState::default(),
            caseless: OnceLock::new(),
        }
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

/// By way of upper case, so that `ß` meets `SS`, and a final `ς` meets `Σ`.
fn caseless(word: &str) -> impl Iterator<Item = char> {
    word.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase)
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

    /// The code of `wanted`, or else of the only word that differs from it in case, or else of the
    /// same truth value if the words are a pair such as `yes` and `no`.
    #[inline]
    pub(crate) fn find_alike(&self, wanted: &str) -> Option<u32> {
        self.find(wanted)
            .or_else(|| self.find_caseless(wanted))
            .or_else(|| self.find_boolean(wanted))
    }

    fn find_caseless(&self, wanted: &str) -> Option<u32> {
        let hash = |word: &str| {
            let mut hasher = self.hasher.build_hasher();
            caseless(word).for_each(|c| hasher.write_u32(c.into()));
            hasher.finish()
        };
        let table = self.caseless.get_or_init(|| {
            let mut table = HashTable::with_capacity(self.len());
            let rehash = |&code: &u32| hash(self.get(code as usize));
            for code in 0..self.len() as u32 {
                table.insert_unique(rehash(&code), code, rehash);
            }
            table
        });
        let candidates = table.iter_hash(hash(wanted)).copied();
        let mut found =
            candidates.filter(|&code| caseless(self.get(code as usize)).eq(caseless(wanted)));
        found.next().filter(|_| found.next().is_none())
    }

    fn find_boolean(&self, wanted: &str) -> Option<u32> {
        let bit = boolean_word(wanted).filter(|_| self.len() == 2)?;
        let code = |word: &str| self.iter().position(|own| own.eq_ignore_ascii_case(word));
        let codes = BOOLEAN_WORDS.iter().find_map(|[no, yes]| Some([code(no)?, code(yes)?]))?;
        Some(codes[usize::from(bit)] as u32)
    }

    /// The code of `new`, which is added if it is not known.
    #[inline]
    pub(crate) fn add(&mut self, new: &str) -> u32 {
        self.find(new).unwrap_or_else(|| self.push(new))
    }

    fn push(&mut self, new: &str) -> u32 {
        let code = self.len() as u32;
        let Self { text, bounds, table, hasher, caseless } = self;
        caseless.take();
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
        let mut words = Self::default();
        let mut start = 0;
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
