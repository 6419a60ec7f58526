//! What a pipeline gives besides its prediction: quantiles, bounds and sets of labels.

use super::Pipeline;
use crate::models;
use crate::uncertainty::Quantiles;
use pml_model::{Error, ErrorKind, Result, Samples};
use pml_tensor::Tensor;
use std::sync::Arc;

impl Pipeline {
    /// The same pipeline, but each prediction has [`bounds`](super::Prediction::bounds), or for
    /// classes a [`set`](super::Prediction::set), that hold the truth for this share of new rows.
    ///
    /// They are conformal: they come from the errors on the rows that training held out. The level
    /// is not saved.
    ///
    /// # Errors
    /// If `level` is not between 0 and 1, or the model was validated on no rows or too few.
    #[doc(alias = "conformal")]
    pub fn with_interval(mut self, level: f64) -> Result<Self> {
        if !(level > 0.0 && level < 1.0) {
            return Err(Error::setting("interval", level, "between 0 and 1, such as 0.9"));
        }
        if !self.labels.has_one_target() {
            return Err(self.labels.lacks_one_target("an interval"));
        }
        if self.labels.other_kind.is_some() {
            return Err(Error::new(
                ErrorKind::Setting,
                "a ranker's scores only order rows, so they have no interval",
            ));
        }
        let Some(residuals) = &self.residuals else {
            let message = "an interval needs the errors on held-out rows, and this model has saved none; \
                           train it again with the preset auto, or with valid";
            return Err(Error::new(ErrorKind::Setting, message));
        };
        let labels = Arc::make_mut(&mut self.labels);
        labels.interval = Some(level);
        if labels.classes.is_some() {
            labels.min_set_probability = residuals.min_set_probability(level)?;
        } else {
            self.interval = Some(Arc::new(residuals.interval(level, self.estimator.features())?));
        }
        Ok(self)
    }

    /// The level that [`with_interval`](Self::with_interval) set.
    pub fn interval(&self) -> Option<f64> {
        self.labels.interval
    }

    /// The levels of a model of several quantiles, ascending. Empty for other models.
    pub fn quantiles(&self) -> &[f64] {
        &self.labels.quantiles
    }

    pub(crate) fn with_quantile_estimators(mut self, quantiles: Option<Quantiles>) -> Result<Self> {
        let Some(quantiles) = quantiles else { return Ok(self) };
        let features = self.estimator.features();
        let fit = quantiles
            .others()
            .all(|(_, own)| own.classes().is_none() && own.features() == features);
        if !fit || self.classes().is_some() {
            return Err(Error::new(ErrorKind::Model, "the quantiles do not fit their pipeline"));
        }
        Arc::make_mut(&mut self.labels).quantiles.clone_from(&quantiles.levels);
        self.quantile_estimators = Some(Arc::new(quantiles));
        Ok(self)
    }

    /// Row-major: the quantiles and then the bounds of `samples`, which were `predicted` so.
    pub(crate) fn ranges(
        &self,
        samples: &Samples,
        margins: Option<&[f64]>,
        predicted: &Tensor,
    ) -> Result<Vec<f64>> {
        let width = self.labels.range_width();
        if width == 0 {
            return Ok(Vec::new());
        }
        let predicted: Vec<f64> = predicted.to_vec()?;
        let mut ranges = vec![0.0; predicted.len() * width];
        if let Some(quantiles) = &self.quantile_estimators {
            for (place, estimator) in quantiles.others() {
                let values: Vec<f64> = models::predict(estimator, samples, margins)?.to_vec()?;
                ranges
                    .chunks_exact_mut(width)
                    .zip(values)
                    .for_each(|(row, value)| row[place] = value);
            }
            for (row, &central) in ranges.chunks_exact_mut(width).zip(&predicted) {
                quantiles.complete(row, central);
            }
        }
        if let Some(interval) = &self.interval {
            for (row, bounds) in
                ranges.chunks_exact_mut(width).zip(interval.bounds(samples, &predicted)?)
            {
                row[width - 2..].copy_from_slice(&bounds);
            }
        }
        Ok(ranges)
    }

    /// The same for one row of `features` that has no margin.
    pub(super) fn ranges_of_row(
        &self,
        features: &[f64],
        predicted: f64,
        ranges: &mut [f64],
        scratch: &mut Vec<f64>,
    ) -> Result<()> {
        if let Some(quantiles) = &self.quantile_estimators {
            for (place, estimator) in quantiles.others() {
                estimator.predict_row(features, &mut ranges[place..=place])?;
            }
            quantiles.complete(ranges, predicted);
        }
        if let Some(interval) = &self.interval {
            let bounds = interval.bounds_of_row(features, predicted, scratch)?;
            ranges[self.quantiles().len()..].copy_from_slice(&bounds);
        }
        Ok(())
    }
}
