//! The forest: trees, a base score and a link.

use super::lanes::Lanes;
use super::walk::Walker;
use super::{History, Link, Rule, Tree};
use pml_model::{Error, ErrorKind, Result, Samples};
use pml_tensor::Tensor;
use std::sync::OnceLock;

const MOST_FEATURES: usize = 1 << 24;

/// The trees of a fitted model, for either task. Immutable, and safe to share between threads.
#[derive(Clone)]
pub struct Forest {
    pub(super) features: usize,
    pub(super) is_classifier: bool,
    pub(super) link: Link,
    pub(super) base: Vec<f64>,
    pub(super) trees: Vec<Tree>,
    pub(super) history: History,
    /// The forms that the two prediction kernels read, each built when first needed.
    walker: OnceLock<Walker>,
    lanes: OnceLock<Lanes>,
}

/// A measure of how much a forest relies on a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Importance {
    /// The summed gain of its splits.
    Gain,
    /// The number of its splits.
    Splits,
}

impl Forest {
    /// Every forest is built here, so none that is unsound exists.
    pub(crate) fn new(
        features: usize,
        is_classifier: bool,
        link: Link,
        base: Vec<f64>,
        trees: Vec<Tree>,
    ) -> Result<Self> {
        let invalid = |message: String| Error::new(ErrorKind::Model, message);
        let outputs_fit = match link {
            Link::Softmax => is_classifier && base.len() >= 2,
            _ => base.len() == 1 && (link == Link::Logistic || !is_classifier),
        };
        if !outputs_fit || !base.iter().all(|base| base.abs() < 1e200) {
            return Err(invalid(format!(
                "its {} base scores do not suit the link {link:?}",
                base.len()
            )));
        }
        if !(1..=MOST_FEATURES).contains(&features) {
            return Err(invalid(format!(
                "a model takes 1 to {MOST_FEATURES} features, not {features}"
            )));
        }
        for (index, tree) in trees.iter().enumerate() {
            tree.check(features, base.len())
                .map_err(|why| invalid(format!("tree {index}: {why}")))?;
        }
        let (history, walker, lanes) = Default::default();
        Ok(Self { features, is_classifier, link, base, trees, history, walker, lanes })
    }

    pub(crate) fn extend(&mut self, more: Vec<Tree>, history: History) -> Result<()> {
        let base = self.base.clone();
        let mut trees = std::mem::take(&mut self.trees);
        trees.extend(more);
        *self = Self::new(self.features, self.is_classifier, self.link, base, trees)?;
        self.history = history;
        Ok(())
    }

