//! From files, folders and patterns to a list of files.

use crate::{Error, ErrorKind, Note, ReadReport, Result};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The endings of the files that a folder stands for. It stands for those of a later group only if
/// it has none of an earlier one, so a note or a copy beside the tables is not taken for one.
const TABLE_ENDINGS: [&[&str]; 4] = [
    &[".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq"],
    &[".jsonl", ".ndjson", ".arrow", ".arrows", ".feather", ".ipc", ".svm", ".libsvm"],
    &[".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"],
    &[".json"],
];
const PACKED_ENDINGS: [&str; 3] = [".gz", ".zst", ".zip"];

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
                matches(pattern)?.iter().try_for_each(|found| add(found, &mut files, report))?;
            }
            None => add(path, &mut files, report)?,
        }
        if pattern.is_some() || path.is_dir() {
            history_warning(&files[before..]).into_iter().for_each(|note| report.warn(note));
        }
    }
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

fn add(path: &Path, files: &mut Vec<PathBuf>, report: &mut ReadReport) -> Result<()> {
    if path == "-" || !path.is_dir() {
        files.push(path.into());
        return Ok(());
    }
    let mut found = Vec::new();
    walk(path, &mut found, &mut BTreeSet::new())?;
    found.sort();
    let Some(&(first, _)) = found.first() else {
        let endings = TABLE_ENDINGS.concat().join(", ");
        let message = format!("the folder has no file that ends in {endings}");
        return Err(Error::new(ErrorKind::Io, message).in_file(path));
    };
    let (tables, others) = found.split_at(found.partition_point(|&(group, _)| group == first));
    files.extend(tables.iter().map(|(_, file)| file.clone()));
    if let Some((_, other)) = others.first() {
        report.warn(Note::new(format!(
            "{} files of another format, such as {other:?}, were not read; name them to read them too",
            others.len()
        )));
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
        name.starts_with('_') && group_of(&name).is_none()
    };
    found.retain(|path| !is_marker(path) || is_marker(pattern.as_ref()));
    found.sort();
    if found.is_empty() {
        Err(failed("no file has or matches this name".into()))
    } else {
        Ok(found)
    }
}

/// The place in [`TABLE_ENDINGS`] of a table's name.
fn group_of(name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    let name = PACKED_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(&name);
    TABLE_ENDINGS.iter().position(|group| group.iter().any(|ending| name.ends_with(ending)))
}

/// Adds the tables below `folder` with their groups, leaving out hidden files and markers such as `_SUCCESS`. Links are
/// followed, but no folder is `visited` twice.
fn walk(
    folder: &Path,
    files: &mut Vec<(usize, PathBuf)>,
    visited: &mut BTreeSet<PathBuf>,
) -> Result<()> {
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
        // Excel locks an open workbook with a file that starts with `~$`.
        if name.starts_with(['.', '_']) || name.starts_with("~$") {
            continue;
        }
        if path.is_dir() {
            walk(&path, files, visited)?;
        } else if let Some(group) = group_of(&name) {
            files.push((group, path));
        }
    }
    Ok(())
}
