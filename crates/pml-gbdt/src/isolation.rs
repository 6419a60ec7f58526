//! The isolation forest (Liu, Ting and Zhou, 2008): random splits set a strange row apart sooner than an
//! ordinary one.

use crate::estimators::GbdtRegressor;
use crate::forest::Forest;
use crate::math::{ln, threshold_to_f32, threshold_to_f64};
use crate::model::{Ensemble, History, Link, Method, Rule, Split, Tree};
use pml_model::internal::{Range, check_row, column_view, stands_for_f32};
use pml_model::{Error, ErrorKind, Result, Samples, Stateful};
use pml_tensor::internal::parallel;
use pml_tensor::{Rng, Tensor};
use std::collections::BTreeSet;

/// Each tree isolates this many rows.
const TREE_ROWS: usize = 256;
/// The threshold comes from the scores of at most this many rows.
const THRESHOLD_ROWS: usize = 20_000;
/// Where a feature has missing values, this share of its splits sets them apart.
const MISSING_SPLIT_SHARE: f64 = 0.25;

pml_model::settings! {
    /// Settings for an isolation forest.
    pub struct IsolationSettings {
        /// The number of trees
        trees: usize { default: 100, range: Range::Counts(1, 100_000), },
        /// The share of the training rows that are called outliers
        contamination: f64 { default: 0.01, range: Range::Between(0.0, 1.0), },
        /// The seed of all sampling
        seed: u64 { default: 0, },
    }
}

/// Scores how strange a row is, from 0 to 1. Ordinary rows score about 0.5 or less.
///
/// ```
/// use pml_gbdt::{IsolationForest, IsolationSettings, Samples};
///
/// let x: Vec<f64> = (0..200).map(|row| f64::from(row % 10)).chain([99.0]).collect();
/// let model = IsolationForest::fit(&Samples::from_rows(&x, 1)?, &IsolationSettings::new())?;
/// let found = model.predict(&Samples::from_rows(&[5.0, 80.0], 1)?)?.to_vec::<f64>()?;
/// assert_eq!([found[1], found[3]], [0.0, 1.0]);
/// # Ok::<(), pml_gbdt::Error>(())
/// ```
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "gbdt.isolation_forest")]
pub struct IsolationForest {
    #[stateful(nested)]
    trees: GbdtRegressor,
    threshold: f64,
}

impl IsolationForest {
    /// Learns what is ordinary in `samples`. Categories' codes count as numbers.
    ///
    /// # Errors
    /// If a setting is out of range, or no two rows differ.
    pub fn fit(samples: &Samples, settings: &IsolationSettings) -> Result<Self> {
        settings.check_ranges()?;
        let count = settings.trees_or_default();
        let tree_rows = TREE_ROWS.min(samples.rows());
        // With this on each path's length, `e` to the sum is 2 to minus the mean over the usual one.
        let factor = -std::f64::consts::LN_2 / (count as f64 * usual_path(tree_rows.max(2)));
        let trees = parallel::map(true, 0..count, |at| {
            let mut rng = Rng::new(settings.seed_or_default()).fork(at as u64);
            let rows = draw(samples.rows(), tree_rows, &mut rng);
            grow(samples, rows, factor, &mut rng)
        });
        if trees.iter().all(|tree| tree.splits.is_empty()) {
            let message = "all rows are the same, or nearly all, so none can be told apart";
            return Err(Error::new(ErrorKind::Data, message));
        }
        let ensemble = Ensemble::new(samples.features(), false, Link::Exp, vec![0.0], trees)?;
        let forest = Forest::new(ensemble, History::default().with_method(Method::IsolationForest));

        let mut rng = Rng::new(settings.seed_or_default());
        let rows = draw(samples.rows(), THRESHOLD_ROWS.min(samples.rows()), &mut rng);
        let mut scores: Vec<f64> = forest.predict(&samples.take(&rows)?)?.to_vec()?;
        let outliers = (settings.contamination_or_default() * rows.len() as f64).round() as usize;
        let place = outliers.clamp(1, rows.len() - 1);
        let threshold = *scores.select_nth_unstable_by(place, |a, b| b.total_cmp(a)).1;
        Ok(Self { trees: forest.try_into()?, threshold })
    }

    /// The trees. Their raw score is the logarithm of a row's score, so [`Forest::explain`] says which
    /// features made it strange.
    pub fn forest(&self) -> &Forest {
        self.trees.forest()
    }

