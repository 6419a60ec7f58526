//! Where a tensor's elements lie in its storage.

use crate::{Error, ErrorKind, Result};

pub(crate) const MAX_DIMS: usize = 8;

/// Shape, strides and offset, all in elements.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub(crate) ndim: usize,
    pub(crate) shape: [usize; MAX_DIMS],
    pub(crate) strides: [usize; MAX_DIMS],
    pub(crate) offset: usize,
}

impl Layout {
    pub(crate) fn row_major(shape: &[usize]) -> Result<Self> {
        let ndim = shape.len();
        if ndim > MAX_DIMS {
            let message = format!("shape {shape:?} has {ndim} dimensions; the most is {MAX_DIMS}");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let mut layout = Self { ndim, shape: [1; MAX_DIMS], strides: [0; MAX_DIMS], offset: 0 };
        let mut stride = 1usize;
        for (axis, &len) in shape.iter().enumerate().rev() {
            (layout.shape[axis], layout.strides[axis]) = (len, stride);
            // The bound leaves room to multiply by the widest element's size.
            stride = (stride.checked_mul(len.max(1)).filter(|&n| n <= isize::MAX as usize / 8))
                .ok_or_else(|| {
                    Error::new(ErrorKind::Limit, format!("shape {shape:?} is too large"))
                })?;
        }
        Ok(layout)
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape[..self.ndim]
    }

    pub(crate) fn strides(&self) -> &[usize] {
        &self.strides[..self.ndim]
    }

    pub(crate) fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// The part of the storage from the first element to the last.
    pub(crate) fn span(&self) -> std::ops::Range<usize> {
        if self.len() == 0 {
            return 0..0;
        }
        let axes = self.shape().iter().zip(self.strides());
        self.offset..self.offset + 1 + axes.map(|(len, stride)| (len - 1) * stride).sum::<usize>()
    }

    pub(crate) fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        self.len() == 0
            || self.shape().iter().zip(self.strides()).rev().all(|(&len, &stride)| {
                let fits = len == 1 || stride == expected;
                expected *= len;
                fits
            })
    }

    /// Storage positions in logical row-major order.
    pub(crate) fn positions(self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(move |mut rest| {
            (0..self.ndim).rev().fold(self.offset, |position, axis| {
                let index = rest % self.shape[axis];
                rest /= self.shape[axis];
                position + index * self.strides[axis]
            })
        })
    }
}
