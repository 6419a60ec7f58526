//! The fitted forest: an ensemble, its history, and the predictor that scores it.

use crate::model::{Ensemble, History, Link, SavedTrees, Tree, Trend, state};
use crate::predict::{self, MappedTrees, Output, Predictor};
use pml_model::internal::check_row;
use pml_model::{Error, ErrorKind, Result, Samples, StateReader};
use pml_tensor::Tensor;
use pml_tensor::internal::parallel;

/// The trees of a fitted model, for either task. Immutable, and safe to share between threads.
///
/// One that was loaded from a mapped file scores rows, and tables of under 16, from that file. Larger
/// tables, explaining, saving and training on from it make a copy of the trees, which it keeps.
#[derive(Clone)]
pub struct Forest {
    /// It has no trees if they are mapped.
    ensemble: Ensemble,
    history: History,
    predictor: Predictor,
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
    pub(crate) fn new(ensemble: Ensemble, history: History) -> Self {
        Self { ensemble, history, predictor: Predictor::default() }
    }

    pub(crate) fn load(reader: &StateReader<'_>, is_classifier: bool) -> Result<Self> {
        let saved = SavedTrees::new(reader)?;
        let header = state::load_without_trees(reader, is_classifier)?;
        let history = reader.child("history")?;
        if saved.is_mapped() {
            let trees = MappedTrees::new(saved, &header).map_err(|error| reader.invalid(error))?;
            return Ok(Self { ensemble: header, history, predictor: Predictor::over(trees) });
        }
        let ensemble = saved.to_trees().and_then(|trees| header.extended(trees));
        Ok(Self::new(ensemble.map_err(|error| reader.invalid(error))?, history))
    }

    /// The ensemble with its trees.
    pub(crate) fn ensemble(&self) -> &Ensemble {
        self.predictor.whole(&self.ensemble)
    }

    pub(crate) fn into_ensemble(self) -> Ensemble {
        if self.is_mapped() { self.ensemble().clone() } else { self.ensemble }
    }

    fn mapped(&self) -> Option<&SavedTrees> {
        self.predictor.mapped().map(MappedTrees::saved)
    }

    /// The number of features in a row.
    pub fn features(&self) -> usize {
        self.ensemble.features()
    }

    /// The number of classes, or `None` for regression.
    pub fn classes(&self) -> Option<usize> {
        self.ensemble.output_kind().class_count()
    }

    /// Raw scores for each row: one for each of many classes, else one.
    pub fn outputs(&self) -> usize {
        self.ensemble.outputs()
    }

    /// Predictions for each row: one for each class, or one for regression.
    pub fn width(&self) -> usize {
        self.ensemble.width()
    }

    /// The number of trees.
    pub fn trees(&self) -> usize {
        self.mapped().map_or(self.ensemble.trees().len(), |saved| saved.outputs.values().len())
    }

    /// The number of leaves in all trees.
    pub fn leaves(&self) -> usize {
        self.mapped()
            .map_or(self.ensemble.leaves(), |saved| saved.leaves.values().len() + self.trees())
    }

    /// Whether its trees lie in a mapped file.
    pub fn is_mapped(&self) -> bool {
        self.mapped().is_some()
    }

    /// What turns raw scores into predictions.
    pub fn link(&self) -> Link {
        self.ensemble.link()
    }

    /// How it was trained.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// Each feature's importance.
    pub fn importance(&self, measure: Importance) -> Vec<f64> {
        let mut totals = vec![0.0; self.features()];
        let mut add = |feature: usize, gain: f64| {
            totals[feature] += match measure {
                Importance::Gain => gain,
                Importance::Splits => 1.0,
            };
        };
        match self.mapped() {
            Some(saved) => {
                let splits = saved.features.values().iter().zip(saved.gains.values());
                let splits = splits.take(saved.leaves.values().len());
                splits.for_each(|(&feature, &gain)| add(feature as usize, gain));
            }
            None => {
                self.ensemble.splits().for_each(|split| add(split.feature as usize, split.gain))
            }
        }
        totals
    }

    /// The scores before the link, as `f64` of shape `[N, outputs]`.
    ///
    /// # Errors
    /// If `samples` has another number of features.
    pub fn raw_scores(&self, samples: &Samples) -> Result<Tensor> {
        self.ensemble.check_features(samples.features())?;
        self.predictor.batch(&self.ensemble, samples, None, Output::RawScores)
    }

