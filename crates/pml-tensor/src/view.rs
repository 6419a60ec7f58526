//! Views: new layouts over the same storage.

use crate::layout::Layout;
use crate::{Error, ErrorKind, Result, Tensor};
use std::ops::Range;

impl Tensor {
    /// The indices `range` of `axis`.
    pub fn slice(&self, axis: usize, range: Range<usize>) -> Result<Self> {
        if axis >= self.ndim() || range.start > range.end || range.end > self.shape()[axis] {
            let message = format!("slice: no {range:?} on axis {axis} of {:?}", self.shape());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let mut view = self.clone();
        view.layout.shape[axis] = range.len();
        view.layout.offset += range.start * view.layout.strides[axis];
        Ok(view)
    }

    /// One index of `axis`, with that axis removed.
    pub fn select(&self, axis: usize, index: usize) -> Result<Self> {
        let mut view = self.slice(axis, index..index.saturating_add(1))?;
        view.layout.shape.copy_within(axis + 1.., axis);
        view.layout.strides.copy_within(axis + 1.., axis);
        view.layout.ndim -= 1;
        Ok(view)
    }

    /// The same elements under another shape. Fails where that would need a copy.
    pub fn view(&self, shape: &[usize]) -> Result<Self> {
        let layout = Layout { offset: self.layout.offset, ..Layout::row_major(shape)? };
        if layout.len() != self.len() || !self.is_contiguous() {
            let message = format!("view: cannot see {:?} as {shape:?}", self.shape());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        Ok(Self { storage: self.storage.clone(), layout })
    }
}
