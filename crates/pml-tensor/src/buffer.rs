//! Arrays of plain numbers for the kernels of every crate.
#![allow(unsafe_code)]

use crate::Result;
use crate::block::{ALIGN, Block, Contents};
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range};
use std::slice;
use std::sync::Arc;

/// An array that starts on a cache line, since a vector load across two lines costs double.
pub struct AlignedBuffer<T> {
    block: Block,
    element: PhantomData<T>,
}

impl<T: Pod> AlignedBuffer<T> {
    /// `len` zeros.
    ///
    /// # Errors
    ///
    /// If the memory cannot be had.
    pub fn zeroed(len: usize) -> Result<Self> {
        const { assert!(size_of::<T>() > 0 && align_of::<T>() <= ALIGN) };
        let block = Block::new(len.saturating_mul(size_of::<T>()), Contents::Zeros)?;
        Ok(Self { block, element: PhantomData })
    }

    /// `count` parts of equal length, each of which gives its memory back when it is dropped.
    pub fn into_parts(self, count: usize) -> Vec<BufferPart> {
        let size = self.len() / count.max(1) * size_of::<T>();
        let block = Arc::new(self.block);
        let part =
            |at: usize| BufferPart { block: block.clone(), bytes: at * size..(at + 1) * size };
        (0..count).map(part).collect()
    }
}

impl<T: Pod> Deref for AlignedBuffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let len = self.block.len / size_of::<T>();
        // SAFETY: the block is aligned for `T` and initialised, and any bytes are a valid `T`.
        unsafe { slice::from_raw_parts(self.block.start.cast().as_ptr(), len) }
    }
}

impl<T: Pod> DerefMut for AlignedBuffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let len = self.block.len / size_of::<T>();
        // SAFETY: as in `deref`, and the block is this buffer's alone.
        unsafe { slice::from_raw_parts_mut(self.block.start.cast().as_ptr(), len) }
    }
}

/// The only owner of some bytes of an [`AlignedBuffer`].
pub struct BufferPart {
    block: Arc<Block>,
    bytes: Range<usize>,
}

impl AsRef<[u8]> for BufferPart {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the range lies within the block, is initialised, and is never written again.
        unsafe {
            slice::from_raw_parts(self.block.start.add(self.bytes.start).as_ptr(), self.bytes.len())
        }
    }
}

impl Drop for BufferPart {
    fn drop(&mut self) {
        // SAFETY: no other part has these bytes, and this one is gone.
        unsafe { self.block.release(self.bytes.clone()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropping_a_part_leaves_its_neighbours_whole() {
        for len in [0, 5, 300_001] {
            let mut buffer = AlignedBuffer::<u32>::zeroed(3 * len).unwrap();
            assert!(
                buffer.as_ptr().addr().is_multiple_of(ALIGN)
                    && buffer.iter().all(|&value| value == 0)
            );
            buffer.iter_mut().zip(1..).for_each(|(slot, value)| *slot = value);
            let mut parts = buffer.into_parts(3);
            drop(parts.remove(1));
            for (part, first) in parts.iter().zip([1, 2 * len as u32 + 1]) {
                let values: &[u32] = bytemuck::cast_slice(part.as_ref());
                assert!(values.iter().copied().eq(first..first + len as u32));
            }
        }
    }
}
