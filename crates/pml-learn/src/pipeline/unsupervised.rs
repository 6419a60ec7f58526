//! The scores of a model without a target.

use super::{Pipeline, Predictions};
use crate::Evaluation;
use pml_frame::{Classes, Dataset};
use pml_model::metrics::Metric;
use pml_model::{Error, ErrorKind, OutputKind, Result, Target};

impl Pipeline {
    /// The scores of its `predictions` for `data`.
    pub(crate) fn evaluate_unsupervised(
        &self,
        data: &Dataset,
        predictions: &Predictions,
    ) -> Result<Evaluation> {
        let is_anomaly = self.output_kind() == OutputKind::Anomaly;
        if data.weights().is_some() || (data.label().is_some() && !is_anomaly) {
            let message = "a model without a target is scored without weights, and only anomaly against a column";
            return Err(Error::new(ErrorKind::Setting, message));
        }
        if data.rows() == 0 {
            return Err(data.locate(Error::new(ErrorKind::Data, "the table has no rows")));
        }
        let scores = if is_anomaly {
            anomaly_scores(data, predictions)?
        } else {
            self.feature_scores(data, predictions)?
        };
        let scores =
            scores.into_iter().filter_map(|(metric, score)| Some((metric, score?))).collect();
        Ok(Evaluation { rows: data.rows(), scores, confusion: None })
    }

    /// Those that measure distances among the features.
    #[cfg(feature = "classic")]
    fn feature_scores(
        &self,
        data: &Dataset,
        predictions: &Predictions,
    ) -> Result<Vec<(Metric, Option<f64>)>> {
        let transformed = self.preprocessor.transform(data)?;
        if let Some(pca) = self.pca() {
            return Ok(vec![(
                Metric::ExplainedVariance,
                pca.explained_variance(transformed.samples())?,
            )]);
        }
        let clusters: Vec<u32> = predictions.iter().map(|row| row.values[0] as u32).collect();
        let inertia = predictions.iter().map(|row| row.values[1] * row.values[1]).sum();
        let silhouette = pml_classic::silhouette(transformed.samples(), &clusters)?;
        Ok(vec![(Metric::Inertia, Some(inertia)), (Metric::Silhouette, silhouette)])
    }

    #[cfg(not(feature = "classic"))]
    fn feature_scores(&self, _: &Dataset, _: &Predictions) -> Result<Vec<(Metric, Option<f64>)>> {
        Err(Error::new(ErrorKind::Setting, crate::families::lacks_feature("classic")))
    }
}

fn anomaly_scores(data: &Dataset, predictions: &Predictions) -> Result<Vec<(Metric, Option<f64>)>> {
    let outliers: f64 = predictions.iter().map(|row| row.values[1]).sum();
    let mut scores = Vec::new();
    if let Some(column) = data.label() {
        let truth = true_anomalies(data, column)?;
        let shares: Vec<f64> =
            predictions.iter().flat_map(|row| [1.0 - row.values[0], row.values[0]]).collect();
        for metric in [Metric::Auc, Metric::AveragePrecision] {
            scores.push((metric, metric.score(&truth, &shares, None)?));
        }
    }
    scores.push((Metric::OutlierShare, Some(outliers / data.rows() as f64)));
    Ok(scores)
}

/// Class 1 for the rows that `column` marks: with 1 against 0, true against false, or else its rarer label.
fn true_anomalies(data: &Dataset, column: &str) -> Result<Target> {
    let classes = Classes::fit(data, column)?;
    let names: Vec<String> = classes.names().map(str::to_lowercase).collect();
    if names.len() != 2 {
        let message = format!(
            "it has {} labels, and needs one for anomalies and one for the rest",
            names.len()
        );
        return Err(data.locate(Error::new(ErrorKind::Data, message).in_column(column)));
    }
    let target = classes.encode(data, column)?;
    let second_rows = target.values().iter().sum::<f64>() as usize;
    let is_flag = names == ["0", "1"] || names == ["false", "true"];
    let marked = f64::from(is_flag || 2 * second_rows <= data.rows());
    Target::classes(
        &Vec::from_iter(target.values().iter().map(|&class| u32::from(class == marked))),
        2,
    )
}
