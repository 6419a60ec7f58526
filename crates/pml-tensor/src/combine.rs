//! Copies that join tensors or pick from one.
#![allow(unsafe_code)]

use crate::block::try_vec;
use crate::layout::{Layout, mismatch, shape_error};
use crate::operand::Argument;
use crate::tasks::PARALLEL_WORK;
use crate::tasks::for_each_task;
use crate::walk::{Walk, with_word};
use crate::{Index, Result, Tensor, TensorMut};
use std::borrow::Borrow;

/// The elements that one task of `take` copies.
const TASK_LEN: usize = 1 << 13;
/// How many rows ahead `take` asks the memory for.
const LOOKAHEAD: usize = 8;

impl Tensor {
    /// The tensors end to end along `axis`. They must agree in dtype and in every other axis.
    ///
    /// # Errors
    /// If there is no tensor, they do not agree, or there is no such axis.
    pub fn concatenate(tensors: &[impl Borrow<Self>], axis: impl Index) -> Result<Self> {
        let tensors: Vec<Self> = tensors.iter().map(|tensor| tensor.borrow().clone()).collect();
        join("concatenate", &tensors, axis.signed())
    }

    /// The tensors side by side along a new `axis`. They must agree in dtype and shape.
    ///
    /// # Errors
    /// If there is no tensor, they do not agree, or there is no such axis.
    pub fn stack(tensors: &[impl Borrow<Self>], axis: impl Index) -> Result<Self> {
        let mut parts = Vec::with_capacity(tensors.len());
        for tensor in tensors.iter().map(Borrow::borrow) {
            let first = tensors[0].borrow().shape();
            if tensor.shape() != first {
                return Err(mismatch("stack", first, tensor.shape(), "differ"));
            }
            parts.push(tensor.with_layout(tensor.layout.unsqueeze("stack", axis.signed())?));
        }
        join("stack", &parts, axis.signed())
    }

    /// A copy of the given rows (indices of the first axis), in the given order.
    ///
    /// # Errors
    /// If the axis or an index is out of range.
    pub fn take_rows(&self, rows: &[usize]) -> Result<Self> {
        self.take(0, rows)
    }

    /// A copy of the given indices of `axis`, in the given order. They may repeat.
    ///
    /// # Errors
    /// If the axis or an index is out of range.
    pub fn take(&self, axis: impl Index, indices: &[usize]) -> Result<Self> {
        take(self, self.layout.axis("take", axis.signed())?, indices)
    }

    /// A copy with `axis` reversed.
    ///
    /// # Errors
    /// If there is no such axis.
    pub fn flip(&self, axis: impl Index) -> Result<Self> {
        let axis = self.layout.axis("flip", axis.signed())?;
        let mut indices = try_vec(self.shape()[axis])?;
        indices.extend((0..self.shape()[axis]).rev());
        take(self, axis, &indices)
    }

    /// NumPy's `self[mask]`: a `bool` mask has the shape of the leading axes, and those become one
    /// axis of the entries where it is true.
    ///
    /// # Errors
    /// If the mask has another dtype or shape.
    pub fn masked_select(&self, mask: &Self) -> Result<Self> {
        let Some(rest) = self.shape().strip_prefix(mask.shape()) else {
            return Err(mismatch(
                "masked_select",
                self.shape(),
                mask.shape(),
                "do not start alike",
            ));
        };
        let flat = mask.contiguous()?;
        let keep = flat.as_slice::<bool>().ok_or_else(|| {
            shape_error(format!("masked_select: the mask holds {}, not bool", mask.dtype()))
        })?;
        let mut indices = try_vec(keep.iter().filter(|&&keep| keep).count())?;
        indices.extend((0..keep.len()).filter(|&at| keep[at]));
        take(&self.reshape(&[&[keep.len()], rest].concat())?, 0, &indices)
    }
}

