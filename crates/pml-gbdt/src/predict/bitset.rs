//! An ensemble recast for batches: features become columns of one-byte bins, columns give sets of
//! rows, and splits combine those sets. A feature with more thresholds or categories than a byte
//! holds gets several columns.

use super::row_sets::ThresholdMasks;
use crate::binning::{Binner, CategoryMap, Edges};
use crate::model::{Ensemble, Rule, Split, Tree};
use crate::routing::BinPredicate;
use foldhash::HashMap;
use pml_tensor::internal::parallel;
use pml_tensor::threads;
use std::collections::BTreeSet;
use std::ops::Range;

pub(super) const MISSING: u8 = 255;
/// The bin of a category that no split of the column names.
const OTHER: u8 = 254;
/// With more splits than this, reading them is worth several threads.
const PARALLEL_SPLITS: usize = 1 << 14;

#[derive(Clone)]
pub(super) struct BitsetPredictor {
    pub(super) columns: Vec<ByteColumn>,
    /// The number of row sets of all columns.
    pub(super) sets: usize,
    pub(super) splits: Vec<BitsetSplit>,
    /// The trees of each output, in order.
    pub(super) outputs: Vec<Vec<BitsetTree>>,
    /// Those with vector leaves.
    pub(super) vector_trees: Vec<BitsetTree>,
    pub(super) max_leaves: usize,
}

/// One feature, binned by the thresholds or categories of some of its splits.
#[derive(Clone)]
pub(super) struct ByteColumn {
    pub(super) feature: usize,
    pub(super) binner: Binner,
    /// A value that goes to the bin of the missing ones.
    pub(super) missing_value: Option<f32>,
    pub(super) masks: Masks,
    pub(super) sets: Range<usize>,
}

/// How a column's bins become its row sets.
#[derive(Clone)]
pub(super) enum Masks {
    Numerical(ThresholdMasks),
    /// One set for each.
    Categorical(Vec<BinPredicate>),
}

/// Of the rows in `leaf`, it moves to a new leaf those that are in the set `high + 1`, or in both
/// of the sets `high` and `high + to_low`.
#[derive(Clone, Copy)]
pub(super) struct BitsetSplit {
    pub(super) high: u32,
    pub(super) to_low: i16,
    pub(super) leaf: u16,
}

#[derive(Clone)]
pub(super) struct BitsetTree {
    /// Its place in the ensemble.
    pub(super) index: usize,
    pub(super) splits: Range<usize>,
}

/// A feature with the side of its missing values, and the bits of a threshold.
type Comparison = (u32, u64);

/// Numbers the distinct tests of some splits, in the order in which they are first met.
#[derive(Default)]
struct Tests<'a> {
    /// A map of small keys for the plain comparisons, which nearly all tests are.
    plain: HashMap<Comparison, u32>,
    others: HashMap<(Comparison, ColumnKey, &'a [u32]), u32>,
    /// A split of each.
    examples: Vec<&'a Split>,
}

impl<'a> Tests<'a> {
    fn number(&mut self, split: &'a Split) -> u32 {
        let feature_and_side = split.feature << 1 | u32::from(split.missing_goes_left);
        let new = || {
            self.examples.push(split);
            self.examples.len() as u32 - 1
        };
        let (bound, codes) = match &split.rule {
            Rule::Numerical { threshold, .. } => (threshold.to_bits(), &[][..]),
            Rule::Categorical { codes, .. } => (0, &codes[..]),
        };
        match (IndexedSplit { index: 0, split }).column_key() {
            (None, Reading::Numerical { zero_is_missing: false }) => {
                *self.plain.entry((feature_and_side, bound)).or_insert_with(new)
            }
            column => {
                let key = ((feature_and_side, bound), column, codes);
                *self.others.entry(key).or_insert_with(new)
            }
        }
    }
}

/// A split with the number of its test.
#[derive(Clone, Copy)]
struct IndexedSplit<'a> {
    index: usize,
    split: &'a Split,
}

/// Equal for the splits that read one feature's values alike, and so can share a column. Floats are
/// held as their bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Reading {
    Numerical { zero_is_missing: bool },
    Categorical { min_value: u64 },
}

