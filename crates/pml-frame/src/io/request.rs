//! Which columns of a file to read, and as what.

use super::ReadOptions;
use crate::{ColumnType, DateOrder, Result, names};
use foldhash::HashSet;
use std::collections::BTreeMap;

/// What to make of a column's cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TypeRequest {
    Infer,
    /// The type that the user asked for, and no other.
    Exactly(ColumnType),
    /// The type that a model knows. Integers and floats stand in for each other.
    Like(ColumnType),
    /// The text of each cell, untrimmed.
    Verbatim,
    /// No cell, but the text of the whole row.
    Line,
}

/// One column to read.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    /// The column's position in the file.
    pub(crate) source: usize,
    pub(crate) name: String,
    pub(crate) want: TypeRequest,
    pub(crate) order: Option<DateOrder>,
}

impl ReadOptions {
    /// What to read from a file with these columns: the selection, then the kept columns.
    pub(crate) fn requests(&self, in_file: &[String]) -> Result<Vec<Request>> {
        let selection = self.selection(in_file);
        let types = self.types().unwrap_or_default();
        let typed = names::bind(in_file, &types.keys().collect::<Vec<_>>());
        let typed = typed.map_err(|error| error.context("types"))?;
        let typed: BTreeMap<usize, &ColumnType> = typed.into_iter().zip(types.values()).collect();
        let not_verbatim = self.verbatim_except.as_ref().map(|names| names::bind(in_file, names));
        let not_verbatim = not_verbatim.transpose()?.map(HashSet::<usize>::from_iter);
        let is_verbatim = |source| not_verbatim.as_ref().is_some_and(|not| !not.contains(&source));
        let selected = names::bind(in_file, &selection)?.into_iter().zip(&selection);
        let selected = selected.map(|(source, name)| {
            let known = self.expected.get(name);
            let want = match (typed.get(&source), known) {
                _ if is_verbatim(source) => TypeRequest::Verbatim,
                (Some(&&column_type), _) => TypeRequest::Exactly(column_type),
                (None, Some(&(column_type, _))) => TypeRequest::Like(column_type),
                (None, None) => TypeRequest::Infer,
            };
            let order = self.date_order.or(known.and_then(|&(_, order)| order));
            Request { source, name: name.clone(), want, order }
        });
        let kept = names::bind(in_file, &self.keep)?.into_iter().zip(self.keep.iter().cloned());
        let kept = kept.map(|(source, name)| Request {
            source,
            name,
            want: TypeRequest::Verbatim,
            order: None,
        });
        Ok(selected.chain(kept).collect())
    }

    /// The columns that must be there, then the optional ones that are.
    fn selection(&self, in_file: &[String]) -> Vec<String> {
        let required = self.columns.as_deref().unwrap_or(in_file);
        let mut seen: HashSet<&String> = required.iter().collect();
        let optional = self.optional.iter().filter(|&name| seen.insert(name));
        let wanted: Vec<&String> = required.iter().chain(optional).collect();
        let positions = names::positions(in_file, &wanted);
        let found = wanted.into_iter().zip(positions).skip(required.len());
        let found = found.filter_map(|(name, position)| position.map(|_| name));
        required.iter().chain(found).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_optional_column_is_read_once_if_the_file_has_it() {
        let mut options = ReadOptions::new().with_columns(["b"]);
        options.optional = ["c", "gone", "b", "A", "c"].map(String::from).into();
        let requests = options.requests(&["a", "b", "c"].map(String::from)).unwrap();
        let found = requests.iter().map(|request| (request.source, request.name.as_str()));
        assert_eq!(Vec::from_iter(found), [(1, "b"), (2, "c"), (0, "A")]);
    }
}
