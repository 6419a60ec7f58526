//! Large zeroed arrays on huge pages, which spare scattered reads most of their TLB misses.

use bytemuck::Pod;
use memmap2::MmapMut;
use pml_model::{Error, ErrorKind, Result};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

const HUGE_PAGE: usize = 2 << 20;

/// A page-aligned array that starts as zeros.
pub(crate) struct Buffer<T> {
    pages: MmapMut,
    bytes: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let whole = bytes.checked_next_multiple_of(HUGE_PAGE).filter(|_| bytes > HUGE_PAGE / 2);
        let pages = MmapMut::map_anon(whole.unwrap_or(bytes.max(1))).map_err(|cause| {
            let message = format!("cannot get {} MB of memory for training: {cause}", bytes >> 20);
            Error::new(ErrorKind::Limit, message)
        })?;
        // Only advice: where the system declines, ordinary pages work too.
        #[cfg(target_os = "linux")]
        let _ = whole.map(|_| pages.advise(memmap2::Advice::HugePage));
        Ok(Self { pages, bytes, element: PhantomData })
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.pages[..self.bytes])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.pages[..self.bytes])
    }
}

/// Cuts a matrix of `stride`-long lines into bands of `width` positions: one slice of each line.
pub(crate) fn bands<T>(matrix: &mut [T], stride: usize, width: usize) -> Vec<Vec<&mut [T]>> {
    let mut bands: Vec<Vec<&mut [T]>> = (0..stride.div_ceil(width)).map(|_| Vec::new()).collect();
    for line in matrix.chunks_exact_mut(stride) {
        bands.iter_mut().zip(line.chunks_mut(width)).for_each(|(band, part)| band.push(part));
    }
    bands
}
