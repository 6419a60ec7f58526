//! A finished tree that still splits bins, and turning it into one that splits values.

use crate::binning::BinMapper;
use crate::grow::GrownTree;
use crate::model::{Tree, unbin};
use crate::routing::BinnedSplit;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct BinnedTree {
    /// The first output that it adds to.
    pub(super) output: usize,
    pub(super) splits: Vec<BinnedSplit>,
    gains: Vec<f64>,
    /// The rows of each leaf.
    covers: Vec<f64>,
    /// Those of its leaves, output by output.
    pub(super) values: Vec<f64>,
}

impl BinnedTree {
    pub(super) fn new(tree: GrownTree, output: usize, values: Vec<f64>) -> Self {
        let covers = tree.leaves.iter().map(|leaf| leaf.rows as f64).collect();
        Self { output, splits: tree.splits, gains: tree.gains, covers, values }
    }

    /// The tree as a model holds it.
    pub(super) fn finish(self, mappers: &[BinMapper]) -> Tree {
        let splits = self.splits.iter().zip(&self.gains);
        let splits =
            splits.map(|(split, &gain)| unbin(split, &mappers[split.column as usize], gain));
        let leaves = self.covers.len();
        let by_leaf = (0..leaves).flat_map(|leaf| self.values[leaf..].iter().step_by(leaves));
        Tree::new(self.output, splits.collect(), by_leaf.copied().collect(), self.covers)
    }
}
