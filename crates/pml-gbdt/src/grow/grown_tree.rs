//! The shape of a tree, before its leaves have values.

use super::gain::Bounds;
use super::node::Node;
use crate::routing::BinnedSplit;

pub(crate) struct GrownTree {
    /// In the order they were made.
    pub(crate) splits: Vec<BinnedSplit>,
    /// One for each split.
    pub(crate) gains: Vec<f64>,
    pub(crate) leaves: Vec<GrownLeaf>,
}

pub(crate) struct GrownLeaf {
    pub(crate) rows: usize,
    /// The values that it may take.
    pub(crate) bounds: Bounds,
}

impl GrownLeaf {
    fn of(node: &Node<'_>) -> Self {
        Self { rows: node.row_count(), bounds: node.bounds }
    }
}

impl GrownTree {
    pub(super) fn new(root: &Node<'_>) -> Self {
        Self { splits: Vec::new(), gains: Vec::new(), leaves: vec![GrownLeaf::of(root)] }
    }

    /// If the node at `leaf` has been split, adds its split and hands over its children.
    pub(super) fn record<'r>(&mut self, leaf: usize, node: &mut Node<'r>) -> Option<[Node<'r>; 2]> {
        let split = node.split?;
        let [left, right] = *node.children.take()?;
        let column = split.column as u32;
        self.splits.push(BinnedSplit { leaf: leaf as u32, column, right: split.right });
        self.gains.push(node.gain);
        self.leaves[leaf] = GrownLeaf::of(&left);
        self.leaves.push(GrownLeaf::of(&right));
        Some([left, right])
    }
}
