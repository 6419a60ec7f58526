//! Growing one tree of a random forest.

use super::random::{LANES, RandomFeatures, RandomSplitter};
use super::settings::RandomForestSettings;
use super::splitter::{Candidate, Row, Splitter, Totals};
use crate::binning::BinMapper;
use crate::model::{Tree, unbin};
use crate::routing::BinnedSplit;
use crate::settings::{MAX_DEPTH, MAX_LEAVES};
use pml_model::TrainingData;
use pml_model::internal::Weights;
use pml_tensor::Rng;
use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

/// What all trees of a forest read.
pub(super) struct Growth<'a> {
    mappers: &'a [BinMapper],
    columns: &'a [Cow<'a, [u8]>],
    /// Only extra trees have them.
    random: Option<RandomFeatures<'a>>,
    settings: &'a RandomForestSettings,
    /// The features that a node chooses among.
    tried_features: usize,
    rows: Vec<Row>,
    /// What was taken off the targets, so that their squares keep their digits.
    centre: f64,
    outputs: usize,
}

impl<'a> Growth<'a> {
    /// The `settings` must be resolved.
    pub(super) fn new(
        columns: &'a [Cow<'a, [u8]>],
        mappers: &'a [BinMapper],
        data: &TrainingData,
        settings: &'a RandomForestSettings,
    ) -> Self {
        let targets = data.target().values();
        let weights = Weights(data.weights());
        let heaviest = (0..data.rows()).map(|row| weights.of(row)).fold(0.0, f64::max);
        let centre = match data.target().class_count() {
            Some(_) => 0.0,
            None => *targets.to_vec().select_nth_unstable_by(targets.len() / 2, f64::total_cmp).1,
        };
        let row = |(id, target): (usize, &f64)| Row {
            id: id as u32,
            weight: (weights.of(id) / heaviest) as f32,
            target: target - centre,
        };
        let share = settings.node_column_sample().unwrap_or(1.0);
        let is_random = settings.random_thresholds_or_default();
        Self {
            mappers,
            columns,
            random: is_random.then(|| RandomFeatures::new(columns, mappers)),
            settings,
            tried_features: ((share * columns.len() as f64).round() as usize).max(1),
            rows: targets.iter().enumerate().map(row).collect(),
            centre,
            outputs: data.target().output_kind().raw_scores(),
        }
    }

    fn row_major(&self, column: usize) -> Option<(&[u8], usize)> {
        self.random.as_ref()?.row_major(column)
    }

    /// Gives a row's bin in `column`, from the copy that is quicker for a node of so many `rows`.
    fn bin_reader(&self, column: usize, rows: usize) -> impl Fn(u32) -> u8 {
        let is_scattered = rows * 16 < self.rows.len();
        let row_major = self.row_major(column).filter(|_| is_scattered);
        let (bins, stride) = row_major.unwrap_or((&self.columns[column], 1));
        move |row| bins[row as usize * stride]
    }

    /// The rows that a tree learns from, and the others.
    fn draw(&self, rng: &mut Rng) -> (Vec<Row>, Vec<u32>) {
        let mut rows = self.rows.clone();
        rows.retain(|row| row.weight > 0.0);
        if !self.settings.bootstrap_or_default() {
            return (rows, Vec::new());
        }
        let mut draws = vec![0_u16; rows.len()];
        (0..rows.len()).for_each(|_| draws[rng.below(rows.len())] += 1);
        rows.iter_mut().zip(draws).for_each(|(row, draws)| row.weight *= f32::from(draws));
        let mut spare = Vec::new();
        let drawn = partition(&mut rows, &mut spare, |row| row.weight == 0.0);
        let unseen = rows.drain(drawn..).map(|row| row.id).collect();
        (rows, unseen)
    }
}

pub(super) struct BaggedTree {
    pub(super) tree: Tree,
    /// Each row that it did not draw, with its leaf.
    pub(super) unseen: Vec<(u32, u32)>,
}

