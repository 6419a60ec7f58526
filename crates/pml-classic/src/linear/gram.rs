//! The Gram matrix of the columns, and solving with it.

use super::design::Design;
use crate::kernels::{add_multiple, aligned_zeros, dot, dots, four_columns};
use fearless_simd::{dispatch, prelude::*};
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::level;
use std::ops::Range;

/// With more columns, the matrix would cost more than it saves.
pub(super) const MAX_COLUMNS: usize = 1024;

/// A symmetric matrix with a line for each column, and a last one for the intercept.
#[derive(Clone)]
pub(super) struct Gram {
    pub(super) size: usize,
    pub(super) values: Vec<f64>,
}

impl Gram {
    /// Whether `design` is narrow enough for one, and has enough values to repay solving with it.
    pub(super) fn suits(design: &Design<'_>) -> bool {
        let columns = design.columns.len();
        columns <= 128 || (columns <= MAX_COLUMNS && columns * columns <= 4 * design.stored())
    }

    /// The sums of the products of each two columns, with this `weight` for each row.
    pub(super) fn new(design: &Design<'_>, weight: impl Fn(usize) -> f64 + Sync) -> Self {
        let size = design.columns.len() + 1;
        let tasks = (0..design.rows()).step_by(design.task_rows());
        let parts = parallel::map(design.is_large(), tasks, |first| {
            let rows = first..design.rows().min(first + design.task_rows());
            let mut part = Self { size, values: vec![0.0; size * size] };
            dispatch!(level(), simd => part.add_rows(simd, design, rows, &weight));
            part
        });
        let mut parts = parts.into_iter();
        let mut gram = parts.next().expect("there are rows");
        parts.for_each(|part| add_multiple(&mut gram.values, &part.values, 1.0));
        for line in 0..size {
            (0..line).for_each(|at| gram.values[at * size + line] = gram.values[line * size + at]);
        }
        gram.centre_sparse_columns(design);
        gram
    }

    /// The same with each row's share of the weight.
    pub(super) fn covariance(design: &Design<'_>) -> Self {
        Self::new(design, |row| design.shares[row])
    }

    pub(super) fn line(&self, line: usize) -> &[f64] {
        &self.values[line * self.size..][..self.size]
    }

    /// Adds to the lower triangle. Sparse columns are taken as they were given.
    #[inline(always)]
    fn add_rows<S: Simd>(
        &mut self,
        simd: S,
        design: &Design<'_>,
        rows: Range<usize>,
        weight: &impl Fn(usize) -> f64,
    ) {
        let dense = design.dense;
        let last = self.size - 1;
        // The intercept's column comes after the dense ones.
        let padded = (dense + 1).next_multiple_of(4);
        let len = Design::block_rows(padded);
        let mut block = aligned_zeros(padded * len);
        let mut roots = vec![0.0; len];
        for start in rows.clone().step_by(len) {
            let own = start..rows.end.min(start + len);
            roots.fill(0.0);
            roots.iter_mut().zip(own.clone()).for_each(|(root, row)| *root = weight(row).sqrt());
            design.pack(own.clone(), len, &mut block);
            for column in block.chunks_exact_mut(len).take(dense) {
                column.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root);
            }
            block[dense * len..][..len].copy_from_slice(&roots);

            for first in (0..padded).step_by(4) {
                for other in (0..first + 4).step_by(2) {
                    let pair = [&block[other * len..][..len], &block[(other + 1) * len..][..len]];
                    let sums = dots(simd, four_columns(&block, len, first), pair);
                    for (line, sums) in (first..=dense).zip(sums) {
                        for (at, sum) in (other..=line).zip(sums) {
                            let place = |column| if column == dense { last } else { column };
                            self.values[place(line) * self.size + place(at)] += sum;
                        }
                    }
                }
            }
            for (at, row) in own.enumerate() {
                self.add_sparse_row(design, row, roots[at], |column| block[column * len + at]);
            }
        }
    }

    /// `dense_value` gives the row's dense values times the `root` of its weight.
    fn add_sparse_row(
        &mut self,
        design: &Design<'_>,
        row: usize,
        root: f64,
        dense_value: impl Fn(usize) -> f64,
    ) {
        let (places, values) = design.sparse_row(row);
        for (at, (&place, value)) in places.iter().zip(values).enumerate() {
            let column = design.dense + place as usize;
            let value = value * root;
            self.values[(self.size - 1) * self.size + column] += value * root;
            let line = &mut self.values[column * self.size..];
            line[..design.dense]
                .iter_mut()
                .enumerate()
                .for_each(|(other, sum)| *sum += value * dense_value(other));
            for (&place, other) in places[..=at].iter().zip(values) {
                line[design.dense + place as usize] += value * other * root;
            }
        }
    }

    /// Centring takes a multiple of the intercept's column away, first from the lines and then from
    /// the columns.
    fn centre_sparse_columns(&mut self, design: &Design<'_>) {
        let size = self.size;
        let (lines, last) = self.values.split_at_mut((size - 1) * size);
        for (line, column) in lines.chunks_mut(size).zip(&design.columns).skip(design.dense) {
            line.iter_mut()
                .zip(&*last)
                .for_each(|(sum, one)| *sum = (*sum - column.mean * one) * column.scale);
        }
        for line in self.values.chunks_mut(size) {
            let one = line[size - 1];
            for (sum, column) in line.iter_mut().zip(&design.columns).skip(design.dense) {
                *sum = (*sum - column.mean * one) * column.scale;
            }
        }
    }
}

/// The lower factor of a positive definite matrix.
pub(super) struct Cholesky(Gram);

impl Cholesky {
    /// Of `gram` times `factor`, with `ridge` added to each coefficient's place on the diagonal.
    pub(super) fn new(gram: &Gram, factor: f64, ridge: f64) -> Self {
        /// Makes collinear columns solvable, and leads to the solution of least norm.
        const JITTER: f64 = 1e-9;
        let size = gram.size;
        let mut values: Vec<f64> = gram.values.iter().map(|sum| sum * factor).collect();
        let diagonal: Vec<f64> = values.iter().step_by(size + 1).copied().collect();
        let smallest = diagonal.iter().copied().fold(f64::INFINITY, f64::min);
        for line in 0..size {
            // Equal for all columns of a like size, so that it favours none.
            let jitter = JITTER * smallest.max(1e-3 * diagonal[line]);
            let (above, rest) = values.split_at_mut(line * size);
            for (at, other) in above.chunks_exact(size).enumerate() {
                rest[at] = (rest[at] - dot(&rest[..at], other)) / other[at];
            }
            let added = jitter + if line + 1 < size { ridge } else { 0.0 };
            rest[line] =
                (rest[line] + added - dot(&rest[..line], &rest[..line])).max(jitter).sqrt();
        }
        Self(Gram { size, values })
    }

    /// Multiplies `vector` by the inverse of the matrix.
    pub(super) fn solve(&self, vector: &mut [f64]) {
        for at in 0..vector.len() {
            let line = self.0.line(at);
            vector[at] = (vector[at] - dot(&vector[..at], line)) / line[at];
        }
        for at in (0..vector.len()).rev() {
            let line = self.0.line(at);
            vector[at] /= line[at];
            let solved = vector[at];
            add_multiple(&mut vector[..at], line, -solved);
        }
    }
}