    /// A row that scores above this is an outlier.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    /// Each row's score, and 1 for an outlier or else 0, as `f64` of shape `[N, 2]`.
    ///
    /// # Errors
    /// If `samples` has another number of features.
    pub fn predict(&self, samples: &Samples) -> Result<Tensor> {
        let scores: Vec<f64> = self.forest().predict(samples)?.to_vec()?;
        let values = scores.into_iter().flat_map(|score| self.judge(score));
        Tensor::from_vec(values.collect(), &[samples.rows(), 2])
    }

    /// Writes the same for one row.
    ///
    /// # Errors
    /// If `row` or `predictions` has the wrong length.
    pub fn predict_row(&self, row: &[f64], predictions: &mut [f64]) -> Result<()> {
        check_row(self.forest().features(), row, 2, predictions)?;
        predictions.copy_from_slice(&self.judge(self.trees.predict_row(row)?));
        Ok(())
    }

    fn judge(&self, score: f64) -> [f64; 2] {
        [score, f64::from(score > self.threshold)]
    }
}

/// `count` different ones of this many `rows`, ascending, by Floyd's method.
fn draw(rows: usize, count: usize, rng: &mut Rng) -> Vec<usize> {
    let mut drawn = BTreeSet::new();
    for last in rows - count..rows {
        if !drawn.insert(rng.below(last + 1)) {
            drawn.insert(last);
        }
    }
    drawn.into_iter().collect()
}

/// The mean number of splits that isolate one of this many rows.
fn usual_path(rows: usize) -> f64 {
    let others = rows as f64 - 1.0;
    match rows {
        ..=2 => others.max(0.0),
        _ => 2.0 * (ln(others) + std::f64::consts::EULER_GAMMA) - 2.0 * others / rows as f64,
    }
}

/// A tree whose leaves hold their rows' path lengths times `factor`.
fn grow(samples: &Samples, rows: Vec<usize>, factor: f64, rng: &mut Rng) -> Tree {
    let max_depth = rows.len().next_power_of_two().ilog2();
    let mut features: Vec<usize> = (0..samples.features()).collect();
    let mut tree = Tree::new(0, Vec::new(), vec![0.0], vec![0.0]);
    let mut pending = vec![(0, 0, rows)];
    while let Some((leaf, depth, rows)) = pending.pop() {
        let tried = if depth < max_depth && rows.len() > 1 { features.len() } else { 0 };
        let split = (0..tried).find_map(|at| {
            features.swap(at, at + rng.below(tried - at));
            random_split(samples, features[at], &rows, rng)
        });
        let Some(split) = split else {
            tree.values[leaf] = factor * (f64::from(depth) + usual_path(rows.len()));
            tree.covers[leaf] = rows.len() as f64;
            continue;
        };
        let column = column_view(samples, split.feature as usize);
        let (right, left) = rows.iter().partition(|&&row| split.goes_right(column.get(row)));
        tree.splits.push(Split { leaf: leaf as u32, ..split });
        tree.values.push(0.0);
        tree.covers.push(0.0);
        pending.extend([(leaf, depth + 1, left), (tree.splits.len(), depth + 1, right)]);
    }
    tree
}

/// A split anywhere between the least and the greatest value of `rows`, unless all are the same.
fn random_split(samples: &Samples, feature: usize, rows: &[usize], rng: &mut Rng) -> Option<Split> {
    let column = column_view(samples, feature);
    let values = || rows.iter().map(|&row| column.get(row)).filter(|value| !value.is_nan());
    let present = values().count();
    let low = values().fold(f64::INFINITY, f64::min).max(f64::MIN);
    let high = values().fold(f64::NEG_INFINITY, f64::max).min(f64::MAX);
    let has_gaps = present > 0 && present < rows.len();
    let mut threshold = f64::INFINITY;
    let mut missing_goes_left = false;
    if !has_gaps || (low < high && rng.uniform() >= MISSING_SPLIT_SHARE) {
        if low >= high {
            return None;
        }
        let share = rng.uniform();
        threshold = (low * (1.0 - share) + high * share).clamp(low, high.next_down());
        if stands_for_f32(samples, feature) {
            threshold = threshold_to_f64(threshold_to_f32(threshold));
        }
        missing_goes_left = 2 * values().filter(|&value| value <= threshold).count() > present;
    }
    let rule = Rule::Numerical { threshold, zero_is_missing: false };
    Some(Split {
        leaf: 0,
        feature: feature as u32,
        rule,
        missing_goes_left,
        missing_value: None,
        gain: 1.0,
    })
}
