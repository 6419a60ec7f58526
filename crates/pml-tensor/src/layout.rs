//! Where a tensor's elements lie in its storage.

use crate::index::{self, Bounds};
use crate::{Error, ErrorKind, Result};
use std::ops::Range;

pub(crate) const MAX_DIMS: usize = 8;

/// Shape, strides and offset, all in elements.
///
/// Every layout comes from `row_major` through the methods here, so it stays within its storage,
/// and two indices share a position only along an axis of stride 0.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub(crate) ndim: usize,
    pub(crate) shape: [usize; MAX_DIMS],
    pub(crate) strides: [usize; MAX_DIMS],
    pub(crate) offset: usize,
}

impl Layout {
    pub(crate) const SCALAR: Self =
        Self { ndim: 0, shape: [1; MAX_DIMS], strides: [0; MAX_DIMS], offset: 0 };

    pub(crate) fn row_major(shape: &[usize]) -> Result<Self> {
        let ndim = shape.len();
        if ndim > MAX_DIMS {
            let message = format!("shape {shape:?} has {ndim} dimensions; the most is {MAX_DIMS}");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let mut layout = Self { ndim, ..Self::SCALAR };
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
    pub(crate) fn span(&self) -> Range<usize> {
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

    /// Whether one stored element stands for several.
    pub(crate) fn repeats(&self) -> bool {
        self.axes().any(|(len, stride)| len > 1 && stride == 0)
    }

    fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> {
        self.shape().iter().copied().zip(self.strides().iter().copied())
    }

    fn push(&mut self, (len, stride): (usize, usize)) {
        (self.shape[self.ndim], self.strides[self.ndim]) = (len, stride);
        self.ndim += 1;
    }

    /// Only the given axes, in the given order.
    pub(crate) fn pick(&self, axes: impl IntoIterator<Item = usize>) -> Self {
        let mut picked = Self { offset: self.offset, ..Self::SCALAR };
        axes.into_iter().for_each(|axis| picked.push((self.shape[axis], self.strides[axis])));
        picked
    }

    pub(crate) fn without(&self, axis: usize) -> Self {
        self.pick((0..self.ndim).filter(|&other| other != axis))
    }

    /// The same positions in the same order, on as few axes as possible but at least one.
    pub(crate) fn coalesced(&self) -> Self {
        let mut merged = Self { offset: self.offset, ..Self::SCALAR };
        for (len, stride) in self.axes().filter(|&(len, _)| len != 1) {
            match merged.ndim.checked_sub(1) {
                Some(last) if merged.strides[last] == len * stride => {
                    (merged.shape[last], merged.strides[last]) = (merged.shape[last] * len, stride);
                }
                _ => merged.push((len, stride)),
            }
        }
        if merged.ndim == 0 {
            merged.push((1, 1));
        }
        merged
    }

    /// The storage position of the element that is `flat`-th in row-major order.
    #[inline]
    pub(crate) fn position(&self, mut flat: usize) -> usize {
        let mut position = self.offset;
        for axis in (1..self.ndim).rev() {
            position += flat % self.shape[axis] * self.strides[axis];
            flat /= self.shape[axis];
        }
        position + flat * self.strides[0]
    }

    /// The storage position of one element.
    pub(crate) fn locate(&self, op: &str, index: &[usize]) -> Result<usize> {
        if index.len() != self.ndim || index.iter().zip(self.shape()).any(|(at, len)| at >= len) {
            return Err(shape_error(format!("{op}: no element {index:?} in {:?}", self.shape())));
        }
        Ok(self.offset + index.iter().zip(self.strides()).map(|(at, s)| at * s).sum::<usize>())
    }

    /// An axis that may be counted from the end.
    pub(crate) fn axis(&self, op: &str, axis: i128) -> Result<usize> {
        index::below(axis, self.ndim)
            .ok_or_else(|| shape_error(format!("{op}: no axis {axis} in {:?}", self.shape())))
    }

    pub(crate) fn slice(&self, axis: i128, bounds: Bounds, step: usize) -> Result<Self> {
        let axis = self.axis("slice", axis)?;
        let shape = self.shape();
        let range = bounds.within(shape[axis]).ok_or_else(|| {
            shape_error(format!("slice: no {bounds} on axis {axis} of {shape:?}"))
        })?;
        if step == 0 {
            return Err(shape_error(format!("slice: the step on {shape:?} must be 1 or more")));
        }
        let mut sliced = self.narrow(axis, range);
        sliced.shape[axis] = sliced.shape[axis].div_ceil(step);
        if sliced.shape[axis] > 1 {
            sliced.strides[axis] *= step;
        }
        Ok(sliced)
    }

    pub(crate) fn narrow(&self, axis: usize, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.shape()[axis]);
        let mut narrowed = *self;
        narrowed.shape[axis] = range.len();
        if !range.is_empty() {
            narrowed.offset += range.start * self.strides[axis];
        }
        narrowed
    }

    pub(crate) fn select(&self, axis: i128, at: i128) -> Result<Self> {
        let axis = self.axis("select", axis)?;
        let shape = self.shape();
        let at = index::below(at, shape[axis]).ok_or_else(|| {
            shape_error(format!("select: no index {at} on axis {axis} of {shape:?}"))
        })?;
        Ok(self.narrow(axis, at..at + 1).without(axis))
    }

    pub(crate) fn transpose(&self, first: i128, second: i128) -> Result<Self> {
        let first = self.axis("transpose", first)?;
        let second = self.axis("transpose", second)?;
        let mut swapped = *self;
        swapped.shape.swap(first, second);
        swapped.strides.swap(first, second);
        Ok(swapped)
    }

    pub(crate) fn permute(&self, axes: &[usize]) -> Result<Self> {
        if axes.len() != self.ndim || !(0..self.ndim).all(|axis| axes.contains(&axis)) {
            let shape = self.shape();
            return Err(shape_error(format!("permute: {axes:?} must list each axis of {shape:?}")));
        }
        Ok(self.pick(axes.iter().copied()))
    }

    pub(crate) fn squeeze(&self, axis: i128) -> Result<Self> {
        let axis = self.axis("squeeze", axis)?;
        let shape = self.shape();
        if shape[axis] != 1 {
            return Err(shape_error(format!(
                "squeeze: axis {axis} of {shape:?} is not of length 1"
            )));
        }
        Ok(self.without(axis))
    }

    pub(crate) fn unsqueeze(&self, op: &str, axis: i128) -> Result<Self> {
        let shape = self.shape();
        let axis = index::below(axis, self.ndim + 1).ok_or_else(|| {
            shape_error(format!("{op}: no place {axis} for an axis in {shape:?}"))
        })?;
        if self.ndim == MAX_DIMS {
            return Err(shape_error(format!(
                "{op}: {shape:?} has the most dimensions, {MAX_DIMS}"
            )));
        }
        let mut longer = *self;
        longer.push((1, 1));
        longer.shape[axis..longer.ndim].rotate_right(1);
        longer.strides[axis..longer.ndim].rotate_right(1);
        Ok(longer)
    }

    /// Stretched to the shape of `target` by NumPy's rules.
    pub(crate) fn broadcast(&self, op: &str, target: &Self) -> Result<Self> {
        let refuse = || {
            shape_error(format!(
                "{op}: cannot broadcast {:?} to {:?}",
                self.shape(),
                target.shape()
            ))
        };
        let added = target.ndim.checked_sub(self.ndim).ok_or_else(refuse)?;
        let mut stretched = Self { strides: [0; MAX_DIMS], offset: self.offset, ..*target };
        for (axis, (len, stride)) in (added..).zip(self.axes()) {
            if len == target.shape[axis] {
                stretched.strides[axis] = stride;
            } else if len != 1 {
                return Err(refuse());
            }
        }
        Ok(stretched)
    }

    /// The row-major layout of the shape that both broadcast to.
    pub(crate) fn common(&self, op: &str, other: &Self) -> Result<Self> {
        let (long, short) = if self.ndim < other.ndim { (other, self) } else { (self, other) };
        let mut shape = long.shape;
        for (len, &short_len) in shape[long.ndim - short.ndim..].iter_mut().zip(short.shape()) {
            if *len == 1 {
                *len = short_len;
            } else if short_len != 1 && short_len != *len {
                return Err(mismatch(op, self.shape(), other.shape(), "do not broadcast together"));
            }
        }
        Self::row_major(&shape[..long.ndim]).map_err(|error| error.context(op))
    }

    /// The same elements under `shape`, or `None` if no strides give that.
    pub(crate) fn reshaped(&self, op: &str, shape: &[usize]) -> Result<Option<Self>> {
        let mut reshaped = Self::row_major(shape).map_err(|error| error.context(op))?;
        if reshaped.len() != self.len() {
            return Err(mismatch(op, self.shape(), shape, "differ in their number of elements"));
        }
        reshaped.offset = self.offset;
        if self.is_contiguous() {
            return Ok(Some(reshaped));
        }
        // Each evenly spaced run of the old layout has to split into whole new axes.
        let coalesced = self.coalesced();
        let mut runs = coalesced.axes().rev();
        let mut left = 1;
        let mut stride = 1;
        for (axis, &len) in shape.iter().enumerate().rev().filter(|&(_, &len)| len != 1) {
            if left == 1 {
                (left, stride) = runs.next().expect("both hold as many elements");
            }
            if !left.is_multiple_of(len) {
                return Ok(None);
            }
            reshaped.strides[axis] = stride;
            (left, stride) = (left / len, stride * len);
        }
        Ok(Some(reshaped))
    }

    pub(crate) fn view(&self, shape: &[usize]) -> Result<Self> {
        self.reshaped("view", shape)?.ok_or_else(|| {
            let from = self.shape();
            let strides = self.strides();
            shape_error(format!(
                "view: {from:?} with strides {strides:?} needs a copy to become {shape:?}; use reshape"
            ))
        })
    }
}

pub(crate) fn shape_error(message: String) -> Error {
    Error::new(ErrorKind::Shape, message)
}

pub(crate) fn mismatch(op: &str, first: &[usize], second: &[usize], fault: &str) -> Error {
    shape_error(format!("{op}: shapes {first:?} and {second:?} {fault}"))
}
