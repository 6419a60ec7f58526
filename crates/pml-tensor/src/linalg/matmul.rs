//! Matrix products of tensors: batches, and tiles for the threads.
#![allow(unsafe_code)]

use super::gemm::{Matrix, Update, multiply};
use crate::dtype::with_type;
use crate::elementwise::unsupported;
use crate::layout::{Layout, mismatch, shape_error};
use crate::math::lane::Float;
use crate::operand::Argument;
use crate::tasks::for_each_task;
use crate::walk::Walk;
use crate::{Output, Result, Tensor, TensorMut};

/// In multiply-adds: the least that is worth a second thread, and the most that one tile takes.
/// Smaller tiles would spend more time on packing their operands.
const PARALLEL_WORK: usize = 1 << 21;
const TILE_WORK: usize = 1 << 27;
const PANEL: [usize; 2] = [1024, 64];
const LARGE_FACTOR: usize = 1 << 17;
/// A product with few rows or columns is bound by memory, and takes as long as one with this many.
const MIN_SIDE: usize = 8;

impl Tensor {
    /// The matrix product of `f32` or `f64` tensors with any strides, as NumPy's `@`.
    ///
    /// The last two axes multiply, and the ones before them broadcast. A vector counts as a row on
    /// the left and as a column on the right, and that axis is left out of the result.
    ///
    /// # Errors
    /// If the shapes do not fit, or the dtypes differ or are not floats.
    pub fn matmul(&self, other: &Self) -> Result<Self> {
        let product = Product::new(self, other)?;
        // SAFETY: a replacing product writes every element and reads none.
        let out = unsafe { Self::uninit(product.result, self.dtype()) }?;
        product.write(TensorMut { storage: &out.storage, layout: out.layout }, Update::Replace)?;
        Ok(out)
    }

    /// Writes [`matmul`](Self::matmul) to `out`, which must have exactly the product's shape.
    ///
    /// # Errors
    /// If the shapes do not fit, or the dtypes differ or are not floats.
    pub fn matmul_into(&self, other: &Self, out: &mut impl Output) -> Result<()> {
        Product::new(self, other)?.write(out.output()?, Update::Replace)
    }

    /// Adds [`matmul`](Self::matmul) to `out`, which must have exactly the product's shape.
    ///
    /// # Errors
    /// If the shapes do not fit, or the dtypes differ or are not floats.
    pub fn matmul_add_into(&self, other: &Self, out: &mut impl Output) -> Result<()> {
        Product::new(self, other)?.write(out.output()?, Update::Add)
    }
}

/// One operand as a batch of matrices.
#[derive(Clone, Copy)]
struct Batch {
    /// The first element of each matrix.
    starts: Layout,
    shape: [usize; 2],
    strides: [usize; 2],
}

impl Batch {
    /// `has` tells which of the row and the column axis `layout` ends with.
    fn new(layout: &Layout, has: [bool; 2]) -> Self {
        let mut shape = [1; 2];
        let mut strides = [1; 2];
        let mut rest = layout.ndim;
        for side in [1, 0].into_iter().filter(|&side| has[side]) {
            rest -= 1;
            (shape[side], strides[side]) = (layout.shape[rest], layout.strides[rest]);
        }
        Self { starts: layout.pick(0..rest), shape, strides }
    }

    fn tile<'a, T>(
        &self,
        all: &'a [T],
        index: usize,
        at: [usize; 2],
        shape: [usize; 2],
    ) -> Matrix<'a, T> {
        let start = self.starts.position(index) + at[0] * self.strides[0] + at[1] * self.strides[1];
        Matrix::new(&all[start..], shape, self.strides)
    }
}

struct Product<'a> {
    operands: [&'a Tensor; 2],
    a: Batch,
    b: Batch,
    result: Layout,
}

