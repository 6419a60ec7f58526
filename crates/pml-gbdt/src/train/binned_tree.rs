//! A finished tree that still splits bins, and turning it into one that splits values.

use crate::binning::BinMapper;
use crate::grow::GrownTree;
use crate::model::{Rule, Split, Tree};
use crate::routing::{BinPredicate, BinnedSplit};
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

/// A split of bins as one of the feature's values.
fn unbin(split: &BinnedSplit, mapper: &BinMapper, gain: f64) -> Split {
    let rule = match split.right {
        BinPredicate::Range { first, .. } => {
            let threshold =
                *mapper.thresholds.get(usize::from(first) - 1).unwrap_or(&f64::INFINITY);
            Rule::Numerical { threshold, zero_is_missing: false }
        }
        BinPredicate::Set(_) => {
            let left =
                mapper.codes.iter().zip(0..=255).filter(|&(_, bin)| !split.right.contains(bin));
            Rule::categorical(left.map(|(&code, _)| code).collect(), 0.0)
        }
    };
    Split {
        leaf: split.leaf,
        feature: mapper.feature as u32,
        rule,
        missing_goes_left: !split.right.contains(mapper.missing_bin() as u8),
        missing_value: None,
        gain,
    }
}
