//! Standardising a regression target.

use pml_model::internal::Weights;
use pml_model::{Error, ErrorKind, OutputKind, Result, Target, TrainingData};

/// The mean and standard deviation of a target, in `f64` so that a large mean costs no digits.
#[derive(Clone, Copy)]
pub(super) struct TargetScale {
    pub(super) mean: f64,
    pub(super) deviation: f64,
}

impl TargetScale {
    pub(super) fn of(data: &TrainingData) -> Result<Self> {
        let values = data.target().values();
        let weights = Weights(data.weights());
        let rows = || 0..values.len();
        let total_weight: f64 = rows().map(|row| weights.of(row)).sum();
        // Dividing each weight first keeps the sum of huge targets finite.
        let mean_of = |term: &dyn Fn(f64) -> f64| -> f64 {
            rows().map(|row| term(values[row]) * (weights.of(row) / total_weight)).sum()
        };
        let mut counted = rows().filter(|&row| weights.of(row) > 0.0).map(|row| values[row]);
        // The mean of a constant would be off by its rounding, which the networks would then learn.
        let constant = counted.next().filter(|&first| counted.all(|value| value == first));
        let mean = constant.unwrap_or_else(|| mean_of(&|value| value));
        let distances = values.iter().map(|value| (value - mean).abs());
        let max_distance = distances.fold(f64::MIN_POSITIVE, f64::max);
        let scaled_variance = mean_of(&|value| ((value - mean) / max_distance).powi(2));
        let deviation = max_distance * scaled_variance.sqrt();
        if !deviation.is_finite() {
            let message = "the target's range is too wide for an f64; scale it";
            return Err(Error::new(ErrorKind::Data, message));
        }
        Ok(Self { mean, deviation })
    }

    /// The target's one value, if it has no other.
    pub(super) fn constant(self) -> Option<f64> {
        (self.deviation == 0.0).then_some(self.mean)
    }

    /// `data` as a network learns it.
    pub(super) fn apply(self, data: TrainingData) -> Result<TrainingData> {
        if data.target().output_kind() != OutputKind::Number {
            return Ok(data);
        }
        let divisor = if self.deviation > 0.0 { self.deviation } else { 1.0 };
        let values = data.target().values().iter().map(|value| (value - self.mean) / divisor);
        let scaled = TrainingData::new(data.samples().clone(), Target::numbers(values.collect())?)?;
        match data.weights() {
            Some(weights) => scaled.with_weights(weights.into()),
            None => Ok(scaled),
        }
    }
}
