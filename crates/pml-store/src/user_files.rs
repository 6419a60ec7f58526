//! Carrying the files that PML did not write from a model's old folder into its new one.

use crate::disk::{self, refusal};
use pml_model::{Error, Result};
use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// Links everything in `old` but `model_files` into `new`.
pub(crate) fn link(old: &Path, new: &Path, model_files: &BTreeSet<PathBuf>) -> Result<()> {
    let top = fs::metadata(old).map_err(|cause| Error::io("read", old, cause))?;
    Linker { old, new, model_files, top }.folder(Path::new(""))
}

struct Linker<'a> {
    old: &'a Path,
    new: &'a Path,
    model_files: &'a BTreeSet<PathBuf>,
    top: Metadata,
}

impl Linker<'_> {
    fn folder(&self, folder: &Path) -> Result<()> {
        let unreadable = |cause| Error::io("read", self.old.join(folder), cause);
        for entry in fs::read_dir(self.old.join(folder)).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let name = folder.join(entry.file_name());
            let found = entry.metadata();
            let from = entry.path();
            let to = self.new.join(&name);
            let found = found.map_err(unreadable)?;
            let failed = |cause| not_kept(&from, cause);
            if found.is_dir() {
                if !disk::same_device(&found, &self.top) {
                    return Err(failed(io::ErrorKind::CrossesDevices.into()));
                }
                // A folder of the old model is made again only if the user has files in it.
                if !self.model_files.iter().any(|file| file.starts_with(&name)) {
                    fs::create_dir_all(&to).map_err(failed)?;
                }
                self.folder(&name)?;
                if to.is_dir() {
                    disk::sync_folder(&to).map_err(failed)?;
                    disk::copy_access(&found, &to).map_err(failed)?;
                }
            } else if !self.model_files.contains(&name) {
                fs::create_dir_all(self.new.join(folder)).map_err(failed)?;
                link_or_copy(&from, &to, &found).map_err(failed)?;
            }
        }
        Ok(())
    }
}

/// Some file systems have no hard links, and Linux refuses them for other users' files.
fn link_or_copy(from: &Path, to: &Path, found: &Metadata) -> io::Result<()> {
    use io::ErrorKind::{AlreadyExists, CrossesDevices};
    match fs::hard_link(from, to) {
        Err(cause) if matches!(cause.kind(), AlreadyExists | CrossesDevices) => Err(cause),
        Err(_) if found.is_file() => {
            let mut copy = File::create_new(to)?;
            disk::where_supported(copy.set_permissions(found.permissions()))?;
            io::copy(&mut File::open(from)?, &mut copy)?;
            disk::where_supported(copy.set_modified(found.modified()?))?;
            disk::sync(&copy)
        }
        #[cfg(unix)]
        Err(_) if found.is_symlink() => std::os::unix::fs::symlink(fs::read_link(from)?, to),
        result => result,
    }
}

fn not_kept(path: &Path, cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::AlreadyExists => {
            refusal(path, "the new model needs this name, and PML did not write it; move it away")
        }
        io::ErrorKind::CrossesDevices => {
            refusal(path, "this is mounted inside the model's folder; mount it elsewhere")
        }
        _ => Error::io("keep this in the new folder", path, cause),
    }
}

/// Moves over what was created or replaced in `old` between the linking and the swap.
pub(crate) fn rescue(old: &Path, new: &Path, model_files: &BTreeSet<PathBuf>) {
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(old.join(&folder)).into_iter().flatten().flatten() {
            let name = folder.join(entry.file_name());
            let (Ok(found), to) = (entry.metadata(), new.join(&name)) else { continue };
            let is_current = |kept: Metadata| kept.modified().ok() >= found.modified().ok();
            if found.is_dir() {
                folders.push(name);
            } else if !model_files.contains(&name) && !to.symlink_metadata().is_ok_and(is_current) {
                let _ = fs::create_dir_all(new.join(&folder));
                let _ = fs::rename(entry.path(), to);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_appears_after_the_linking_is_moved_over() {
        let [old, new] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let old = old.path();
        let new = new.path();
        let model_files = BTreeSet::from([PathBuf::from("config.json")]);
        fs::write(old.join("config.json"), "old").unwrap();
        link(old, new, &model_files).unwrap();
        fs::create_dir(old.join("logs")).unwrap();
        fs::write(old.join("logs/late.txt"), "late").unwrap();
        rescue(old, new, &model_files);
        assert_eq!(fs::read(new.join("logs/late.txt")).unwrap(), b"late");
        assert!(!new.join("config.json").exists());
    }
}
