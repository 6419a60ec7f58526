//! Finding columns by name.

use crate::value::quote_truncated;
use crate::{Error, ErrorKind, Result};
use foldhash::{HashMap, HashSet};
use pml_model::internal::nearest_or_list;
use unicode_normalization::UnicodeNormalization;

/// A name without the differences that exports introduce: case, outer spaces and Unicode form.
fn fold(name: &str) -> String {
    name.trim().nfkc().flat_map(char::to_lowercase).collect()
}

/// The position among `names` of each `wanted` name. An exact match wins; otherwise a name matches
/// the only one that folds to the same, unless that one is wanted under its own spelling.
pub(crate) fn positions(
    names: &[impl AsRef<str>],
    wanted: &[impl AsRef<str>],
) -> Vec<Option<usize>> {
    let exact: HashMap<&str, usize> = names.iter().map(AsRef::as_ref).zip(0..).collect();
    let mut found: Vec<_> = wanted.iter().map(|name| exact.get(name.as_ref()).copied()).collect();
    if found.contains(&None) {
        let taken: HashSet<usize> = found.iter().flatten().copied().collect();
        let mut folded = HashMap::<String, Option<usize>>::default();
        for (at, name) in names.iter().enumerate().filter(|(at, _)| !taken.contains(at)) {
            folded.entry(fold(name.as_ref())).and_modify(|only| *only = None).or_insert(Some(at));
        }
        for (position, name) in found.iter_mut().zip(wanted).filter(|(at, _)| at.is_none()) {
            *position = folded.remove(&fold(name.as_ref())).flatten();
        }
    }
    found
}

/// Like [`positions`], but a name that is not there is an error.
pub(crate) fn bind(names: &[impl AsRef<str>], wanted: &[impl AsRef<str>]) -> Result<Vec<usize>> {
    let found = positions(names, wanted);
    let Some(first) = found.iter().position(Option::is_none) else {
        return Ok(found.into_iter().flatten().collect());
    };
    let taken: HashSet<usize> = found.iter().flatten().copied().collect();
    let free = names.iter().enumerate().filter(|(at, _)| !taken.contains(at)).map(|(_, name)| name);
    let name = wanted[first].as_ref();
    let mut message = format!("there is no column {name:?}");
    if let others @ 1.. = found.iter().filter(|at| at.is_none()).count() - 1 {
        message += &format!(", and {others} more are missing");
    }
    if taken.len() < names.len() {
        let heading =
            if taken.is_empty() { "the columns are" } else { "the table's unused columns are" };
        message += &format!("; {}", nearest_or_list(name, free, heading));
    }
    Err(Error::new(ErrorKind::Data, message))
}

/// Says so if two of `levels` differ only in case, width, invisible characters or a closing stop.
/// They may well be different things, so they are not merged.
pub(crate) fn look_alike_warning<'a>(levels: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut seen = HashMap::default();
    levels.into_iter().find_map(|level| {
        let mut key = if level.is_ascii() { level.to_ascii_lowercase() } else { fold(level) };
        key.retain(|c| !c.is_control());
        key.truncate(key.trim_end_matches(['.', ',', ';', ' ']).len());
        let other = seen.insert(key, level)?;
        Some(format!(
            "{} and {} count as different values; if they mean the same, spell them alike",
            quote_truncated(other),
            quote_truncated(level)
        ))
    })
}

const ID_WORDS: [&str; 10] =
    ["id", "uuid", "guid", "key", "index", "idx", "rowid", "rownames", "unnamed", "pk"];

/// Whether `name` is like `id`, `customer_id`, `PassengerId` or `Row No`.
pub(crate) fn names_an_id(name: &str) -> bool {
    let mut spaced = String::new();
    for (before, c) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        spaced.extend((before.is_lowercase() && c.is_uppercase()).then_some(' '));
        spaced.extend(if c.is_alphabetic() { c } else { ' ' }.to_lowercase());
    }
    match spaced.split_whitespace().collect::<Vec<_>>().as_slice() {
        [first, .., last] => {
            ["id", "uuid", "guid", "key", "no", "nr", "number"].contains(last) || *first == "id"
        }
        [only] => ID_WORDS.contains(only),
        [] => false,
    }
}

/// The first name that occurs twice.
pub(crate) fn repeated<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = HashSet::default();
    names.into_iter().find(|name| !seen.insert(*name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_is_forgiven_only_where_it_cannot_confuse() {
        assert_eq!(positions(&["AGE", "b"], &["b", "age"]), [Some(1), Some(0)]);
        assert_eq!(positions(&["a"], &["A", "a"]), [None, Some(0)]);
        assert_eq!(positions(&["Ab", "aB"], &["ab"]), [None]);
    }

    #[test]
    fn knows_the_names_of_ids() {
        for name in ["id", "ID", "customer_id", "PassengerId", "Row No.", "Unnamed: 0", "id_client"]
        {
            assert!(names_an_id(name), "{name}");
        }
        for name in ["paid", "humid", "price", "number_of_rooms", "price index", "x1"] {
            assert!(!names_an_id(name), "{name}");
        }
    }
}
