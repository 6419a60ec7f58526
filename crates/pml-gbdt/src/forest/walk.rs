//! Scoring one row by walking the trees, several at a time so that their loads overlap.

use super::{Rule, Tree};

const TOGETHER: usize = 8;

#[derive(Clone, Copy)]
struct Node {
    /// NaN where the split is not a plain comparison.
    threshold: f64,
    feature: u32,
    /// Where to go for at most the threshold, for above it, and for a missing value.
    next: [u32; 3],
}

/// Every tree's nodes in one array. A leaf is a node that leads to itself, so that a walk needs no
/// branch until all its trees have arrived.
#[derive(Clone)]
pub(super) struct Walker {
    nodes: Vec<Node>,
    /// Each tree's first node. Its splits come in order, then its leaves.
    roots: Vec<u32>,
}

impl Walker {
    pub(super) fn new(trees: &[Tree]) -> Self {
        let mut nodes = Vec::with_capacity(trees.iter().map(|tree| 2 * tree.values.len()).sum());
        let mut roots = Vec::with_capacity(trees.len());
        for tree in trees {
            let (root, splits) = (nodes.len() as u32, tree.splits.len() as u32);
            roots.push(root);
            nodes.extend(tree.splits.iter().zip(tree.children()).map(|(split, children)| {
                let [left, right] =
                    children.map(|at| root + if at < 0 { splits + !at as u32 } else { at as u32 });
                let threshold = match split.rule {
                    Rule::AtMost { threshold, zero_is_missing: false } => threshold,
                    _ => f64::NAN,
                };
                let missing = if split.missing_goes_left { left } else { right };
                Node { threshold, feature: split.feature, next: [left, right, missing] }
            }));
            let leaves = root + splits..=root + 2 * splits;
            nodes.extend(leaves.map(|own| Node { threshold: 0.0, feature: 0, next: [own; 3] }));
        }
        Self { nodes, roots }
    }

    /// Adds each tree's leaf value for `row` to its output's score, in the order of the trees.
    pub(super) fn add(&self, trees: &[Tree], row: &[f64], scores: &mut [f64]) {
        for (trees, roots) in trees.chunks(TOGETHER).zip(self.roots.chunks(TOGETHER)) {
            let last = roots.len() - 1;
            let mut places: [u32; TOGETHER] = std::array::from_fn(|lane| roots[lane.min(last)]);
            let mut moved = true;
            while std::mem::take(&mut moved) {
                for (lane, place) in places.iter_mut().enumerate() {
                    let node = &self.nodes[*place as usize];
                    let value = row[node.feature as usize];
                    let way = if node.threshold.is_nan() {
                        let lane = lane.min(last);
                        usize::from(
                            trees[lane].splits[(*place - roots[lane]) as usize].goes_right(value),
                        )
                    } else if value.is_nan() {
                        2
                    } else {
                        usize::from(value > node.threshold)
                    };
                    moved |= node.next[way] != *place;
                    *place = node.next[way];
                }
            }
            for ((tree, root), place) in trees.iter().zip(roots).zip(places) {
                scores[tree.output] += tree.values[(place - root) as usize - tree.splits.len()];
            }
        }
    }
}