/// The bits of a split's own missing value, and its reading.
type ColumnKey = (Option<u32>, Reading);

impl<'a> IndexedSplit<'a> {
    fn reading(self) -> Reading {
        match self.split.rule {
            Rule::Numerical { zero_is_missing, .. } => Reading::Numerical { zero_is_missing },
            Rule::Categorical { min_value, .. } => {
                Reading::Categorical { min_value: min_value.to_bits() }
            }
        }
    }

    fn column_key(&self) -> ColumnKey {
        (self.split.missing_value.map(f32::to_bits), self.reading())
    }

    fn threshold(self) -> f64 {
        match self.split.rule {
            Rule::Numerical { threshold, .. } => threshold,
            Rule::Categorical { .. } => unreachable!("the column is numerical"),
        }
    }

    fn codes(self) -> &'a [u32] {
        match &self.split.rule {
            Rule::Categorical { codes, .. } => codes,
            Rule::Numerical { .. } => unreachable!("the column is categorical"),
        }
    }
}

impl BitsetPredictor {
    pub(super) fn new(ensemble: &Ensemble) -> Self {
        // A large forest repeats few tests many times. Each part finds its own, and then numbers
        // them as the whole forest does.
        let mut predictor = Self::without_splits(ensemble);
        let trees = ensemble.trees();
        let count = ensemble.leaves() - trees.len();
        let mut splits = vec![BitsetSplit { high: 0, to_low: 0, leaf: 0 }; count];
        let parts = if count > PARALLEL_SPLITS { threads::count() } else { 1 };
        let mut rest = &mut splits[..];
        let tasks = trees.chunks(trees.len().div_ceil(parts).max(1)).map(|trees| {
            let count = trees.iter().map(|tree| tree.splits.len()).sum();
            (trees, rest.split_off_mut(..count).expect("there is room for every split"))
        });
        let parts = parallel::map(parts > 1, tasks, |(trees, splits)| {
            let mut tests = Tests::default();
            for (own, split) in splits.iter_mut().zip(trees.iter().flat_map(|tree| &tree.splits)) {
                *own =
                    BitsetSplit { high: tests.number(split), to_low: 0, leaf: split.leaf as u16 };
            }
            (tests.examples, splits)
        });

        let mut all = Tests::default();
        let numbers: Vec<Vec<u32>> = parts
            .iter()
            .map(|(examples, _)| examples.iter().map(|split| all.number(split)).collect())
            .collect();
        predictor.add_columns(&all.examples);
        for ((_, splits), numbers) in parts.into_iter().zip(numbers) {
            for split in splits {
                let test = predictor.splits[numbers[split.high as usize] as usize];
                *split = BitsetSplit { leaf: split.leaf, ..test };
            }
        }
        Self { splits, ..predictor }
    }

    fn without_splits(ensemble: &Ensemble) -> Self {
        let mut outputs = vec![Vec::new(); ensemble.outputs()];
        let mut vector_trees = Vec::new();
        let mut first = 0;
        for (index, tree) in ensemble.trees().iter().enumerate() {
            let list = if tree.has_vector_leaves() {
                &mut vector_trees
            } else {
                &mut outputs[tree.output]
            };
            list.push(BitsetTree { index, splits: first..first + tree.splits.len() });
            first += tree.splits.len();
        }
        Self {
            columns: Vec::new(),
            // No column writes to the first, so that every set has one before it.
            sets: 1,
            splits: Vec::new(),
            outputs,
            vector_trees,
            max_leaves: ensemble.trees().iter().map(Tree::leaves).max().unwrap_or(1),
        }
    }

    /// Adds the columns that `tests` read, and leaves the sets of each test in `splits`.
    fn add_columns(&mut self, tests: &[&Split]) {
        self.splits = vec![BitsetSplit { high: 0, to_low: 0, leaf: 0 }; tests.len()];
        let mut by_feature: Vec<Vec<IndexedSplit<'_>>> = Vec::new();
        for (index, &split) in tests.iter().enumerate() {
            let feature = split.feature as usize;
            by_feature.resize_with(by_feature.len().max(feature + 1), Vec::new);
            by_feature[feature].push(IndexedSplit { index, split });
        }
        for splits in &mut by_feature {
            splits.sort_by_key(IndexedSplit::column_key);
            for alike in splits.chunk_by(|a, b| a.column_key() == b.column_key()) {
                match alike[0].reading() {
                    Reading::Numerical { zero_is_missing } => {
                        self.add_numerical(zero_is_missing, alike)
                    }
                    Reading::Categorical { min_value } => {
                        self.add_categorical(f64::from_bits(min_value), alike);
                    }
                }
            }
        }
    }

