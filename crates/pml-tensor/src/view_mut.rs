//! Mutable views.

use crate::layout::{Layout, shape_error};
use crate::storage::Storage;
use crate::tensor::wrong_dtype;
use crate::{DType, Element, Index, IndexRange, Result, Tensor};
use std::fmt;

/// A borrowed part of a tensor, which is written in place.
///
/// ```
/// # use pml_tensor::{DType, Tensor};
/// let mut table = Tensor::zeros(&[2, 3], DType::I32)?;
/// table.view_mut()?.select(1, -1)?.assign(7)?;
/// assert_eq!(table.to_vec::<i32>()?, [0, 0, 7, 0, 0, 7]);
/// # Ok::<(), pml_tensor::Error>(())
/// ```
pub struct TensorMut<'a> {
    /// Nothing else can reach its elements for `'a`.
    pub(crate) storage: &'a Storage,
    /// Reaches no element twice.
    pub(crate) layout: Layout,
}

impl Tensor {
    /// A mutable view of the whole. Shared, lent, mapped or broadcast elements are copied first.
    ///
    /// # Errors
    /// If the copy finds no memory.
    pub fn view_mut(&mut self) -> Result<TensorMut<'_>> {
        if !self.storage.is_exclusive() || self.layout.repeats() {
            *self = self.copy()?;
        }
        Ok(TensorMut { storage: &self.storage, layout: self.layout })
    }

    /// Overwrites one element.
    ///
    /// # Errors
    /// If there is none at `index`, or it is of another type.
    pub fn set<T: Element>(&mut self, index: &[usize], value: T) -> Result<()> {
        self.view_mut()?.set(index, value)
    }
}

impl<'a> TensorMut<'a> {
    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.storage.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout.shape()
    }

    /// The same view for a shorter time, so that narrowing it does not use this one up.
    pub fn reborrow(&mut self) -> TensorMut<'_> {
        TensorMut { storage: self.storage, layout: self.layout }
    }

    /// As [`Tensor::slice`].
    ///
    /// # Errors
    /// In the same cases.
    pub fn slice(self, axis: impl Index, range: impl IndexRange) -> Result<Self> {
        self.slice_step(axis, range, 1)
    }

    /// As [`Tensor::slice_step`].
    ///
    /// # Errors
    /// In the same cases.
    pub fn slice_step(self, axis: impl Index, range: impl IndexRange, step: usize) -> Result<Self> {
        Ok(Self { layout: self.layout.slice(axis.signed(), range.bounds(), step)?, ..self })
    }

    /// As [`Tensor::select`].
    ///
    /// # Errors
    /// In the same cases.
    pub fn select(self, axis: impl Index, index: impl Index) -> Result<Self> {
        Ok(Self { layout: self.layout.select(axis.signed(), index.signed())?, ..self })
    }

    /// As [`Tensor::view`].
    ///
    /// # Errors
    /// In the same cases.
    pub fn view(self, shape: &[usize]) -> Result<Self> {
        Ok(Self { layout: self.layout.view(shape)?, ..self })
    }

    /// As [`Tensor::transpose`].
    ///
    /// # Errors
    /// In the same cases.
    pub fn transpose(self, first: impl Index, second: impl Index) -> Result<Self> {
        Ok(Self { layout: self.layout.transpose(first.signed(), second.signed())?, ..self })
    }

    /// As [`Tensor::permute`].
    ///
    /// # Errors
    /// In the same cases.
    pub fn permute(self, axes: &[usize]) -> Result<Self> {
        Ok(Self { layout: self.layout.permute(axes)?, ..self })
    }

    /// As [`Tensor::get`].
    ///
    /// # Errors
    /// In the same cases.
    pub fn get<T: Element>(&self, index: &[usize]) -> Result<T> {
        let elements = self.storage.elements().ok_or_else(|| wrong_dtype::<T>(self.dtype()))?;
        Ok(elements[self.layout.locate("get", index)?])
    }

    /// As [`Tensor::set`].
    ///
    /// # Errors
    /// In the same cases.
    pub fn set<T: Element>(&mut self, index: &[usize], value: T) -> Result<()> {
        let layout = Layout { offset: self.layout.locate("set", index)?, ..Layout::SCALAR };
        TensorMut { storage: self.storage, layout }.into_slice()?[0] = value;
        Ok(())
    }

    /// The elements in row-major order. Fails unless they are contiguous and of type `T`.
    ///
    /// # Errors
    /// In the same cases.
    #[allow(unsafe_code)]
    pub fn into_slice<T: Element>(self) -> Result<&'a mut [T]> {
        if T::DTYPE != self.dtype() {
            return Err(wrong_dtype::<T>(self.dtype()));
        }
        if !self.layout.is_contiguous() {
            let shape = self.shape();
            let strides = self.layout.strides();
            return Err(shape_error(format!("into_slice: {shape:?} has strides {strides:?}")));
        }
        let span = self.layout.span();
        let start = self.storage.start.cast::<T>().as_ptr();
        // SAFETY: the span lies within storage of type `T`, which is this view's alone for `'a`.
        Ok(unsafe { std::slice::from_raw_parts_mut(start.add(span.start), span.len()) })
    }
}

impl fmt::Debug for TensorMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TensorMut<{}>{:?}", self.dtype(), self.shape())
    }
}