struct Node {
    leaf: usize,
    depth: usize,
    rows: Range<usize>,
    unseen: Range<usize>,
    /// If the search of its parent has told them.
    totals: Option<Totals>,
}

pub(super) fn grow(growth: &Growth<'_>, mut rng: Rng) -> BaggedTree {
    let settings = growth.settings;
    let outputs = growth.outputs;
    let min_leaf_rows = settings.min_leaf_rows().unwrap_or(1);
    let max_depth = settings.max_depth().unwrap_or(MAX_DEPTH);
    let classes = if outputs > 1 { outputs } else { 0 };
    let mut splitter =
        Splitter::new(classes, min_leaf_rows, settings.random_thresholds_or_default());
    let mut features: Vec<usize> = (0..growth.columns.len()).collect();
    let (mut rows, mut unseen) = growth.draw(&mut rng);
    let mut random = RandomSplitter::new(classes, &rows);
    // Going deep keeps a node's rows in the cache, but would leave a tree lopsided if it ran out of leaves.
    let is_depth_first = growth.row_major(0).is_some() && rows.len() / min_leaf_rows <= MAX_LEAVES;
    let mut spare_rows = Vec::new();
    let mut spare_ids = Vec::new();

    let mut tree = Tree::new(0, Vec::new(), vec![0.0; outputs], vec![0.0]);
    let mut unseen_leaves = Vec::with_capacity(unseen.len());
    let mut queue = VecDeque::from([Node {
        leaf: 0,
        depth: 0,
        rows: 0..rows.len(),
        unseen: 0..unseen.len(),
        totals: None,
    }]);
    while let Some(node) = if is_depth_first { queue.pop_back() } else { queue.pop_front() } {
        let rows = &mut rows[node.rows.clone()];
        let unseen = &mut unseen[node.unseen.clone()];
        match node.totals {
            Some(totals) => splitter.node = totals,
            None => splitter.enter(rows),
        }
        let may_split = node.depth < max_depth
            && tree.leaves() < MAX_LEAVES
            && rows.len() >= 2 * min_leaf_rows
            && rows.iter().any(|row| row.target != rows[0].target);
        let best = may_split
            .then(|| best_split(growth, &mut splitter, &mut random, rows, &mut features, &mut rng));
        let Some((column, Candidate { score, right })) = best.flatten() else {
            set_leaf(&mut tree, node.leaf, &splitter, growth.centre);
            unseen_leaves.extend(unseen.iter().map(|&row| (row, node.leaf as u32)));
            continue;
        };

        let bin_of = growth.bin_reader(column, rows.len());
        let left_rows = match random.sides(column) {
            Some(sides) => partition_by_bits(rows, &mut spare_rows, |first, _| sides(first)),
            None => partition(rows, &mut spare_rows, |row| right.contains(bin_of(row.id))),
        };
        let row_cut = node.rows.start + left_rows;
        let unseen_cut =
            node.unseen.start + partition(unseen, &mut spare_ids, |id| right.contains(bin_of(id)));
        let split = BinnedSplit { leaf: node.leaf as u32, column: column as u32, right };
        let gain = (score - splitter.unsplit_score()).max(0.0);
        tree.splits.push(unbin(&split, &growth.mappers[column], gain));
        tree.values.resize(tree.leaves() * outputs, 0.0);
        tree.covers.push(0.0);
        let depth = node.depth + 1;
        let totals = random.child_totals(column, splitter.node);
        queue.extend([
            Node {
                leaf: node.leaf,
                depth,
                rows: node.rows.start..row_cut,
                unseen: node.unseen.start..unseen_cut,
                totals: totals.map(|[left, _]| left),
            },
            Node {
                leaf: tree.splits.len(),
                depth,
                rows: row_cut..node.rows.end,
                unseen: unseen_cut..node.unseen.end,
                totals: totals.map(|[_, right]| right),
            },
        ]);
    }
    tree.splits.shrink_to_fit();
    BaggedTree { tree, unseen: unseen_leaves }
}

