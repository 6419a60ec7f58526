//! Sorting and running sums along an axis.

use super::number::Number;
use crate::block::try_vec;
use crate::dtype::with_type;
use crate::elementwise::unsupported;
use crate::tasks::PARALLEL_WORK;
use crate::tasks::for_each_chunk;
use crate::{DType, Index, Result, Tensor};

/// About how many values one task sorts.
const TASK_LEN: usize = 2048;

impl Tensor {
    /// The values in ascending order along `axis`, with NaN last.
    ///
    /// # Errors
    /// If there is no such axis, or the dtype is only for storage.
    pub fn sort(&self, axis: impl Index) -> Result<Self> {
        self.along_rows("sort", axis.signed(), sort)
    }

    /// The `i64` indices that [`sort`](Self::sort) along `axis`. Equal values keep their order.
    ///
    /// # Errors
    /// If there is no such axis, or the dtype is only for storage.
    pub fn argsort(&self, axis: impl Index) -> Result<Self> {
        self.along_rows("argsort", axis.signed(), argsort)
    }

    /// The running sums along `axis`, in the precision and dtype of [`sum`](Self::sum).
    ///
    /// # Errors
    /// If there is no such axis, or the dtype is only for storage.
    pub fn cumsum(&self, axis: impl Index) -> Result<Self> {
        cumsum(self, self.layout.axis("cumsum", axis.signed())?)
    }
}

fn for_each_row<T: Send>(items: &mut [T], shape: &[usize], work: impl Fn(&mut [T]) + Sync) {
    let len = shape[shape.len() - 1].max(1);
    let large = items.len() >= PARALLEL_WORK / 16;
    for_each_chunk(large, items, len * TASK_LEN.div_ceil(len), |_, rows| {
        rows.chunks_exact_mut(len).for_each(&work);
    });
}

fn sort(tensor: &Tensor) -> Result<Tensor> {
    if tensor.dtype() == DType::Bool {
        return sort(&tensor.cast(DType::U8)?)?.cast(DType::Bool);
    }
    let mut sorted = tensor.copy()?;
    with_type!(tensor.dtype(), numbers, T => {
        let values = sorted.as_mut_slice::<T>()?;
        for_each_row(values, tensor.shape(), |row| row.sort_unstable_by_key(|x| x.rank()));
        Ok(sorted)
    }, Err(unsupported("sort", tensor.dtype())))
}

fn argsort(tensor: &Tensor) -> Result<Tensor> {
    let dtype = if tensor.dtype() == DType::Bool { DType::U8 } else { tensor.dtype() };
    let flat = tensor.cast(dtype)?.contiguous()?;
    let len = tensor.shape()[tensor.ndim() - 1];
    // The index breaks ties, which makes the sort stable without a second buffer.
    let mut ranked = try_vec::<(i64, i64)>(flat.len())?;
    with_type!(dtype, numbers, T => {
        let values = flat.as_slice::<T>().expect("contiguous, and the dtype matched");
        ranked.extend(values.iter().map(|x| x.rank()).zip((0..len as i64).cycle()));
    }, return Err(unsupported("argsort", dtype)));
    for_each_row(&mut ranked, tensor.shape(), <[_]>::sort_unstable);
    let mut indices = try_vec(ranked.len())?;
    indices.extend(ranked.iter().map(|&(_, index)| index));
    Tensor::from_vec(indices, tensor.shape())
}

fn cumsum(tensor: &Tensor, axis: usize) -> Result<Tensor> {
    let (wide, result) = match tensor.dtype() {
        float @ (DType::F32 | DType::F64) => (DType::F64, float),
        half @ (DType::F16 | DType::BF16) => return Err(unsupported("cumsum", half)),
        _ => (DType::I64, DType::I64),
    };
    let mut sums = tensor.cast(wide)?;
    let inner: usize = tensor.shape()[axis + 1..].iter().product();
    let block = (tensor.shape()[axis] * inner).max(1);
    with_type!(wide, [F64, I64], T => for_each_row(sums.as_mut_slice::<T>()?, &[block], |block| {
        for at in inner..block.len() {
            block[at] = block[at].plus(block[at - inner]);
        }
    }), unreachable!());
    sums.cast(result)
}
