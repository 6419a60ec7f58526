//! A forest recast for batches: features become lanes of one-byte bins, lanes give sets of rows, and
//! splits combine those sets. A feature with more thresholds or categories than a byte holds gets
//! several lanes.

use super::row_sets::Ladder;
use super::{Rule, Split, Tree};
use crate::bins::{Binner, CategoryMap, Edges};
use crate::replay::BinTest;
use std::collections::BTreeSet;
use std::ops::Range;

pub(super) const MISSING: u8 = 255;
/// The bin of a category that no split of the lane names.
const OTHER: u8 = 254;
/// The set that no lane writes to, and so stays empty.
const NO_ROWS: u32 = 0;

#[derive(Clone)]
pub(super) struct Lanes {
    pub(super) lanes: Vec<Lane>,
    /// The number of row sets of all lanes.
    pub(super) sets: usize,
    pub(super) steps: Vec<Step>,
    /// All leaf values, padded so that any byte can index those of any tree.
    pub(super) values: Vec<f64>,
    /// The trees of each output, in order.
    pub(super) outputs: Vec<Vec<LaneTree>>,
    pub(super) most_leaves: usize,
}

#[derive(Clone)]
pub(super) struct Lane {
    pub(super) feature: usize,
    pub(super) binner: Binner,
    /// A value that goes to the bin of the missing ones.
    pub(super) missing_value: Option<f32>,
    pub(super) tests: Tests,
    pub(super) sets: Range<usize>,
}

/// How a lane's bins become its row sets.
#[derive(Clone)]
pub(super) enum Tests {
    Numbers(Ladder),
    /// One set for each.
    Categories(Vec<BinTest>),
}

/// A split. Of the rows in `leaf`, it moves to a new leaf those that are in the set `high + 1`, or in
/// both of the sets `high` and `low`.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) leaf: u32,
    pub(super) high: u32,
    pub(super) low: u32,
}

#[derive(Clone)]
pub(super) struct LaneTree {
    pub(super) steps: Range<usize>,
    pub(super) first_value: usize,
}

/// A split with the index of its step.
type Member<'a> = (usize, &'a Split);

/// Equal for the splits that read one feature's values alike.
fn reading(split: &Split) -> (Option<u32>, bool, u64) {
    let missing_value = split.missing_value.map(f32::to_bits);
    match split.rule {
        Rule::AtMost { zero_is_missing, .. } => (missing_value, false, zero_is_missing.into()),
        Rule::Among { least, .. } => (missing_value, true, least.to_bits()),
    }
}

impl Lanes {
    pub(super) fn new(trees: &[Tree], outputs: usize) -> Self {
        let splits = || trees.iter().flat_map(|tree| &tree.splits);
        let step = |split: &Split| Step { leaf: split.leaf, high: NO_ROWS, low: NO_ROWS };
        let mut lanes = Self {
            lanes: Vec::new(),
            sets: 1,
            steps: splits().map(step).collect(),
            values: trees
                .iter()
                .flat_map(|tree| &tree.values)
                .chain(&[0.0; 256])
                .copied()
                .collect(),
            outputs: vec![Vec::new(); outputs],
            most_leaves: trees.iter().map(|tree| tree.values.len()).max().unwrap_or(1),
        };
        let mut first = 0;
        for (index, tree) in trees.iter().enumerate() {
            let steps = first..first + tree.splits.len();
            lanes.outputs[tree.output].push(LaneTree { steps, first_value: first + index });
            first += tree.splits.len();
        }
        let mut by_feature: Vec<Vec<Member<'_>>> = Vec::new();
        for (step, split) in splits().enumerate() {
            let feature = split.feature as usize;
            by_feature.resize_with(by_feature.len().max(feature + 1), Vec::new);
            by_feature[feature].push((step, split));
        }
        for members in &mut by_feature {
            members.sort_by_key(|(_, split)| reading(split));
            for group in members.chunk_by(|a, b| reading(a.1) == reading(b.1)) {
                match reading(group[0].1) {
                    (_, false, detail) => lanes.add_numbers(detail == 1, group),
                    (_, true, least) => lanes.add_categories(f64::from_bits(least), group),
                }
            }
        }
        lanes
    }

    /// Adds a lane for the splits that read their feature as `split` does.
    fn add_lane(&mut self, split: &Split, binner: Binner, tests: Tests) {
        let first = self.sets;
        self.sets += match &tests {
            Tests::Numbers(ladder) => ladder.sets(),
            Tests::Categories(tests) => tests.len(),
        };
        self.lanes.push(Lane {
            feature: split.feature as usize,
            binner,
            missing_value: split.missing_value,
            tests,
            sets: first..self.sets,
        });
    }

    fn add_numbers(&mut self, zero_is_missing: bool, group: &[Member<'_>]) {
        let threshold = |split: &Split| match split.rule {
            Rule::AtMost { threshold, .. } => threshold,
            Rule::Among { .. } => unreachable!("the group holds comparisons"),
        };
        let mut sorted: Vec<_> =
            group.iter().map(|&member| (threshold(member.1), member)).collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let runs: Vec<_> = sorted.chunk_by(|a, b| a.0 == b.0).collect();
        for runs in runs.chunks(Edges::MOST) {
            let ladder = Ladder::new(runs.len());
            for (run, first) in runs.iter().zip(1..) {
                for &(_, (step, split)) in *run {
                    let sets = ladder.at_least(first, !split.missing_goes_left);
                    let step = &mut self.steps[step];
                    [step.high, step.low] = sets.map(|set| (self.sets + set) as u32);
                }
            }
            let thresholds: Vec<f64> = runs.iter().map(|run| run[0].0).collect();
            let binner = Binner::Numbers(Edges::new(&thresholds, MISSING, zero_is_missing));
            self.add_lane(group[0].1, binner, Tests::Numbers(ladder));
        }
    }

    fn add_categories(&mut self, least: f64, mut group: &[Member<'_>]) {
        fn members(split: &Split) -> &[u32] {
            match &split.rule {
                Rule::Among { codes, .. } => codes,
                Rule::AtMost { .. } => unreachable!("the group holds sets"),
            }
        }
        while let Some((_, first)) = group.first() {
            // As many splits as can share the lane's bins.
            let mut named: BTreeSet<u32> = members(first).iter().copied().collect();
            let sharing = 1 + group[1..]
                .iter()
                .take_while(|(_, split)| {
                    let new = members(split).iter().filter(|code| !named.contains(code)).count();
                    let fits = named.len() + new <= usize::from(OTHER);
                    named.extend(members(split).iter().filter(|_| fits));
                    fits
                })
                .count();
            // A set too large for the bins has the lane to itself, and one bin for all its members.
            let is_alone = named.len() > usize::from(OTHER);
            let bins = named
                .iter()
                .enumerate()
                .map(|(bin, &code)| (code, if is_alone { 0 } else { bin as u8 }));
            let map = CategoryMap::new(bins.collect(), least, OTHER, MISSING);
            let mut tests = Vec::new();
            for &(step, split) in &group[..sharing] {
                let left = members(split).iter().map(|&code| map.bin(code.into()));
                self.steps[step].high = (self.sets + tests.len() - 1) as u32;
                tests
                    .push(BinTest::all_but(left.chain(split.missing_goes_left.then_some(MISSING))));
            }
            self.add_lane(first, Binner::Categories(map), Tests::Categories(tests));
            group = &group[sharing..];
        }
    }
}
