//! One matrix product on the calling thread.
#![allow(unsafe_code)]

use crate::math::lane::Float;
use crate::simd::vectorized;
use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

/// What a product does with the values that its output holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Update {
    /// They are not read.
    Replace,
    /// The product is added to them.
    Add,
}

/// A matrix over a slice: `[row, column]` is `values[row * strides[0] + column * strides[1]]`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Matrix<'a, T> {
    values: &'a [T],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a, T> Matrix<'a, T> {
    /// Panics if the matrix reaches beyond `values`.
    pub(super) fn new(values: &'a [T], shape: [usize; 2], strides: [usize; 2]) -> Self {
        assert!(fits(values.len(), shape, strides), "{shape:?} by {strides:?} leaves its slice");
        Self { values, shape, strides }
    }
}

fn fits(len: usize, shape: [usize; 2], strides: [usize; 2]) -> bool {
    let reach = |axis: usize| (shape[axis] - 1).saturating_mul(strides[axis]);
    shape.contains(&0) || reach(0).saturating_add(reach(1)) < len
}

/// `out = a b` or `out += a b`.
///
/// # Safety
///
/// `out` must lead to a matrix of the product's shape that is the caller's alone and reaches no
/// element twice. With `Update::Replace` it need not be initialised.
pub(super) unsafe fn multiply<T: Float + faer::traits::ComplexField>(
    out: *mut T,
    out_strides: [usize; 2],
    a: Matrix<'_, T>,
    b: Matrix<'_, T>,
    update: Update,
) {
    let [rows, depth] = a.shape;
    let columns = b.shape[1];
    assert_eq!(depth, b.shape[0], "the inner lengths differ");
    if rows == 0 || columns == 0 {
        return;
    }
    if rows == 1 && depth > 0 && b.strides[1] == 1 && out_strides[1] == 1 {
        if update == Update::Replace {
            // SAFETY: the caller's promise; zero bytes are the float 0.
            unsafe { out.write_bytes(0, columns) };
        }
        // SAFETY: the row is the caller's, and is initialised now.
        return add_row_product(unsafe { std::slice::from_raw_parts_mut(out, columns) }, a, b);
    }
    let accumulate = if update == Update::Add { Accum::Add } else { Accum::Replace };
    let [down, across] = out_strides.map(|stride| stride as isize);
    // SAFETY: the caller's promise. faer does not read an output that it replaces.
    let out = unsafe { MatMut::from_raw_parts_mut(out, rows, columns, down, across) };
    matmul(out, accumulate, view(a), view(b), T::of(1.0), Par::Seq);
}

fn view<T>(matrix: Matrix<'_, T>) -> MatRef<'_, T> {
    let [rows, columns] = matrix.shape;
    let [down, across] = matrix.strides.map(|s| s as isize);
    // SAFETY: `Matrix::new` checked that every element lies within the borrowed slice.
    unsafe { MatRef::from_raw_parts(matrix.values.as_ptr(), rows, columns, down, across) }
}

/// One row times a row-major matrix: scoring a single sample. faer loads and stores the output once
/// for every row of the matrix; this does so once for eight.
fn add_row_product<T: Float>(out: &mut [T], a: Matrix<'_, T>, b: Matrix<'_, T>) {
    const ROWS: usize = 8;
    let depth = a.shape[1];
    let width = out.len();
    let term = |at: usize| (a.values[at * a.strides[1]], &b.values[at * b.strides[0]..][..width]);
    vectorized!(|fused| {
        for first in (0..depth / ROWS).map(|pass| pass * ROWS) {
            let terms: [_; ROWS] = std::array::from_fn(|at| term(first + at));
            add_rows(out, terms, fused);
        }
        for last in depth / ROWS * ROWS..depth {
            add_rows(out, [term(last)], fused);
        }
    });
}

#[inline(always)]
fn add_rows<T: Float, const N: usize>(out: &mut [T], terms: [(T, &[T]); N], fused: bool) {
    assert!(terms.iter().all(|(_, row)| row.len() == out.len()));
    for (at, out) in out.iter_mut().enumerate() {
        let mut sum = *out;
        for (factor, row) in &terms {
            // SAFETY: every row is as long as `out`, as asserted. A check here stops vectorising.
            sum = unsafe { row.get_unchecked(at) }.multiply_add(*factor, sum, fused);
        }
        *out = sum;
    }
}
