//! The atomic save: lock, write beside the target, sync, swap.

use crate::config::{CONFIG, RootConfig};
use crate::disk::{self, refusal};
use crate::encode::{Content, Encoded};
use crate::place::Place;
use crate::{Fingerprint, read, user_files};
use pml_model::internal::State;
use pml_model::{DynStateful, Error, Result};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Swap {
    /// In one step where the file system can, else by two renames.
    Exchange,
    TwoRenames,
}

/// [`save`](crate::save) for a state that another language put together.
///
/// # Errors
/// As for `save`.
pub fn save_state(state: &State, folder: &Path) -> Result<Fingerprint> {
    save(state, folder, Swap::Exchange)
}

/// Saves as on a file system that cannot swap two folders.
///
/// # Errors
/// As for [`save`](crate::save).
pub fn save_by_two_renames<T: DynStateful + ?Sized>(model: &T, path: &Path) -> Result<Fingerprint> {
    save(&model.to_state()?, path, Swap::TwoRenames)
}

pub(crate) fn save(state: &State, path: &Path, swap: Swap) -> Result<Fingerprint> {
    let encoded = Encoded::new(state)?;
    let place = Place::create(path)?;
    check_replaceable(&place)?;
    let _lock = place.lock()?;
    recover(&place)?;
    let old_files = model_files(place.target())?;
    let result = stage(&encoded.files, &place, old_files.as_ref())
        .and_then(|()| commit(&place, old_files.as_ref(), swap));
    // Whatever cannot be cleared now, the next save clears or reports.
    let _ = recover(&place);
    result.map(|()| encoded.fingerprint)
}

/// Tries every step of a [`save`](crate::save) to `folder` but the last, and leaves nothing behind.
/// Call it before long work whose result goes there.
///
/// # Errors
///
/// If the folder around `folder` cannot be made, written to or locked, or if `folder` holds
/// something that a save would refuse to replace.
pub fn check_target(folder: impl AsRef<Path>) -> Result<()> {
    let folder = folder.as_ref();
    let (place, rest) =
        Place::nearest(folder).map_err(|cause| Error::io("save here", folder, cause))?;
    check_replaceable(&place)?;
    let _lock = place.lock()?;
    recover(&place)?;
    let result = if rest.as_os_str().is_empty() {
        dry_run(&place)
    } else if rest.components().any(|part| part == Component::ParentDir) {
        // Under the hidden name, `..` would lead out of it and make folders that stay.
        Ok(())
    } else {
        // Missing parents are tried under the hidden name. Making and removing the real ones would
        // trip up another process that is about to save there.
        Place::create(&place.staged().join(rest)).and_then(|inner| inner.lock()).map(drop)
    };
    let _ = recover(&place);
    result
}

/// Stages a stand-in for a model, and checks that it could be swapped in.
fn dry_run(place: &Place) -> Result<()> {
    let stand_in = BTreeMap::from([(CONFIG.into(), Content::Text(b"{}".into()))]);
    stage(&stand_in, place, model_files(place.target())?.as_ref())?;
    match [place.target(), place.parent(), &place.staged()].map(fs::metadata) {
        [Ok(target), Ok(parent), Ok(own)] if disk::is_protected(&target, &parent, &own) => {
            let why =
                "the folder belongs to another user, who alone may replace it; choose another";
            Err(refusal(place.target(), why))
        }
        _ => Ok(()),
    }
}

fn check_replaceable(place: &Place) -> Result<()> {
    let target = place.target();
    let (Ok(found), Ok(parent)) = (fs::metadata(target), fs::metadata(place.parent())) else {
        return Ok(());
    };
    if !found.is_dir() {
        return Err(refusal(
            target,
            "a model is a folder, but this is a file; choose another path",
        ));
    }
    if !disk::same_device(&found, &parent) {
        return Err(mount_point_error(target));
    }
    if std::env::current_dir().is_ok_and(|current| current.starts_with(target)) {
        let why = "a save replaces the folder, and this process works in it; save to a sub-folder";
        return Err(refusal(target, why));
    }
    Ok(())
}

