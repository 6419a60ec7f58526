//! Sums of floats that do not depend on how their parts are spread over the ranks.

use super::ranks::Ranks;
use super::transport::Reduction;
use crate::Result;

/// The least power of two that is not below `x`; 1 if `x` is 0. Scaling by it is exact.
pub fn power_of_two_above(x: f64) -> f64 {
    const FRACTION: u64 = (1 << 52) - 1;
    if x == 0.0 { 1.0 } else { f64::from_bits((x.to_bits() + FRACTION) & !FRACTION) }
}

impl Ranks {
    /// For each of `width` places, the greatest magnitude among the `parts` of all ranks. NaN wins.
    ///
    /// # Errors
    /// As [`Self::any`].
    pub fn max(&self, parts: &[impl AsRef<[f64]>], width: usize) -> Result<Vec<f64>> {
        // Magnitudes are ordered as their bits are.
        let mut bits = vec![0; width];
        for part in parts {
            for (bits, value) in bits.iter_mut().zip(part.as_ref()) {
                *bits = (value.abs().to_bits() as i64).max(*bits);
            }
        }
        self.reduce(&mut bits, Reduction::Max)?;
        Ok(bits.into_iter().map(|bits| f64::from_bits(bits as u64)).collect())
    }

    /// Likewise the sum, of at most `max_parts` on all ranks together. They are added in fixed point,
    /// so that their order does not matter.
    ///
    /// # Errors
    /// As [`Self::any`].
    pub fn sum(
        &self,
        parts: &[impl AsRef<[f64]>],
        width: usize,
        max_parts: usize,
    ) -> Result<Vec<f64>> {
        if let ([only], 1, 1) = (parts, max_parts, self.size()) {
            return Ok(only.as_ref().to_vec());
        }
        let unit = |largest: f64| match largest * max_parts as f64 {
            bound @ 0.0..1e300 => power_of_two_above(bound.max(1e-280)) / (1u64 << 62) as f64,
            _ => f64::INFINITY,
        };
        let units: Vec<f64> = self.max(parts, width)?.into_iter().map(unit).collect();
        let mut sums = vec![0; width];
        for part in parts {
            for ((sum, value), unit) in sums.iter_mut().zip(part.as_ref()).zip(&units) {
                *sum += (value / unit) as i64;
            }
        }
        self.reduce(&mut sums, Reduction::Sum)?;
        let total =
            |(sum, unit): (i64, f64)| if unit.is_finite() { sum as f64 * unit } else { unit };
        Ok(sums.into_iter().zip(units).map(total).collect())
    }

    /// The sum of every rank's `values`.
    ///
    /// # Errors
    /// As [`Self::any`].
    pub fn add_up(&self, values: &[f64]) -> Result<Vec<f64>> {
        self.sum(&[values], values.len(), self.size())
    }
}
