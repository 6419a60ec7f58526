//! A save's target, the hidden names beside it, and the file operations that a save is made of.

use pml_model::{Error, Result};
use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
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
    pub(crate) fn lock(&self) -> Result<Lock> {
        let path = self.beside("pml-lock");
        let failed =
            |cause| Error::io("write in the folder around the target", self.parent(), cause);
        loop {
            let opened = File::options().append(true).create(true).open(&path);
            // Another user's lock file can still be locked through reading.
            let file = opened.or_else(|cause| File::open(&path).or(Err(cause))).map_err(failed)?;
            file.lock().map_err(|cause| Error::io("lock", &path, cause))?;
            // The last holder removes the file, and a lock on a removed file keeps nobody out.
            let held = file.metadata().map_err(failed)?;
            if fs::metadata(&path).is_ok_and(|named| same_entry(&held, &named)) {
                return Ok(Lock { path, _file: file });
            }
        }
    }
}

pub(crate) struct Lock {
    path: PathBuf,
    _file: File,
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Elsewhere `same_entry` is too weak to tell a waiter that its file is gone.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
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

fn create_durably(folder: &Path) -> io::Result<()> {
    let missing: Vec<_> = folder.ancestors().take_while(|path| !path.exists()).collect();
    fs::create_dir_all(folder)?;
    missing.iter().filter_map(|path| path.parent()).try_for_each(sync_folder)
}

/// Creates a file with the mode that the umask leaves, and waits until it is on the disk.
pub(crate) fn write_durably(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, File::create_new(path)?);
    write(&mut out)?;
    out.into_inner()?.sync_all()
}

/// Waits until the folder's entries are on the disk, where the system can tell.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, Unsupported};
    if !cfg!(unix) {
        return Ok(());
    }
    match File::open(path)?.sync_all() {
        Err(cause) if matches!(cause.kind(), InvalidInput | Unsupported) => Ok(()),
        result => result,
    }
}

/// Removes a file or a whole folder, if there is one, without following links.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            make_writable(path)?;
            fs::remove_dir_all(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(cause) => Err(cause),
    }
}

fn make_writable(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            make_writable(&entry.path())?;
        }
    }
    Ok(())
}

/// Gives `folder` the mode of `model`, and its owner and group as far as this user may.
pub(crate) fn copy_access(model: &Metadata, folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        let _ = chown(folder, None, Some(model.gid()));
        let _ = chown(folder, Some(model.uid()), None);
    }
    if fs::metadata(folder)?.permissions() == model.permissions() {
        return Ok(());
    }
    fs::set_permissions(folder, model.permissions())
}

#[cfg(unix)]
pub(crate) fn same_device(a: &Metadata, b: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    a.dev() == b.dev()
}

#[cfg(unix)]
pub(crate) fn same_entry(a: &Metadata, b: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    same_device(a, b) && a.ino() == b.ino()
}

#[cfg(not(unix))]
pub(crate) fn same_device(_: &Metadata, _: &Metadata) -> bool {
    true
}

#[cfg(not(unix))]
pub(crate) fn same_entry(a: &Metadata, b: &Metadata) -> bool {
    a.created().ok() == b.created().ok() && a.modified().ok() == b.modified().ok()
}

/// Swaps two folders in one step.
#[cfg(any(target_os = "linux", target_vendor = "apple"))]
pub(crate) fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
pub(crate) fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