fn join(op: &str, tensors: &[Tensor], axis: i128) -> Result<Tensor> {
    let first =
        tensors.first().ok_or_else(|| shape_error(format!("{op}: there are no tensors")))?;
    let axis = first.layout.axis(op, axis)?;
    let mut shape = first.shape().to_vec();
    shape[axis] = 0;
    for tensor in tensors {
        let others = |tensor: &Tensor| tensor.layout.without(axis);
        if tensor.ndim() != first.ndim() || others(tensor).shape() != others(first).shape() {
            let fault = format!("differ outside axis {axis}");
            return Err(mismatch(op, first.shape(), tensor.shape(), &fault));
        }
        Argument::Tensor(tensor).of_dtype(op, first.dtype())?;
        shape[axis] = shape[axis].saturating_add(tensor.shape()[axis]);
    }
    // SAFETY: the parts tile the axis, and each is written below before the tensor is returned.
    let joined = unsafe { Tensor::uninit(Layout::row_major(&shape)?, first.dtype()) }?;
    let mut start = 0;
    for tensor in tensors {
        let end = start + tensor.shape()[axis];
        let layout = joined.layout.narrow(axis, start..end);
        TensorMut { storage: &joined.storage, layout }.assign(tensor)?;
        start = end;
    }
    Ok(joined)
}

fn take(tensor: &Tensor, axis: usize, indices: &[usize]) -> Result<Tensor> {
    let Layout { ndim, mut shape, strides, .. } = tensor.layout;
    if let Some(index) = indices.iter().find(|&&index| index >= shape[axis]) {
        let shape = tensor.shape();
        return Err(shape_error(format!("take: no index {index} on axis {axis} of {shape:?}")));
    }
    shape[axis] = indices.len();
    // SAFETY: the tasks below write every row before the tensor is returned.
    let taken = unsafe { Tensor::uninit(Layout::row_major(&shape[..ndim])?, tensor.dtype()) }?;
    if taken.is_empty() {
        return Ok(taken);
    }
    let rows = Rows {
        outer: Walk::reading(&tensor.source(), &tensor.layout.pick(0..axis)),
        row: Layout { offset: 0, ..tensor.layout.pick(axis + 1..ndim) }.coalesced(),
        stride: strides[axis],
        out: Walk::writing(&taken.storage, &taken.layout),
    };
    let per_task = TASK_LEN.div_ceil(rows.row.len());
    let pieces = indices.len().div_ceil(per_task);
    // Scattered reads wait for the memory, so a second thread pays sooner than it does for sums.
    let large = taken.len() >= PARALLEL_WORK / 2;
    for_each_task(large, rows.outer.layout.len() * pieces, &|task| {
        let outer = task / pieces;
        let first = task % pieces * per_task;
        let chosen = &indices[first..indices.len().min(first + per_task)];
        // SAFETY: the indices were checked, and each task has its own rows of the new tensor.
        unsafe {
            with_word!(rows.out.size, T => rows.copy::<T>(outer, chosen, outer * indices.len() + first))
        }
    });
    Ok(taken)
}

/// A tensor as `[outer, index, row]`, and the contiguous tensor that its rows are copied to.
struct Rows<'a> {
    outer: Walk<'a>,
    row: Layout,
    stride: usize,
    out: Walk<'a>,
}

impl Rows<'_> {
    /// # Safety
    ///
    /// `T` must be of the elements' size, the rows must exist, and the output rows from `first` on
    /// be this thread's alone.
    unsafe fn copy<T: Copy>(&self, outer: usize, indices: &[usize], first: usize) {
        let len = self.row.len();
        let is_contiguous = self.row.is_contiguous();
        let from = self.outer.address(outer).cast::<T>();
        let to = self.out.base.cast::<T>();
        for (at, &index) in indices.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe {
                let row = from.add(index * self.stride);
                let to = to.add((first + at) * len);
                if len == 1 {
                    to.write(row.read());
                } else if is_contiguous {
                    if let Some(later) = indices.get(at + LOOKAHEAD) {
                        prefetch_row(from.add(later * self.stride).cast(), len * size_of::<T>());
                    }
                    to.copy_from_nonoverlapping(row, len);
                } else {
                    Walk { base: row.cast(), layout: self.row, ..self.outer }.gather(
                        0,
                        len,
                        to.cast(),
                    );
                }
            }
        }
    }
}

/// Asks for the first lines of a row; the hardware follows on from there.
#[inline(always)]
fn prefetch_row(start: *const u8, bytes: usize) {
    for offset in (0..bytes.min(256)).step_by(64) {
        crate::simd::prefetch_line(start.wrapping_add(offset));
    }
}
