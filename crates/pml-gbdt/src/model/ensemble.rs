//! Trees with the base score that they add to, and the link.

use super::link::Link;
use super::tree::{Rule, Split, Tree};
use super::trend::Trend;
use pml_model::internal::check_features;
use pml_model::{Error, ErrorKind, OutputKind, Result};
use std::collections::BTreeSet;

const MAX_FEATURES: usize = 1 << 24;

/// All that decides a forest's predictions. Training, loading and importing share its one
/// constructor, so none that is unsound exists.
#[derive(Clone)]
pub(crate) struct Ensemble {
    features: usize,
    output_kind: OutputKind,
    link: Link,
    base: Vec<f64>,
    trees: Vec<Tree>,
    trend: Option<Trend>,
}

impl Ensemble {
    /// `base` has the starting raw score of each output.
    pub(crate) fn new(
        features: usize,
        is_classifier: bool,
        link: Link,
        base: Vec<f64>,
        mut trees: Vec<Tree>,
    ) -> Result<Self> {
        // Batches add those with vector leaves last, and every kernel must add in one order.
        if !trees.is_sorted_by_key(Tree::has_vector_leaves) {
            trees.sort_by_key(Tree::has_vector_leaves);
        }
        let invalid = |message: String| Error::new(ErrorKind::Model, message);
        let outputs = base.len();
        let outputs_fit = match link {
            Link::Softmax | Link::OneVsRest => is_classifier && outputs >= 2,
            Link::Probability => is_classifier && !matches!(outputs, 0 | 2),
            _ => outputs == 1 && (link == Link::Logistic || !is_classifier),
        };
        if !outputs_fit || !base.iter().all(|base| base.abs() < 1e200) {
            let message = format!("its {outputs} base scores do not suit the link {link:?}");
            return Err(invalid(message));
        }
        if !(1..=MAX_FEATURES).contains(&features) {
            let message = format!("a model takes 1 to {MAX_FEATURES} features, not {features}");
            return Err(invalid(message));
        }
        let output_kind =
            if is_classifier { OutputKind::Classes(outputs.max(2)) } else { OutputKind::Number };
        let ensemble = Self { features, output_kind, link, base, trees, trend: None };
        for (index, tree) in ensemble.trees.iter().enumerate() {
            ensemble.check_tree(index, tree)?;
        }
        Ok(ensemble)
    }

    /// Fails unless `tree` is sound, and fits these features and outputs.
    pub(crate) fn check_tree(&self, index: usize, tree: &Tree) -> Result<()> {
        tree.check(self.features, self.outputs())
            .map_err(|why| Error::new(ErrorKind::Model, format!("tree {index}: {why}")))
    }

    /// This ensemble with `more` trees after its own.
    pub(crate) fn extended(mut self, more: Vec<Tree>) -> Result<Self> {
        self.trees.extend(more);
        Self::new(self.features, self.is_classifier(), self.link, self.base, self.trees)?
            .with_trend(self.trend)
    }

    pub(crate) fn with_trend(self, trend: Option<Trend>) -> Result<Self> {
        let fits = |trend: Trend| {
            trend.feature < self.features && trend.origin.is_finite() && trend.slope.is_finite()
        };
        if trend.is_some_and(|trend| self.is_classifier() || !fits(trend)) {
            return Err(Error::new(ErrorKind::Model, "its trend is damaged"));
        }
        Ok(Self { trend, ..self })
    }

    pub(crate) fn trend(&self) -> Option<Trend> {
        self.trend
    }

    /// An ensemble of the same features, task, link and trend.
    pub(crate) fn with_parts(&self, base: Vec<f64>, trees: Vec<Tree>) -> Result<Self> {
        Self::new(self.features, self.is_classifier(), self.link, base, trees)?
            .with_trend(self.trend)
    }

    pub(crate) fn features(&self) -> usize {
        self.features
    }

    pub(crate) fn output_kind(&self) -> OutputKind {
        self.output_kind
    }

    pub(crate) fn is_classifier(&self) -> bool {
        matches!(self.output_kind, OutputKind::Classes(_))
    }

    pub(crate) fn link(&self) -> Link {
        self.link
    }

    pub(crate) fn base(&self) -> &[f64] {
        &self.base
    }

    pub(crate) fn trees(&self) -> &[Tree] {
        &self.trees
    }

    /// Raw scores for each row.
    pub(crate) fn outputs(&self) -> usize {
        self.base.len()
    }

    /// Predictions for each row.
    pub(crate) fn width(&self) -> usize {
        self.output_kind.width()
    }

    pub(crate) fn leaves(&self) -> usize {
        self.trees.iter().map(Tree::leaves).sum()
    }

    /// The splits of all trees, in order.
    pub(crate) fn splits(&self) -> impl Iterator<Item = &Split> {
        self.trees.iter().flat_map(|tree| &tree.splits)
    }

    pub(crate) fn categorical_features(&self) -> BTreeSet<usize> {
        let sets = self.splits().filter(|split| matches!(split.rule, Rule::Categorical { .. }));
        sets.map(|split| split.feature as usize).collect()
    }

    pub(crate) fn check_features(&self, found: usize) -> Result<()> {
        check_features(self.features, found)
    }

    /// Fails unless the two have the same features, task and link.
    pub(crate) fn check_alike(&self, other: &Self) -> Result<()> {
        if self.features == other.features
            && self.output_kind == other.output_kind
            && self.link == other.link
        {
            return Ok(());
        }
        let message =
            format!("a model with {} does not fit one with {}", self.describe(), other.describe());
        Err(Error::new(ErrorKind::Shape, message))
    }

    fn describe(&self) -> String {
        let task = match self.output_kind {
            OutputKind::Classes(count) => format!("{count} classes"),
            _ => "regression".into(),
        };
        format!("{} features, {task} and the link {:?}", self.features, self.link)
    }
}
