//! A forest recast for batches: features become lanes of one-byte bins, and splits become tests on
//! a lane. A feature with more thresholds or categories than a byte holds gets several lanes.

use super::{Rule, Split, Tree};
use crate::bins::{Binner, CategoryMap, Edges};
use crate::replay::{BinTest, MOST_LEAVES, Step, children};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

const MISSING: u8 = 255;
/// The bin of a category that no split of the lane names.
const OTHER: u8 = 254;

#[derive(Clone)]
pub(super) struct Lanes {
    /// Each lane's feature, and how its values become bins.
    pub(super) binners: Vec<(usize, Binner)>,
    pub(super) steps: Vec<Step>,
    /// All leaf values, padded so that every tree can be read as if it had the most leaves.
    pub(super) values: Vec<f64>,
    /// The trees of each output, in order.
    pub(super) outputs: Vec<Vec<LaneTree>>,
}

#[derive(Clone)]
pub(super) struct LaneTree {
    pub(super) steps: Range<usize>,
    pub(super) first_value: usize,
    /// Only for a tree that is too large to replay.
    pub(super) children: Vec<[i32; 2]>,
}

/// Splits of one feature that read its values alike, each with the index of its step.
type Group<'a> = Vec<(usize, &'a Split)>;

impl Lanes {
    pub(super) fn new(trees: &[Tree], outputs: usize) -> Self {
        let outputs = vec![Vec::new(); outputs];
        let mut lanes =
            Self { binners: Vec::new(), steps: Vec::new(), values: Vec::new(), outputs };
        let mut groups: BTreeMap<(u32, bool, u64), Group<'_>> = BTreeMap::new();
        for tree in trees {
            let steps = lanes.steps.len()..lanes.steps.len() + tree.splits.len();
            for (split, step) in tree.splits.iter().zip(steps.clone()) {
                let key = match split.rule {
                    Rule::AtMost { zero_is_missing, .. } => {
                        (split.feature, false, zero_is_missing.into())
                    }
                    Rule::Among { least, .. } => (split.feature, true, least.to_bits()),
                };
                groups.entry(key).or_default().push((step, split));
                lanes.steps.push(Step { leaf: split.leaf, column: 0, right: BinTest::range(0, 0) });
            }
            let walked = if tree.values.len() > MOST_LEAVES { &tree.splits[..] } else { &[] };
            let children = children(walked.iter().map(|split| split.leaf));
            lanes.outputs[tree.output].push(LaneTree {
                steps,
                first_value: lanes.values.len(),
                children,
            });
            lanes.values.extend(&tree.values);
        }
        lanes.values.extend([0.0; MOST_LEAVES]);
        for ((feature, is_categorical, detail), group) in groups {
            match is_categorical {
                false => lanes.add_numbers(feature as usize, detail == 1, &group),
                true => lanes.add_categories(feature as usize, f64::from_bits(detail), &group),
            }
        }
        lanes
    }

    fn add_numbers(&mut self, feature: usize, zero_is_missing: bool, group: &Group<'_>) {
        let threshold = |split: &Split| match split.rule {
            Rule::AtMost { threshold, .. } => threshold,
            Rule::Among { .. } => unreachable!("the group holds comparisons"),
        };
        let mut thresholds: Vec<f64> = group.iter().map(|(_, split)| threshold(split)).collect();
        thresholds.sort_unstable_by(f64::total_cmp);
        thresholds.dedup();
        for &(step, split) in group {
            let rank = thresholds.partition_point(|&other| other < threshold(split));
            let last = MISSING - u8::from(split.missing_goes_left);
            self.steps[step].column = (self.binners.len() + rank / Edges::MOST) as u32;
            self.steps[step].right = BinTest::range((rank % Edges::MOST) as u8 + 1, last);
        }
        let binner =
            |part: &[f64]| (feature, Binner::Numbers(Edges::new(part, MISSING, zero_is_missing)));
        self.binners.extend(thresholds.chunks(Edges::MOST).map(binner));
    }

    fn add_categories(&mut self, feature: usize, least: f64, mut group: &[(usize, &Split)]) {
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
            for &(step, split) in &group[..sharing] {
                let left = members(split).iter().map(|&code| map.bin(code.into()));
                self.steps[step].column = self.binners.len() as u32;
                self.steps[step].right =
                    BinTest::all_but(left.chain(split.missing_goes_left.then_some(MISSING)));
            }
            self.binners.push((feature, Binner::Categories(map)));
            group = &group[sharing..];
        }
    }
}
