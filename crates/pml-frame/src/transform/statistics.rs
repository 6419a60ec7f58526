//! Quantiles of the finite values of a column, and loading statistics again.

use crate::Result;
use pml_model::StateReader;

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
