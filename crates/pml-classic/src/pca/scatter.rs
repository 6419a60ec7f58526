//! The sums of the products of each two features: as a matrix, or only as what it does to vectors.

use crate::kernels::{add_multiple, dots, four_columns};
use fearless_simd::dispatch;
use pml_model::Samples;
use pml_model::internal::column_view;
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::{level, vectorize};

/// The rows are cut into this many parts at most, whatever the threads.
const PARTS: usize = 16;
const BLOCK_ROWS: usize = 192;
const TASK_FEATURES: usize = 256;

/// The lines of the matrix, for dense `samples` less their `means`.
pub(super) fn matrix(samples: &Samples, means: &[f64]) -> Vec<Vec<f64>> {
    let rows = samples.rows();
    let padded = means.len().next_multiple_of(4);
    let part_rows = rows.div_ceil(PARTS).next_multiple_of(8 * BLOCK_ROWS);
    let parts = parallel::map(true, (0..rows).step_by(part_rows), |start| {
        let mut sums = vec![0.0; padded * padded];
        let mut block = vec![0.0; padded * BLOCK_ROWS];
        dispatch!(level(), simd => {
            for first in (start..rows.min(start + part_rows)).step_by(BLOCK_ROWS) {
                let own = first..rows.min(first + BLOCK_ROWS);
                for (feature, (column, mean)) in block.chunks_mut(BLOCK_ROWS).zip(means).enumerate() {
                    let (values, padding) = column.split_at_mut(own.len());
                    column_view(samples, feature).copy_to(first, values);
                    values.iter_mut().for_each(|value| *value -= mean);
                    padding.fill(0.0);
                }
                for line in (0..padded).step_by(4) {
                    for other in (0..line + 4).step_by(2) {
                        let (one, two) = block[other * BLOCK_ROWS..][..2 * BLOCK_ROWS].split_at(BLOCK_ROWS);
                        let found = dots(simd, four_columns(&block, BLOCK_ROWS, line), [one, two]);
                        for (line, [one, two]) in (line..).zip(found) {
                            sums[line * padded + other] += one;
                            sums[line * padded + other + 1] += two;
                        }
                    }
                }
            }
        });
        sums
    });
    let sum =
        |a: usize, b: usize| parts.iter().map(|part| part[a.max(b) * padded + a.min(b)]).sum();
    (0..means.len()).map(|line| (0..means.len()).map(|other| sum(line, other)).collect()).collect()
}

/// The matrix times each of `vectors`, in two passes over `samples`. The `means` of sparse ones must be 0.
pub(super) fn multiply(samples: &Samples, means: &[f64], vectors: &[Vec<f64>]) -> Vec<Vec<f64>> {
    let width = vectors.len();
    if width == 0 {
        return Vec::new();
    }
    let by_feature: Vec<f64> =
        (0..means.len()).flat_map(|at| vectors.iter().map(move |own| own[at])).collect();
    let projected = project(samples, &offsets(means, &by_feature), &by_feature);
    let mut sums = vec![0.0; by_feature.len()];
    let tasks = sums.chunks_mut(TASK_FEATURES * width).zip((0..).step_by(TASK_FEATURES));
    parallel::for_each(true, tasks, |(sums, first)| {
        vectorize(
            #[inline(always)]
            |_| {
                for (sums, feature) in sums.chunks_mut(width).zip(first..) {
                    column_view(samples, feature).for_each_stored(
                        0..samples.rows(),
                        #[inline(always)]
                        |row, value| {
                            add_multiple(sums, &projected[row * width..], value - means[feature]);
                        },
                    );
                }
            },
        );
    });
    (0..width).map(|at| sums[at..].iter().copied().step_by(width).collect()).collect()
}

/// Where a row of zeros lands, given each feature's `loadings`.
pub(super) fn offsets(means: &[f64], loadings: &[f64]) -> Vec<f64> {
    let mut offsets = vec![0.0; loadings.len() / means.len()];
    for (loadings, mean) in loadings.chunks(offsets.len()).zip(means) {
        add_multiple(&mut offsets, loadings, -mean);
    }
    offsets
}

/// Row-major: the `offsets`, plus each value times its feature's `loadings`.
pub(super) fn project(samples: &Samples, offsets: &[f64], loadings: &[f64]) -> Vec<f64> {
    let width = offsets.len();
    // A task looks up each feature, so a wide table gets longer ones.
    let task_rows = BLOCK_ROWS.max(samples.features().min(samples.rows().div_ceil(PARTS)));
    let mut projected = offsets.repeat(samples.rows());
    let tasks = projected.chunks_mut(task_rows * width).zip((0..).step_by(task_rows));
    parallel::for_each(true, tasks, |(projected, first)| {
        let rows = first..first + projected.len() / width;
        vectorize(
            #[inline(always)]
            |_| {
                for (feature, loadings) in loadings.chunks(width).enumerate() {
                    column_view(samples, feature).for_each_stored(
                        rows.clone(),
                        #[inline(always)]
                        |row, value| {
                            add_multiple(&mut projected[(row - first) * width..], loadings, value);
                        },
                    );
                }
            },
        );
    });
    projected
}
