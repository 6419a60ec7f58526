//! What a blend's size counts against it.

use super::portfolio::refit_rounds;
use pml_gbdt::{Forest, GbdtSettings};

/// In a batch, a tree costs as much time as this many of its leaves.
const LEAVES_PER_TREE: f64 = 32.0;
/// A thousand trees must lower the loss by this share to be worth serving.
const PENALTY_PER_THOUSAND_TREES: f64 = 0.002;
/// Past this many trees, each must gain ever more.
const AFFORDABLE_TREES: f64 = 800.0;
/// A blend grows no further than this when it is saved.
const MAX_BLEND_BYTES: f64 = 9e6;
/// What is saved of a leaf and its split, beside its values.
const BYTES_PER_LEAF: f64 = 33.0;
/// In a batch, this many values of a vector leaf cost as much time as a tree.
const VALUES_PER_TREE: f64 = 8.0;

/// The share that is added to the loss of a blend of `members`, each with its trials. `None` if it
/// would be too large. A single booster keeps to `max_trees` by itself.
pub(super) fn penalty(given: &GbdtSettings, members: &[&[Forest]], refits: bool) -> Option<f64> {
    let mut trees = 0;
    let mut bytes = 0.0;
    let mut cost = 0.0;
    for trials in members {
        let tried = &trials[0];
        let tried_rounds = tried.history().rounds().max(1);
        let rounds = if refits { refit_rounds(given, trials) } else { tried_rounds };
        let own_trees = rounds * tried.trees() / tried_rounds;
        let leaves = (rounds * tried.leaves()) as f64 / tried_rounds as f64;
        let width =
            if tried.history().settings().vector_leaves_or_default() { tried.outputs() } else { 1 };
        trees += own_trees;
        bytes += leaves * (BYTES_PER_LEAF + (width * size_of::<f64>()) as f64);
        let time_per_tree = 1.0 + (width - 1) as f64 / VALUES_PER_TREE;
        cost += (own_trees as f64 * time_per_tree + leaves / LEAVES_PER_TREE) / 2.0;
    }
    let is_too_large = given.max_trees().map_or(bytes > MAX_BLEND_BYTES, |most| trees > most);
    let excess = (cost / AFFORDABLE_TREES).max(1.0);
    let penalty = PENALTY_PER_THOUSAND_TREES * cost / 1000.0 * excess * excess;
    (members.len() == 1 || !is_too_large).then_some(penalty)
}
