//! The axes of a reduction.

use crate::layout::{MAX_DIMS, shape_error};
use crate::{Index, Result, Tensor};
use std::ops::RangeFull;

/// The axes that a reduction removes: `..` for all, one [`Index`], or an array or slice of them.
///
/// ```
/// # use pml_tensor::{Axes, DType, Tensor};
/// let cube = Tensor::ones(&[2, 3, 4], DType::F32)?;
/// assert_eq!(cube.sum(..)?.item::<f32>()?, 24.0);
/// assert_eq!(cube.sum([0, 2])?.shape(), [3]);
/// assert_eq!(cube.sum(Axes::kept(-1))?.shape(), [2, 3, 1]);
/// # Ok::<(), pml_tensor::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Axes {
    /// `None` for all.
    listed: Option<Vec<i128>>,
    keep: bool,
}

impl Axes {
    /// Leaves the axes in the result with length 1, so that it broadcasts against the input.
    pub fn kept(axes: impl Into<Self>) -> Self {
        Self { keep: true, ..axes.into() }
    }
}

impl From<RangeFull> for Axes {
    fn from(_: RangeFull) -> Self {
        Self { listed: None, keep: false }
    }
}

impl<I: Index> From<I> for Axes {
    fn from(axis: I) -> Self {
        [axis].into()
    }
}

impl<I: Index, const N: usize> From<[I; N]> for Axes {
    fn from(axes: [I; N]) -> Self {
        axes.as_slice().into()
    }
}

impl<I: Index> From<&[I]> for Axes {
    fn from(axes: &[I]) -> Self {
        Self { listed: Some(axes.iter().map(|axis| axis.signed()).collect()), keep: false }
    }
}

/// A tensor laid out for a reduction: contiguous `[outer, len, inner]`, reduced along `len`.
///
/// The arrangement depends on the shape alone, so strides never change the order of a sum.
pub(crate) struct Lanes {
    pub(crate) values: Tensor,
    pub(crate) outer: usize,
    pub(crate) len: usize,
    pub(crate) inner: usize,
    /// The shape of the result.
    pub(crate) shape: Vec<usize>,
}

impl Lanes {
    pub(crate) fn new(op: &str, tensor: &Tensor, axes: &Axes) -> Result<Self> {
        let shape = tensor.shape();
        let mut is_reduced = [axes.listed.is_none(); MAX_DIMS];
        for &axis in axes.listed.iter().flatten() {
            if std::mem::replace(&mut is_reduced[tensor.layout.axis(op, axis)?], true) {
                return Err(shape_error(format!("{op}: axis {axis} of {shape:?} is listed twice")));
            }
        }
        let (reduced, kept): (Vec<_>, Vec<_>) = (0..shape.len()).partition(|&a| is_reduced[a]);
        let count = |axes: &[usize]| axes.iter().map(|&axis| shape[axis]).product();
        // Axes that are not neighbours are brought together behind the others.
        let are_neighbours = reduced.windows(2).all(|pair| pair[0] + 1 == pair[1]);
        let before = reduced.first().filter(|_| are_neighbours).map_or(kept.len(), |&first| first);
        let (outer, inner) = kept.split_at(before);
        let order = outer.iter().chain(&reduced).chain(inner).copied();
        let remains =
            |axis: usize| if is_reduced[axis] { axes.keep.then_some(1) } else { Some(shape[axis]) };
        Ok(Self {
            values: tensor.with_layout(tensor.layout.pick(order)).contiguous()?,
            outer: count(outer),
            len: count(&reduced),
            inner: count(inner),
            shape: (0..shape.len()).filter_map(remains).collect(),
        })
    }
}
