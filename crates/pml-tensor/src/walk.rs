//! Moving a stretch of a tensor's elements, in row-major order, to or from a flat buffer.
#![allow(unsafe_code)]

use crate::layout::{Layout, MAX_DIMS};
use crate::storage::{Source, Storage};
use std::marker::PhantomData;

/// The elements of one operand, known only by their size.
#[derive(Clone, Copy)]
pub(crate) struct Walk<'a> {
    pub(crate) base: *mut u8,
    pub(crate) size: usize,
    /// Coalesced, so its last axis is the longest evenly spaced run.
    pub(crate) layout: Layout,
    pub(crate) storage: PhantomData<&'a [u8]>,
}

// SAFETY: it is only an address; the unsafe methods state what concurrent use must keep to.
unsafe impl Sync for Walk<'_> {}

/// Evaluates `$body` with `$T` naming the unsigned integer of `$size` bytes.
macro_rules! with_word {
    ($size:expr, $T:ident => $body:expr) => {
        with_word!($size, $T => $body, 1: u8, 2: u16, 4: u32, _: u64)
    };
    ($size:expr, $T:ident => $body:expr, $($bytes:tt: $word:ty),*) => {
        match $size {
            $($bytes => {
                type $T = $word;
                $body
            })*
        }
    };
}
pub(crate) use with_word;

impl<'a> Walk<'a> {
    /// `layout` must be derived from that of `source`.
    pub(crate) fn reading(source: &Source<'a>, layout: &Layout) -> Self {
        let base = source.bytes.as_ptr().cast_mut();
        Self { base, size: source.dtype.size(), layout: layout.coalesced(), storage: PhantomData }
    }

    /// `storage` must be that of a mutable view, and `layout` derived from the view's.
    pub(crate) fn writing(storage: &'a Storage, layout: &Layout) -> Self {
        let base = storage.start.as_ptr();
        Self { base, size: storage.dtype.size(), layout: layout.coalesced(), storage: PhantomData }
    }

    /// The length and stride of the last axis.
    #[inline]
    pub(crate) fn run(&self) -> (usize, usize) {
        (self.layout.shape[self.layout.ndim - 1], self.layout.strides[self.layout.ndim - 1])
    }

    #[inline]
    pub(crate) fn address(&self, flat: usize) -> *mut u8 {
        self.base.wrapping_add(self.layout.position(flat) * self.size)
    }

    /// Copies elements `start..start + len` to `buffer`.
    ///
    /// # Safety
    ///
    /// They must exist and not be written meanwhile; `buffer` must be aligned room for them.
    pub(crate) unsafe fn gather(&self, start: usize, len: usize, buffer: *mut u8) {
        let stride = self.run().1;
        with_word!(self.size, T => self.for_each_run(start, len, |position, done, len| {
            // SAFETY: the run lies within the storage, and `done + len` within the buffer.
            unsafe {
                let from = self.base.cast::<T>().add(position);
                let to = buffer.cast::<T>().add(done);
                match stride {
                    0 => {
                        let value = from.read();
                        (0..len).for_each(|at| to.add(at).write(value));
                    }
                    1 if len > 4 => to.copy_from_nonoverlapping(from, len),
                    _ => (0..len).for_each(|at| to.add(at).write(from.add(at * stride).read())),
                }
            }
        }));
    }

    /// Copies `buffer` to elements `start..start + len`.
    ///
    /// # Safety
    ///
    /// They must exist, be writable and be this thread's alone; `buffer` must hold as many.
    pub(crate) unsafe fn scatter(&self, start: usize, len: usize, buffer: *const u8) {
        let stride = self.run().1;
        with_word!(self.size, T => self.for_each_run(start, len, |position, done, len| {
            // SAFETY: the run lies within the storage, and `done + len` within the buffer.
            unsafe {
                let to = self.base.cast::<T>().add(position);
                let from = buffer.cast::<T>().add(done);
                (0..len).for_each(|at| to.add(at * stride).write(from.add(at).read()));
            }
        }));
    }

    /// Calls `visit` with each run's storage position, the elements before it, and its length.
    #[inline(always)]
    fn for_each_run(&self, start: usize, len: usize, mut visit: impl FnMut(usize, usize, usize)) {
        let Layout { ndim, shape, strides, offset } = &self.layout;
        if len == 0 {
            return;
        } else if *ndim == 1 {
            return visit(offset + start * strides[0], 0, len);
        }
        let last = ndim - 1;
        let mut index = [0; MAX_DIMS];
        let mut rest = start;
        let mut row = *offset;
        for axis in (0..=last).rev() {
            (index[axis], rest) = (rest % shape[axis], rest / shape[axis]);
            row += if axis < last { index[axis] * strides[axis] } else { 0 };
        }
        let mut done = 0;
        let mut skipped = index[last];
        while done < len {
            let run = (shape[last] - skipped).min(len - done);
            visit(row + skipped * strides[last], done, run);
            (done, skipped) = (done + run, 0);
            for axis in (0..last).rev() {
                (index[axis], row) = (index[axis] + 1, row + strides[axis]);
                if index[axis] < shape[axis] {
                    break;
                }
                (index[axis], row) = (0, row - shape[axis] * strides[axis]);
            }
        }
    }
}
