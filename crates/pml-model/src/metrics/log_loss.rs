//! The log loss of one row.

/// Probabilities are held above this, so that one sure miss stays finite. scikit-learn clips at the
/// same value.
const MIN_PROBABILITY: f64 = f64::EPSILON;

/// The log loss of a row whose true class was given this `probability`.
#[inline]
pub fn log_loss_of(probability: f64) -> f64 {
    -libm::log(probability.clamp(MIN_PROBABILITY, 1.0))
}
