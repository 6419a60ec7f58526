//! The loops behind reductions.
//!
//! Each lane is cut into pieces of a fixed length, whose results are merged pairwise. So the order
//! of additions depends on neither the threads nor the SIMD level, and rounding errors stay small.

use super::axes::Lanes;
use super::number::Number;
use super::wide_sum::wide_sum;
use crate::block::try_vec;
use crate::layout::Layout;
use crate::simd::{level, vectorized};
use crate::tasks::PARALLEL_WORK;
use crate::tasks::for_each_chunk;
use crate::{Element, Result, Tensor};

/// The values in a piece of a contiguous lane, and the rows in a piece of strided lanes.
const RUN_PIECE: usize = 1 << 14;
const ROW_PIECE: usize = 256;
/// The independent running results in a run: enough vectors to hide the latency of an addition.
const WIDTH: usize = 64;

/// Combines values of `T` into a `Total`.
pub(crate) trait Fold<T>: Sized + Sync {
    type Total: Element;
    const START: Self::Total;

    /// What a value contributes to the result with the index `lane`.
    fn term(&self, value: T, lane: usize) -> Self::Total;
    fn merge(a: Self::Total, b: Self::Total) -> Self::Total;

    /// The total of at least `WIDTH` neighbouring values.
    #[inline(always)]
    fn long_run(&self, values: &[T], lane: usize) -> Self::Total
    where
        T: Copy,
    {
        // Given the width, the compiler unrolls the loops over it and then fails to vectorise them.
        let mut totals = [Self::START; WIDTH];
        let width = std::hint::black_box(WIDTH);
        let rows = values.len() / WIDTH;
        let rest = values.as_chunks::<WIDTH>().1;
        columns(self, values, rows, WIDTH, |_| lane, &mut totals[..width]);
        columns(self, rest, 1, WIDTH, |_| lane, &mut totals[..rest.len()]);
        merge_halves::<T, Self>(&mut totals)
    }
}

/// Floats add up in `f64`, integers in `i64`.
pub(crate) struct Sum;
pub(crate) struct Max;
pub(crate) struct Min;
/// The squared distances from each lane's mean.
pub(crate) struct Squares<'a>(pub(crate) &'a [f64]);

macro_rules! fold {
    (impl$(<$T:ident: $bound:path>)? Fold<$value:ty> for $fold:ty:
     $total:ty = $start:expr, $merge:ident, |$this:ident, $x:ident, $lane:pat_param| $term:expr) => {
        impl$(<$T: $bound>)? Fold<$value> for $fold {
            type Total = $total;
            const START: $total = $start;

            #[inline(always)]
            fn term(&$this, $x: $value, $lane: usize) -> $total {
                $term
            }

            #[inline(always)]
            fn merge(a: $total, b: $total) -> $total {
                a.$merge(b)
            }
        }
    };
}

fold!(impl Fold<f64> for Sum: f64 = 0.0, plus, |self, x, _| x);
fold!(impl Fold<i32> for Sum: i64 = 0, plus, |self, x, _| x.into());
fold!(impl Fold<i64> for Sum: i64 = 0, plus, |self, x, _| x);
fold!(impl Fold<u8> for Sum: i64 = 0, plus, |self, x, _| x.into());
fold!(impl Fold<bool> for Sum: i64 = 0, plus, |self, x, _| x.into());
fold!(impl<T: Number> Fold<T> for Max: T = T::LOWEST, larger, |self, x, _| x);
fold!(impl<T: Number> Fold<T> for Min: T = T::HIGHEST, smaller, |self, x, _| x);
fold!(impl<T: Into<f64>> Fold<T> for Squares<'_>: f64 = 0.0, plus, |self, x, lane| {
    let distance = x.into() - self.0[lane];
    distance * distance
});

impl Fold<f32> for Sum {
    type Total = f64;
    const START: f64 = 0.0;

    #[inline(always)]
    fn term(&self, value: f32, _: usize) -> f64 {
        value.into()
    }

    #[inline(always)]
    fn merge(a: f64, b: f64) -> f64 {
        a + b
    }

    #[inline(always)]
    fn long_run(&self, values: &[f32], _: usize) -> f64 {
        wide_sum(level(), values)
    }
}

