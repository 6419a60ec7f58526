//! Arrays in temporary files, of which only so much is mapped at a time.
//!
//! The kernels read them as plain slices. Before each piece of work they say how many windows it may
//! touch, and when the process nears its limit, all mapped pages are let go. The files have no name,
//! so they vanish however the process ends.
#![allow(unsafe_code)]

use bytemuck::Pod;
use memmap2::MmapRaw;
use pml_model::{Error, Result};
use pml_tensor::internal::memory::{AlignedBuffer, format_size, resident_memory};
use std::fs::File;
use std::io;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicIsize, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

/// The most that touching one byte can map: a huge page.
pub(crate) const WINDOW_BYTES: usize = 2 << 20;
/// With room for fewer windows, all are let go, so that the room is not measured at every step.
const MIN_FREE_WINDOWS: isize = 8;
/// Windows get this much even where little is left, since letting go at every step would crawl.
const MIN_ROOM_BYTES: u64 = 48 << 20;

/// An array of plain numbers, in memory or in a temporary file.
pub(crate) enum Buffer<T> {
    Memory(AlignedBuffer<T>),
    Paged(Arc<MmapRaw>),
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Memory(values) => values,
            // SAFETY: the mapping starts on a page, any bytes are a valid `T`, and no other process
            // can open the file.
            Self::Paged(map) => unsafe {
                std::slice::from_raw_parts(map.as_ptr().cast(), map.len() / size_of::<T>())
            },
        }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Memory(values) => values,
            // SAFETY: as in `deref`; the pager has a handle too, but never reads or writes.
            Self::Paged(map) => unsafe {
                std::slice::from_raw_parts_mut(map.as_mut_ptr().cast(), map.len() / size_of::<T>())
            },
        }
    }
}

/// Keeps the process's resident memory below a mark.
pub(crate) struct Pager {
    /// The limit, less what the work in progress may still touch.
    mark: u64,
    maps: Mutex<Vec<Weak<MmapRaw>>>,
    /// The windows that may be touched before the room is measured again.
    credit: AtomicIsize,
    /// What stayed resident when the pages were last let go.
    unpaged: AtomicU64,
}

impl Pager {
    pub(crate) fn new(mark: u64) -> Self {
        Self {
            mark,
            maps: Mutex::default(),
            credit: AtomicIsize::new(0),
            unpaged: AtomicU64::new(0),
        }
    }

    /// `len` zeros in a file.
    pub(crate) fn paged<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = len.saturating_mul(size_of::<T>()) as u64;
        if bytes == 0 {
            return AlignedBuffer::zeroed(0).map(Buffer::Memory);
        }
        let map = tempfile::tempfile().and_then(|file| map(&file, bytes)).map_err(|cause| {
            let action =
                format!("page {} to this folder (TMPDIR chooses another)", format_size(bytes));
            Error::io(&action, std::env::temp_dir(), cause)
        })?;
        let map = Arc::new(map);
        self.maps().push(Arc::downgrade(&map));
        Ok(Buffer::Paged(map))
    }

    /// `len` zeros in memory if that leaves a third of the room for windows, and else in a file.
    pub(crate) fn preferably_resident<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        release(&self.maps());
        self.credit.store(0, Ordering::Relaxed);
        let bytes = len.saturating_mul(size_of::<T>()) as u64;
        if resident_memory().unwrap_or(0).saturating_add(bytes) > self.mark / 3 * 2 {
            return self.paged(len);
        }
        let mut values = AlignedBuffer::zeroed(len)?;
        // Untouched pages would not count until later.
        std::hint::black_box(&mut values).fill(T::zeroed());
        Ok(Buffer::Memory(values))
    }

    /// Makes room for touching that many `windows`.
    pub(crate) fn touch(&self, windows: usize) {
        let windows = windows as isize;
        if self.credit.fetch_sub(windows, Ordering::Relaxed) >= windows {
            return;
        }
        let maps = self.maps();
        let free_windows = |resident: u64| {
            let mark = self.mark.max(self.unpaged.load(Ordering::Relaxed) + MIN_ROOM_BYTES);
            (mark.saturating_sub(resident) / WINDOW_BYTES as u64) as isize
        };
        let mut free = free_windows(resident_memory().unwrap_or(0));
        if free < windows + MIN_FREE_WINDOWS {
            release(&maps);
            let resident = resident_memory().unwrap_or(0);
            self.unpaged.store(resident, Ordering::Relaxed);
            free = free_windows(resident);
        }
        self.credit.store(free - windows, Ordering::Relaxed);
    }

    fn maps(&self) -> MutexGuard<'_, Vec<Weak<MmapRaw>>> {
        self.maps.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Claims the disk space at once, since a mapping that meets a full disk kills the process.
#[cfg(target_os = "linux")]
fn map(file: &File, bytes: u64) -> io::Result<MmapRaw> {
    rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, bytes)?;
    let map = MmapRaw::map_raw(file)?;
    // Only a wish: huge pages make mapping ten times as cheap where the file system has them.
    let _ = map.advise(memmap2::Advice::HugePage);
    Ok(map)
}

#[cfg(target_os = "linux")]
fn release(maps: &[Weak<MmapRaw>]) {
    for map in maps.iter().filter_map(Weak::upgrade) {
        // SAFETY: the pages of a shared file mapping keep their contents, and come back on demand.
        let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}

#[cfg(not(target_os = "linux"))]
fn map(_: &File, _: u64) -> io::Result<MmapRaw> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(target_os = "linux"))]
fn release(_: &[Weak<MmapRaw>]) {}