    /// Values or probabilities, as `f64` of shape `[N, width]`.
    ///
    /// # Errors
    /// If `samples` has another number of features.
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        self.ensemble.check_features(samples.features())?;
        self.predictor.batch(&self.ensemble, samples, None, Output::Predictions)
    }

    /// Like [`Self::predict`], for a model that was trained from margins: `[N, outputs]` of them
    /// are added to the raw scores.
    ///
    /// # Errors
    /// If the features or the margins are too few or too many, or a margin is not finite.
    pub fn predict_from_margins(&self, samples: &Samples, margins: &[f64]) -> Result<Tensor> {
        self.ensemble.check_features(samples.features())?;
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
        self.predictor.batch(&self.ensemble, samples, Some(margins), Output::Predictions)
    }

    /// Writes one row's `width` predictions, with the same bits as [`Self::predict`]. After the
    /// first call it allocates nothing.
    ///
    /// # Errors
    /// If `row` or `predictions` has the wrong length.
    pub fn predict_row(&self, row: &[f64], predictions: &mut [f64]) -> Result<()> {
        check_row(self.features(), row, self.width(), predictions)?;
        self.predictor.row(&self.ensemble, row, predictions);
        self.link().apply(predictions);
        Ok(())
    }

    /// Each feature's contribution to each raw score, as `f64` of shape
    /// `[N, outputs, features + 1]`.
    ///
    /// The last value along the last axis is the mean raw score over the training data. With the
    /// contributions it adds up to the row's raw score. These are exact path-dependent SHAP values.
    ///
    /// # Errors
    /// If `samples` has another number of features, or the result does not fit in memory.
    pub fn explain(&self, samples: &Samples) -> Result<Tensor> {
        self.ensemble.check_features(samples.features())?;
        predict::shap_values(self.ensemble(), samples)
    }
}

impl std::fmt::Debug for Forest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Forest");
        fields.field("features", &self.features()).field("classes", &self.classes());
        fields.field("trees", &self.trees()).finish_non_exhaustive()
    }
}

/// All that a forest's raw scores are the sum of.
pub struct ForestParts<'a> {
    /// One for each output.
    pub base: &'a [f64],
    /// In the order in which they are added.
    pub trees: &'a [Tree],
    /// Added last.
    pub trend: Option<Trend>,
}

/// For writing `forest` in another format.
pub fn parts_of(forest: &Forest) -> ForestParts<'_> {
    let ensemble = forest.ensemble();
    ForestParts { base: ensemble.base(), trees: ensemble.trees(), trend: ensemble.trend() }
}

/// One forest whose raw score is the weighted sum of those of `parts`. It keeps the first
/// part's history, and the mean of their trends if those follow one feature.
///
/// # Errors
/// If there are no parts, or they differ in their features, task or link.
pub fn blend(parts: &[(f64, &Forest)]) -> Result<Forest> {
    let Some(&(_, first)) = parts.first() else {
        return Err(Error::new(ErrorKind::Setting, "there are no forests to blend"));
    };
    let mut base = vec![0.0; first.outputs()];
    let mut trees = Vec::new();
    for &(weight, part) in parts {
        first.ensemble.check_alike(&part.ensemble)?;
        for (sum, base) in base.iter_mut().zip(part.ensemble.base()) {
            *sum += weight * base;
        }
        let own = part.ensemble().trees();
        trees.extend(parallel::map(part.leaves() > 1 << 16, own, |tree| {
            let mut tree = tree.clone();
            tree.values.iter_mut().for_each(|value| *value *= weight);
            tree.splits.iter_mut().for_each(|split| split.gain *= weight.abs());
            tree
        }));
    }
    let mut trend = parts
        .iter()
        .find_map(|(_, part)| part.ensemble.trend())
        .map(|trend| Trend { slope: 0.0, ..trend });
    for &(weight, part) in parts {
        let Some((sum, own)) = trend.as_mut().zip(part.ensemble.trend()) else { continue };
        if own.feature != sum.feature {
            return Err(Error::new(
                ErrorKind::Shape,
                "the forests' trends follow different features",
            ));
        }
        sum.slope += weight * own.slope;
        base[0] += weight * own.slope * (sum.origin - own.origin);
    }
    Ok(Forest::new(
        first.ensemble.with_parts(base, trees)?.with_trend(trend)?,
        first.history.clone(),
    ))
}

/// A regressor that was trained from margins of `level` plus the `trend`, with both built in.
///
/// # Errors
/// If `forest` is a classifier or lacks the trend's feature.
pub fn with_trend(forest: &Forest, level: f64, trend: Trend) -> Result<Forest> {
    let ensemble = forest.ensemble();
    let base = ensemble.base().iter().map(|base| base + level).collect();
    Ok(Forest::new(
        ensemble.with_parts(base, ensemble.trees().into())?.with_trend(Some(trend))?,
        forest.history.clone(),
    ))
}

/// The same trees under another run's history, such as the run that chose their settings.
pub fn with_history(mut forest: Forest, history: History) -> Forest {
    forest.history = history;
    forest
}
