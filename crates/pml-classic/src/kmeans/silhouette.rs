//! The silhouette (Rousseeuw, 1987): how much nearer rows are to their own cluster than to the next.

use crate::points::{Points, checked_means};
use pml_model::{Error, ErrorKind, Result, Samples};
use pml_tensor::Rng;
use pml_tensor::internal::parallel;

/// It compares every pair, so of more rows it takes a sample.
const MAX_ROWS: usize = 2000;
const TASK_ROWS: usize = 64;

/// The mean silhouette of up to 2,000 of the rows, given each one's cluster. It runs from -1 to 1, and
/// there is none unless the rows fall in two clusters or more.
///
/// # Errors
/// If a value is missing or too large, or there is not one label for each row.
pub fn silhouette(samples: &Samples, labels: &[u32]) -> Result<Option<f64>> {
    if labels.len() != samples.rows() {
        let message = format!("{} labels for {} rows", labels.len(), samples.rows());
        return Err(Error::new(ErrorKind::Shape, message));
    }
    Ok(of_points(&Points::new(samples, &checked_means(samples)?)?, labels))
}

pub(super) fn of_points(points: &Points, labels: &[u32]) -> Option<f64> {
    let mut rows = sample_rows(points.rows, MAX_ROWS, &mut Rng::new(0));
    rows.sort_by_key(|&row| labels[row]);
    let sizes: Vec<usize> =
        rows.chunk_by(|&a, &b| labels[a] == labels[b]).map(<[usize]>::len).collect();
    if sizes.len() < 2 {
        return None;
    }
    let sample = points.take(&rows);
    let sums = parallel::map(true, (0..rows.len()).step_by(TASK_ROWS), |first| {
        (first..rows.len().min(first + TASK_ROWS))
            .map(|row| of_row(&sample, &sizes, row))
            .sum::<f64>()
    });
    Some(sums.iter().sum::<f64>() / rows.len() as f64)
}

/// The `points` are in the order of their clusters, which have these `sizes`.
fn of_row(points: &Points, sizes: &[usize], row: usize) -> f64 {
    let mut distances = points.distances_from(row);
    distances.iter_mut().for_each(|distance| *distance = distance.sqrt());
    let mut within = f64::NAN;
    let mut to_next = f64::INFINITY;
    let mut first = 0;
    for &size in sizes {
        let cluster = first..first + size;
        let sum: f64 = distances[cluster.clone()].iter().copied().map(f64::from).sum();
        if cluster.contains(&row) {
            within = sum / (size - 1) as f64;
        } else {
            to_next = to_next.min(sum / size as f64);
        }
        first += size;
    }
    // A row that is alone in its cluster counts as 0.
    Some((to_next - within) / to_next.max(within)).filter(|score| score.is_finite()).unwrap_or(0.0)
}

/// Up to `most` of this many `rows`: one at random from each of as many equal runs.
pub(super) fn sample_rows(rows: usize, most: usize, rng: &mut Rng) -> Vec<usize> {
    let count = most.min(rows);
    let start = |run: usize| run * rows / count;
    (0..count).map(|run| start(run) + rng.below(start(run + 1) - start(run))).collect()
}
