//! One allocation for many columns of equal length.

use crate::{Error, ErrorKind, Result};
use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use bytemuck::Pod;
use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;

/// Zeroed memory. Large slabs ask for huge pages: faulting in small ones costs about as much as
/// parsing the numbers that fill them.
pub(crate) enum Slab<T> {
    Small(Vec<T>),
    Large { memory: MmapMut, len: usize },
}

impl<T: Pod + ArrowNativeType> Slab<T> {
    pub(crate) fn new(columns: usize, rows: usize) -> Result<Self> {
        let refused = || {
            let message =
                format!("there is not enough memory for {rows} rows of {columns} numbers");
            Error::new(ErrorKind::Limit, message)
        };
        let len = columns.checked_mul(rows).ok_or_else(refused)?;
        let bytes = len.checked_mul(size_of::<T>()).ok_or_else(refused)?;
        if bytes < HUGE_PAGE {
            return Ok(Self::Small(vec![T::zeroed(); len]));
        }
        let bytes = bytes.checked_next_multiple_of(HUGE_PAGE).ok_or_else(refused)?;
        let memory = MmapMut::map_anon(bytes).map_err(|cause| refused().caused_by(cause))?;
        // Only a hint: without huge pages the slab is slower, and as correct.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self::Large { memory, len })
    }

    pub(crate) fn as_mut_slice(&mut self) -> &mut [T] {
        match self {
            Self::Small(values) => values,
            Self::Large { memory, len } => &mut bytemuck::cast_slice_mut(memory)[..*len],
        }
    }

    pub(crate) fn freeze(self) -> ScalarBuffer<T> {
        match self {
            Self::Small(values) => values.into(),
            Self::Large { memory, len } => {
                ScalarBuffer::new(Buffer::from(bytes::Bytes::from_owner(memory)), 0, len)
            }
        }
    }
}

/// Takes the first `len` items off `rest`.
pub(crate) fn carve<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    let (first, others) = std::mem::take(rest).split_at_mut(len);
    *rest = others;
    first
}
