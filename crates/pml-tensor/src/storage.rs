//! The memory behind tensors.
#![allow(unsafe_code)]

use crate::block::{Block, Contents};
use crate::dtype::Stored;
use crate::layout::Layout;
use crate::{DType, Element, Result};
use std::any::Any;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering, fence};

/// Bytes that several tensors can keep alive.
pub type SharedBytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

/// Valid, aligned elements of `dtype` to read, at the positions of `layout`.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) dtype: DType,
    pub(crate) layout: &'a Layout,
}

/// `len` aligned elements of `dtype`, kept alive by `owner`.
///
/// They are valid once the tensor that made them is handed out. They are written only through a
/// `TensorMut`, which borrows the one tensor that refers to them.
pub(crate) struct Storage {
    pub(crate) start: NonNull<u8>,
    pub(crate) len: usize,
    pub(crate) dtype: DType,
    pub(crate) owner: Owner,
}

pub(crate) enum Owner {
    Block {
        _block: Block,
    },
    Vec {
        _values: Box<dyn Any + Send + Sync>,
    },
    Lent {
        _owner: Arc<dyn Any + Send + Sync>,
    },
    Bytes {
        _bytes: SharedBytes,
        mapped: bool,
    },
    /// `listed` is set while the arena holds a reference to this storage, to use it again.
    Arena {
        _block: Option<Arc<Block>>,
        listed: AtomicBool,
    },
}

// SAFETY: the pointer leads to plain data held by a `Send + Sync` owner; writes are exclusive.
unsafe impl Send for Storage {}
// SAFETY: as above.
unsafe impl Sync for Storage {}

// A boxed owner is only ever dropped, so a panic cannot leave it half changed. Forests and other
// types that promise unwind safety hold tensors.
impl RefUnwindSafe for Storage {}

impl Storage {
    /// `len` must be that of a layout, so that its size in bytes cannot overflow.
    pub(crate) fn allocate(dtype: DType, len: usize, contents: Contents) -> Result<Self> {
        let block = Block::new(len * dtype.size(), contents)?;
        Ok(Self { start: block.start, len, dtype, owner: Owner::Block { _block: block } })
    }

    pub(crate) fn owned<T: Element>(mut values: Vec<T>) -> Self {
        let start = NonNull::new(values.as_mut_ptr()).expect("a vector is never null").cast();
        let len = values.len();
        Self { start, len, dtype: T::DTYPE, owner: Owner::Vec { _values: Box::new(values) } }
    }

    pub(crate) fn lent<T: Element>(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Self {
        // Shared first, so that an owner that holds its elements inline no longer moves.
        let owner = Arc::new(owner);
        let values: &[T] = (*owner).as_ref();
        let start = NonNull::from(values).cast();
        let len = values.len();
        Self { start, len, dtype: T::DTYPE, owner: Owner::Lent { _owner: owner } }
    }

    /// `None` where the bytes are misaligned, or could hold something that is not a `bool`.
    pub(crate) fn over_bytes(
        dtype: DType,
        owner: &SharedBytes,
        range: Range<usize>,
        mapped: bool,
    ) -> Option<Self> {
        let bytes = (**owner).as_ref().get(range)?;
        let start = NonNull::from(bytes).cast::<u8>();
        let len = bytes.len() / dtype.size();
        let usable = dtype != DType::Bool && start.addr().get().is_multiple_of(dtype.size());
        let owner = Owner::Bytes { _bytes: owner.clone(), mapped };
        usable.then_some(Self { start, len, dtype, owner })
    }

    /// Whether the holder of this reference may write: nothing else can see the elements.
    pub(crate) fn is_exclusive(self: &mut Arc<Self>) -> bool {
        let references = Arc::strong_count(self);
        // Pairs with the release in the drop of any other reference, and of the arena's in
        // particular: the arena clears `listed` before it lets go.
        fence(Ordering::Acquire);
        match &self.owner {
            Owner::Block { .. } | Owner::Vec { .. } => references == 1,
            Owner::Arena { listed, .. } => {
                references == 1 + usize::from(listed.load(Ordering::Relaxed))
            }
            Owner::Lent { .. } | Owner::Bytes { .. } => false,
        }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: the elements are valid and have no padding, and `owner` keeps them.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len * self.dtype.size()) }
    }

    pub(crate) fn elements<T: Stored>(&self) -> Option<&[T]> {
        // SAFETY: the dtype says that the memory holds `len` values of `T`, and `owner` keeps it.
        (T::STORED_AS == self.dtype)
            .then(|| unsafe { std::slice::from_raw_parts(self.start.cast().as_ptr(), self.len) })
    }
}
