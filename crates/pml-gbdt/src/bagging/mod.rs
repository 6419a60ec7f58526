//! Random forests and extra trees: deep trees that each grow by themselves, and are averaged.

mod grower;
mod random;
mod settings;
mod splitter;

pub use settings::RandomForestSettings;

use crate::binning::BinnedDataset;
use crate::forest::Forest;
use crate::model::{Ensemble, History, Link, Method};
use crate::settings::MAX_LEAVES;
use grower::{BaggedTree, Growth, grow};
use pml_model::internal::{TimeLimit, Weights};
use pml_model::{Error, ErrorKind, Monitor, OutputKind, Progress, Result, TrainingData};
use pml_tensor::internal::memory::check_memory;
use pml_tensor::internal::parallel;
use pml_tensor::{Rng, threads};
use std::sync::atomic::{AtomicBool, Ordering};

/// Each thread grows this many trees before their out-of-bag rows are added up and freed.
const TREES_PER_THREAD: usize = 10;
const BINS: usize = 255;
/// What a leaf and its split take in memory, beside the leaf's values.
const BYTES_PER_LEAF: usize = 80;

/// A fitted random forest, with what it predicts for the rows that its trees did not see.
///
/// ```
/// use pml_gbdt::{RandomForest, RandomForestSettings, Samples, Target, TrainingData};
///
/// let x: Vec<f32> = (0..200).map(|row| row as f32).collect();
/// let y = x.iter().map(|&x| if x < 50.0 { 1.0 } else { 3.0 }).collect();
/// let data = TrainingData::new(Samples::from_rows(&x, 1)?, Target::numbers(y)?)?;
/// let fitted = RandomForest::fit(&data, &RandomForestSettings::new())?;
/// assert!((fitted.out_of_bag()[120] - 3.0).abs() < 1e-9);
/// # Ok::<(), pml_gbdt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RandomForest {
    forest: Forest,
    settings: RandomForestSettings,
    out_of_bag: Vec<f64>,
}

impl RandomForest {
    /// Trains on numbers or classes.
    ///
    /// # Errors
    /// If a setting is out of range, a category code is invalid, or memory is lacking.
    pub fn fit(data: &TrainingData, settings: &RandomForestSettings) -> Result<Self> {
        fit_random_forest(data, settings, &Monitor::default(), TimeLimit::default())
    }

    /// The trees. To save them, make a [`GbdtRegressor`](crate::GbdtRegressor) or a
    /// [`GbdtClassifier`](crate::GbdtClassifier) of them with `try_from`.
    pub fn forest(&self) -> &Forest {
        &self.forest
    }

    /// The settings, with the defaults filled in.
    pub fn settings(&self) -> &RandomForestSettings {
        &self.settings
    }

    /// Row-major predictions for the training rows, each by the trees that did not draw it. They are NaN
    /// for a row that all trees drew.
    pub fn out_of_bag(&self) -> &[f64] {
        &self.out_of_bag
    }
}

