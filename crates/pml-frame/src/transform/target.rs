//! Encoding categories by their mean target, without leaking it.

use super::encode::{look_up, outcome};
use super::statistics::load_finite;
use super::{FitInput, FittedTransformer, Outcome, Output, Reads, Transformer};
use crate::folds::assign_folds;
use crate::vocabulary::Vocabulary;
use crate::{Error, Result, Value};
use pml_model::{StateReader, StateWriter, Stateful, Target};

/// The rows that the overall mean counts for in each level, by default.
pub(crate) const PRIOR_WEIGHT: f64 = 2.0;
/// With more classes than this, only the commonest get a feature.
const MAX_CLASS_FEATURES: usize = 16;

/// Replaces each level by its mean target, shrunk toward the overall mean: `NAME:mean`, or for
/// three or more classes `NAME:mean_K`, the share of class K. Missing values count as a level, and
/// an unseen level gets the overall mean.
///
/// A training row is encoded without its own target or those of its group, in the overall mean too.
#[derive(Clone, Debug)]
pub struct TargetEncoder {
    /// `None` for the ordered scheme.
    folds: Option<usize>,
    prior_weight: f64,
}

impl TargetEncoder {
    /// Encodes each of `folds` random parts of the training rows from the other parts.
    pub fn out_of_fold(folds: usize) -> Self {
        Self { folds: Some(folds), prior_weight: PRIOR_WEIGHT }
    }

    /// Shuffles the training rows, and encodes each from those before it. The first has nothing to
    /// go by and is missing. Trees cannot undo this, as they can folds on a column of few levels.
    pub fn ordered() -> Self {
        Self { folds: None, prior_weight: PRIOR_WEIGHT }
    }

    /// How many rows the overall mean counts for in each level: above 0, and 2 by default.
    #[must_use]
    pub fn with_prior_weight(self, prior_weight: f64) -> Self {
        Self { prior_weight, ..self }
    }
}

/// Weighted sums of one target, for each level and overall.
#[derive(Clone)]
struct Sums {
    levels: Vec<(f64, f64)>,
    all: (f64, f64),
    prior_weight: f64,
}

/// A row's level, target and weight.
type Row = (usize, f64, f64);

impl Sums {
    #[inline]
    fn add(&mut self, (level, target, weight): Row) {
        for (sum, total) in [&mut self.levels[level], &mut self.all] {
            *sum += weight * target;
            *total += weight;
        }
    }

    /// NaN while nothing has been added.
    fn prior(&self) -> f64 {
        self.all.0 / self.all.1
    }

    #[inline]
    fn mean(&self, level: usize) -> f64 {
        let (sum, total) = self.levels[level];
        (sum + self.prior_weight * self.prior()) / (total + self.prior_weight)
    }
}

/// The classes that get a feature. With two classes or none, the target itself is averaged.
pub fn encoded_classes(target: &Target) -> Vec<u32> {
    let mut counts = vec![0_usize; target.class_count().filter(|&count| count > 2).unwrap_or(0)];
    if !counts.is_empty() {
        target.values().iter().for_each(|&class| counts[class as usize] += 1);
    }
    let mut classes: Vec<u32> = (0..counts.len() as u32).collect();
    classes.sort_by_key(|&class| std::cmp::Reverse(counts[class as usize]));
    classes.truncate(MAX_CLASS_FEATURES);
    classes.sort_unstable();
    classes
}

/// Encodes each row from the groups before it in `order`, and adds every row to `sums`.
fn encode_in_order(
    order: &[u32],
    groups: Option<&[u32]>,
    row: impl Fn(usize) -> Row,
    sums: &mut Sums,
    encoded: &mut [f64],
) {
    if let Some(groups) = groups {
        for group in order.chunk_by(|&a, &b| groups[a as usize] == groups[b as usize]) {
            let rows = group.iter().map(|&at| at as usize);
            rows.clone().for_each(|at| encoded[at] = sums.mean(row(at).0));
            rows.for_each(|at| sums.add(row(at)));
        }
        return;
    }
    // Fetching a block of rows first lets their cache misses overlap.
    let mut rows = Vec::new();
    for block in order.chunks(512) {
        rows.clear();
        rows.extend(block.iter().map(|&at| row(at as usize)));
        for (&at, &row) in block.iter().zip(&rows) {
            encoded[at as usize] = sums.mean(row.0);
            sums.add(row);
        }
    }
}

