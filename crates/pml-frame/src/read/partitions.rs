//! Hive partitions: a folder named like `year=2024` gives the files below it a column.

use super::{formats, paths};
use crate::io::input::Input;
use crate::io::{Numbers, Part};
use crate::{Column, CsvWriter, DataFrame, Error, ReadOptions, ReadReport, Result, names};
use percent_encoding::percent_decode_str;
use std::path::{Path, PathBuf};

/// How Hive and Spark name the folder of a missing value.
const MISSING: &str = "__HIVE_DEFAULT_PARTITION__";

/// A file to read, and the values that its folders give it.
#[derive(Clone, Debug)]
pub(super) struct TableFile {
    pub(super) path: PathBuf,
    /// One row.
    typed: DataFrame,
    written: DataFrame,
}

/// The files that `given` stands for. A key is a column if its folder lies below a given one, if its
/// value differs among the files, or if the options ask for it.
pub(super) fn list(
    given: &[impl AsRef<Path>],
    options: &ReadOptions,
    report: &mut ReadReport,
) -> Result<Vec<TableFile>> {
    let files = paths::expand(given, report)?;
    let folders: Vec<&Path> =
        given.iter().map(AsRef::as_ref).filter(|path| path.is_dir()).collect();
    let below = |file: &PathBuf| {
        let rest = folders.iter().filter_map(|folder| file.strip_prefix(folder).ok());
        Vec::from_iter(rest.flat_map(pairs_in).map(|(key, _)| key))
    };
    let below: foldhash::HashSet<String> = files.iter().flat_map(below).collect();
    let pairs: Vec<Vec<(String, String)>> =
        files.iter().map(|file| pairs_in(file).collect()).collect();
    let mut seen = foldhash::HashSet::default();
    let mut columns = Vec::new();
    for (key, _) in pairs.iter().flatten().filter(|(key, _)| seen.insert(key)) {
        let value = |own: &[(String, String)]| {
            own.iter().rfind(|(own, _)| own == key).map(|(_, value)| value.clone())
        };
        let values: Vec<Option<String>> = pairs.iter().map(|own| value(own)).collect();
        let differs = values.iter().any(|value| *value != values[0]);
        let is_asked = options
            .columns
            .iter()
            .flatten()
            .chain(&options.optional)
            .chain(&options.keep)
            .any(|name| name == key);
        if differs || is_asked || below.contains(key) {
            let filled = values.into_iter().map(|value| value.filter(|own| own != MISSING));
            columns.push(Column::texts(key, filled));
        }
    }
    let written = DataFrame::with_rows(files.len(), columns)?;
    let typed = typed_as_in_csv(&written, options)?;
    let file = |(at, path)| TableFile {
        path,
        typed: typed.slice(at..at + 1),
        written: written.slice(at..at + 1),
    };
    Ok(files.into_iter().enumerate().map(file).collect())
}

/// The key and the value of each folder of `file` that has them.
fn pairs_in(file: &Path) -> impl Iterator<Item = (String, String)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    file.parent().into_iter().flatten().filter_map(move |folder| {
        let (key, value) = folder.to_str()?.split_once('=').filter(|(key, _)| !key.is_empty())?;
        Some((decoded(key), decoded(value)))
    })
}

/// The values of all files settle a key's type together.
fn typed_as_in_csv(written: &DataFrame, given: &ReadOptions) -> Result<DataFrame> {
    if written.columns().is_empty() {
        return Ok(written.clone());
    }
    let mut csv = CsvWriter::new(Vec::new());
    csv.write(written)?;
    let mut types = given.types.clone().unwrap_or_default();
    types.retain(|name, _| written.column(name).is_ok());
    let options = ReadOptions {
        types: Some(types),
        expected: given.expected.clone(),
        date_order: given.date_order,
        null_words: given.null_words.clone(),
        text_nulls: given.text_nulls,
        ..ReadOptions::for_own_csv()
    };
    let csv = Input::Memory(csv.finish()?.into());
    let part = formats::read(csv, &options, Numbers::AsArrays, &mut ReadReport::default());
    let located = |error: Error| {
        let own = Error::new(error.kind(), format!("in a folder's name, {}", error.message()));
        error.column().into_iter().fold(own, Error::in_column)
    };
    Ok(part.map_err(located)?.frame)
}

impl TableFile {
    fn has_partitions(&self) -> bool {
        !self.written.columns().is_empty()
    }

    /// `options` that do not look for the partitions' columns in the file, though it may have them too.
    pub(super) fn own_options(&self, options: &ReadOptions) -> ReadOptions {
        let mut own = options.clone();
        if !self.has_partitions() {
            return own;
        }
        let keys = self.written.names();
        let is_key = |name: &String| keys.contains(&name.as_str());
        own.optional
            .extend(own.columns.iter_mut().flat_map(|all| all.extract_if(.., |name| is_key(name))));
        own.keep.retain(|name| !is_key(name));
        own.types.iter_mut().for_each(|types| types.retain(|name, _| !is_key(name)));
        own.verbatim_except.iter_mut().for_each(|names| names.retain(|name| !is_key(name)));
        // The lines of the file lack the partitions' cells.
        own.keeps_lines = false;
        own
    }

    /// Adds the columns that `options` ask for to a `part` that was read with [`own_options`](Self::own_options).
    pub(super) fn complete(&self, mut part: Part, options: &ReadOptions) -> Result<Part> {
        if !self.has_partitions() {
            return Ok(part);
        }
        let rows = vec![0; part.frame.rows()];
        for (typed, written) in self.typed.columns().iter().zip(self.written.columns()) {
            let name = written.name().to_owned();
            let is_selected = options.columns.as_ref().is_none_or(|all| all.contains(&name));
            let is_in_file = names::positions(&part.frame.names(), &[&name])[0].is_some();
            if (is_selected || options.optional.contains(&name)) && !is_in_file {
                part.frame = part.frame.with_column(typed.take(&rows)?)?;
            }
            if options.keep.contains(&name) {
                part.kept = part.kept.with_column(written.take(&rows)?)?;
            }
        }
        if let Some(selection) = &options.columns {
            let others = part.frame.drop(selection)?.into_columns();
            let selected = part.frame.select(selection)?.into_columns();
            part.frame = DataFrame::with_rows(rows.len(), [selected, others].concat())?;
        }
        part.kept = part.kept.select(&options.keep)?;
        Ok(part)
    }
}
