//! What rows are to predict, apart from their features.

use pml_model::internal::{RowUse, Weights};
use pml_model::{OutputKind, Target, TrainingData};

/// The target, weights and margins of some rows.
#[derive(Clone, Copy)]
pub(crate) struct Labels<'a> {
    pub(crate) target: &'a Target,
    pub(crate) weights: Option<&'a [f64]>,
    /// Row-major raw scores that the rows start from.
    pub(crate) margins: Option<&'a [f64]>,
}

impl<'a> Labels<'a> {
    pub(crate) fn of(data: &'a TrainingData) -> Self {
        Self { target: data.target(), weights: data.weights(), margins: data.margins() }
    }

    pub(crate) fn targets(self) -> &'a [f64] {
        self.target.values()
    }

    pub(crate) fn row_weights(self) -> Weights<'a> {
        Weights(self.weights)
    }

    /// The number of rows whose weight is above zero.
    pub(crate) fn counted_rows(self) -> usize {
        match self.weights {
            Some(weights) => weights.iter().filter(|&&weight| weight > 0.0).count(),
            None => self.rows(),
        }
    }

    pub(crate) fn rows(self) -> usize {
        self.targets().len()
    }

    pub(crate) fn output_kind(self) -> OutputKind {
        self.target.output_kind()
    }
}

/// Labels that outlive the features that they came with.
pub(crate) struct OwnedLabels {
    target: Target,
    weights: Option<Vec<f64>>,
    margins: Option<Vec<f64>>,
}

impl OwnedLabels {
    pub(crate) fn plain(target: Target) -> Self {
        Self { target, weights: None, margins: None }
    }

    pub(crate) fn of(data: &TrainingData) -> Self {
        Self {
            target: data.target().clone(),
            weights: data.weights().map(<[f64]>::to_vec),
            margins: data.margins().map(<[f64]>::to_vec),
        }
    }

    pub(crate) fn view(&self) -> Labels<'_> {
        Labels {
            target: &self.target,
            weights: self.weights.as_deref(),
            margins: self.margins.as_deref(),
        }
    }
}

/// The labels of the rows that this rank boosts on, wherever they are kept.
#[derive(Clone, Copy)]
pub(crate) struct RowLabels<'a> {
    pub(crate) targets: &'a [f64],
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) margins: Option<&'a [f64]>,
    /// Each row's [`RowUse`], unless all rows of all ranks are for training.
    pub(crate) uses: Option<&'a [u8]>,
}

impl RowLabels<'_> {
    pub(crate) fn are_weighted(self) -> bool {
        self.weights.is_some() || self.uses.is_some()
    }

    /// What `row` counts for in training.
    #[inline]
    pub(crate) fn training_weight(self, row: usize) -> f64 {
        let is_trained_on = self.uses.is_none_or(|uses| uses[row] == RowUse::Training as u8);
        if is_trained_on { Weights(self.weights).of(row) } else { 0.0 }
    }
}

impl<'a> From<Labels<'a>> for RowLabels<'a> {
    fn from(labels: Labels<'a>) -> Self {
        let Labels { weights, margins, .. } = labels;
        Self { targets: labels.targets(), weights, margins, uses: None }
    }
}
