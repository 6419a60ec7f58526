//! Views and copies of tensors.

use super::{PmlTensor, dtype_of, return_tensor, shape_of, tensor_of};
use crate::arguments::array;
use crate::status::{Outcome, PmlStatus};
use pml::Tensor;
use std::ffi::c_int;

/// A view of every `step`-th index of `axis` from `start` up to `end`. Negative axes and indices
/// count from the end, in every function. A view copies nothing and keeps its storage alive.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_slice(
    tensor: Option<&PmlTensor>,
    axis: i64,
    start: i64,
    end: i64,
    step: usize,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(tensor_of(tensor, "tensor")?.slice_step(axis, (start, end), step)?))
}

/// A view of one index of `axis`, without that axis.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_select(
    tensor: Option<&PmlTensor>,
    axis: i64,
    index: i64,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(tensor_of(tensor, "tensor")?.select(axis, index)?))
}

/// A view with two axes swapped.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_transpose(
    tensor: Option<&PmlTensor>,
    first: i64,
    second: i64,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(tensor_of(tensor, "tensor")?.transpose(first, second)?))
}

/// A view under another shape. Fails where that would need a copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_tensor_view(
    tensor: Option<&PmlTensor>,
    shape: *const i64,
    ndim: usize,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        // SAFETY: C vouches for `ndim` lengths.
        let shape = unsafe { shape_of(shape, ndim) }?;
        Ok(tensor_of(tensor, "tensor")?.view(&shape)?)
    })
}

/// A row-major copy.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_copy(
    tensor: Option<&PmlTensor>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(tensor_of(tensor, "tensor")?.copy()?))
}

/// The elements as another dtype. Floats truncate and saturate to integers, and NaN becomes 0.
#[unsafe(no_mangle)]
pub extern "C" fn pml_tensor_cast(
    tensor: Option<&PmlTensor>,
    dtype: c_int,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(tensor_of(tensor, "tensor")?.cast(dtype_of(dtype)?)?))
}

/// `count` tensors joined along `axis`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_tensor_concatenate(
    tensors: *const Option<&PmlTensor>,
    count: usize,
    axis: i64,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        // SAFETY: C vouches for `count` handles.
        let handles = unsafe { array(tensors, count, "tensors") }?;
        let parts = handles.iter().map(|&handle| tensor_of(handle, "one of the tensors"));
        Ok(Tensor::concatenate(&parts.collect::<Outcome<Vec<_>>>()?, axis)?)
    })
}