    /// Adds a column for the splits that read their feature as `split` does.
    fn add_column(&mut self, split: &Split, binner: Binner, masks: Masks) {
        let first = self.sets;
        self.sets += match &masks {
            Masks::Numerical(masks) => masks.sets(),
            Masks::Categorical(predicates) => predicates.len(),
        };
        self.columns.push(ByteColumn {
            feature: split.feature as usize,
            binner,
            missing_value: split.missing_value,
            masks,
            sets: first..self.sets,
        });
    }

    fn add_numerical(&mut self, zero_is_missing: bool, splits: &[IndexedSplit<'_>]) {
        // The threshold is copied beside its split, so that the sort follows no pointer.
        let mut sorted: Vec<_> = splits.iter().map(|&split| (split.threshold(), split)).collect();
        sorted.sort_unstable_by(|(a, _), (b, _)| a.total_cmp(b));
        let by_threshold: Vec<_> = sorted.chunk_by(|(a, _), (b, _)| a == b).collect();
        for runs in by_threshold.chunks(Edges::MAX_THRESHOLDS) {
            let masks = ThresholdMasks::new(runs.len());
            for (run, first_right_bin) in runs.iter().zip(1..) {
                for &(_, IndexedSplit { index, split }) in *run {
                    let [high, low] = masks.at_least(first_right_bin, !split.missing_goes_left);
                    self.splits[index].high = (self.sets + high) as u32;
                    self.splits[index].to_low = low as i16 - high as i16;
                }
            }
            let thresholds: Vec<f64> = runs.iter().map(|run| run[0].0).collect();
            let binner = Binner::Numbers(Edges::new(&thresholds, MISSING, zero_is_missing));
            self.add_column(splits[0].split, binner, Masks::Numerical(masks));
        }
    }

    fn add_categorical(&mut self, min_value: f64, mut splits: &[IndexedSplit<'_>]) {
        while !splits.is_empty() {
            let (sharing, codes) = splits_that_share_bins(splits);
            // A set too large for the bins has the column to itself, and one bin for all its codes.
            let is_alone = codes.len() > usize::from(OTHER);
            let bin_of = |at: usize| if is_alone { 0 } else { at as u8 };
            let bins = codes.iter().enumerate().map(|(at, &code)| (code, bin_of(at)));
            let map = CategoryMap::new(bins.collect(), min_value, OTHER, MISSING);
            let mut predicates = Vec::new();
            for indexed in &splits[..sharing] {
                self.splits[indexed.index].high = (self.sets + predicates.len() - 1) as u32;
                // The rows in both are then in `high + 1` anyway.
                self.splits[indexed.index].to_low = 1;
                let left = indexed.codes().iter().map(|&code| map.bin(code.into()));
                let missing = indexed.split.missing_goes_left.then_some(MISSING);
                predicates.push(BinPredicate::all_but(left.chain(missing)));
            }
            self.add_column(
                splits[0].split,
                Binner::Categories(map),
                Masks::Categorical(predicates),
            );
            splits = &splits[sharing..];
        }
    }
}

/// How many of the first `splits` can share one column's bins (one at least), and their codes.
fn splits_that_share_bins(splits: &[IndexedSplit<'_>]) -> (usize, BTreeSet<u32>) {
    let mut codes: BTreeSet<u32> = splits[0].codes().iter().copied().collect();
    let mut sharing = 1;
    for split in &splits[1..] {
        let new = split.codes().iter().filter(|code| !codes.contains(code)).count();
        if codes.len() + new > usize::from(OTHER) {
            break;
        }
        codes.extend(split.codes());
        sharing += 1;
    }
    (sharing, codes)
}
