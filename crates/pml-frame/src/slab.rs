//! One allocation for many columns of equal length.

use crate::{Error, ErrorKind, Result};
use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use bytemuck::Pod;
use memmap2::MmapMut;
use std::ops::Range;
use std::sync::Arc;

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
        let whole = bytes.checked_next_multiple_of(HUGE_PAGE).ok_or_else(refused)?;
        let memory = MmapMut::map_anon(whole).map_err(|cause| refused().caused_by(cause))?;
        // Only a hint: without huge pages the slab is slower, and as correct. The last one
        // would be partly wasted.
        #[cfg(target_os = "linux")]
        let _ = memory.advise_range(memmap2::Advice::HugePage, 0, bytes / HUGE_PAGE * HUGE_PAGE);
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

    /// The slab's `columns`, each of which gives its memory back when it is dropped.
    pub(crate) fn into_parts(mut self, columns: usize) -> Vec<ScalarBuffer<T>> {
        let rows = self.as_mut_slice().len() / columns.max(1);
        let Self::Large { memory, .. } = self else {
            let whole = self.freeze();
            return (0..columns).map(|at| whole.slice(at * rows, rows)).collect();
        };
        let (memory, size) = (Arc::new(memory), rows * size_of::<T>());
        let part = |at: usize| {
            let part = Part { memory: memory.clone(), bytes: at * size..(at + 1) * size };
            ScalarBuffer::new(Buffer::from(bytes::Bytes::from_owner(part)), 0, rows)
        };
        (0..columns).map(part).collect()
    }
}

/// The only owner of some bytes of a slab.
struct Part {
    memory: Arc<MmapMut>,
    bytes: Range<usize>,
}

impl AsRef<[u8]> for Part {
    fn as_ref(&self) -> &[u8] {
        &self.memory[self.bytes.clone()]
    }
}

#[cfg(unix)]
impl Drop for Part {
    #[allow(unsafe_code)]
    fn drop(&mut self) {
        const LARGEST_PAGE: usize = 64 << 10;
        let start = self.bytes.start.next_multiple_of(LARGEST_PAGE);
        let len = self.bytes.end.saturating_sub(start) / LARGEST_PAGE * LARGEST_PAGE;
        if len > 0 {
            let advice = memmap2::UncheckedAdvice::DontNeed;
            // SAFETY: these whole pages lie within this part, which nothing reads after its drop.
            let _ = unsafe { self.memory.unchecked_advise_range(advice, start, len) };
        }
    }
}

/// Takes the first `len` items off `rest`.
pub(crate) fn carve<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    let (first, others) = std::mem::take(rest).split_at_mut(len);
    *rest = others;
    first
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropping_a_part_leaves_its_neighbours_whole() {
        for rows in [0, 5, 300_001] {
            let mut slab = Slab::<u32>::new(3, rows).unwrap();
            slab.as_mut_slice().iter_mut().zip(1..).for_each(|(slot, value)| *slot = value);
            let mut parts = slab.into_parts(3);
            drop(parts.remove(1));
            for (part, first) in parts.iter().zip([1, 2 * rows as u32 + 1]) {
                assert!(part.iter().copied().eq(first..first + rows as u32));
            }
        }
    }
}
