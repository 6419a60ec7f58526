//! Drawing the settings of a random search.

use pml_tensor::Rng;

pub(super) fn one_of<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.below(choices.len())].clone()
}

/// Evenly on a logarithmic scale, to two significant digits.
pub(super) fn log_uniform(rng: &mut Rng, low: f64, high: f64) -> f64 {
    let value = low * libm::pow(high / low, rng.uniform());
    format!("{value:.1e}").parse().unwrap_or(value)
}
