//! Views: new layouts over the same storage, which they keep alive.

use crate::layout::Layout;
use crate::{Index, IndexRange, Result, Tensor};

impl Tensor {
    /// The indices `range` of `axis`. Negative ones count from the end; a range that leaves the
    /// axis or runs backwards is an error.
    ///
    /// ```
    /// # use pml_tensor::Tensor;
    /// let digits = Tensor::arange(0, 10, 1)?;
    /// assert_eq!(digits.slice(0, -3..)?.to_vec::<i32>()?, [7, 8, 9]);
    /// assert_eq!(digits.slice_step(0, (1, -1), 3)?.to_vec::<i32>()?, [1, 4, 7]);
    /// # Ok::<(), pml_tensor::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the axis or an index is out of range.
    pub fn slice(&self, axis: impl Index, range: impl IndexRange) -> Result<Self> {
        self.slice_step(axis, range, 1)
    }

    /// Every `step`-th of the indices `range` of `axis`.
    ///
    /// # Errors
    /// If the axis or an index is out of range, or `step` is 0.
    pub fn slice_step(
        &self,
        axis: impl Index,
        range: impl IndexRange,
        step: usize,
    ) -> Result<Self> {
        Ok(self.with_layout(self.layout.slice(axis.signed(), range.bounds(), step)?))
    }

    /// One index of `axis`, with that axis removed.
    ///
    /// # Errors
    /// If the axis or an index is out of range.
    pub fn select(&self, axis: impl Index, index: impl Index) -> Result<Self> {
        Ok(self.with_layout(self.layout.select(axis.signed(), index.signed())?))
    }

    /// The same elements under another shape.
    ///
    /// # Errors
    /// Where that would need a copy.
    pub fn view(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.with_layout(self.layout.view(shape)?))
    }

    /// The same elements under another shape: a view where there is one, else a copy.
    ///
    /// # Errors
    /// If the shape has another number of elements.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        match self.layout.reshaped("reshape", shape)? {
            Some(layout) => Ok(self.with_layout(layout)),
            None => Ok(Self { layout: Layout::row_major(shape)?, ..self.copy()? }),
        }
    }

    /// The two axes swapped.
    ///
    /// # Errors
    /// If an axis is out of range.
    pub fn transpose(&self, first: impl Index, second: impl Index) -> Result<Self> {
        Ok(self.with_layout(self.layout.transpose(first.signed(), second.signed())?))
    }

    /// The axes in a new order: axis `i` of the view is axis `axes[i]` of this tensor.
    ///
    /// # Errors
    /// Unless each axis is named once.
    pub fn permute(&self, axes: &[usize]) -> Result<Self> {
        Ok(self.with_layout(self.layout.permute(axes)?))
    }

    /// Without `axis`, which must be of length 1.
    ///
    /// # Errors
    /// If there is no such axis, or it has another length.
    pub fn squeeze(&self, axis: impl Index) -> Result<Self> {
        Ok(self.with_layout(self.layout.squeeze(axis.signed())?))
    }

    /// With a new axis of length 1, which is `axis` of the view.
    ///
    /// # Errors
    /// If an axis is out of range.
    pub fn unsqueeze(&self, axis: impl Index) -> Result<Self> {
        Ok(self.with_layout(self.layout.unsqueeze("unsqueeze", axis.signed())?))
    }

    /// Repeated along new leading axes and axes of length 1, to fill `shape`.
    ///
    /// # Errors
    /// If the shapes do not broadcast.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.with_layout(self.layout.broadcast("broadcast_to", &Layout::row_major(shape)?)?))
    }

    /// `layout` must be derived from this tensor's own.
    pub(crate) fn with_layout(&self, layout: Layout) -> Self {
        Self { storage: self.storage.clone(), layout, is_view: true }
    }
}
