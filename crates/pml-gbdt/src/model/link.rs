//! From raw scores to predictions.

use crate::math::exp;
use serde::{Deserialize, Serialize};

/// The function that turns raw scores into predictions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Link {
    /// The score itself.
    Identity,
    /// `e^x`.
    Exp,
    /// `1 / (1 + e^-x)`.
    Logistic,
    /// Probabilities in proportion to each class's `e^x`.
    Softmax,
    /// `x * |x|`.
    SignedSquare,
    /// `ln(1 + e^x)`.
    Softplus,
    /// The scores are the classes' probabilities, as in a random forest.
    Probability,
    /// Each class's own `1 / (1 + e^-x)`, as in LightGBM's `multiclassova`. They need not add up to 1.
    OneVsRest,
}

impl Link {
    /// Replaces one row's raw scores by its predictions. With two classes, the first place
    /// may hold their one score, and both get a class's probability.
    #[inline(always)]
    pub(crate) fn apply(self, row: &mut [f64]) {
        match (self, row) {
            (Self::OneVsRest, row) => {
                row.iter_mut().for_each(|score| *score = binary_probabilities(*score)[1])
            }
            (Self::Logistic, [first, second]) => [*first, *second] = binary_probabilities(*first),
            (Self::Softmax, row) => {
                let highest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                row.iter_mut().for_each(|score| *score = exp(*score - highest));
                let total: f64 = row.iter().sum();
                row.iter_mut().for_each(|power| *power /= total);
            }
            (Self::Probability, [first, second]) => {
                *second = first.clamp(0.0, 1.0);
                *first = 1.0 - *second;
            }
            (Self::Probability, row) => row.iter_mut().for_each(|share| *share = share.min(1.0)),
            (Self::Logistic, [score]) => *score = binary_probabilities(*score)[1],
            (Self::Exp, [score]) => *score = exp(*score),
            (Self::SignedSquare, [score]) => *score *= score.abs(),
            (Self::Softplus, [score]) => *score = score.max(0.0) + libm::log1p(exp(-score.abs())),
            _ => {}
        }
    }
}

/// The sigmoid of `-score` and of `score`.
#[inline(always)]
pub(crate) fn binary_probabilities(score: f64) -> [f64; 2] {
    let odds_against = exp(-score);
    [odds_against / (1.0 + odds_against), 1.0 / (1.0 + odds_against)]
}
