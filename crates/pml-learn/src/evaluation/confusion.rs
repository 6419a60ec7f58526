//! The hits and misses of a classifier of two classes.

use pml_model::Target;
use pml_model::internal::Weights;

/// The rows of two classes, counted by truth and prediction.
///
/// The counts are of rows, whatever their weight. Precision and recall are weighted.
#[derive(Clone, Debug, PartialEq)]
pub struct Confusion {
    pub(crate) true_positives: usize,
    pub(crate) false_positives: usize,
    pub(crate) false_negatives: usize,
    pub(crate) true_negatives: usize,
    /// Precision and recall, if the rows have weights and the counts cannot tell.
    pub(crate) weighted: Option<(Option<f64>, Option<f64>)>,
}

fn share(hits: f64, misses: f64) -> Option<f64> {
    Some(hits / (hits + misses)).filter(|share| !share.is_nan())
}

impl Confusion {
    /// Class 1 of `truth` is the positive one.
    pub(super) fn new(truth: &Target, is_predicted: &[bool], weights: Option<&[f64]>) -> Self {
        // Both are indexed by the truth, then by the prediction.
        let mut counts = [[0; 2]; 2];
        let mut totals = [[0.0; 2]; 2];
        for (row, (&class, &is_positive)) in truth.values().iter().zip(is_predicted).enumerate() {
            let actual = class as usize;
            let predicted = usize::from(is_positive);
            counts[actual][predicted] += 1;
            totals[actual][predicted] += Weights(weights).of(row);
        }
        let [[true_negatives, false_positives], [false_negatives, true_positives]] = counts;
        let [[_, false_alarms], [missed, hits]] = totals;
        let weighted = weights.map(|_| (share(hits, false_alarms), share(hits, missed)));
        Self { true_positives, false_positives, false_negatives, true_negatives, weighted }
    }

    /// Positive rows that were predicted positive.
    pub fn true_positives(&self) -> usize {
        self.true_positives
    }

    /// Negative rows that were predicted positive.
    pub fn false_positives(&self) -> usize {
        self.false_positives
    }

    /// Positive rows that were predicted negative.
    pub fn false_negatives(&self) -> usize {
        self.false_negatives
    }

    /// Negative rows that were predicted negative.
    pub fn true_negatives(&self) -> usize {
        self.true_negatives
    }

    /// The share of the positive predictions that are right, if there are any.
    pub fn precision(&self) -> Option<f64> {
        match self.weighted {
            Some((precision, _)) => precision,
            None => share(self.true_positives as f64, self.false_positives as f64),
        }
    }

    /// The share of the positive rows that were found, if there are any.
    pub fn recall(&self) -> Option<f64> {
        match self.weighted {
            Some((_, recall)) => recall,
            None => share(self.true_positives as f64, self.false_negatives as f64),
        }
    }
}
