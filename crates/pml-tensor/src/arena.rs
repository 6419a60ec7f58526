//! Tensors that are carved from one block and released together.

use crate::block::{ALIGN, Block, Contents};
use crate::layout::Layout;
use crate::storage::{Owner, Storage};
use crate::{DType, Element, Operand, Result, Tensor, TensorMut};
use std::fmt;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Hands out tensors from one block, so that a loop allocates nothing once it is warm.
///
/// The block grows to what a round needs. A tensor that is still alive at a [`reset`](Self::reset)
/// stays valid: it keeps the old block, and the arena takes a new one.
///
/// ```
/// use pml_tensor::{Arena, DType};
///
/// let mut arena = Arena::new();
/// for round in 0..3 {
///     arena.reset();
///     let mut scratch = arena.zeros(&[64, 10], DType::F32)?;
///     scratch.assign(round)?;
///     assert!(scratch.is_in_arena());
/// }
/// # Ok::<(), pml_tensor::Error>(())
/// ```
#[derive(Default)]
pub struct Arena {
    block: Option<Arc<Block>>,
    /// The bytes handed out from `block`.
    offset: usize,
    /// The bytes handed out since the last reset, from any block.
    used: usize,
    /// The size of the next block.
    capacity: usize,
    /// The storage headers of this round's tensors, and spare ones from earlier rounds.
    handed_out: Vec<Arc<Storage>>,
    spare: Vec<Arc<Storage>>,
}

impl Arena {
    /// An arena that allocates when it is first used.
    pub fn new() -> Self {
        Self::default()
    }

    /// An arena whose first block has `bytes` bytes.
    ///
    /// # Errors
    /// If the memory cannot be had.
    pub fn with_capacity(bytes: usize) -> Result<Self> {
        let mut arena = Self::new();
        (arena.block, arena.capacity) =
            (Some(Arc::new(Block::new(bytes, Contents::Uninit)?)), bytes);
        Ok(arena)
    }

    /// The bytes handed out since the last reset. Each tensor is rounded up to 64.
    pub fn used(&self) -> usize {
        self.used
    }

    /// The bytes that a round can use before the arena grows.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// A tensor of zeros.
    ///
    /// # Errors
    /// If the shape is too large, or the memory cannot be had.
    #[allow(unsafe_code)]
    pub fn zeros(&mut self, shape: &[usize], dtype: DType) -> Result<Tensor> {
        let tensor = self.carve(shape, dtype)?;
        // SAFETY: these bytes were just carved for this tensor alone; zero is valid in every dtype.
        unsafe { tensor.storage.start.write_bytes(0, tensor.len() * dtype.size()) };
        Ok(tensor)
    }

    /// A tensor with `value` everywhere.
    ///
    /// # Errors
    /// If the shape is too large, or the memory cannot be had.
    pub fn full<T: Element>(&mut self, shape: &[usize], value: T) -> Result<Tensor> {
        self.assigned(shape, T::DTYPE, value)
    }

    /// A contiguous copy of `source`.
    ///
    /// # Errors
    /// If the shape is too large, or the memory cannot be had.
    pub fn copy(&mut self, source: &Tensor) -> Result<Tensor> {
        self.assigned(source.shape(), source.dtype(), source)
    }

    /// Starts a new round, which uses the memory of the tensors that have been dropped.
    pub fn reset(&mut self) {
        self.release();
        self.capacity = self.capacity.max(self.used);
        let is_free = |block: &mut Arc<Block>| Arc::get_mut(block).is_some();
        self.block.take_if(|block| block.len < self.capacity || !is_free(block));
        (self.offset, self.used) = (0, 0);
    }

    fn release(&mut self) {
        for mut header in self.handed_out.drain(..) {
            if let Some(unused) = Arc::get_mut(&mut header) {
                *unused = vacant();
                self.spare.push(header);
            } else if let Owner::Arena { listed, .. } = &header.owner {
                listed.store(false, Ordering::Relaxed);
            }
        }
    }

    fn assigned(&mut self, shape: &[usize], dtype: DType, values: impl Operand) -> Result<Tensor> {
        let tensor = self.carve(shape, dtype)?;
        TensorMut { storage: &tensor.storage, layout: tensor.layout }.assign(values)?;
        Ok(tensor)
    }

    /// The elements are not initialised: the callers above write them all.
    fn carve(&mut self, shape: &[usize], dtype: DType) -> Result<Tensor> {
        let layout = Layout::row_major(shape)?;
        let bytes = (layout.len() * dtype.size()).next_multiple_of(ALIGN);
        let block = match &self.block {
            Some(block) if bytes <= block.len - self.offset => block.clone(),
            _ => {
                let len = self.capacity.max(self.used).max(bytes);
                let block = Arc::new(Block::new(len, Contents::Uninit)?);
                (self.offset, self.capacity) = (0, len);
                self.block.insert(block).clone()
            }
        };
        let start = block.start.map_addr(|address| address.saturating_add(self.offset));
        (self.offset, self.used) = (self.offset + bytes, self.used.saturating_add(bytes));
        let owner = Owner::Arena { _block: Some(block), listed: AtomicBool::new(true) };
        let mut storage = self.spare.pop().unwrap_or_else(|| Arc::new(vacant()));
        let header = Arc::get_mut(&mut storage).expect("a spare header is not shared");
        *header = Storage { start, len: layout.len(), dtype, owner };
        self.handed_out.push(storage.clone());
        Ok(Tensor { storage, layout, is_view: false })
    }
}

fn vacant() -> Storage {
    let owner = Owner::Arena { _block: None, listed: AtomicBool::new(false) };
    Storage { start: NonNull::dangling(), len: 0, dtype: DType::U8, owner }
}

impl Drop for Arena {
    fn drop(&mut self) {
        self.release();
    }
}

impl fmt::Debug for Arena {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arena").field("used", &self.used).field("capacity", &self.capacity).finish()
    }
}
