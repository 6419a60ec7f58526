//! Copies whose source and destination run along different axes, in tiles that stay in cache.
#![allow(unsafe_code)]

use crate::TensorMut;
use crate::layout::Layout;
use crate::simd::level;
use crate::storage::Source;
use crate::tasks::PARALLEL_WORK;
use crate::tasks::for_each_task;
use crate::walk::{Walk, with_word};
use fearless_simd::{dispatch, prelude::*, u32x16};

/// A square of this side is a cache line wide, for 4-byte elements.
const SIDE: usize = 16;
/// The destination rows and columns of one task.
const TASK_ROWS: usize = 64;
const TASK_COLUMNS: usize = 512;

/// A batch of matrices: `to[row * to_stride + column] = from[column * from_stride + row]`.
pub(crate) struct Transposition<'a> {
    /// The first element of each matrix.
    from: Walk<'a>,
    to: Walk<'a>,
    from_stride: usize,
    to_stride: usize,
    rows: usize,
    columns: usize,
}

impl<'a> Transposition<'a> {
    /// The copy of `source`, broadcast as `layout`, to `out`, if it is a transposition.
    pub(crate) fn of(source: &Source<'a>, layout: &Layout, out: &'a TensorMut<'_>) -> Option<Self> {
        let dense_axis = |layout: &Layout| {
            (0..layout.ndim)
                .find(|&axis| layout.strides[axis] == 1 && layout.shape[axis] >= SIDE / 2)
        };
        let row = dense_axis(layout)?;
        let column = dense_axis(&out.layout)?;
        if row == column || source.dtype != out.dtype() {
            return None;
        }
        let batch = || (0..layout.ndim).filter(|&axis| axis != row && axis != column);
        Some(Self {
            from: Walk::reading(source, &layout.pick(batch())),
            to: Walk::writing(out.storage, &out.layout.pick(batch())),
            from_stride: layout.strides[column],
            to_stride: out.layout.strides[row],
            rows: layout.shape[row],
            columns: layout.shape[column],
        })
    }

    pub(crate) fn run(&self) {
        let down = self.rows.div_ceil(TASK_ROWS);
        let across = self.columns.div_ceil(TASK_COLUMNS);
        let matrices = self.to.layout.len();
        let large = matrices * self.rows * self.columns >= PARALLEL_WORK;
        for_each_task(large, matrices * down * across, &|task| {
            let matrix = task / (down * across);
            let row = task / across % down * TASK_ROWS;
            let column = task % across * TASK_COLUMNS;
            with_word!(self.to.size, T => self.tile::<T>(matrix, row, column));
        });
    }

    fn tile<T: Copy>(&self, matrix: usize, first_row: usize, first_column: usize) {
        let from = self.from.address(matrix).cast::<T>();
        let to = self.to.address(matrix).cast::<T>();
        let Self { from_stride, to_stride, .. } = *self;
        for column in (first_column..self.columns.min(first_column + TASK_COLUMNS)).step_by(SIDE) {
            for row in (first_row..self.rows.min(first_row + TASK_ROWS)).step_by(SIDE) {
                let rows = SIDE.min(self.rows - row);
                let columns = SIDE.min(self.columns - column);
                // SAFETY: every index is below `rows` and `columns`, so within both matrices; the
                // destination is exclusive, and no other task has this tile.
                unsafe {
                    let from = from.add(column * from_stride + row);
                    let to = to.add(row * to_stride + column);
                    if size_of::<T>() == 4 && (rows, columns) == (SIDE, SIDE) {
                        let from = from.cast();
                        let to = to.cast();
                        dispatch!(level(), simd => square(simd, from, from_stride, to, to_stride));
                        continue;
                    }
                    for row in 0..rows {
                        for column in 0..columns {
                            let value = from.add(column * from_stride + row).read();
                            to.add(row * to_stride + column).write(value);
                        }
                    }
                }
            }
        }
    }
}

/// # Safety
///
/// Both must lead to `SIDE` lines of `SIDE` elements, the given strides apart.
#[inline(always)]
unsafe fn square<S: Simd>(
    simd: S,
    from: *const u32,
    from_stride: usize,
    to: *mut u32,
    to_stride: usize,
) {
    let mut lines = [u32x16::splat(simd, 0); SIDE];
    for (at, line) in lines.iter_mut().enumerate() {
        // SAFETY: the caller's promise.
        *line = u32x16::load_array(simd, unsafe {
            from.add(at * from_stride).cast::<[u32; SIDE]>().read()
        });
    }
    for (at, line) in transpose_square(lines).into_iter().enumerate() {
        // SAFETY: the caller's promise.
        unsafe { to.add(at * to_stride).cast::<[u32; SIDE]>().write(line.to_array()) };
    }
}

/// Swaps the rows and columns of 16 vectors.
#[inline(always)]
pub fn transpose_square<S: Simd>(lines: [u32x16<S>; SIDE]) -> [u32x16<S>; SIDE] {
    // A perfect shuffle rotates the bits of an element's index by one; four swap row and column.
    shuffle(shuffle(shuffle(shuffle(lines))))
}

#[inline(always)]
fn shuffle<S: Simd>(lines: [u32x16<S>; SIDE]) -> [u32x16<S>; SIDE] {
    let mut mixed = lines;
    for at in 0..SIDE / 2 {
        (mixed[2 * at], mixed[2 * at + 1]) = lines[at].interleave(lines[at + SIDE / 2]);
    }
    mixed
}
