//! Ending with an error, instead of Rust's abort, when memory runs out.
#![allow(unsafe_code)]

use crate::signals;
use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

#[global_allocator]
static ALLOCATOR: ExitOnFailure = ExitOnFailure;

/// The system's allocator, but a refusal ends the command.
struct ExitOnFailure;

// SAFETY: every call goes on to the system's allocator, and none unwinds.
unsafe impl GlobalAlloc for ExitOnFailure {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise.
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promise.
        granted(unsafe { System.realloc(start, layout, size) }, size)
    }

    #[inline]
    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(start, layout) }
    }
}

#[inline]
fn granted(start: *mut u8, bytes: usize) -> *mut u8 {
    if start.is_null() { out_of_memory(bytes) } else { start }
}

/// It allocates nothing.
#[cold]
fn out_of_memory(bytes: usize) -> ! {
    // Held to the end, so that of several threads that fail only one says so.
    let mut stderr = std::io::stderr().lock();
    let _ = writeln!(
        stderr,
        "error: out of memory: the system refused {bytes} more bytes; make the job smaller, or \
         give the process more memory"
    );
    signals::exit_at_once(1)
}