/// The total of each lane, in the shape of the result.
pub(crate) fn fold<T: Element, F: Fold<T>>(lanes: &Lanes, fold: &F) -> Result<Tensor> {
    let Lanes { outer, len, inner, .. } = *lanes;
    if lanes.values.is_empty() {
        return Tensor::full(&lanes.shape, F::START);
    }
    let values = lanes.values.as_slice::<T>().expect("lanes are contiguous, and the dtype matched");
    let piece_len = if inner == 1 { RUN_PIECE } else { ROW_PIECE };
    let pieces = len.div_ceil(piece_len);
    // A total for each `[outer, piece, inner]`.
    let mut totals = try_vec(Layout::row_major(&[outer, pieces, inner])?.len())?;
    totals.resize(outer * pieces * inner, F::START);
    let per_task = (2 * RUN_PIECE).div_ceil(piece_len.min(len)).max(inner.min(1024));
    for_each_chunk(values.len() >= 2 * PARALLEL_WORK, &mut totals, per_task, |task, mut totals| {
        let first = task * per_task;
        let mut group = first / inner / pieces;
        let mut piece = first / inner % pieces;
        let mut column = first % inner;
        vectorized!(|_| while !totals.is_empty() {
            let start = piece * piece_len;
            let rows = piece_len.min(len - piece * piece_len);
            let block = &values[(group * len + start) * inner + column..];
            let lane = group * inner + column;
            let (these, rest) = totals.split_at_mut(totals.len().min(inner - column));
            match inner {
                1 => these[0] = run(fold, &block[..rows], lane),
                _ => columns(fold, block, rows, inner, |at| lane + at, these),
            }
            (totals, column) = (rest, 0);
            (group, piece) = if piece + 1 == pieces { (group + 1, 0) } else { (group, piece + 1) };
        });
    });
    if pieces > 1 {
        for group in 0..outer {
            let start = group * pieces * inner;
            merge_pairwise(&mut totals[start..start + pieces * inner], inner, F::merge);
            totals.copy_within(start..start + inner, group * inner);
        }
        return Tensor::from_slice(&totals[..outer * inner], &lanes.shape);
    }
    Tensor::from_vec(totals, &lanes.shape)
}

/// Merges rows of `width` into the first.
#[inline(always)]
fn merge_pairwise<T: Copy>(mut rows: &mut [T], width: usize, merge: impl Fn(T, T) -> T) {
    while rows.len() > width {
        let (front, back) = rows.split_at_mut((rows.len() / width).div_ceil(2) * width);
        front.iter_mut().zip(back).for_each(|(front, back)| *front = merge(*front, *back));
        rows = front;
    }
}

/// The total of neighbouring values.
#[inline(always)]
pub(crate) fn run<T: Copy, F: Fold<T>>(fold: &F, values: &[T], lane: usize) -> F::Total {
    if values.len() < WIDTH {
        return values.iter().fold(F::START, |total, &x| F::merge(total, fold.term(x, lane)));
    }
    fold.long_run(values, lane)
}

#[inline(always)]
fn merge_halves<T, F: Fold<T>>(totals: &mut [F::Total; WIDTH]) -> F::Total {
    let mut half = WIDTH / 2;
    while half > 0 {
        for at in 0..half {
            totals[at] = F::merge(totals[at], totals[at + half]);
        }
        half /= 2;
    }
    totals[0]
}

/// Adds `rows` rows, `stride` apart, to `totals`. `lane` tells which result a column is part of.
#[inline(always)]
fn columns<T: Copy, F: Fold<T>>(
    fold: &F,
    values: &[T],
    rows: usize,
    stride: usize,
    lane: impl Fn(usize) -> usize,
    totals: &mut [F::Total],
) {
    let width = totals.len();
    let row = |at: usize| &values[at * stride..][..width];
    // Four rows a pass, so that the totals are loaded and stored less often.
    for first in (0..rows / 4).map(|pass| 4 * pass) {
        let a = row(first);
        let b = row(first + 1);
        let c = row(first + 2);
        let d = row(first + 3);
        for at in 0..width {
            let front = F::merge(fold.term(a[at], lane(at)), fold.term(b[at], lane(at)));
            let back = F::merge(fold.term(c[at], lane(at)), fold.term(d[at], lane(at)));
            totals[at] = F::merge(totals[at], F::merge(front, back));
        }
    }
    for last in (rows / 4 * 4..rows).map(row) {
        for at in 0..width {
            totals[at] = F::merge(totals[at], fold.term(last[at], lane(at)));
        }
    }
}
