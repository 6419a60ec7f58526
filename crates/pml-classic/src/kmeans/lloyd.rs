//! Greedy k-means++ seeding (Arthur and Vassilvitskii, 2007), and Lloyd's iterations.

use crate::points::{LANES, Points, squared_distances};
use fearless_simd::{dispatch, f32x16, prelude::*};
use pml_model::{Monitor, Progress, Result};
use pml_tensor::Rng;
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::level;

const MAX_ITERATIONS: usize = 300;
const MIN_TASK_ROWS: usize = 4096;
/// The label of a row that has no cluster yet.
const NONE: u32 = u32::MAX;

/// Centres, and the rows that are nearest to each.
pub(super) struct Clustering {
    /// Row-major.
    pub(super) centres: Vec<f64>,
    pub(super) labels: Vec<u32>,
    /// Squared.
    distances: Vec<f32>,
}

/// Up to `count` row-major centres. They are fewer if the rows have no more distinct ones.
pub(super) fn seed(points: &Points, count: usize, rng: &mut Rng) -> Vec<f64> {
    let mut chosen = vec![rng.below(points.rows)];
    let mut nearest = points.distances_from(chosen[0]);
    let total = |distances: &[f32]| distances.iter().copied().map(f64::from).sum::<f64>();
    let mut potential = total(&nearest);
    let trials = 2 + libm::log(count as f64) as usize;
    while chosen.len() < count && potential > 0.0 {
        let tried = (0..trials).map(|_| {
            let mut rest = rng.uniform() * potential;
            let is_drawn = |&distance: &f32| {
                rest -= f64::from(distance);
                rest < 0.0
            };
            let row = nearest.iter().position(is_drawn).unwrap_or_else(|| farthest(&nearest));
            let mut distances = points.distances_from(row);
            distances.iter_mut().zip(&nearest).for_each(|(own, other)| *own = own.min(*other));
            (total(&distances), row, distances)
        });
        let best = tried.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there are trials");
        let row;
        (potential, row, nearest) = best;
        chosen.push(row);
    }
    chosen.into_iter().flat_map(|row| points.row(row)).map(f64::from).collect()
}

fn farthest(distances: &[f32]) -> usize {
    (0..distances.len()).max_by(|&a, &b| distances[a].total_cmp(&distances[b])).unwrap_or(0)
}

impl Clustering {
    /// Moves `centres` to their rows' means, until together they move by a squared `tolerance` at most.
    pub(super) fn converge(
        points: &Points,
        centres: Vec<f64>,
        tolerance: f64,
        monitor: &Monitor,
    ) -> Result<Self> {
        let features = points.features;
        // Each cluster's sums, and then its count.
        let mut totals = vec![0.0; centres.len() / features * (features + 1)];
        let mut found =
            Self { centres, labels: vec![NONE; points.rows], distances: vec![0.0; points.rows] };
        for iteration in 1..=MAX_ITERATIONS {
            found.assign(points, &mut totals);
            monitor.report(&Progress::new("moving centres", iteration, MAX_ITERATIONS))?;
            if found.move_centres(points, &totals) <= tolerance {
                break;
            }
        }
        found.assign(points, &mut totals);
        Ok(found)
    }

    pub(super) fn inertia(&self) -> f64 {
        self.distances.iter().copied().map(f64::from).sum()
    }

    /// Finds each row's nearest centre. Only the rows that change cluster change the `totals`.
    fn assign(&mut self, points: &Points, totals: &mut [f64]) {
        let features = points.features;
        let centres: Vec<f32> = self.centres.iter().map(|&value| value as f32).collect();
        let centres: Vec<&[f32]> = centres.chunks(features).collect();
        let task_rows = MIN_TASK_ROWS.max(4 * LANES * centres.len());
        let tasks = self.labels.chunks_mut(task_rows).zip(self.distances.chunks_mut(task_rows));
        let changes = parallel::map(true, tasks.enumerate(), |(task, (labels, distances))| {
            let mut changes = vec![0.0; totals.len()];
            let blocks = labels.chunks_mut(LANES).zip(distances.chunks_mut(LANES));
            dispatch!(level(), simd => {
                for ((labels, distances), index) in blocks.zip(task * task_rows / LANES..) {
                    let (nearest, found) = nearest_centres(simd, points.block(index), &centres);
                    distances.copy_from_slice(&found[..distances.len()]);
                    if *labels != nearest[..labels.len()] {
                        relabel(points, index * LANES, labels, &nearest, &mut changes);
                    }
                }
            });
            changes
        });
        for changes in changes {
            totals.iter_mut().zip(changes).for_each(|(total, change)| *total += change);
        }
    }

    /// Returns how far they moved, squared. A centre without rows goes to the farthest row.
    fn move_centres(&mut self, points: &Points, totals: &[f64]) -> f64 {
        let features = points.features;
        let mut moved = 0.0;
        for (centre, totals) in self.centres.chunks_mut(features).zip(totals.chunks(features + 1)) {
            if totals[features] == 0.0 {
                let row = farthest(&self.distances);
                self.distances[row] = 0.0;
                centre.iter_mut().zip(points.row(row)).for_each(|(own, value)| *own = value.into());
                moved = f64::INFINITY;
                continue;
            }
            for (own, sum) in centre.iter_mut().zip(totals) {
                let mean = sum / totals[features];
                moved += (mean - *own) * (mean - *own);
                *own = mean;
            }
        }
        moved
    }
}

/// For each row of `block`, the nearest of `centres` and its squared distance.
#[inline(always)]
fn nearest_centres<S: Simd>(
    simd: S,
    block: &[[f32; LANES]],
    centres: &[&[f32]],
) -> ([u32; LANES], [f32; LANES]) {
    let mut least = f32x16::splat(simd, f32::INFINITY);
    let mut nearest = f32x16::splat(simd, 0.0);
    for first in (0..centres.len()).step_by(4) {
        // The last may stand in again, since it cannot beat itself.
        let centre = |at: usize| centres[(first + at).min(centres.len() - 1)];
        let distances =
            squared_distances(simd, block, [centre(0), centre(1), centre(2), centre(3)]);
        for (at, distances) in distances.into_iter().enumerate() {
            let is_nearer = distances.simd_lt(least);
            least = is_nearer.select(distances, least);
            nearest = is_nearer.select(f32x16::splat(simd, (first + at) as f32), nearest);
        }
    }
    (nearest.to_int::<fearless_simd::u32x16<S>>().to_array(), least.to_array())
}

/// Gives the rows from `first` on their `nearest` clusters, and notes what that `changes` in the totals.
fn relabel(
    points: &Points,
    first: usize,
    labels: &mut [u32],
    nearest: &[u32],
    changes: &mut [f64],
) {
    let features = points.features;
    for ((label, &nearest), row) in labels.iter_mut().zip(nearest).zip(first..) {
        if *label == nearest {
            continue;
        }
        for (cluster, sign) in [(std::mem::replace(label, nearest), -1.0), (nearest, 1.0)] {
            if cluster != NONE {
                let own = &mut changes[cluster as usize * (features + 1)..][..features + 1];
                own.iter_mut()
                    .zip(points.row(row))
                    .for_each(|(sum, value)| *sum += sign * f64::from(value));
                own[features] += sign;
            }
        }
    }
}