/// Puts back a model that a killed save left between its renames, and clears the rest.
fn recover(place: &Place) -> Result<()> {
    if place.is_between_renames() {
        let restored = fs::rename(place.retired(), place.target());
        restored.map_err(|cause| Error::io("move the last model back", place.retired(), cause))?;
    }
    [place.retired(), place.staged()].into_iter().try_for_each(|leftover| {
        disk::remove(&leftover).map_err(|cause| Error::io("clear an earlier save", leftover, cause))
    })
}

/// The files that PML wrote in `target`, or `None` if there is no such folder.
fn model_files(target: &Path) -> Result<Option<BTreeSet<PathBuf>>> {
    let is_empty = match fs::read_dir(target) {
        Ok(mut entries) => entries.next().is_none(),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(cause) => return Err(Error::io("read", target, cause)),
    };
    if is_empty {
        return Ok(Some(BTreeSet::new()));
    }
    let root = read::text(&target.join(CONFIG)).and_then(|text| RootConfig::parse(&text));
    let root = root.map_err(|error| {
        let why = format!(
            "the folder is neither empty nor a PML model that this build can replace ({CONFIG}: \
             {}); choose another folder, or empty this one",
            error.message()
        );
        refusal(target, &why)
    })?;
    Ok(Some(root.files.into_keys().chain([CONFIG.into()]).map(PathBuf::from).collect()))
}

fn stage(
    files: &BTreeMap<String, Content>,
    place: &Place,
    old_files: Option<&BTreeSet<PathBuf>>,
) -> Result<()> {
    let target = place.target();
    let staged = place.staged();
    let failed = |cause| Error::io("write", target, cause);
    fs::create_dir(&staged).map_err(failed)?;
    if let Ok(old) = fs::metadata(target) {
        disk::copy_access(&old, &staged).map_err(failed)?;
    }
    let mut folders = BTreeSet::new();
    for (name, content) in files {
        let path = staged.join(name);
        let folder = path.parent().expect("joined to a folder");
        fs::create_dir_all(folder)
            .and_then(|()| disk::write_durably(&path, |out| content.write(out)))
            .map_err(|cause| Error::io("write", target.join(name), cause))?;
        folders.insert(folder.to_owned());
    }
    if let Some(old_files) = old_files {
        user_files::link(target, &staged, old_files)?;
    }
    folders.iter().try_for_each(|folder| disk::sync_folder(folder)).map_err(failed)
}

fn commit(place: &Place, old_files: Option<&BTreeSet<PathBuf>>, swap: Swap) -> Result<()> {
    let target = place.target();
    let staged = place.staged();
    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::ResourceBusy | io::ErrorKind::CrossesDevices => mount_point_error(target),
        _ => Error::io("replace", target, cause),
    };
    let old_folder = if old_files.is_none() {
        fs::rename(&staged, target).map_err(failed)?;
        None
    } else if swap == Swap::Exchange && disk::exchange(&staged, target).is_ok() {
        Some(staged)
    } else {
        // File systems refuse an exchange in many ways; a real obstacle stops these renames too.
        fs::rename(target, place.retired()).map_err(failed)?;
        fs::rename(&staged, target).map_err(failed)?;
        Some(place.retired())
    };
    if let (Some(old_folder), Some(old_files)) = (old_folder, old_files) {
        user_files::rescue(&old_folder, target, old_files);
    }
    disk::sync_folder(place.parent()).map_err(|cause| Error::io("sync", place.parent(), cause))
}

fn mount_point_error(target: &Path) -> Error {
    let why = "the folder cannot be replaced, since it is a mount point or lies in a lower layer of \
               a container image; save to a sub-folder of it, or elsewhere";
    refusal(target, why)
}
