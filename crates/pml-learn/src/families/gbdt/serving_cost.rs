//! What a blend's size counts against it.

use super::portfolio::refit_rounds;
use pml_gbdt::{Forest, GbdtSettings};

/// In a batch, a tree costs as much time as this many of its leaves.
const LEAVES_PER_TREE: f64 = 32.0;
/// A thousand trees must lower the loss by this share to be worth serving.
const PENALTY_PER_THOUSAND_TREES: f64 = 0.002;
/// A blend grows no further than this, which is about 9 MB when it is saved.
const MAX_BLEND_LEAVES: f64 = 220_000.0;

/// The share that is added to the loss of a blend of `members`, each with its trials. `None` if it
/// would be too large. A single booster keeps to `max_trees` by itself.
pub(super) fn penalty(given: &GbdtSettings, members: &[&[Forest]], refits: bool) -> Option<f64> {
    let mut trees = 0;
    let mut leaves = 0.0;
    for trials in members {
        let tried = &trials[0];
        let rounds = if refits { refit_rounds(given, trials) } else { tried.history().rounds() };
        trees += rounds * tried.outputs();
        leaves += (rounds * tried.leaves()) as f64 / tried.history().rounds().max(1) as f64;
    }
    let is_too_large = given.max_trees().map_or(leaves > MAX_BLEND_LEAVES, |most| trees > most);
    let cost = (trees as f64 + leaves / LEAVES_PER_TREE) / 2.0;
    (members.len() == 1 || !is_too_large).then_some(PENALTY_PER_THOUSAND_TREES * cost / 1000.0)
}