    pub(crate) fn check_alike(&self, other: &Self) -> Result<()> {
        let describe = |forest: &Self| {
            let task =
                forest.classes().map_or("regression".into(), |count| format!("{count} classes"));
            format!("{} features, {task} and the link {:?}", forest.features, forest.link)
        };
        let mine = describe(self);
        let theirs = describe(other);
        if mine == theirs {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Shape,
            format!("a model with {mine} does not fit one with {theirs}"),
        ))
    }

    /// The number of features in a row.
    pub fn features(&self) -> usize {
        self.features
    }

    /// The number of classes, or `None` for regression.
    pub fn classes(&self) -> Option<usize> {
        self.is_classifier.then(|| self.outputs().max(2))
    }

    /// Raw scores for each row: one for each class under [`Link::Softmax`], else one.
    pub fn outputs(&self) -> usize {
        self.base.len()
    }

    /// Predictions for each row: one for each class, or one for regression.
    pub fn width(&self) -> usize {
        self.classes().unwrap_or(1)
    }

    /// The number of trees.
    pub fn trees(&self) -> usize {
        self.trees.len()
    }

    /// The number of leaves in all trees.
    pub fn leaves(&self) -> usize {
        self.trees.iter().map(|tree| tree.values.len()).sum()
    }

    /// What turns raw scores into predictions.
    pub fn link(&self) -> Link {
        self.link
    }

    /// How it was trained.
    pub fn history(&self) -> &History {
        &self.history
    }

    pub(crate) fn base(&self) -> &[f64] {
        &self.base
    }

    pub(crate) fn categorical_features(&self) -> std::collections::BTreeSet<usize> {
        let splits = self.trees.iter().flat_map(|tree| &tree.splits);
        let sets = splits.filter(|split| matches!(split.rule, Rule::Among { .. }));
        sets.map(|split| split.feature as usize).collect()
    }

    /// Each feature's importance.
    pub fn importance(&self, measure: Importance) -> Vec<f64> {
        let mut totals = vec![0.0; self.features];
        for split in self.trees.iter().flat_map(|tree| &tree.splits) {
            totals[split.feature as usize] +=
                if measure == Importance::Gain { split.gain } else { 1.0 };
        }
        totals
    }

    /// The scores before the link, as `f64` of shape `[N, outputs]`.
    pub fn raw_scores(&self, samples: &Samples) -> Result<Tensor> {
        self.check_features(samples.features())?;
        Tensor::from_vec(self.score(samples, None, false), &[samples.rows(), self.outputs()])
    }

    /// Values or probabilities, as `f64` of shape `[N, width]`.
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        self.check_features(samples.features())?;
        Tensor::from_vec(self.score(samples, None, true), &[samples.rows(), self.width()])
    }

    /// Like [`Self::predict`], for a model that was trained from margins: `[N, outputs]` of them
    /// are added to the raw scores.
    pub fn predict_from_margins(&self, samples: &Samples, margins: &[f64]) -> Result<Tensor> {
        self.check_features(samples.features())?;
        let rows = samples.rows();
        if margins.len() != rows * self.outputs() {
            let message =
                format!("{} margins for {rows} rows of {} outputs", margins.len(), self.outputs());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        if let Some(at) = margins.iter().position(|margin| !margin.is_finite()) {
            let error = Error::new(ErrorKind::Data, "the margin is missing or infinite");
            return Err(error.at_row((at / self.outputs()) as u64 + 1));
        }
        Tensor::from_vec(self.score(samples, Some(margins), true), &[rows, self.width()])
    }

    /// Writes one row's `width` predictions, with the same bits as [`Self::predict`]. After the
    /// first call it allocates nothing.
    pub fn predict_row(&self, row: &[f64], predictions: &mut [f64]) -> Result<()> {
        self.check_features(row.len())?;
        if predictions.len() != self.width() {
            let message =
                format!("room for {} predictions, not {}", predictions.len(), self.width());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        self.walk(row, predictions);
        self.activate(predictions);
        Ok(())
    }

    /// Replaces the raw scores at the front of a `width`-long row by predictions.
    #[inline(always)]
    pub(crate) fn activate(&self, row: &mut [f64]) {
        self.link.apply(row);
    }

    /// Writes one row's raw scores to the front of `scores`.
    pub(super) fn walk(&self, row: &[f64], scores: &mut [f64]) {
        scores[..self.outputs()].copy_from_slice(&self.base);
        self.walker.get_or_init(|| Walker::new(&self.trees)).add(&self.trees, row, scores);
    }

    pub(super) fn lanes(&self) -> &Lanes {
        self.lanes.get_or_init(|| Lanes::new(&self.trees, self.outputs()))
    }

    pub(super) fn check_features(&self, found: usize) -> Result<()> {
        if found == self.features {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Shape,
            format!("the model takes {} features, not {found}", self.features),
        ))
    }
}

impl std::fmt::Debug for Forest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Forest");
        fields.field("features", &self.features).field("classes", &self.classes());
        fields.field("trees", &self.trees()).finish_non_exhaustive()
    }
}

/// One forest whose raw score is the weighted sum of those of `parts`. It keeps the first
/// part's history. Fails unless the parts share their features, task and link.
pub fn blend(parts: &[(f64, &Forest)]) -> Result<Forest> {
    let Some(&(_, first)) = parts.first() else {
        return Err(Error::new(ErrorKind::Setting, "there are no forests to blend"));
    };
    let mut base = vec![0.0; first.outputs()];
    let mut trees = Vec::new();
    for &(weight, part) in parts {
        first.check_alike(part)?;
        base.iter_mut().zip(&part.base).for_each(|(sum, base)| *sum += weight * base);
        trees.extend(part.trees.iter().cloned().map(|mut tree| {
            tree.values.iter_mut().for_each(|value| *value *= weight);
            tree.splits.iter_mut().for_each(|split| split.gain *= weight.abs());
            tree
        }));
    }
    let blended = Forest::new(first.features, first.is_classifier, first.link, base, trees)?;
    Ok(with_history(blended, first.history.clone()))
}

/// The same trees under another run's history, such as the run that chose their settings.
pub fn with_history(mut forest: Forest, history: History) -> Forest {
    forest.history = history;
    forest
}
