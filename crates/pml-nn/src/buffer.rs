//! Floats that start on a cache line, since a vector load across two lines costs double.

use std::ops::{Deref, DerefMut};

/// The floats in a cache line.
pub(crate) const LINE: usize = 16;

#[derive(Debug, Default)]
pub(crate) struct Buffer {
    storage: Vec<f32>,
    start: usize,
    len: usize,
}

impl Buffer {
    pub(crate) fn zeros(len: usize) -> Self {
        let storage = vec![0.0f32; len + LINE];
        let start = storage.as_ptr().addr().wrapping_neg() / size_of::<f32>() % LINE;
        Self { storage, start, len }
    }

    pub(crate) fn copy_of(values: &[f32]) -> Self {
        let mut copy = Self::zeros(values.len());
        copy.copy_from_slice(values);
        copy
    }

    /// Sets the length. The values are kept unless it has to grow beyond its storage.
    pub(crate) fn sized(&mut self, len: usize) -> &mut [f32] {
        if self.start + len > self.storage.len() {
            *self = Self::zeros(len);
        }
        self.len = len;
        self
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
        &self.storage[self.start..][..self.len]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..][..self.len]
    }
}
