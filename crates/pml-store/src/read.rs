//! Reading a folder that a save may replace at any moment.

use crate::Fingerprint;
use crate::config::{self, CONFIG, FileEntry, MAX_CONFIG_BYTES, RootConfig, invalid};
use crate::decode::{Files, wrong_length};
use crate::disk::same_entry;
use crate::place::Place;
use crate::regular_file::{open, read};
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::internal::bytes::SharedBytes;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Another attempt is made only if a save swapped the folder during the last.
const ATTEMPTS: usize = 200;

/// Maps a tensor file instead of copying it.
pub(crate) type Mapper<'a> = &'a dyn Fn(&File) -> io::Result<SharedBytes>;

/// Calls `read` on the folder that holds the model, again if it fails because that was replaced.
pub(crate) fn read_with_retries<T>(path: &Path, read: impl Fn(&Path) -> Result<T>) -> Result<T> {
    for _ in 0..ATTEMPTS {
        let folder = locate(path)?;
        // While it is open, no later folder can be given its inode number.
        let handle = File::open(&folder);
        let before = handle.as_ref().map_or_else(|_| fs::metadata(&folder), File::metadata);
        let result = read(&folder);
        let unchanged = || match (&before, fs::metadata(&folder)) {
            (Ok(before), Ok(after)) => same_entry(before, &after),
            _ => false,
        };
        if result.is_ok() || unchanged() {
            return result;
        }
    }
    let message = format!("the model was replaced {ATTEMPTS} times while it was read; try again");
    Err(Error::new(ErrorKind::Io, message).in_file(path))
}

/// `path`, or the old model where a save is between its two renames.
fn locate(path: &Path) -> Result<PathBuf> {
    let mut looks_left = 4;
    loop {
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Ok(path.into()),
            Ok(_) => return Err(invalid("a model is a folder, but this is a file").in_file(path)),
            Err(cause) if looks_left == 0 || cause.kind() != io::ErrorKind::NotFound => {
                return Err(Error::io("open the model", path, cause));
            }
            Err(_) => looks_left -= 1,
        }
        if let Some(place) = Place::of(path).ok().filter(Place::is_between_renames) {
            return Ok(place.retired());
        }
    }
}

impl Fingerprint {
    /// The fingerprint of the model in `folder`, from its `config.json` alone: a cheap way to
    /// notice that it was replaced.
    ///
    /// # Errors
    /// If `config.json` is missing or damaged.
    pub fn of_folder(folder: impl AsRef<Path>) -> Result<Self> {
        fingerprint(folder.as_ref())
    }
}

fn fingerprint(path: &Path) -> Result<Fingerprint> {
    read_with_retries(path, |folder| Ok(root(folder)?.1))
}

fn root(folder: &Path) -> Result<(RootConfig, Fingerprint)> {
    let path = folder.join(CONFIG);
    RootConfig::verify(text(&path)?).map_err(|error| error.in_file(&path))
}

pub(crate) fn files(folder: &Path, mapper: Option<Mapper<'_>>) -> Result<Files> {
    let (root, fingerprint) = root(folder)?;
    // Open files outlive a swap, so opening them all first lets a slow reader beat a busy saver.
    let opened: Vec<_> =
        root.files.keys().map(|name| open(&folder.join(name))).collect::<Result<_>>()?;
    let mut contents = BTreeMap::new();
    for ((name, expected), (file, len)) in root.files.iter().zip(opened) {
        let path = folder.join(name);
        let content = if name.ends_with(CONFIG) {
            Arc::new(text_of(&file, len, &path)?)
        } else {
            tensors_of(&file, len, expected, mapper, &path)?
        };
        contents.insert(name.clone(), content);
    }
    Ok(Files { root, fingerprint, contents, mapped: mapper.is_some() })
}

fn tensors_of(
    file: &File,
    len: u64,
    expected: &FileEntry,
    mapper: Option<Mapper<'_>>,
    path: &Path,
) -> Result<SharedBytes> {
    if len != expected.bytes {
        return Err(wrong_length(&read(file, len.min(64), path)?, len, expected).in_file(path));
    }
    match mapper {
        Some(map) => map(file).map_err(|cause| Error::io("map", path, cause)),
        None => Ok(Arc::new(read(file, len, path)?)),
    }
}

/// A `config.json`.
pub(crate) fn text(path: &Path) -> Result<Vec<u8>> {
    let (file, len) = open(path)?;
    text_of(&file, len, path)
}

fn text_of(file: &File, len: u64, path: &Path) -> Result<Vec<u8>> {
    if len > MAX_CONFIG_BYTES {
        return Err(invalid(format!("{len} bytes are too many for a {CONFIG}")).in_file(path));
    }
    let mut text = read(file, len, path)?;
    config::strip_carriage_returns(&mut text);
    Ok(text)
}
