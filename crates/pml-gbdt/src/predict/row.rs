//! Scoring rows by walking the trees, several at a time so that their loads overlap.

use crate::model::{Rule, Split, Tree};

/// The number of trees that are walked at a time.
const INTERLEAVED_TREES: usize = 8;

#[derive(Clone, Copy)]
struct Node {
    /// NaN where the split is not a plain comparison.
    threshold: f64,
    feature: u32,
    /// The left child. The right one lies next to it.
    left: u32,
}

/// Every tree's nodes in one array: its root, then the two children of each split in turn. A leaf
/// leads to itself, so a walk needs no branch until all its trees have arrived.
#[derive(Clone)]
pub(super) struct RowPredictor {
    nodes: Vec<Node>,
    /// For each node that is a leaf, its value; for a vector leaf, its number.
    values: Vec<f64>,
    roots: Vec<u32>,
    /// Whether every split is a plain comparison.
    is_plain: bool,
}

/// The threshold of a split that only compares, and takes nothing but NaN as missing.
fn plain_threshold(split: &Split) -> Option<f64> {
    match split.rule {
        Rule::Numerical { threshold, zero_is_missing: false } if split.missing_value.is_none() => {
            Some(threshold)
        }
        _ => None,
    }
}

impl RowPredictor {
    pub(super) fn new(trees: &[Tree]) -> Self {
        let count = trees.iter().map(|tree| 1 + 2 * tree.splits.len()).sum::<usize>();
        let leaf = |left| Node { threshold: f64::INFINITY, feature: 0, left };
        let mut nodes: Vec<Node> = (0..count as u32).map(leaf).collect();
        let mut values = vec![0.0; count];
        let mut roots = Vec::new();
        let mut next = 0;
        for tree in trees {
            roots.push(next);
            let mut places = Vec::with_capacity(tree.leaves());
            places.push(next);
            next += 1;
            for split in &tree.splits {
                let threshold = plain_threshold(split).unwrap_or(f64::NAN);
                let place = std::mem::replace(&mut places[split.leaf as usize], next);
                nodes[place as usize] = Node { threshold, feature: split.feature, left: next };
                places.push(next + 1);
                next += 2;
            }
            for (leaf, &place) in places.iter().enumerate() {
                values[place as usize] =
                    if tree.has_vector_leaves() { leaf as f64 } else { tree.values[leaf] };
            }
        }
        let is_plain = nodes.iter().all(|node| !node.threshold.is_nan());
        Self { nodes, values, roots, is_plain }
    }

    /// Adds each tree's leaf values for `rows` to their scores, in the order of the trees. A row has
    /// `width` places, of which its `outputs` come first. All rows pass a few trees while those are in the
    /// cache.
    pub(super) fn add(
        &self,
        trees: &[Tree],
        rows: std::slice::ChunksExact<'_, f64>,
        scores: &mut [f64],
        [outputs, width]: [usize; 2],
    ) {
        let only_compares = self.is_plain && !rows.clone().flatten().any(|value| value.is_nan());
        for (trees, roots) in
            trees.chunks(INTERLEAVED_TREES).zip(self.roots.chunks(INTERLEAVED_TREES))
        {
            let mut first = 0;
            for row in rows.clone() {
                let places = match only_compares {
                    true => self.descend::<true>(trees, roots, row),
                    false => self.descend::<false>(trees, roots, row),
                };
                let scores = &mut scores[first..first + outputs];
                for (tree, place) in trees.iter().zip(places) {
                    let value = self.values[place as usize];
                    if tree.has_vector_leaves() {
                        let own = &tree.values[value as usize * outputs..];
                        scores.iter_mut().zip(own).for_each(|(score, value)| *score += value);
                    } else {
                        scores[tree.output] += value;
                    }
                }
                first += width;
            }
        }
    }

    /// The node at which `row` ends in each of up to [`INTERLEAVED_TREES`] trees.
    #[inline(always)]
    fn descend<const ONLY_COMPARES: bool>(
        &self,
        trees: &[Tree],
        roots: &[u32],
        row: &[f64],
    ) -> [u32; INTERLEAVED_TREES] {
        let last = roots.len() - 1;
        let mut places: [u32; INTERLEAVED_TREES] =
            std::array::from_fn(|lane| roots[lane.min(last)]);
        let mut before = u64::MAX;
        loop {
            for (lane, place) in places.iter_mut().enumerate() {
                let node = self.nodes[*place as usize];
                let value = row[node.feature as usize];
                let mut goes_right = value > node.threshold;
                if !ONLY_COMPARES
                    && (value.is_nan() || node.threshold.is_nan())
                    && node.left != *place
                {
                    let lane = lane.min(last);
                    goes_right = trees[lane].splits[(node.left - roots[lane]) as usize / 2]
                        .goes_right(value);
                }
                *place = node.left + u32::from(goes_right);
            }
            // Places only grow, so an equal sum means that none has moved.
            let sum = places.iter().map(|&place| u64::from(place)).sum();
            if std::mem::replace(&mut before, sum) == sum {
                return places;
            }
        }
    }
}
