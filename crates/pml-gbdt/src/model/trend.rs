//! A straight line under the trees, by which a forest can go on beyond its training rows.

/// Adds `slope` for each unit by which a feature exceeds `origin`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trend {
    /// The feature, such as a date.
    pub feature: usize,
    /// The value at which it adds nothing.
    pub origin: f64,
    /// What one unit adds.
    pub slope: f64,
    /// Whether the feature is rounded to `f32` first, as it was in training.
    pub is_f32: bool,
}

impl Trend {
    /// What it adds for the feature's `value`: nothing if that is missing or infinite.
    pub fn at(self, value: f64) -> f64 {
        let value = if self.is_f32 { f64::from(value as f32) } else { value };
        let term = self.slope * (value - self.origin);
        if term.is_finite() { term } else { 0.0 }
    }
}
