//! The range and the missing values of a column of numbers, in one pass.

#[derive(Clone, Copy)]
pub(super) struct ColumnRange {
    /// The least and the greatest value, infinities included. Without values, it is reversed.
    pub(super) range: [f64; 2],
    /// The largest finite magnitude.
    pub(super) peak: f64,
    pub(super) missing: usize,
}

/// `peak`, raised to the magnitude of `value` if that is finite.
#[inline(always)]
pub(super) fn higher(peak: f64, value: f64) -> f64 {
    let size = if value.abs() < f64::INFINITY { value.abs() } else { 0.0 };
    if size > peak { size } else { peak }
}

impl ColumnRange {
    pub(super) fn of<T: Copy + PartialOrd + From<f32> + Into<f64>>(values: &[T]) -> Self {
        // Independent lanes let the compiler vectorise the comparisons.
        const LANES: usize = 8;
        let mut lows = [T::from(f32::INFINITY); LANES];
        let mut highs = [T::from(f32::NEG_INFINITY); LANES];
        let (blocks, rest) = values.as_chunks::<LANES>();
        let mut look = |values: &[T]| {
            for ((&value, low), high) in values.iter().zip(&mut lows).zip(&mut highs) {
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            }
        };
        let count_missing =
            |values: &[T]| values.iter().filter(|value| value.partial_cmp(value).is_none()).count();
        let mut missing = count_missing(rest);
        look(rest);
        // In stretches, so that the count finds its values in the cache.
        for stretch in blocks.chunks(256) {
            stretch.iter().for_each(|block| look(block));
            missing += count_missing(stretch.as_flattened());
        }
        let least = lows.into_iter().map(Into::into).fold(f64::INFINITY, f64::min);
        let most = highs.into_iter().map(Into::into).fold(f64::NEG_INFINITY, f64::max);
        let peak = match least.is_finite() && most.is_finite() {
            true => least.abs().max(most.abs()),
            false => values.iter().map(|&value| value.into()).fold(0.0, higher),
        };
        Self { range: [least, most], peak, missing }
    }
}
