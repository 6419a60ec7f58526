//! Softmax and its relatives, which never overflow.

use super::axes::Lanes;
use super::fold::{self, Fold, Max, Sum};
use super::lane::{self, Float};
use super::number::Number;
use super::reduce;
use crate::dtype::with_type;
use crate::elementwise::unsupported;
use crate::simd::{look_ahead, vectorized};
use crate::tasks::PARALLEL_WORK;
use crate::tasks::for_each_chunk;
use crate::{Axes, DType, Index, Result, Tensor};
use std::mem::MaybeUninit;

/// About how many values a task takes through all three passes: they stay in the first-level cache.
const TASK_LEN: usize = 4096;

impl Tensor {
    /// `exp(x) / sum(exp(x))` along `axis`, for floats. -∞ gives 0. A lane with NaN or +∞, or with
    /// nothing but -∞, is all NaN.
    ///
    /// # Errors
    /// If an axis is out of range, or the dtype is not `f32` or `f64`.
    pub fn softmax(&self, axis: impl Index) -> Result<Self> {
        self.along_rows("softmax", axis.signed(), softmax)
    }

    /// The logarithm of [`softmax`](Self::softmax), exact also where that rounds to 0.
    ///
    /// # Errors
    /// If an axis is out of range, or the dtype is not `f32` or `f64`.
    pub fn log_softmax(&self, axis: impl Index) -> Result<Self> {
        let axes = Axes::kept(axis);
        let mut shifted = self.sub(reduce::max(&float_lanes("log_softmax", self, &axes)?)?)?;
        shifted.sub_in_place(shifted.exp()?.sum(axes)?.log()?)?;
        Ok(shifted)
    }

    /// `log(sum(exp(x)))` over `axes`, for floats. Over nothing it is -∞.
    ///
    /// # Errors
    /// If an axis is out of range, or the dtype is not `f32` or `f64`.
    pub fn log_sum_exp(&self, axes: impl Into<Axes>) -> Result<Self> {
        log_sum_exp(float_lanes("log_sum_exp", self, &axes.into())?)
    }

    /// Applies `rows`, which works along the last axis and keeps the shape, along `axis`.
    pub(super) fn along_rows(
        &self,
        op: &str,
        axis: i128,
        rows: fn(&Self) -> Result<Self>,
    ) -> Result<Self> {
        let axis = self.layout.axis(op, axis)?;
        let result = rows(&self.transpose(axis, -1)?)?;
        if axis + 1 == self.ndim() { Ok(result) } else { result.transpose(axis, -1)?.copy() }
    }
}

fn float_lanes(op: &str, tensor: &Tensor, axes: &Axes) -> Result<Lanes> {
    match tensor.dtype() {
        DType::F32 | DType::F64 => Lanes::new(op, tensor, axes),
        other => Err(unsupported(op, other)),
    }
}

fn log_sum_exp(mut lanes: Lanes) -> Result<Tensor> {
    let largest = reduce::max(&lanes)?;
    // Subtracting an infinity would turn the lane into NaN.
    let shift = largest.is_finite()?.if_else(&largest, 0.0)?;
    let values = lanes.values.view(&[lanes.outer, lanes.len, lanes.inner])?;
    lanes.values = values.sub(shift.view(&[lanes.outer, 1, lanes.inner])?)?;
    lanes.values.exp_in_place()?;
    reduce::sum("log_sum_exp", &lanes)?.log()?.add(shift.cast(DType::F64)?)?.cast(shift.dtype())
}

#[allow(unsafe_code)]
fn softmax(tensor: &Tensor) -> Result<Tensor> {
    let flat = tensor.contiguous()?;
    let len = tensor.shape()[tensor.ndim() - 1].max(1);
    let task_len = len * (TASK_LEN / len).max(1);
    with_type!(tensor.dtype(), floats, T => {
        let values = flat.as_slice::<T>().expect("contiguous, and the dtype matched");
        let fill = |out: &mut [MaybeUninit<T>]| {
            for_each_chunk(values.len() >= PARALLEL_WORK / 4, out, task_len, |task, out| {
                let values = &values[task * task_len..][..out.len()];
                vectorized!(|fused| rows(values, out, len, fused));
            });
        };
        // SAFETY: the chunks cover the output with whole rows, and `rows` writes all of each.
        unsafe { Tensor::written(tensor.shape(), fill) }
    }, Err(unsupported("softmax", tensor.dtype())))
}

#[inline(always)]
#[allow(unsafe_code)]
fn rows<T: Float + Number>(values: &[T], out: &mut [MaybeUninit<T>], len: usize, fused: bool)
where
    Sum: Fold<T, Total = f64>,
{
    assert!(values.len() == out.len() && out.len().is_multiple_of(len));
    for (row, out) in values.chunks_exact(len).zip(out.chunks_exact_mut(len)) {
        let largest = fold::run(&Max, row, 0);
        for (out, &value) in out.iter_mut().zip(row) {
            out.write(value - largest);
        }
    }
    // SAFETY: the rows cover `out`, as asserted, and each was just written.
    let out = unsafe { out.assume_init_mut() };
    // One pass over all rows fills the vectors even where rows are short.
    let (groups, last) = out.as_chunks_mut::<64>();
    for (group, inputs) in groups.iter_mut().zip(values.as_chunks::<64>().0) {
        look_ahead(inputs, values.len());
        look_ahead(group, values.len());
        for value in group {
            *value = lane::exp(*value, fused);
        }
    }
    for value in last {
        *value = lane::exp(*value, fused);
    }
    for row in out.chunks_exact_mut(len) {
        let scale = T::of(1.0 / fold::run(&Sum, row, 0));
        for value in row {
            *value = *value * scale;
        }
    }
}
