//! The tensor type: construction and access to its elements.

use crate::layout::Layout;
use crate::storage::Storage;
use crate::{DType, Element, Error, ErrorKind, Result};
use std::fmt;
use std::sync::Arc;

/// An array of up to 8 dimensions over shared storage.
///
/// Clones and views copy no elements. A write to shared storage copies it first, so it never
/// shows through another tensor.
#[derive(Clone)]
pub struct Tensor {
    pub(crate) storage: Arc<Storage>,
    pub(crate) layout: Layout,
}

impl Tensor {
    /// Takes over `values`, in row-major order. Fails if their count does not fit `shape`.
    pub fn from_vec<T: Element>(values: Vec<T>, shape: &[usize]) -> Result<Self> {
        Self::over(Storage::owned(values), shape)
    }

    /// Copies `values`, in row-major order. Fails if their count does not fit `shape`.
    pub fn from_slice<T: Element>(values: &[T], shape: &[usize]) -> Result<Self> {
        Self::from_vec(values.to_vec(), shape)
    }

    /// Reads the elements of another owner (an Arrow buffer, say) without copying them.
    pub fn from_owner<T: Element>(
        owner: impl AsRef<[T]> + Send + Sync + 'static,
        shape: &[usize],
    ) -> Result<Self> {
        Self::over(Storage::lent(owner), shape)
    }

    pub(crate) fn over(storage: Storage, shape: &[usize]) -> Result<Self> {
        let layout = Layout::row_major(shape)?;
        if layout.len() != storage.len() {
            let message = format!("{} values do not fill shape {shape:?}", storage.len());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(Self { storage: Arc::new(storage), layout })
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.storage.dtype()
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

    /// The elements in row-major order, if they are contiguous and of type `T`.
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        strided(self).filter(|_| self.is_contiguous())
    }

    /// The elements for writing. Shared, lent or strided elements are copied first.
    pub fn as_mut_slice<T: Element>(&mut self) -> Result<&mut [T]> {
        let unshared = Arc::get_mut(&mut self.storage).is_some_and(|storage| storage.is_writable());
        if !unshared || !self.is_contiguous() {
            *self = Self::from_vec(self.to_vec::<T>()?, self.shape())?;
        }
        let (span, dtype) = (self.layout.span(), self.dtype());
        let elements = Arc::get_mut(&mut self.storage).and_then(Storage::elements_mut);
        Ok(&mut elements.ok_or_else(|| wrong_dtype::<T>(dtype))?[span])
    }

    /// A copy of the elements in row-major order. Fails if they are not of type `T`.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        if let Some(values) = self.as_slice() {
            return Ok(values.to_vec());
        }
        let all = self.storage.elements::<T>().ok_or_else(|| wrong_dtype::<T>(self.dtype()))?;
        Ok(self.layout.positions().map(|position| all[position]).collect())
    }
}

/// The storage from a tensor's first element to its last, to be indexed by its strides.
pub fn strided<T: Element>(tensor: &Tensor) -> Option<&[T]> {
    Some(&tensor.storage.elements()?[tensor.layout.span()])
}

fn wrong_dtype<T: Element>(found: DType) -> Error {
    Error::new(ErrorKind::Shape, format!("the tensor holds {found}, not {}", T::DTYPE))
}

/// A tensor with one axis.
impl<T: Element> From<Vec<T>> for Tensor {
    fn from(values: Vec<T>) -> Self {
        let len = values.len();
        Self::from_vec(values, &[len]).expect("a vector fills its own length")
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor<{}>{:?}", self.dtype(), self.shape())
    }
}