/// [`RandomForest::fit`], reporting each tree to `monitor`. At the `time_limit` it keeps the trees that it
/// has, and at least one.
///
/// # Errors
/// As [`RandomForest::fit`], or if the monitor cancels.
pub fn fit_random_forest(
    data: &TrainingData,
    given: &RandomForestSettings,
    monitor: &Monitor,
    time_limit: TimeLimit,
) -> Result<RandomForest> {
    threads::try_count()?;
    given.check()?;
    let settings = given.resolved(data);
    check_data(data, &settings)?;
    let dataset = BinnedDataset::by_column(data.samples().clone(), BINS)?;
    let columns: Vec<_> = (0..dataset.mappers.len()).map(|at| dataset.columns.column(at)).collect();
    let growth = Growth::new(&columns, &dataset.mappers, data, &settings);
    let count = settings.trees_or_default();
    let mut out_of_bag = OutOfBag::new(data);
    let mut trees = Vec::with_capacity(count);
    let is_cancelled = AtomicBool::new(false);
    let is_late = |tree: usize| tree > 0 && time_limit.is_reached();
    while trees.len() < count && !is_late(trees.len()) {
        let next = trees.len()..count.min(trees.len() + TREES_PER_THREAD * threads::count());
        let grown = parallel::map(true, next, |at| {
            if is_cancelled.load(Ordering::Relaxed) || is_late(at) {
                return None;
            }
            let tree = grow(&growth, Rng::new(settings.seed_or_default()).fork(at as u64));
            let reported = monitor.report(&Progress::new("growing trees", at + 1, count));
            is_cancelled.fetch_or(reported.is_err(), Ordering::Relaxed);
            Some(reported.map(|()| tree))
        });
        for grown in grown.into_iter().flatten() {
            let BaggedTree { tree, unseen } = grown?;
            out_of_bag.add(&tree.values, &unseen);
            trees.push(tree);
        }
    }
    let grown = trees.len();
    trees.iter_mut().flat_map(|tree| &mut tree.values).for_each(|value| *value /= grown as f64);
    let settings = settings.with_trees(grown);

    let is_cut_short = trees.iter().any(|tree| tree.leaves() == MAX_LEAVES);
    let warning = format!("a tree stopped at {MAX_LEAVES} leaves; raise min_leaf_rows");
    let history = History::default()
        .with_run(Default::default(), Vec::from_iter(is_cut_short.then_some(warning)))
        .with_method(Method::RandomForest);
    let kind = data.target().output_kind();
    let is_classifier = kind.class_count().is_some();
    let link = if is_classifier { Link::Probability } else { Link::Identity };
    let base = vec![0.0; kind.raw_scores()];
    let ensemble = Ensemble::new(dataset.features(), is_classifier, link, base, trees)?;
    let out_of_bag = out_of_bag.finish(link);
    Ok(RandomForest { forest: Forest::new(ensemble, history), settings, out_of_bag })
}

fn check_data(data: &TrainingData, settings: &RandomForestSettings) -> Result<()> {
    let kind = data.target().output_kind();
    let rows = data.rows();
    if !matches!(kind, OutputKind::Number | OutputKind::Classes(2..)) || data.margins().is_some() {
        let message =
            "a random forest learns numbers, or two or more classes, and takes no margins";
        return Err(Error::new(ErrorKind::Data, message));
    }
    if u32::try_from(rows).is_err() {
        let message = format!("a random forest takes up to {} rows, not {rows}", u32::MAX);
        return Err(Error::new(ErrorKind::Limit, message));
    }
    crate::objective::check_squared_targets(data.target().values())?;
    // Trees stop well short of the leaves that their limits allow.
    let counted = (0..rows).filter(|&row| Weights(data.weights()).of(row) > 0.0).count();
    let by_depth = 1 << settings.max_depth().unwrap_or(16).min(16);
    let leaves = (counted / settings.min_leaf_rows().unwrap_or(1) / 4).min(by_depth);
    let per_tree = leaves * (BYTES_PER_LEAF + kind.raw_scores() * size_of::<f64>());
    let trees = settings.trees_or_default();
    let bytes = per_tree as u64 * trees as u64 + rows as u64 * data.samples().features() as u64;
    check_memory(bytes, &format!("a forest of {trees} trees on {rows} rows"))
}

/// For each row, the sum of the leaves of the trees that did not draw it.
struct OutOfBag {
    kind: OutputKind,
    sums: Vec<f64>,
    trees: Vec<u32>,
}

impl OutOfBag {
    fn new(data: &TrainingData) -> Self {
        let kind = data.target().output_kind();
        Self { kind, sums: vec![0.0; data.rows() * kind.width()], trees: vec![0; data.rows()] }
    }

    /// Takes a tree's leaf `values`, and each `unseen` row with its leaf.
    fn add(&mut self, values: &[f64], unseen: &[(u32, u32)]) {
        let outputs = self.kind.raw_scores();
        for &(row, leaf) in unseen {
            let sums = &mut self.sums[row as usize * self.kind.width()..][..outputs];
            sums.iter_mut()
                .zip(&values[leaf as usize * outputs..])
                .for_each(|(sum, own)| *sum += own);
            self.trees[row as usize] += 1;
        }
    }

    fn finish(mut self, link: Link) -> Vec<f64> {
        for (row, trees) in self.sums.chunks_exact_mut(self.kind.width()).zip(self.trees) {
            row.iter_mut().for_each(|sum| *sum /= f64::from(trees));
            if trees > 0 {
                link.apply(row);
            }
        }
        self.sums
    }
}
