//! Tensors to and from native-endian bytes, for files.

use crate::layout::Layout;
use crate::storage::Storage;
use crate::{DType, Error, ErrorKind, Result, Tensor};
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

/// Bytes that several tensors can keep alive.
pub type SharedBytes = Arc<dyn AsRef<[u8]> + Send + Sync>;

struct Words(Vec<u64>);

impl AsRef<[u8]> for Words {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// A tensor whose bytes `fill` writes. Any byte but 0 is a true `bool`.
pub fn from_bytes(
    dtype: DType,
    shape: &[usize],
    fill: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Tensor> {
    let len = Layout::row_major(shape)?.len() * dtype.size();
    let mut words = vec![0u64; len.div_ceil(8)];
    let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..len];
    fill(bytes)?;
    if dtype == DType::Bool {
        return Tensor::from_vec(bytes.iter().map(|&byte| byte != 0).collect(), shape);
    }
    let storage = Storage::over_bytes(dtype, Arc::new(Words(words)), 0..len);
    Tensor::over(storage.expect("words are aligned"), shape)
}

/// A tensor over `range` of `owner`, or a copy where that is misaligned or holds `bool`s.
pub fn share_bytes(
    dtype: DType,
    shape: &[usize],
    owner: &SharedBytes,
    range: Range<usize>,
    _mapped: bool,
) -> Result<Tensor> {
    let len = Layout::row_major(shape)?.len() * dtype.size();
    let Some(bytes) = (**owner).as_ref().get(range.clone()).filter(|b| b.len() == len) else {
        let message = format!("bytes {range:?} do not hold {dtype} values of shape {shape:?}");
        return Err(Error::new(ErrorKind::Shape, message));
    };
    match Storage::over_bytes(dtype, owner.clone(), range) {
        Some(storage) => Tensor::over(storage, shape),
        None => from_bytes(dtype, shape, |out| {
            out.copy_from_slice(bytes);
            Ok(())
        }),
    }
}

/// Writes the elements in row-major order, without a copy of the whole.
pub fn write_bytes(tensor: &Tensor, out: &mut dyn Write) -> io::Result<()> {
    let (bytes, size) = (tensor.storage.bytes(), tensor.dtype().size());
    if tensor.is_contiguous() {
        let span = tensor.layout.span();
        return out.write_all(&bytes[span.start * size..span.end * size]);
    }
    tensor.layout.positions().try_for_each(|at| out.write_all(&bytes[at * size..][..size]))
}
