//! Raw memory whose allocation may fail.
#![allow(unsafe_code)]

use crate::{Error, ErrorKind, Result};
use std::alloc::{self, Layout};
use std::ptr::NonNull;

/// A cache line, and the widest vector.
pub(crate) const ALIGN: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// Bytes that start on a cache line.
pub(crate) struct Block {
    allocation: NonNull<u8>,
    layout: Layout,
    pub(crate) start: NonNull<u8>,
    pub(crate) len: usize,
}

// SAFETY: a block only owns its memory; whoever reads or writes it does the synchronising.
unsafe impl Send for Block {}
// SAFETY: as above.
unsafe impl Sync for Block {}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Contents {
    Uninit,
    Zeros,
}

impl Block {
    pub(crate) fn new(len: usize, contents: Contents) -> Result<Self> {
        // Aligning by hand keeps to malloc's fast path, and to calloc's untouched pages.
        let align = if len >= 16 * HUGE_PAGE { HUGE_PAGE } else { ALIGN };
        let layout = Layout::array::<u8>(len.saturating_add(align)).map_err(|_| refused(len))?;
        // SAFETY: the size is at least `align`, so not zero.
        let allocation = NonNull::new(unsafe {
            match contents {
                Contents::Uninit => alloc::alloc(layout),
                Contents::Zeros => alloc::alloc_zeroed(layout),
            }
        });
        let allocation = allocation.ok_or_else(|| refused(len))?;
        // SAFETY: the padding is below `align`, which was added to the size.
        let start = unsafe { allocation.add(allocation.addr().get().wrapping_neg() % align) };
        if len >= 2 * HUGE_PAGE {
            ask_for_huge_pages(start, len);
        }
        Ok(Self { allocation, layout, start, len })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(self.allocation.as_ptr(), self.layout) }
    }
}

/// Faulting in 4 KB pages costs more than most kernels spend on filling them.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(start: NonNull<u8>, len: usize) {
    let skipped = start.addr().get().wrapping_neg() % HUGE_PAGE;
    let whole_pages = (len - skipped) / HUGE_PAGE * HUGE_PAGE;
    // SAFETY: the range lies within the block, and the advice changes no contents.
    unsafe { libc::madvise(start.as_ptr().add(skipped).cast(), whole_pages, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: NonNull<u8>, _: usize) {}

/// An empty vector with room for `len` items.
pub(crate) fn try_vec<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| refused(len.saturating_mul(size_of::<T>())))?;
    Ok(items)
}

pub(crate) fn refused(bytes: usize) -> Error {
    Error::new(ErrorKind::Limit, format!("cannot allocate {bytes} bytes"))
}
