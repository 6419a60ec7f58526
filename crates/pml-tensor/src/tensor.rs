//! The tensor type, and access to its elements.

use crate::block::try_vec;
use crate::dtype::{Stored, with_type};
use crate::layout::{Layout, shape_error};
use crate::storage::{Owner, Source, Storage};
use crate::walk::Walk;
use crate::{DType, Element, Error, Result};
use std::fmt;
use std::sync::Arc;

/// An array of up to 8 dimensions over shared storage.
///
/// Clones and views copy no elements. A write to shared storage copies it first, so it never
/// shows through another tensor. `==` compares dtype, shape and values.
#[derive(Clone)]
#[doc(alias = "TensorEngine")]
pub struct Tensor {
    pub(crate) storage: Arc<Storage>,
    pub(crate) layout: Layout,
    pub(crate) is_view: bool,
}

impl Tensor {
    pub(crate) fn over(storage: Storage, shape: &[usize]) -> Result<Self> {
        let layout = Layout::row_major(shape)?;
        check_fills(storage.len, &layout)?;
        Ok(Self { storage: Arc::new(storage), layout, is_view: false })
    }

    pub(crate) fn source(&self) -> Source<'_> {
        Source { bytes: self.storage.bytes(), dtype: self.dtype(), layout: &self.layout }
    }

    pub(crate) fn walk(&self) -> Walk<'_> {
        Walk::reading(&self.source(), &self.layout)
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.storage.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The distance between neighbours along each axis, in elements.
    pub fn strides(&self) -> &[usize] {
        self.layout.strides()
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.layout.ndim
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.layout.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements lie side by side in row-major order.
    pub fn is_contiguous(&self) -> bool {
        self.layout.is_contiguous()
    }

    /// Whether the memory was allocated for this tensor (and its clones): it is not a view, in an
    /// arena, mapped or lent.
    pub fn owns_data(&self) -> bool {
        !self.is_view && matches!(self.storage.owner, Owner::Block { .. } | Owner::Vec { .. })
    }

    /// Whether it was made as a view of another tensor.
    pub fn is_view(&self) -> bool {
        self.is_view
    }

    /// Whether the elements lie in an [`Arena`](crate::Arena)'s block.
    pub fn is_in_arena(&self) -> bool {
        matches!(self.storage.owner, Owner::Arena { .. })
    }

    /// Whether the elements lie in a mapped file.
    pub fn is_mapped(&self) -> bool {
        matches!(self.storage.owner, Owner::Bytes { mapped: true, .. })
    }

    /// Whether both are clones or views of one tensor.
    pub fn shares_storage(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
    }

    /// The elements in row-major order, if they are contiguous and of type `T`.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        strided(self).filter(|_| self.is_contiguous())
    }

    /// The elements for writing. Shared, lent, mapped or strided elements are copied first.
    ///
    /// # Errors
    /// If they are not of type `T`, or the copy finds no memory.
    pub fn as_mut_slice<T: Element>(&mut self) -> Result<&mut [T]> {
        self.elements::<T>()?;
        if !self.is_contiguous() {
            *self = self.copy()?;
        }
        self.view_mut()?.into_slice()
    }

    /// A copy of the elements in row-major order.
    ///
    /// # Errors
    /// If they are not of type `T`.
    #[allow(unsafe_code)]
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.elements::<T>()?;
        let mut values = try_vec::<T>(self.len())?;
        // SAFETY: the vector has room for every element, they are of type `T`, and all are written.
        unsafe {
            self.walk().gather(0, self.len(), values.as_mut_ptr().cast());
            values.set_len(self.len());
        }
        Ok(values)
    }

    /// One element.
    ///
    /// # Errors
    /// If there is none at `index`, or it is not of type `T`.
    pub fn get<T: Element>(&self, index: &[usize]) -> Result<T> {
        Ok(self.elements()?[self.layout.locate("get", index)?])
    }

    /// The only element, of a tensor of any number of axes.
    ///
    /// # Errors
    /// Unless there is exactly one, of type `T`.
    pub fn item<T: Element>(&self) -> Result<T> {
        match self.len() {
            1 => Ok(self.elements()?[self.layout.offset]),
            _ => Err(shape_error(format!("item: {:?} is not one element", self.shape()))),
        }
    }

    /// The whole storage.
    fn elements<T: Element>(&self) -> Result<&[T]> {
        self.storage.elements().ok_or_else(|| wrong_dtype::<T>(self.dtype()))
    }
}

/// The storage from a tensor's first element to its last, to be indexed by its strides.
pub fn strided<T: Element>(tensor: &Tensor) -> Option<&[T]> {
    Some(&tensor.storage.elements()?[tensor.layout.span()])
}

pub(crate) fn check_fills(len: usize, layout: &Layout) -> Result<()> {
    if layout.len() != len {
        return Err(shape_error(format!("{len} values do not fill shape {:?}", layout.shape())));
    }
    Ok(())
}

pub(crate) fn wrong_dtype<T: Element>(found: DType) -> Error {
    shape_error(format!("the tensor holds {found}, not {}", T::DTYPE))
}

impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        fn values<T: Stored>(tensor: &Tensor) -> impl Iterator<Item = T> {
            let all = tensor.storage.elements::<T>();
            let layout = tensor.layout.coalesced();
            (0..layout.len()).filter_map(move |flat| Some(all?[layout.position(flat)]))
        }
        (self.dtype(), self.shape()) == (other.dtype(), other.shape())
            && with_type!(self.dtype(), T => values::<T>(self).eq(values::<T>(other)))
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor<{}>{:?}", self.dtype(), self.shape())
    }
}
