//! How much each column matters to a pipeline.

use crate::{Evaluation, Metric, Pipeline};
use pml_frame::Dataset;
use pml_model::{Result, Samples};
use pml_tensor::Rng;

/// Permutation importance is the mean of this many shuffles.
const SHUFFLES: u64 = 3;

impl Pipeline {
    /// The importance of each column of the [`schema`](Self::schema), summed over its features.
    ///
    /// # Errors
    /// If the model is not made of trees.
    #[cfg(feature = "gbdt")]
    pub fn importance(&self, measure: pml_gbdt::Importance) -> Result<Vec<f64>> {
        let forest = crate::models::require_forest(self.estimator(), "importance")?;
        Ok(self.sum_by_field(forest.importance(measure)))
    }

    /// For each column of the [`schema`](Self::schema), how much the loss (the first of the
    /// [`scores`](Evaluation::scores)) on `data` rises when that column is shuffled, or a ranker's NDCG falls. Use rows that
    /// the model was not trained on.
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate).
    pub fn permutation_importance(&self, data: &Dataset, seed: u64) -> Result<Vec<f64>> {
        let truth = self.encode_target(data)?;
        let margins = self.margins_of(data)?;
        let predict = |samples: &Samples| self.estimate(samples, margins.as_deref())?.to_vec();
        let samples = self.preprocessor.transform(data)?.samples().clone();
        let scores = Evaluation::new(&self.labels, &truth, &predict(&samples)?, data.weights())?;
        let (metric, intact_loss) =
            scores.scores().next().unwrap_or((self.labels.metrics()[0], f64::NAN));
        let loss = |samples: &Samples| -> Result<f64> {
            let predicted = predict(samples)?;
            let score = self.labels.loss().score(metric, &truth, &predicted, data.weights())?;
            Ok(score.unwrap_or(f64::NAN))
        };

        let sign = if metric == Metric::Ndcg { -1.0 } else { 1.0 };
        let mut rises = vec![0.0; self.schema().len()];
        for shuffle in 0..SHUFFLES {
            let mut order: Vec<usize> = (0..samples.rows()).collect();
            Rng::new(seed).fork(shuffle).shuffle(&mut order);
            let shuffled = samples.take(&order)?;
            for (field, rise) in rises.iter_mut().enumerate() {
                if self.schema()[field].feature_count() > 0 {
                    let permuted = self.replace_field(&samples, field, &shuffled)?;
                    *rise += sign * (loss(&permuted)? - intact_loss) / SHUFFLES as f64;
                }
            }
        }
        Ok(rises)
    }

    /// `samples`, with the features of one field taken from `replacement`.
    fn replace_field(
        &self,
        samples: &Samples,
        field: usize,
        replacement: &Samples,
    ) -> Result<Samples> {
        let columns = self.preprocessor.features().iter().enumerate().map(|(at, feature)| {
            let source = if feature.field() == field { replacement } else { samples };
            source.columns()[at].clone()
        });
        Samples::from_columns(columns.collect())?
            .with_category_counts(samples.category_counts().into())
    }
}
