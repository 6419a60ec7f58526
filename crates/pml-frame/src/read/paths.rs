//! From files, folders and patterns to a list of files.

use crate::{Error, ErrorKind, Note, ReadReport, Result};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const TABLE_ENDINGS: [&str; 6] = [".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq"];

/// What marks a folder as a table that keeps its deleted files, and the name of its format.
const VERSIONED_TABLES: [(&str, &str); 2] = [("_delta_log", "Delta"), (".hoodie", "Hudi")];

/// The files that `paths` stand for. The paths keep their order; what a folder or pattern holds is
/// sorted.
pub(super) fn expand(paths: &[impl AsRef<Path>], report: &mut ReadReport) -> Result<Vec<PathBuf>> {
    if paths.is_empty() {
        return Err(Error::new(ErrorKind::Setting, "no file to read was given"));
    }
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let pattern = path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists());
        let before = files.len();
        match pattern {
            Some(pattern) => {
                matches(pattern)?.iter().try_for_each(|found| add(found, &mut files))?;
            }
            None => add(path, &mut files)?,
        }
        if pattern.is_some() || path.is_dir() {
            history_warning(&files[before..]).into_iter().for_each(|note| report.warn(note));
        }
    }
    partition_warning(&files).into_iter().for_each(|note| report.warn(note));
    Ok(files)
}

/// A warning if the files belong to a table whose log, which is not read, says which of them count.
fn history_warning(files: &[PathBuf]) -> Option<Note> {
    let folders: BTreeSet<&Path> = files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
    folders.into_iter().find_map(|folder| {
        let is_iceberg = folder.ends_with("data") && has_iceberg_metadata(folder);
        let marked = VERSIONED_TABLES.iter().find(|(marker, _)| folder.join(marker).is_dir());
        let format = marked.map(|&(_, format)| format).or(is_iceberg.then_some("Iceberg"))?;
        Some(Note::new(format!(
            "{folder:?} is a table in the {format} format, whose log is not read, so deleted and \
             replaced rows may be read too; export its current rows to Parquet"
        )))
    })
}

fn has_iceberg_metadata(data: &Path) -> bool {
    let entries = std::fs::read_dir(data.with_file_name("metadata")).into_iter().flatten();
    entries.flatten().any(|entry| entry.file_name().to_string_lossy().ends_with(".metadata.json"))
}

/// A warning if the files lie in different folders named like `year=2024`. Spark keeps a column
/// there, and leaves it out of the files.
fn partition_warning(files: &[PathBuf]) -> Option<Note> {
    let first = files.first()?.parent()?;
    let mut folders =
        files.iter().filter_map(|file| file.parent()).flat_map(|other| other.iter().zip(first));
    let key = folders.find_map(|(a, b)| Some(a.to_str()?.split_once('=')?.0).filter(|_| a != b))?;
    Some(Note::new(format!("the values of {key:?} in the folder names are not read as a column")))
}

fn add(path: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    if path == "-" || !path.is_dir() {
        files.push(path.into());
        return Ok(());
    }
    let before = files.len();
    walk(path, files, &mut BTreeSet::new())?;
    files[before..].sort();
    if files.len() == before {
        let message = format!("the folder has no file that ends in {}", TABLE_ENDINGS.join(", "));
        return Err(Error::new(ErrorKind::Io, message).in_file(path));
    }
    Ok(())
}

fn matches(pattern: &str) -> Result<Vec<PathBuf>> {
    let failed = |why: String| Error::new(ErrorKind::Io, why).in_file(pattern);
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found = glob::glob_with(pattern, options)
        .map_err(|cause| failed(format!("there is no such file, and as a pattern: {cause}")))?;
    let mut found: Vec<_> = found.collect::<Result<_, _>>().map_err(|e| failed(e.to_string()))?;
    // Spark's `_SUCCESS` and the like are no tables, unless the pattern asks for such names.
    let is_marker = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with('_') && !is_table_name(&name)
    };
    found.retain(|path| !is_marker(path) || is_marker(pattern.as_ref()));
    found.sort();
    if found.is_empty() {
        Err(failed("no file has or matches this name".into()))
    } else {
        Ok(found)
    }
}

fn is_table_name(name: &str) -> bool {
    let name = name.to_lowercase();
    TABLE_ENDINGS.iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending))
}

/// Adds the tables below `folder`, leaving out hidden files and markers such as `_SUCCESS`. Links are
/// followed, but no folder is `visited` twice.
fn walk(folder: &Path, files: &mut Vec<PathBuf>, visited: &mut BTreeSet<PathBuf>) -> Result<()> {
    let failed = |cause| Error::io("list", folder, cause);
    if !visited.insert(folder.canonicalize().map_err(failed)?) {
        return Ok(());
    }
    let entries = std::fs::read_dir(folder).map_err(failed)?;
    let mut paths: Vec<PathBuf> =
        entries.map(|entry| Ok(entry?.path())).collect::<Result<_, _>>().map_err(failed)?;
    // A folder that has two names is read under its real one.
    paths.sort_by_cached_key(|path| (path.is_symlink(), path.clone()));
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(['.', '_']) {
            continue;
        }
        if path.is_dir() {
            walk(&path, files, visited)?;
        } else if is_table_name(&name) {
            files.push(path);
        }
    }
    Ok(())
}
