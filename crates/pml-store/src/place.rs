//! A save's target, and the hidden names beside it.

use crate::disk::{create_durably, same_entry, where_supported};
use pml_model::{Error, Result};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// The limit of Linux.
const MAX_SYMLINKS: usize = 40;

/// An absolute path with a parent and no symbolic link in it. It need not exist.
pub(crate) struct Place(PathBuf);

impl Place {
    /// Follows symbolic links, also those that lead to nothing yet.
    pub(crate) fn of(path: &Path) -> io::Result<Self> {
        let path = follow(path)?;
        let resolved = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => parent.canonicalize()?.join(name),
            _ => path.canonicalize()?,
        };
        match resolved.file_name() {
            Some(_) => Ok(Self(resolved)),
            None => Err(io::Error::other("it is the root of the file system")),
        }
    }

    /// Like `of`, and creates the parent if it is missing.
    pub(crate) fn create(path: &Path) -> Result<Self> {
        let parents = follow(path).and_then(|path| path.parent().map_or(Ok(()), create_durably));
        parents.and_then(|()| Self::of(path)).map_err(|cause| Error::io("save here", path, cause))
    }

    /// The place of `path`, or of the outermost of its folders that does not exist yet, and the
    /// rest of the way from there.
    pub(crate) fn nearest(path: &Path) -> io::Result<(Self, PathBuf)> {
        let path = follow(path)?;
        let is_missing = |folder: &&Path| {
            fs::symlink_metadata(folder).is_err_and(|cause| cause.kind() == io::ErrorKind::NotFound)
        };
        let outermost = path.ancestors().take_while(is_missing).last().unwrap_or(&path);
        let rest = path.strip_prefix(outermost).expect("an ancestor is a prefix");
        Ok((Self::of(outermost)?, rest.into()))
    }

    pub(crate) fn target(&self) -> &Path {
        &self.0
    }

    pub(crate) fn parent(&self) -> &Path {
        self.0.parent().expect("checked when built")
    }

    /// Where the new content is written.
    pub(crate) fn staged(&self) -> PathBuf {
        self.beside("pml-new")
    }

    /// Where the old model waits on a file system that cannot swap.
    pub(crate) fn retired(&self) -> PathBuf {
        self.beside("pml-old")
    }

    /// The second rename takes the staged folder away, so both exist only between the two.
    pub(crate) fn is_between_renames(&self) -> bool {
        self.retired().is_dir() && self.staged().is_dir()
    }

    fn beside(&self, suffix: &str) -> PathBuf {
        let mut name = OsString::from(".");
        name.extend([self.0.file_name().unwrap_or_default(), ".".as_ref(), suffix.as_ref()]);
        self.0.with_file_name(name)
    }

    /// Waits until no other save of this target runs. The system frees the lock of a killed one.
    /// On a file system without locks it keeps nobody out.
    pub(crate) fn lock(&self) -> Result<Lock> {
        let path = self.beside("pml-lock");
        let failed =
            |cause| Error::io("write in the folder around the target", self.parent(), cause);
        loop {
            // Windows does not lock a file that is open only for appending.
            let opened =
                File::options().read(true).write(true).create(true).truncate(false).open(&path);
            // Another user's lock file can still be locked through reading.
            let file = opened.or_else(|cause| File::open(&path).or(Err(cause))).map_err(failed)?;
            match where_supported(file.lock()) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                locked => locked.map_err(|cause| Error::io("lock", &path, cause))?,
            }
            // The last holder removes the file, and a lock on a removed file keeps nobody out.
            let held = file.metadata().map_err(failed)?;
            if fs::metadata(&path).is_ok_and(|named| same_entry(&held, &named)) {
                return Ok(Lock { path, file });
            }
        }
    }
}

pub(crate) struct Lock {
    path: PathBuf,
    file: File,
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Elsewhere `same_entry` is too weak to tell a waiter that its file is gone.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
        // Closing is not enough: a child that was forked meanwhile shares the lock.
        let _ = self.file.unlock();
    }
}

fn follow(path: &Path) -> io::Result<PathBuf> {
    // Collecting drops a trailing slash, which would hide that the path is a link.
    let mut path: PathBuf = std::path::absolute(path)?.components().collect();
    for _ in 0..MAX_SYMLINKS {
        let Ok(link) = fs::read_link(&path) else { return Ok(path) };
        path = path.with_file_name(link).components().collect();
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    #[test]
    fn the_lock_file_is_open_for_reading_as_windows_demands() {
        let parent = tempfile::tempdir().unwrap();
        let lock = Place::of(&parent.path().join("model")).unwrap().lock().unwrap();
        assert_eq!((&lock.file).read(&mut [0]).unwrap(), 0);
    }

    #[test]
    fn a_copy_of_the_handle_such_as_a_fork_makes_does_not_keep_the_lock() {
        let parent = tempfile::tempdir().unwrap();
        let lock = Place::of(&parent.path().join("model")).unwrap().lock().unwrap();
        let _inherited = lock.file.try_clone().unwrap();
        let waiter = File::open(&lock.path).unwrap();
        assert!(waiter.try_lock().is_err());
        drop(lock);
        waiter.try_lock().unwrap();
    }
}
