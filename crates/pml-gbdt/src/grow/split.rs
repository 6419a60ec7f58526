//! Splits, as the search finds them.

use super::gain::FORBIDDEN;
use super::sums::Sums;
use crate::routing::BinPredicate;

/// The most categories that a many-against-many split picks: LightGBM's `max_cat_threshold`.
pub(super) const MAX_CAT_THRESHOLD: usize = 32;

/// A way to split one feature's bins, whatever the node.
#[derive(Clone, Copy)]
pub(super) enum SplitCandidate {
    /// The bins up to this one go left, and with them perhaps the missing values.
    Threshold { bin: usize, with_missing: bool },
    /// One category goes one way, and the rest the other.
    OneHot(usize),
    /// The first `count` of these categories go one way.
    Categories { bins: [u8; MAX_CAT_THRESHOLD], count: usize },
}

/// A candidate applied to one node.
#[derive(Clone, Copy, Debug)]
pub(super) struct NodeSplit {
    /// The index among the binned features.
    pub(super) column: usize,
    pub(super) right: BinPredicate,
    pub(super) left: Sums,
    /// Ranks the splits of one node.
    pub(super) score: f32,
    /// What its children pay on top of the setting `l2`.
    pub(super) extra_l2: f64,
}

impl NodeSplit {
    /// The better of the two; the earlier on a tie.
    pub(super) fn better(earlier: Option<Self>, later: Option<Self>) -> Option<Self> {
        let score = |split: Option<Self>| split.map_or(FORBIDDEN, |split| split.score);
        if score(later) > score(earlier) { later } else { earlier }
    }
}
