//! An ensemble recast for batches: features become columns of one-byte bins, columns give sets of
//! rows, and splits combine those sets. A feature with more thresholds or categories than a byte
//! holds gets several columns.

use super::row_sets::ThresholdMasks;
use crate::binning::{Binner, CategoryMap, Edges};
use crate::model::{Ensemble, Rule, Split};
use crate::routing::BinPredicate;
use foldhash::HashMap;
use std::collections::BTreeSet;
use std::ops::Range;

pub(super) const MISSING: u8 = 255;
/// The bin of a category that no split of the column names.
const OTHER: u8 = 254;
/// The set that no column writes to, and so stays empty.
const NO_ROWS: u32 = 0;

#[derive(Clone)]
pub(super) struct BitsetPredictor {
    pub(super) columns: Vec<ByteColumn>,
    /// The number of row sets of all columns.
    pub(super) sets: usize,
    pub(super) splits: Vec<BitsetSplit>,
    /// All leaf values, padded so that any byte can index those of any tree.
    pub(super) values: Vec<f64>,
    /// The trees of each output, in order.
    pub(super) outputs: Vec<Vec<BitsetTree>>,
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
/// of the sets `high` and `low`.
#[derive(Clone, Copy)]
pub(super) struct BitsetSplit {
    pub(super) leaf: u32,
    pub(super) high: u32,
    pub(super) low: u32,
}

#[derive(Clone)]
pub(super) struct BitsetTree {
    pub(super) splits: Range<usize>,
    pub(super) first_value: usize,
}

/// Equal for splits that divide rows alike. Floats are held as their bits.
#[derive(PartialEq, Eq, Hash)]
struct Test<'a> {
    /// The feature, with the kind of rule and the side of missing values above it.
    feature_and_flags: u64,
    /// The threshold, or the least value of a category.
    bound: u64,
    /// What only some splits have.
    rare: Option<(Option<u32>, &'a [u32])>,
}

impl<'a> Test<'a> {
    fn of(split: &'a Split) -> Self {
        let (kind, bound, codes) = match &split.rule {
            Rule::Numerical { threshold, zero_is_missing } => {
                (u64::from(*zero_is_missing), threshold, &[][..])
            }
            Rule::Categorical { codes, min_value } => (2, min_value, &codes[..]),
        };
        let flags = kind << 1 | u64::from(split.missing_goes_left);
        let missing_value = split.missing_value.map(f32::to_bits);
        Self {
            feature_and_flags: flags << 32 | u64::from(split.feature),
            bound: bound.to_bits(),
            rare: (missing_value.is_some() || !codes.is_empty()).then_some((missing_value, codes)),
        }
    }
}

/// A split with its place among those of all trees.
#[derive(Clone, Copy)]
struct IndexedSplit<'a> {
    index: usize,
    split: &'a Split,
}

/// Equal for the splits that read one feature's values alike, and so can share a column. Floats are
/// held as their bits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reading {
    Numerical { zero_is_missing: bool },
    Categorical { min_value: u64 },
}

impl<'a> IndexedSplit<'a> {
    fn reading(self) -> Reading {
        match self.split.rule {
            Rule::Numerical { zero_is_missing, .. } => Reading::Numerical { zero_is_missing },
            Rule::Categorical { min_value, .. } => {
                Reading::Categorical { min_value: min_value.to_bits() }
            }
        }
    }

    fn column_key(&self) -> (Option<u32>, Reading) {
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
        let mut predictor = Self::without_columns(ensemble);
        let mut by_feature: Vec<Vec<IndexedSplit<'_>>> = Vec::new();
        // A large forest repeats few tests many times, so only the first split of each is placed.
        let mut firsts = HashMap::default();
        let mut first_alike = Vec::with_capacity(predictor.splits.len());
        for (index, split) in ensemble.splits().enumerate() {
            first_alike.push(*firsts.entry(Test::of(split)).or_insert_with(|| {
                let feature = split.feature as usize;
                by_feature.resize_with(by_feature.len().max(feature + 1), Vec::new);
                by_feature[feature].push(IndexedSplit { index, split });
                index
            }));
        }
        for splits in &mut by_feature {
            splits.sort_by_key(IndexedSplit::column_key);
            for alike in splits.chunk_by(|a, b| a.column_key() == b.column_key()) {
                match alike[0].reading() {
                    Reading::Numerical { zero_is_missing } => {
                        predictor.add_numerical(zero_is_missing, alike);
                    }
                    Reading::Categorical { min_value } => {
                        predictor.add_categorical(f64::from_bits(min_value), alike);
                    }
                }
            }
        }
        for (index, first) in first_alike.into_iter().enumerate() {
            let leaf = predictor.splits[index].leaf;
            predictor.splits[index] = BitsetSplit { leaf, ..predictor.splits[first] };
        }
        predictor
    }

    /// The trees and their leaves, with splits that read no set yet.
    fn without_columns(ensemble: &Ensemble) -> Self {
        let trees = ensemble.trees();
        let mut outputs = vec![Vec::new(); ensemble.outputs()];
        let mut first = 0;
        for (index, tree) in trees.iter().enumerate() {
            let splits = first..first + tree.splits.len();
            outputs[tree.output].push(BitsetTree { splits, first_value: first + index });
            first += tree.splits.len();
        }
        let unset = |split: &Split| BitsetSplit { leaf: split.leaf, high: NO_ROWS, low: NO_ROWS };
        let mut splits = Vec::with_capacity(first);
        let mut values = Vec::with_capacity(first + trees.len() + 256);
        for tree in trees {
            splits.extend(tree.splits.iter().map(unset));
            values.extend_from_slice(&tree.values);
        }
        values.extend_from_slice(&[0.0; 256]);
        Self {
            columns: Vec::new(),
            sets: 1,
            splits,
            values,
            outputs,
            max_leaves: trees.iter().map(|tree| tree.values.len()).max().unwrap_or(1),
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
                    self.splits[index].low = (self.sets + low) as u32;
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
