//! Reductions over all or chosen axes.

use super::axes::Lanes;
use super::fold::{Max, Min, Squares, Sum, fold};
use super::number::Number;
use crate::dtype::with_type;
use crate::elementwise::unsupported;
use crate::layout::shape_error;
use crate::tasks::PARALLEL_WORK;
use crate::tasks::for_each_chunk;
use crate::{Axes, DType, Result, Tensor};

impl Tensor {
    /// The sums over `axes`. Floats add up in `f64` and keep their dtype; integers and `bool`s give
    /// `i64`, which wraps on overflow. The sum of nothing is 0.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, or the dtype is only for storage.
    pub fn sum(&self, axes: impl Into<Axes>) -> Result<Self> {
        let sums = sum("sum", &Lanes::new("sum", self, &axes.into())?)?;
        if self.dtype().is_float() { sums.cast(self.dtype()) } else { Ok(sums) }
    }

    /// The means over `axes`: `f64` for integers and `bool`s. The mean of nothing is NaN.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, or the dtype is only for storage.
    pub fn mean(&self, axes: impl Into<Axes>) -> Result<Self> {
        let lanes = float_lanes("mean", self, &axes.into())?;
        mean("mean", &lanes)?.cast(lanes.values.dtype())
    }

    /// The variances over `axes`: squared distances from the mean, divided by their count less
    /// `correction` (0 for a population, 1 for a sample). NaN where that leaves nothing to divide by.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, or the dtype is only for storage.
    pub fn variance(&self, axes: impl Into<Axes>, correction: usize) -> Result<Self> {
        variance(&float_lanes("variance", self, &axes.into())?, correction)
    }

    /// The largest values over `axes`, or NaN where there is one. An empty axis is an error.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, or the dtype is only for storage.
    pub fn max(&self, axes: impl Into<Axes>) -> Result<Self> {
        max(&ordered_lanes("max", self, &axes.into())?)?.cast(self.dtype())
    }

    /// The smallest values over `axes`, or NaN where there is one. An empty axis is an error.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, or the dtype is only for storage.
    pub fn min(&self, axes: impl Into<Axes>) -> Result<Self> {
        min(&ordered_lanes("min", self, &axes.into())?)?.cast(self.dtype())
    }

    /// The `i64` index of the first [`max`](Self::max), counted in row-major order over `axes`.
    ///
    /// # Errors
    /// As for [`max`](Self::max).
    pub fn argmax(&self, axes: impl Into<Axes>) -> Result<Self> {
        let lanes = ordered_lanes("argmax", self, &axes.into())?;
        find_first(&lanes, &max(&lanes)?)
    }

    /// The `i64` index of the first [`min`](Self::min), counted in row-major order over `axes`.
    ///
    /// # Errors
    /// As for [`max`](Self::max).
    pub fn argmin(&self, axes: impl Into<Axes>) -> Result<Self> {
        let lanes = ordered_lanes("argmin", self, &axes.into())?;
        find_first(&lanes, &min(&lanes)?)
    }

    /// Whether any value over `axes` is true, or not 0.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, or the dtype is only for storage.
    pub fn any(&self, axes: impl Into<Axes>) -> Result<Self> {
        sum("any", &Lanes::new("any", &self.cast(DType::Bool)?, &axes.into())?)?.greater(0)
    }

    /// Whether every value over `axes` is true, or not 0.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, or the dtype is only for storage.
    pub fn all(&self, axes: impl Into<Axes>) -> Result<Self> {
        let lanes = Lanes::new("all", &self.cast(DType::Bool)?, &axes.into())?;
        sum("all", &lanes)?.equal(lanes.len as i64)
    }
}

fn float_lanes(op: &str, tensor: &Tensor, axes: &Axes) -> Result<Lanes> {
    let dtype = if tensor.dtype().is_float() { tensor.dtype() } else { DType::F64 };
    Lanes::new(op, &tensor.cast(dtype)?, axes)
}

/// Lanes of numbers that each have a first and a last.
fn ordered_lanes(op: &str, tensor: &Tensor, axes: &Axes) -> Result<Lanes> {
    let lanes = match tensor.dtype() {
        DType::Bool => Lanes::new(op, &tensor.cast(DType::U8)?, axes)?,
        half @ (DType::F16 | DType::BF16) => return Err(unsupported(op, half)),
        _ => Lanes::new(op, tensor, axes)?,
    };
    match lanes.len {
        0 => Err(shape_error(format!("{op}: those axes of {:?} hold no values", tensor.shape()))),
        _ => Ok(lanes),
    }
}

pub(super) fn sum(op: &str, lanes: &Lanes) -> Result<Tensor> {
    let dtype = lanes.values.dtype();
    with_type!(dtype, elements, T => fold::<T, _>(lanes, &Sum), Err(unsupported(op, dtype)))
}

fn mean(op: &str, lanes: &Lanes) -> Result<Tensor> {
    let mut means = sum(op, lanes)?;
    means.div_in_place(lanes.len as f64).map(|()| means)
}

fn variance(lanes: &Lanes, correction: usize) -> Result<Tensor> {
    let means = mean("variance", lanes)?;
    let dtype = lanes.values.dtype();
    let around = Squares(means.as_slice().expect("means are contiguous f64"));
    let mut squares = with_type!(dtype, floats, T => fold::<T, _>(lanes, &around)?, unreachable!());
    let divisor = if lanes.len > correction { (lanes.len - correction) as f64 } else { f64::NAN };
    squares.div_in_place(divisor)?;
    squares.cast(dtype)
}

pub(super) fn max(lanes: &Lanes) -> Result<Tensor> {
    with_type!(lanes.values.dtype(), numbers, T => fold::<T, _>(lanes, &Max), unreachable!())
}

fn min(lanes: &Lanes) -> Result<Tensor> {
    with_type!(lanes.values.dtype(), numbers, T => fold::<T, _>(lanes, &Min), unreachable!())
}

/// Where each lane first has its value of `wanted`.
fn find_first(lanes: &Lanes, wanted: &Tensor) -> Result<Tensor> {
    let mut found = Tensor::zeros(&lanes.shape, DType::I64)?;
    let indices = found.as_mut_slice::<i64>()?;
    with_type!(wanted.dtype(), numbers, T => {
        let [values, wanted] = [&lanes.values, wanted].map(|t| t.as_slice::<T>().expect("flat"));
        search(values, lanes.len, lanes.inner, wanted, indices);
    }, unreachable!());
    Ok(found)
}

fn search<T: Number>(values: &[T], len: usize, inner: usize, wanted: &[T], indices: &mut [i64]) {
    let per_task = (PARALLEL_WORK / 8).div_ceil(len);
    for_each_chunk(values.len() >= PARALLEL_WORK / 2, indices, per_task, |task, indices| {
        for (index, lane) in indices.iter_mut().zip(task * per_task..) {
            let values = values[lane / inner * len * inner + lane % inner..].iter().step_by(inner);
            let at = values.take(len).position(|&x| x == wanted[lane] || x.is_missing());
            *index = at.expect("the extreme of a lane is in it") as i64;
        }
    });
}
