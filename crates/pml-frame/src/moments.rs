//! The count, mean, deviation and range of a column's finite values.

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
