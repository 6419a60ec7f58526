//! Rows as points in space, laid out so that sixteen distances are measured at once.

use fearless_simd::{dispatch, f32x16, prelude::*};
use pml_model::internal::{ColumnView, column_view};
use pml_model::{Error, ErrorKind, Result, Samples};
use pml_tensor::internal::memory::check_memory;
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::level;

pub(crate) const LANES: usize = 16;
/// Squares of larger values would overflow an `f32` when summed.
pub const MAX_VALUE: f64 = 1e15;
const TASK_BLOCKS: usize = 64;

/// Blocks of [`LANES`] rows, each with a vector for every feature. The last is padded with zeros.
pub(crate) struct Points {
    pub(crate) rows: usize,
    pub(crate) features: usize,
    vectors: Vec<[f32; LANES]>,
}

impl Points {
    /// The rows of `samples` less `centre`.
    pub(crate) fn new(samples: &Samples, centre: &[f64]) -> Result<Self> {
        let rows = samples.rows();
        let features = samples.features();
        let what = format!("measuring distances among {rows} rows of {features} features");
        check_memory((rows * size_of::<f32>()) as u64 * features as u64, &what)?;
        let mut vectors = vec![[0.0; LANES]; rows.div_ceil(LANES) * features];
        let tasks =
            vectors.chunks_mut(TASK_BLOCKS * features).zip((0..).step_by(TASK_BLOCKS * LANES));
        parallel::for_each(true, tasks, |(vectors, first)| {
            for (feature, centre) in centre.iter().enumerate() {
                let column = column_view(samples, feature);
                for at in 0..(TASK_BLOCKS * LANES).min(rows - first) {
                    vectors[at / LANES * features + feature][at % LANES] =
                        (column.get(first + at) - centre) as f32;
                }
            }
        });
        Ok(Self { rows, features, vectors })
    }

    /// From row-major `values`.
    pub(crate) fn of_rows(values: &[f32], features: usize) -> Self {
        let rows = values.len() / features;
        let mut vectors = vec![[0.0; LANES]; rows.div_ceil(LANES) * features];
        for (row, values) in values.chunks_exact(features).enumerate() {
            let block = &mut vectors[row / LANES * features..];
            block.iter_mut().zip(values).for_each(|(vector, &value)| vector[row % LANES] = value);
        }
        Self { rows, features, vectors }
    }

    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        Self::of_rows(&Vec::from_iter(rows.iter().flat_map(|&row| self.row(row))), self.features)
    }

    #[inline(always)]
    pub(crate) fn block(&self, index: usize) -> &[[f32; LANES]] {
        &self.vectors[index * self.features..][..self.features]
    }

    #[inline(always)]
    pub(crate) fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        self.block(row / LANES).iter().map(move |vector| vector[row % LANES])
    }

    /// Each row's squared distance from the row `from`.
    pub(crate) fn distances_from(&self, from: usize) -> Vec<f32> {
        let from: Vec<f32> = self.row(from).collect();
        let mut found = vec![[0.0; LANES]; self.rows.div_ceil(LANES)];
        dispatch!(level(), simd => {
            for (index, found) in found.iter_mut().enumerate() {
                squared_distances(simd, self.block(index), [&from])[0].store_array(found);
            }
        });
        let mut found = found.into_flattened();
        found.truncate(self.rows);
        found
    }
}

/// From each row of `block` to each of some `centres`.
#[inline(always)]
pub(crate) fn squared_distances<S: Simd, const N: usize>(
    simd: S,
    block: &[[f32; LANES]],
    mut centres: [&[f32]; N],
) -> [f32x16<S>; N] {
    for centre in &mut centres {
        *centre = &centre[..block.len()];
    }
    let mut sums = [f32x16::splat(simd, 0.0); N];
    for (feature, vector) in block.iter().enumerate() {
        let values = f32x16::load_array_ref(simd, vector);
        for (sum, centre) in sums.iter_mut().zip(&centres) {
            let gap = values - centre[feature];
            *sum = gap.mul_add(gap, *sum);
        }
    }
    sums
}

/// Each feature's mean.
///
/// Fails on a value that is missing or too large, which has no distance from others.
pub(crate) fn checked_means(samples: &Samples) -> Result<Vec<f64>> {
    let rows = samples.rows();
    let means =
        parallel::map(rows * samples.features() > 1 << 16, 0..samples.features(), |feature| {
            let column = column_view(samples, feature);
            let mut sums = [0.0; 4];
            let mut are_fit = true;
            let mut add = |lane: usize, value: f64| {
                sums[lane] += value;
                are_fit &= value.abs() <= MAX_VALUE;
            };
            let mut first = 0;
            if let ColumnView::F32 { values, stride: 1 } = column {
                for four in values[..rows].as_chunks::<4>().0 {
                    (0..4).for_each(|lane| add(lane, four[lane].into()));
                }
                first = rows - rows % 4;
            }
            column.for_each_stored(first..rows, |row, value| add(row % 4, value));
            if !are_fit {
                for row in 0..rows {
                    check_value(feature, column.get(row))
                        .map_err(|error| error.at_row(row as u64 + 1))?;
                }
            }
            Ok(sums.iter().sum::<f64>() / rows.max(1) as f64)
        });
    means.into_iter().collect()
}

/// The same check of one row.
pub(crate) fn check_values(row: &[f64]) -> Result<()> {
    row.iter().enumerate().try_for_each(|(feature, &value)| check_value(feature, value))
}

fn check_value(feature: usize, value: f64) -> Result<()> {
    if value.abs() <= MAX_VALUE {
        return Ok(());
    }
    let message = format!(
        "feature {feature} is {value:e}, but this model needs finite numbers up to {MAX_VALUE:e}; \
         correct it, or scale and impute its column"
    );
    Err(Error::new(ErrorKind::Data, message))
}

#[cfg(test)]
mod tests {
    use super::*;
    use pml_tensor::Rng;
    use pml_tensor::internal::simd::levels;

    #[test]
    fn every_level_measures_the_plain_distances() {
        let mut rng = Rng::new(1);
        let values: Vec<f32> = (0..LANES * 7).map(|_| rng.normal() as f32).collect();
        let points = Points::of_rows(&values, 7);
        let centres = [&values[..7], &values[21..28]];
        for (name, level) in levels() {
            let found = dispatch!(level, simd => {
                squared_distances(simd, points.block(0), centres).map(|sums| sums.to_array())
            });
            for (found, centre) in found.iter().zip(centres) {
                for (found, row) in found.iter().zip(values.chunks(7)) {
                    let plain: f32 = row.iter().zip(centre).map(|(a, b)| (a - b) * (a - b)).sum();
                    assert!((found - plain).abs() < 1e-4, "{name}: {found} is not {plain}");
                }
            }
        }
    }
}
