//! From linked nodes, as other libraries store them, to a list of splits.

use super::damaged;
use crate::model::{Rule, Split, Tree};
use pml_model::Result;
use std::collections::BTreeSet;

pub(super) enum Node {
    Leaf { value: f64, cover: f64 },
    Branch { feature: u32, rule: Rule, missing_goes_left: bool, gain: f64, children: [usize; 2] },
}

/// Walks from node 0, lowest index first, which keeps the order in which the splits were made.
/// Nodes that cannot be reached are never read.
pub(super) fn assemble(
    output: usize,
    nodes: usize,
    missing_value: Option<f32>,
    read: impl Fn(usize) -> Result<Node>,
) -> Result<Tree> {
    let mut tree = Tree::new(output, Vec::new(), vec![0.0], vec![0.0]);
    let mut waiting = BTreeSet::from([(0, 0)]);
    let mut seen = vec![false; nodes];
    while let Some((index, leaf)) = waiting.pop_first() {
        if seen.get_mut(index).is_none_or(|seen| std::mem::replace(seen, true)) {
            return Err(damaged("its nodes do not form a tree"));
        }
        match read(index)? {
            Node::Leaf { value, cover } => {
                tree.values[leaf] = value;
                tree.covers[leaf] = cover;
            }
            Node::Branch { feature, rule, missing_goes_left, gain, children: [left, right] } => {
                waiting.extend([(left, leaf), (right, tree.values.len())]);
                tree.splits.push(Split {
                    leaf: leaf as u32,
                    feature,
                    rule,
                    missing_goes_left,
                    missing_value,
                    gain,
                });
                tree.values.push(0.0);
                tree.covers.push(0.0);
            }
        }
    }
    Ok(tree)
}
