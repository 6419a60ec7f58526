//! Raw memory whose allocation may fail.
#![allow(unsafe_code)]

use crate::{Error, ErrorKind, Result};
use memmap2::MmapMut;
use std::alloc::{self, Layout};
use std::ops::Range;
use std::ptr::NonNull;

/// A cache line, and the widest vector.
pub(crate) const ALIGN: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

/// Bytes that start on a cache line. Large blocks ask for huge pages: faulting in small ones costs
/// more than most kernels spend on filling them, and scattered reads miss the TLB.
pub(crate) struct Block {
    origin: Origin,
    pub(crate) start: NonNull<u8>,
    pub(crate) len: usize,
}

enum Origin {
    Heap {
        allocation: NonNull<u8>,
        layout: Layout,
    },
    #[cfg_attr(not(unix), allow(dead_code, reason = "only dropping it matters there"))]
    Pages(MmapMut),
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
        // The system's pages are zeros already, and cost nothing until they are touched.
        if contents == Contents::Zeros && len > HUGE_PAGE / 2 && cfg!(any(unix, windows)) {
            return Self::of_pages(len);
        }
        // Aligning by hand keeps to malloc's fast path.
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
        Ok(Self { origin: Origin::Heap { allocation, layout }, start, len })
    }

    fn of_pages(len: usize) -> Result<Self> {
        let whole = len.checked_next_multiple_of(HUGE_PAGE).ok_or_else(|| refused(len))?;
        let mut pages = MmapMut::map_anon(whole).map_err(|cause| refused(len).caused_by(cause))?;
        let start = NonNull::new(pages.as_mut_ptr()).ok_or_else(|| refused(len))?;
        // The last huge page is worth its waste only if half of it is used.
        ask_for_huge_pages(start, whole.min(len + HUGE_PAGE / 2));
        Ok(Self { origin: Origin::Pages(pages), start, len })
    }

    /// Gives the whole pages within `bytes` back to the system, where it takes them.
    ///
    /// # Safety
    ///
    /// Nothing may read those bytes again.
    #[cfg_attr(not(unix), allow(unused_variables))]
    pub(crate) unsafe fn release(&self, bytes: Range<usize>) {
        const LARGEST_PAGE: usize = 64 << 10;
        let start = bytes.start.next_multiple_of(LARGEST_PAGE);
        let len = bytes.end.min(self.len).saturating_sub(start) / LARGEST_PAGE * LARGEST_PAGE;
        #[cfg(unix)]
        if let (Origin::Pages(pages), 1..) = (&self.origin, len) {
            let advice = memmap2::UncheckedAdvice::DontNeed;
            // SAFETY: these pages lie within `bytes`, which the caller has given up.
            let _ = unsafe { pages.unchecked_advise_range(advice, start, len) };
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Origin::Heap { allocation, layout } = self.origin {
            // SAFETY: `new` allocated it with this layout.
            unsafe { alloc::dealloc(allocation.as_ptr(), layout) }
        }
    }
}

/// Only a hint: where the system declines, ordinary pages work too.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(start: NonNull<u8>, len: usize) {
    let skipped = len.min(start.addr().get().wrapping_neg() % HUGE_PAGE);
    let whole_pages = (len - skipped) / HUGE_PAGE * HUGE_PAGE;
    // SAFETY: the range lies within the block's memory, and the advice changes no contents.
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
    Error::new(ErrorKind::Limit, format!("there is not enough memory for {bytes} more bytes"))
}
