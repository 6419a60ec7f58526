//! One allocation for many columns of equal length.

use crate::{Error, ErrorKind, Result};
use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use bytemuck::Pod;
use pml_tensor::internal::memory::AlignedBuffer;

/// Zeroed columns that are filled in place and then become Arrow buffers without a copy.
pub(crate) struct ColumnArena<T>(AlignedBuffer<T>);

impl<T: Pod + ArrowNativeType> ColumnArena<T> {
    pub(crate) fn new(columns: usize, rows: usize) -> Result<Self> {
        AlignedBuffer::zeroed(columns.saturating_mul(rows)).map(Self).map_err(|cause| {
            let message =
                format!("there is not enough memory for {rows} rows of {columns} numbers");
            Error::new(ErrorKind::Limit, message).caused_by(cause)
        })
    }

    pub(crate) fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.0
    }

    /// All the columns in one buffer.
    pub(crate) fn freeze(self) -> ScalarBuffer<T> {
        self.into_parts(1).remove(0)
    }

    /// The `columns`, each of which gives its memory back when it is dropped.
    pub(crate) fn into_parts(self, columns: usize) -> Vec<ScalarBuffer<T>> {
        let parts = self.0.into_parts(columns).into_iter();
        parts.map(|part| Buffer::from(bytes::Bytes::from_owner(part)).into()).collect()
    }
}

/// Takes the first `len` items off `rest`, which the caller has sized to hold them.
pub(crate) fn split_off<'a, T>(rest: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    rest.split_off_mut(..len).expect("the arena was sized for every column")
}