impl<'a> Product<'a> {
    fn new(left: &'a Tensor, right: &'a Tensor) -> Result<Self> {
        let refuse = |fault| mismatch("matmul", left.shape(), right.shape(), fault);
        Argument::Tensor(right).of_dtype("matmul", left.dtype())?;
        if left.ndim() == 0 || right.ndim() == 0 {
            return Err(refuse("must each have an axis"));
        }
        let mut a = Batch::new(&left.layout, [left.ndim() > 1, true]);
        let mut b = Batch::new(&right.layout, [true, right.ndim() > 1]);
        if a.shape[1] != b.shape[0] {
            return Err(refuse("differ in their inner length"));
        }
        let batch = a.starts.common("matmul", &b.starts);
        let mut result = batch.map_err(|_| refuse("have batch axes that do not broadcast"))?;
        a.starts = a.starts.broadcast("matmul", &result)?;
        b.starts = b.starts.broadcast("matmul", &result)?;
        for (len, _) in
            [(a.shape[0], left), (b.shape[1], right)].iter().filter(|(_, t)| t.ndim() > 1)
        {
            result.shape[result.ndim] = *len;
            result.ndim += 1;
        }
        Ok(Self { operands: [left, right], a, b, result: Layout::row_major(result.shape())? })
    }

    fn write(&self, mut out: TensorMut<'_>, update: Update) -> Result<()> {
        let dtype = self.operands[0].dtype();
        if (out.dtype(), out.shape()) != (dtype, self.result.shape()) {
            let shape = self.result.shape();
            return Err(shape_error(format!(
                "matmul: the result is {dtype} {shape:?}, not {out:?}"
            )));
        }
        with_type!(dtype, floats, T => match (self.a.shape[1], update) {
            _ if out.layout.len() == 0 => {}
            (0, Update::Replace) => out.assign(0.0)?,
            (0, Update::Add) => {}
            _ => self.write_tiles::<T>(&out, update),
        }, return Err(unsupported("matmul", dtype)));
        Ok(())
    }

    fn write_tiles<T: Float + faer::traits::ComplexField>(
        &self,
        out: &TensorMut<'_>,
        update: Update,
    ) {
        let [left, right] =
            self.operands.map(|t| t.storage.elements::<T>().expect("dtypes matched"));
        let c = Batch::new(&out.layout, self.operands.map(|operand| operand.ndim() > 1));
        let starts = Walk::writing(out.storage, &c.starts);
        let [rows, columns] = c.shape;
        let depth = self.a.shape[1];
        let matrices = c.starts.len();
        let tile = tile_shape(c.shape, depth, matrices);
        let down = rows.div_ceil(tile[0]);
        let across = columns.div_ceil(tile[1]);
        let large = work(c.shape, depth).saturating_mul(matrices) >= PARALLEL_WORK;
        for_each_task(large, matrices * down * across, &|task| {
            let matrix = task / (down * across);
            let row = task / across % down * tile[0];
            let column = task % across * tile[1];
            let a = self.a.tile(left, matrix, [row, 0], [tile[0].min(rows - row), depth]);
            let b = self.b.tile(right, matrix, [0, column], [depth, tile[1].min(columns - column)]);
            let offset = row * c.strides[0] + column * c.strides[1];
            // SAFETY: the tile lies within the exclusive output, and no other task has it.
            unsafe {
                multiply(starts.address(matrix).cast::<T>().add(offset), c.strides, a, b, update)
            }
        });
    }
}

fn work([rows, columns]: [usize; 2], depth: usize) -> usize {
    rows.max(MIN_SIDE).saturating_mul(columns.max(MIN_SIDE)).saturating_mul(depth)
}

/// Depends on the shapes alone, never on the threads, so neither do the bits of the product.
fn tile_shape(mut tile: [usize; 2], depth: usize, matrices: usize) -> [usize; 2] {
    // A large right factor is quickest in narrow panels, each of which stays in the L2 cache.
    if tile[0] >= PANEL[1] && tile[1] > PANEL[1] && tile[1].saturating_mul(depth) >= LARGE_FACTOR {
        return [tile[0].min(PANEL[0]), PANEL[1]];
    }
    let mut limit = if matrices == 1 { PARALLEL_WORK } else { TILE_WORK + 1 };
    while work(tile, depth) >= limit && tile[0].max(tile[1]) >= 64 {
        let longer = usize::from(tile[1] > tile[0]);
        tile[longer] = tile[longer].div_ceil(2).next_multiple_of(16);
        limit = TILE_WORK + 1;
    }
    tile
}
