//! The file operations that a save is made of.

use pml_model::{Error, ErrorKind};
use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, Write};
use std::path::Path;

pub(crate) fn refusal(path: &Path, why: &str) -> Error {
    Error::new(ErrorKind::Io, format!("cannot save: {why}")).in_file(path)
}

pub(crate) fn create_durably(folder: &Path) -> io::Result<()> {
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
    sync(&out.into_inner()?)
}

/// Waits until the file is on the disk, where the file system can tell.
pub(crate) fn sync(file: &File) -> io::Result<()> {
    let synced = file.sync_all();
    // On macOS `sync_all` is F_FULLFSYNC, which SMB and WebDAV shares lack. They may have `fsync`.
    #[cfg(unix)]
    let synced = match synced {
        Err(cause) if is_unsupported(&cause) => rustix::fs::fsync(file).map_err(io::Error::from),
        other => other,
    };
    where_supported(synced)
}

/// Waits until the folder's entries are on the disk, where the system can tell.
pub(crate) fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { sync(&File::open(path)?) } else { Ok(()) }
}

/// Passes over the failure of a step that the file system does not offer.
pub(crate) fn where_supported(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|cause| if is_unsupported(&cause) { Ok(()) } else { Err(cause) })
}

#[cfg(unix)]
fn is_unsupported(cause: &io::Error) -> bool {
    use rustix::io::Errno;
    // The first two differ on macOS. NFS without its lock service answers ENOLCK.
    let answers =
        [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS, Errno::NOTTY, Errno::INVAL, Errno::NOLCK];
    cause.kind() == io::ErrorKind::Unsupported
        || Errno::from_io_error(cause).is_some_and(|answer| answers.contains(&answer))
}

#[cfg(not(unix))]
fn is_unsupported(cause: &io::Error) -> bool {
    const ERROR_INVALID_FUNCTION: i32 = 1;
    const ERROR_NOT_SUPPORTED: i32 = 50;
    cause.kind() == io::ErrorKind::Unsupported
        || matches!(cause.raw_os_error(), Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED))
}

/// Fills `out` from `offset`, whatever the file's own position, which threads and forked children
/// share.
#[cfg(unix)]
pub(crate) fn read_exact_at(file: &File, offset: u64, out: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, out, offset)
}

#[cfg(not(unix))]
pub(crate) fn read_exact_at(mut file: &File, offset: u64, out: &mut [u8]) -> io::Result<()> {
    use std::io::{Read, Seek, SeekFrom};
    // Only threads share the position here, so taking turns is enough.
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(out)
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
    where_supported(fs::set_permissions(folder, model.permissions()))
}

/// Whether `parent` is sticky, as `/tmp` is, and so keeps the owner of `own` from renaming `entry`.
#[cfg(unix)]
pub(crate) fn is_protected(entry: &Metadata, parent: &Metadata, own: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    parent.mode() & 0o1000 != 0 && ![0, entry.uid(), parent.uid()].contains(&own.uid())
}

#[cfg(not(unix))]
pub(crate) fn is_protected(_: &Metadata, _: &Metadata, _: &Metadata) -> bool {
    false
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
