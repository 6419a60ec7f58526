//! An output file that has a hidden name until it is complete.

use crate::signals;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::TempPath;

/// Leaves room for the rest of a draft's name within the usual 255 bytes.
const MAX_NAME_BYTES: usize = 200;

/// It is removed on a drop or a signal. After `kill -9`, the next draft of its target removes it.
pub(crate) struct Draft {
    /// Locked, which tells other runs that this one is alive.
    file: Arc<File>,
    path: TempPath,
    target: PathBuf,
}

impl Draft {
    pub(crate) fn create(target: &Path) -> io::Result<Self> {
        let target = std::path::absolute(target)?;
        let folder = target.parent().unwrap_or(&target);
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        let prefix = format!(".{}.pml-draft-", &name[..name.floor_char_boundary(MAX_NAME_BYTES)]);
        remove_abandoned(folder, &prefix);
        let created = tempfile::Builder::new().prefix(&prefix).make_in(folder, create_locked)?;
        let (file, path) = created.into_parts();
        Ok(Self { file: Arc::new(file), path, target })
    }

    pub(crate) fn file(&self) -> Arc<File> {
        self.file.clone()
    }

    /// Puts the file in the place of its target.
    pub(crate) fn publish(self) -> io::Result<()> {
        self.path.persist(self.target).map_err(|failure| failure.error)
    }
}

fn create_locked(path: &Path) -> io::Result<File> {
    signals::remove_on_exit(path);
    let file = File::create_new(path)?;
    // Where the file system has no locks, no other run can take the file for abandoned either.
    let _ = file.lock();
    if !path.exists() {
        // Another run removed it before it was locked. This error asks for a new name.
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    Ok(file)
}

fn remove_abandoned(folder: &Path, prefix: &str) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes())
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock_shared().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
