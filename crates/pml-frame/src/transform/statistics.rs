//! Statistics of the finite values of a column, and loading them again.

use crate::Result;
use pml_model::StateReader;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments {
    pub(crate) count: usize,
    /// NaN without values, as is `std`.
    pub(crate) mean: f64,
    /// Of the population.
    pub(crate) std: f64,
    pub(crate) min: f64,
    pub(crate) max: f64,
}

impl Moments {
    pub(crate) fn of(values: &[f64]) -> Self {
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let (count, min, max) = finite().fold((0, f64::NAN, f64::NAN), |(count, min, max), x| {
            (count + 1, x.min(min), x.max(max))
        });
        // Measured from the middle in units of the range, nothing overflows or cancels, and a
        // constant column has no variance at all.
        let middle = min.midpoint(max);
        let unit = max / 2.0 - min / 2.0;
        if count == 0 || unit == 0.0 {
            return Self { count, mean: min, std: unit, min, max };
        }
        let scaled = || finite().map(|value| (value - middle) / unit);
        let mean = scaled().sum::<f64>() / count as f64;
        let variance =
            scaled().map(|value| (value - mean) * (value - mean)).sum::<f64>() / count as f64;
        Self { count, mean: middle + mean * unit, std: variance.sqrt() * unit, min, max }
    }
}

pub(super) fn sorted_finite(values: &[f64]) -> Vec<f64> {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

/// The value at rank `(len - 1) * part / whole`, interpolated between its neighbours; 0 for none.
pub(super) fn quantile(sorted: &[f64], part: usize, whole: usize) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return 0.0 };
    let below = last * part / whole;
    let share = (last * part % whole) as f64 / whole as f64;
    let low = sorted[below];
    let high = sorted[last.min(below + 1)];
    (low + (high / 2.0 - low / 2.0) * share * 2.0).clamp(low, high)
}

/// The three quartiles of the finite values, without sorting all of them.
pub(super) fn quartiles(values: &[f64]) -> [f64; 3] {
    let mut finite = Vec::with_capacity(values.len());
    finite.extend(values.iter().filter(|value| value.is_finite()));
    let last = finite.len().saturating_sub(1);
    let mut settled = 0;
    // Only the ranks that `quantile` reads need to be in their sorted places.
    for rank in [1, 2, 3].into_iter().flat_map(|part| [last * part / 4, last * part / 4 + 1]) {
        if (settled..finite.len()).contains(&rank) {
            finite[settled..].select_nth_unstable_by(rank - settled, f64::total_cmp);
            settled = rank + 1;
        }
    }
    [1, 2, 3].map(|part| quantile(&finite, part, 4))
}

/// A saved tensor of `len` finite numbers.
pub(super) fn load_finite(state: &StateReader<'_>, key: &str, len: usize) -> Result<Vec<f64>> {
    let values: Vec<f64> = state.values(key)?;
    if values.len() != len || !values.iter().all(|value| value.is_finite()) {
        return Err(state.invalid(format!("the tensor {key:?} must hold {len} finite numbers")));
    }
    Ok(values)
}
