//! The memory behind tensors.
#![allow(unsafe_code)]

use crate::bytes::SharedBytes;
use crate::{DType, Element};
use std::any::Any;
use std::ops::Range;
use std::ptr::NonNull;

/// `len` valid, aligned elements of `dtype`, kept alive by `_owner`.
pub(crate) struct Storage {
    start: NonNull<u8>,
    len: usize,
    dtype: DType,
    writable: bool,
    _owner: Box<dyn Any + Send + Sync>,
}

// SAFETY: the pointer leads to plain data held by a `Send + Sync` owner; writes need `&mut self`.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

impl Storage {
    pub(crate) fn owned<T: Element>(mut values: Vec<T>) -> Self {
        let (start, len) = (NonNull::from(values.as_mut_slice()).cast(), values.len());
        Self { start, len, dtype: T::DTYPE, writable: true, _owner: Box::new(values) }
    }

    pub(crate) fn lent<T: Element>(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Self {
        // Shared first, so that an owner that holds its elements inline no longer moves.
        let owner = std::sync::Arc::new(owner);
        let values: &[T] = (*owner).as_ref();
        let (start, len) = (NonNull::from(values).cast(), values.len());
        Self { start, len, dtype: T::DTYPE, writable: false, _owner: Box::new(owner) }
    }

    /// `None` where the bytes are misaligned, or could hold something that is not a `bool`.
    pub(crate) fn over_bytes(
        dtype: DType,
        owner: SharedBytes,
        range: Range<usize>,
    ) -> Option<Self> {
        let bytes = (*owner).as_ref().get(range)?;
        let (start, len) = (NonNull::from(bytes).cast::<u8>(), bytes.len() / dtype.size());
        let usable = dtype != DType::Bool && start.addr().get().is_multiple_of(dtype.size());
        usable.then(|| Self { start, len, dtype, writable: false, _owner: Box::new(owner) })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: the elements are initialised and have no padding.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len * self.dtype.size()) }
    }

    pub(crate) fn dtype(&self) -> DType {
        self.dtype
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.writable
    }

    pub(crate) fn elements<T: Element>(&self) -> Option<&[T]> {
        // SAFETY: the dtype says that the memory holds `len` values of `T`, and `_owner` keeps it.
        (T::DTYPE == self.dtype)
            .then(|| unsafe { std::slice::from_raw_parts(self.start.cast().as_ptr(), self.len) })
    }

    pub(crate) fn elements_mut<T: Element>(&mut self) -> Option<&mut [T]> {
        // SAFETY: as in `elements`; writable memory is reachable only through this `&mut self`.
        (T::DTYPE == self.dtype && self.writable).then(|| unsafe {
            std::slice::from_raw_parts_mut(self.start.cast().as_ptr(), self.len)
        })
    }
}