impl Transformer for TargetEncoder {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        if !(self.prior_weight.is_finite() && self.prior_weight > 0.0) {
            return Err(Error::setting("prior_weight", self.prior_weight, "finite and above 0"));
        }
        if let Some(folds) = self.folds.filter(|folds| !(2..=100).contains(folds)) {
            return Err(Error::setting("folds", folds, "from 2 to 100"));
        }
        let categories = input.categories()?;
        let codes = categories.codes();
        let targets = input.target().values();
        let groups = input.groups();
        // Weights count relative to their mean, so their unit does not change the shrinkage.
        let weights = input.weights().map(|all| (all, all.len() as f64 / all.iter().sum::<f64>()));
        let classes = encoded_classes(input.target());
        let folds =
            self.folds.map(|count| (count, assign_folds(codes.len(), groups, count, input.seed())));
        let empty = Sums {
            levels: vec![(0.0, 0.0); categories.len() + 1],
            all: (0.0, 0.0),
            prior_weight: self.prior_weight,
        };

        let width = classes.len().max(1);
        let mut means = vec![0.0; (categories.len() + 2) * width];
        let mut training = Vec::new();
        for output in 0..width {
            let class = classes.get(output).map(|&class| f64::from(class));
            let row = |at: usize| -> Row {
                let target = class.map_or(targets[at], |class| f64::from(targets[at] == class));
                (codes[at] as usize, target, weights.map_or(1.0, |(all, unit)| all[at] * unit))
            };
            let mut sums = empty.clone();
            let mut encoded = vec![0.0; codes.len()];
            if let Some((count, fold_of)) = &folds {
                for fold in 0..*count as u32 {
                    let mut others = empty.clone();
                    let rows = |inside| {
                        (0..codes.len()).filter(move |&at| (fold_of[at] == fold) == inside)
                    };
                    rows(false).for_each(|at| others.add(row(at)));
                    rows(true).for_each(|at| encoded[at] = others.mean(codes[at] as usize));
                }
                (0..codes.len()).for_each(|at| sums.add(row(at)));
            } else {
                encode_in_order(input.context.random_order(), groups, row, &mut sums, &mut encoded);
            }
            let learnt = (0..=categories.len()).map(|level| sums.mean(level)).chain([sums.prior()]);
            learnt.zip(means.chunks_mut(width)).for_each(|(mean, level)| level[output] = mean);
            training.push(encoded);
        }
        if !means.iter().all(|mean| mean.is_finite()) {
            let message =
                "the mean target is not finite: the targets are too large, or every weight is 0";
            return Err(Error::new(crate::ErrorKind::Data, message));
        }
        let fitted = Means { levels: categories.vocabulary().clone(), classes, means };
        input.set_training_outputs(training);
        Ok(Box::new(fitted))
    }
}

#[derive(Debug)]
pub(crate) struct Means {
    pub(crate) levels: Vocabulary,
    pub(crate) classes: Vec<u32>,
    /// A row of outputs for each level, then one for missing values and one for unseen levels.
    pub(crate) means: Vec<f64>,
}

impl FittedTransformer for Means {
    fn reads(&self) -> Reads {
        Reads::Text
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        let mean = |name: String| Output { uses_target: true, ..Output::number(name) };
        match self.classes.as_slice() {
            [] => vec![mean(format!("{column}:mean"))],
            classes => classes.iter().map(|class| mean(format!("{column}:mean_{class}"))).collect(),
        }
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        let found = look_up(&self.levels, cell);
        let start = found.unwrap_or(self.levels.len() + 1) * out.len();
        out.copy_from_slice(&self.means[start..start + out.len()]);
        outcome(found)
    }
}

impl Stateful for Means {
    const KIND: &'static str = "frame.target_mean";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("classes", &self.classes)?;
        state.values("means", &self.means)?;
        self.levels.save(state, "levels")
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let levels = Vocabulary::load(state, "levels")?;
        let classes = state.setting::<Vec<u32>>("classes")?;
        let means =
            load_finite(state, "means", (levels.len() + 2).saturating_mul(classes.len().max(1)))?;
        Ok(Self { levels, classes, means })
    }
}
