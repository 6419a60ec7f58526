//! Room for floats, which grows and is used again.

use pml_tensor::internal::memory::AlignedBuffer;
use std::ops::{Deref, DerefMut};

/// The floats in a cache line.
pub(crate) const LINE: usize = 16;

pub(crate) struct Buffer {
    storage: AlignedBuffer<f32>,
    len: usize,
}

impl Buffer {
    /// Like a `Vec`, it cannot report a lack of memory. Training checks its needs beforehand.
    pub(crate) fn zeros(len: usize) -> Self {
        Self { storage: AlignedBuffer::zeroed(len).unwrap_or_else(|error| panic!("{error}")), len }
    }

    pub(crate) fn copy_of(values: &[f32]) -> Self {
        let mut copy = Self::zeros(values.len());
        copy.copy_from_slice(values);
        copy
    }

    /// Sets the length. The values are kept unless it has to grow beyond its storage.
    pub(crate) fn sized(&mut self, len: usize) -> &mut [f32] {
        if len > self.storage.len() {
            *self = Self::zeros(len);
        }
        self.len = len;
        self
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self::zeros(0)
    }
}

impl std::fmt::Debug for Buffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self[..].fmt(f)
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        Self::copy_of(self)
    }
}

impl Deref for Buffer {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.storage[..self.len]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[..self.len]
    }
}
