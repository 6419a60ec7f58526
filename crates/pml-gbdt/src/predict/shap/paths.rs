//! What explaining needs to know of a tree, whatever the row.

use crate::model::Tree;

#[derive(Clone, Copy)]
pub(super) enum Child {
    Leaf(f64),
    Split(usize),
}

/// The way from a split to one of its children.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) split: usize,
    pub(super) is_left: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) children: [Child; 2],
    /// The left child's share of the cover.
    pub(super) left_share: f64,
    /// The nearest edge above that tests the same feature.
    pub(super) previous: Option<Edge>,
    /// The product of the shares of all such edges.
    pub(super) passed_share: f64,
}

pub(super) struct TreePaths<'a> {
    pub(super) tree: &'a Tree,
    /// The raw score that is explained.
    pub(super) output: usize,
    /// One for each split. Parents come before their children.
    pub(super) nodes: Vec<Node>,
    /// The tree's mean value over the training data.
    pub(super) mean: f64,
    /// The most distinct features on a path.
    pub(super) distinct_features: usize,
}

/// The training data below a node.
#[derive(Clone, Copy, Default)]
struct Subtree {
    cover: f64,
    mean: f64,
}

impl<'a> TreePaths<'a> {
    /// For the `at`th of the raw scores that `tree` adds to.
    pub(super) fn new(tree: &'a Tree, at: usize) -> Self {
        let width = tree.width();
        let count = tree.splits.len();
        let mut nodes = Vec::with_capacity(count);
        let mut subtrees = vec![Subtree::default(); count];
        let mut entries = vec![None; count];
        for (split, children) in tree.children().into_iter().enumerate().rev() {
            let [(left, left_below), (right, right_below)] = children.map(|child| {
                let leaf = !child as usize;
                match usize::try_from(child) {
                    Ok(child) => (Child::Split(child), subtrees[child]),
                    Err(_) => {
                        let below = Subtree {
                            cover: tree.covers[leaf],
                            mean: tree.values[leaf * width + at],
                        };
                        (Child::Leaf(below.mean), below)
                    }
                }
            });
            for (child, is_left) in [(left, true), (right, false)] {
                if let Child::Split(child) = child {
                    entries[child] = Some(Edge { split, is_left });
                }
            }
            let cover = left_below.cover + right_below.cover;
            let left_share = if cover > 0.0 { left_below.cover / cover } else { 0.5 };
            let mean = left_share * left_below.mean + (1.0 - left_share) * right_below.mean;
            subtrees[split] = Subtree { cover, mean };
            nodes.push(Node {
                children: [left, right],
                left_share,
                previous: None,
                passed_share: 1.0,
            });
        }
        nodes.reverse();
        let distinct_features = link_repeated_features(tree, &entries, &mut nodes);
        let mean = subtrees.first().map_or(tree.values[at], |root| root.mean);
        Self { tree, output: tree.output + at, nodes, mean, distinct_features }
    }
}

/// Sets `previous` and `passed_share`, given the edge into each split. Returns the most distinct
/// features on a path.
fn link_repeated_features(tree: &Tree, entries: &[Option<Edge>], nodes: &mut [Node]) -> usize {
    let mut distinct = vec![0usize; nodes.len()];
    for split in 0..nodes.len() {
        let feature = tree.splits[split].feature;
        let mut above = std::iter::successors(entries[split], |edge| entries[edge.split]);
        let previous = above.find(|edge| tree.splits[edge.split].feature == feature);
        let distinct_above = entries[split].map_or(0, |edge| distinct[edge.split]);
        distinct[split] = distinct_above + usize::from(previous.is_none());
        if let Some(edge) = previous {
            let Node { left_share, passed_share, .. } = nodes[edge.split];
            let share = if edge.is_left { left_share } else { 1.0 - left_share };
            nodes[split].previous = previous;
            nodes[split].passed_share = passed_share * share;
        }
    }
    distinct.into_iter().max().unwrap_or(0)
}