/// The best split among some features at random, with its column. One that is constant does not count.
fn best_split(
    growth: &Growth<'_>,
    splitter: &mut Splitter,
    random: &mut RandomSplitter,
    rows: &[Row],
    features: &mut [usize],
    rng: &mut Rng,
) -> Option<(usize, Candidate)> {
    let mut best: Option<(usize, Candidate)> = None;
    let mut tried = 0;
    // Few thresholds leave enough rows on both sides of a small node, so it may stay a leaf.
    let may_give_up = rows.len() < 4 * splitter.min_leaf_rows as usize;
    let mut next = 0;
    while next < features.len()
        && !(tried >= growth.tried_features && (best.is_some() || may_give_up))
    {
        let wanted = growth.tried_features.saturating_sub(tried).clamp(1, LANES);
        let mut offer = |column: usize, found: Option<Candidate>| {
            tried += 1;
            if let Some(found) = found
                && best.is_none_or(|(_, best)| found.score > best.score)
            {
                best = Some((column, found));
            }
        };
        let mut numbers = [0; LANES];
        let mut lanes = 0;
        for _ in 0..wanted.min(features.len() - next) {
            features.swap(next, next + rng.below(features.len() - next));
            let column = features[next];
            next += 1;
            let mapper = &growth.mappers[column];
            if growth.random.is_some() && !mapper.is_categorical() {
                numbers[lanes] = column;
                lanes += 1;
            } else if let Some(found) = splitter.search(rows, &growth.columns[column], mapper, rng)
            {
                offer(column, Some(found));
            }
        }
        if let Some(features) = growth.random.as_ref().filter(|_| lanes > 0) {
            random.search(features, splitter, rows, &numbers[..lanes], rng, offer);
        }
    }
    best
}

/// Gives `leaf` the mean, or the class shares, of the node that `splitter` is at.
fn set_leaf(tree: &mut Tree, leaf: usize, splitter: &Splitter, centre: f64) {
    let node = splitter.node;
    tree.covers[leaf] = node.rows.into();
    match &splitter.node_classes[..] {
        [] => tree.values[leaf] = centre + node.sum / node.weight,
        classes => {
            let shares = &mut tree.values[leaf * classes.len()..];
            shares
                .iter_mut()
                .zip(classes)
                .for_each(|(share, weight)| *share = weight / node.weight);
        }
    }
}

/// Moves the items that go right to the end, keeping the order of both sides, and counts the others.
fn partition<T: Copy + Default>(
    items: &mut [T],
    spare: &mut Vec<T>,
    goes_right: impl Fn(T) -> bool,
) -> usize {
    partition_by_bits(items, spare, |_, block| {
        block.iter().rev().fold(0, |sides, &item| 2 * sides + u64::from(goes_right(item)))
    })
}

/// The same, given a bit for each item of a block of 64 and its place. No store then waits for a bin.
fn partition_by_bits<T: Copy + Default>(
    items: &mut [T],
    spare: &mut Vec<T>,
    sides_of: impl Fn(usize, &[T]) -> u64,
) -> usize {
    if spare.len() < items.len() {
        spare.resize(items.len(), T::default());
    }
    let mut right = 0;
    for first in (0..items.len()).step_by(64) {
        let block = first..items.len().min(first + 64);
        let sides = sides_of(first, &items[block.clone()]);
        let others = !sides & (u64::MAX >> (64 - block.len()));
        let lefts = first - right..;
        for (slot, at) in spare[right..].iter_mut().zip(set_bits(sides)) {
            *slot = items[first + at];
        }
        for (place, at) in lefts.zip(set_bits(others)) {
            items[place] = items[first + at];
        }
        right += sides.count_ones() as usize;
    }
    let left = items.len() - right;
    items[left..].copy_from_slice(&spare[..right]);
    left
}

/// The places of the ones, ascending.
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
