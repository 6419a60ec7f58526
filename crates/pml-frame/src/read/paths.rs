//! From files, folders and patterns to a list of files.

use crate::{Error, ErrorKind, Note, Result};
use std::path::{Path, PathBuf};

const TABLE_ENDINGS: [&str; 6] = [".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq"];

/// The files that `paths` stand for. The paths keep their order; what a folder or pattern holds is
/// sorted.
pub(super) fn expand(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
    if paths.is_empty() {
        return Err(Error::new(ErrorKind::Setting, "no file to read was given"));
    }
    let mut files = Vec::new();
    for path in paths.iter().map(AsRef::as_ref) {
        let pattern = path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists());
        match pattern {
            Some(pattern) => {
                matches(pattern)?.iter().try_for_each(|found| add(found, &mut files))?;
            }
            None => add(path, &mut files)?,
        }
    }
    Ok(files)
}

/// A warning if the files lie in different folders named like `year=2024`. Spark keeps a column
/// there, and leaves it out of the files.
pub(super) fn partition_warning(files: &[PathBuf]) -> Option<Note> {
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
    walk(path, files)?;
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
    found.sort();
    if found.is_empty() {
        Err(failed("no file has or matches this name".into()))
    } else {
        Ok(found)
    }
}

/// Adds the tables below `folder`, leaving out hidden files and markers such as `_SUCCESS`.
fn walk(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let failed = |cause| Error::io("list", folder, cause);
    for entry in std::fs::read_dir(folder).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        if name.starts_with(['.', '_']) {
            continue;
        }
        if entry.file_type().map_err(failed)?.is_dir() {
            walk(&entry.path(), files)?;
        } else if TABLE_ENDINGS.iter().any(|end| name.trim_end_matches(".gz").ends_with(end)) {
            files.push(entry.path());
        }
    }
    Ok(())
}
