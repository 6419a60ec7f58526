//! The flags that turn a model's numbers into decisions.

use pml::{Pipeline, Result};

#[derive(clap::Args)]
pub(super) struct Decision {
    /// Give bounds, or a set of classes, that hold the truth for this share of rows, such as 0.9
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true)]
    interval: Option<f64>,
    /// The probability from which the positive class is predicted [default: as in training]
    #[arg(long, value_name = "X", allow_negative_numbers = true)]
    threshold: Option<f64>,
}

impl Decision {
    pub(super) fn is_given(&self) -> bool {
        self.interval.is_some() || self.threshold.is_some()
    }

    pub(super) fn apply(&self, mut pipeline: Pipeline) -> Result<Pipeline> {
        if let Some(level) = self.interval {
            pipeline = pipeline.with_interval(level)?;
        }
        if let Some(threshold) = self.threshold {
            pipeline = pipeline.with_threshold(threshold)?;
        }
        Ok(pipeline)
    }
}
