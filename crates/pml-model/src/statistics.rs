//! Row weights and the weighted mean.

/// A weight for each row, or 1 for all.
#[derive(Clone, Copy, Debug)]
pub struct Weights<'a>(pub Option<&'a [f64]>);

impl Weights<'_> {
    /// The weight of one row.
    #[inline]
    pub fn of(self, row: usize) -> f64 {
        self.0.map_or(1.0, |weights| weights[row])
    }

    /// The weighted mean of each row's `value`. A row of weight 0 plays no part, even if its value
    /// is not finite.
    pub fn mean(self, rows: usize, value: impl Fn(usize) -> f64) -> f64 {
        let counted = (0..rows).filter(|&row| self.of(row) != 0.0);
        weighted_mean(counted.map(|row| (value(row), self.of(row))))
    }
}

/// The mean of pairs of a value and its weight, summed in order. NaN if there is no weight.
pub fn weighted_mean(pairs: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    let mut sum = 0.0;
    let mut total_weight = 0.0;
    for (value, weight) in pairs {
        sum += value * weight;
        total_weight += weight;
    }
    sum / total_weight
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_without_weight_plays_no_part() {
        let values = [1.0, f64::NAN, 4.0];
        assert_eq!(Weights(Some(&[2.0, 0.0, 1.0])).mean(3, |row| values[row]), 2.0);
        assert_eq!(Weights(None).mean(4, |row| row as f64), 1.5);
        assert!(weighted_mean([]).is_nan());
    }
}
