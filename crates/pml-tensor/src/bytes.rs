//! Tensors to and from native-endian bytes, for files.
#![allow(unsafe_code)]

use crate::layout::{Layout, shape_error};
use crate::storage::{SharedBytes, Storage};
use crate::{DType, Result, Tensor};
use std::io::{self, Write};
use std::ops::Range;

/// The elements of a strided tensor that are written at a time.
const BLOCK: usize = 4096;

/// A tensor whose bytes `fill` writes. Any byte but 0 is a true `bool`.
///
/// # Errors
/// If the memory cannot be had, or `fill` fails.
pub fn from_bytes(
    dtype: DType,
    shape: &[usize],
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Tensor> {
    let tensor = Tensor::zeros(shape, dtype)?;
    let start = tensor.storage.start.as_ptr();
    let len = tensor.len() * dtype.size();
    // SAFETY: nothing else refers to the new storage. Any bytes are valid in it, but for `bool`s,
    // which are put right below.
    let bytes = unsafe { std::slice::from_raw_parts_mut(start, len) };
    fill(bytes)?;
    if dtype == DType::Bool {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
    Ok(tensor)
}

/// A tensor over `range` of `owner`, or a copy where that is misaligned or holds `bool`s.
///
/// # Errors
/// If the range does not fit the shape.
pub fn share_bytes(
    dtype: DType,
    shape: &[usize],
    owner: &SharedBytes,
    range: Range<usize>,
    mapped: bool,
) -> Result<Tensor> {
    let len = Layout::row_major(shape)?.len() * dtype.size();
    let Some(bytes) = (**owner).as_ref().get(range.clone()).filter(|b| b.len() == len) else {
        return Err(shape_error(format!("bytes {range:?} do not hold {dtype} of shape {shape:?}")));
    };
    match Storage::over_bytes(dtype, owner, range, mapped) {
        Some(storage) => Tensor::over(storage, shape),
        None => from_bytes(dtype, shape, |out| {
            out.copy_from_slice(bytes);
            Ok(())
        }),
    }
}

/// Writes the elements in row-major order, without a copy of the whole.
///
/// # Errors
/// If the write fails.
pub fn write_bytes(tensor: &Tensor, out: &mut dyn Write) -> io::Result<()> {
    let size = tensor.dtype().size();
    if tensor.is_contiguous() {
        let span = tensor.layout.span();
        return out.write_all(&tensor.storage.bytes()[span.start * size..span.end * size]);
    }
    let walk = tensor.walk();
    let mut buffer = [0u64; BLOCK];
    (0..tensor.len()).step_by(BLOCK).try_for_each(|start| {
        let len = BLOCK.min(tensor.len() - start);
        // SAFETY: at most `BLOCK` existing elements of at most a word each.
        unsafe { walk.gather(start, len, buffer.as_mut_ptr().cast()) };
        out.write_all(&bytemuck::cast_slice(&buffer)[..len * size])
    })
}
