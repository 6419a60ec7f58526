//! New tensors, on the heap or in an arena.

use super::{PmlTensor, dtype_of, return_tensor, shape_of, tensor_of};
use crate::arguments::array;
use crate::status::{Failure, PmlStatus, call, free, non_null, return_handle};
use pml::Tensor;
use pml::tensor::Arena;
use pml::tensor::internal::bytes::from_bytes;
use std::ffi::{c_int, c_void};

/// A tensor of zeros. `shape` has `ndim` lengths; with none it may be NULL, for a single number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_tensor_zeros(
    dtype: c_int,
    shape: *const i64,
    ndim: usize,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        // SAFETY: C vouches for `ndim` lengths.
        let shape = unsafe { shape_of(shape, ndim) }?;
        Ok(Tensor::zeros(&shape, dtype_of(dtype)?)?)
    })
}

/// A tensor with `value` everywhere. An integer dtype must hold it exactly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_tensor_full(
    dtype: c_int,
    shape: *const i64,
    ndim: usize,
    value: f64,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        // SAFETY: C vouches for `ndim` lengths.
        let shape = unsafe { shape_of(shape, ndim) }?;
        let mut tensor = Tensor::zeros(&shape, dtype_of(dtype)?)?;
        tensor.assign(value)?;
        Ok(tensor)
    })
}

/// A copy of row-major elements. `byte_size` must be exactly what the dtype and the shape need.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_tensor_from_buffer(
    dtype: c_int,
    shape: *const i64,
    ndim: usize,
    data: *const c_void,
    byte_size: usize,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        // SAFETY: C vouches for `ndim` lengths.
        let shape = unsafe { shape_of(shape, ndim) }?;
        let dtype = dtype_of(dtype)?;
        let size = shape.iter().fold(dtype.size(), |size, &len| size.saturating_mul(len));
        if size != byte_size {
            return Err(Failure::argument(format!(
                "byte_size is {byte_size}, but {dtype} of shape {shape:?} takes {size} bytes"
            )));
        }
        // SAFETY: C vouches for `byte_size` bytes.
        let bytes = unsafe { array(data.cast::<u8>(), byte_size, "data") }?;
        Ok(from_bytes(dtype, &shape, |elements| {
            elements.copy_from_slice(bytes);
            Ok(())
        })?)
    })
}

/// One block of memory that tensors are carved from, round after round.
pub struct PmlArena(Arena);

/// An arena whose first block has `bytes` bytes. It grows to what a round needs.
#[unsafe(no_mangle)]
pub extern "C" fn pml_arena_new(bytes: usize, out: Option<&mut *mut PmlArena>) -> PmlStatus {
    return_handle(out, || Ok(PmlArena(Arena::with_capacity(bytes)?)))
}

/// A tensor of zeros in the arena. Free it like any other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pml_arena_zeros(
    arena: Option<&mut PmlArena>,
    dtype: c_int,
    shape: *const i64,
    ndim: usize,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        // SAFETY: C vouches for `ndim` lengths.
        let shape = unsafe { shape_of(shape, ndim) }?;
        Ok(non_null(arena, "arena")?.0.zeros(&shape, dtype_of(dtype)?)?)
    })
}

/// A row-major copy of `tensor` in the arena.
#[unsafe(no_mangle)]
pub extern "C" fn pml_arena_copy(
    arena: Option<&mut PmlArena>,
    tensor: Option<&PmlTensor>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(non_null(arena, "arena")?.0.copy(tensor_of(tensor, "tensor")?)?))
}

/// Starts a round that reuses the block. If one of its tensors is still alive, that tensor keeps
/// the block and the arena takes a new one.
#[unsafe(no_mangle)]
pub extern "C" fn pml_arena_reset(arena: Option<&mut PmlArena>) -> PmlStatus {
    call(|| {
        non_null(arena, "arena")?.0.reset();
        Ok(())
    })
}

/// Frees an arena. Its tensors stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn pml_arena_free(arena: Option<Box<PmlArena>>) -> PmlStatus {
    free(arena)
}
