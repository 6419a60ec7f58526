//! A node of a tree that is growing.

use super::gain::Bounds;
use super::histogram::Histogram;
use super::partition::NodeRows;
use super::split::NodeSplit;
use super::sums::Sums;
use crate::scale::GradientScale;
use pml_tensor::internal::hash::mix;

pub(crate) struct Node<'r> {
    /// Empty once they have gone to the children, and in a node that will not be split.
    pub(super) rows: NodeRows<'r>,
    pub(super) sums: Sums,
    /// What one step of its quantized gradients is worth.
    pub(super) scale: GradientScale,
    pub(super) bounds: Bounds,
    pub(super) depth: usize,
    /// Seeds the node's random choices. It follows from the path, not from the order of the work.
    pub(super) key: u64,
    /// One for each feature group, or none.
    pub(super) histograms: Vec<Histogram>,
    /// The best split, if it gains enough.
    pub(super) split: Option<NodeSplit>,
    /// The best split's gain, even if that is not enough.
    pub(super) gain: f64,
    /// Whether requantizing has been tried, or is known not to help.
    pub(super) is_requantized: bool,
    pub(super) children: Option<Box<[Node<'r>; 2]>>,
}

impl<'r> Node<'r> {
    /// A root that has not been searched.
    pub(super) fn new(
        rows: NodeRows<'r>,
        sums: Sums,
        scale: GradientScale,
        bounds: Bounds,
        key: u64,
    ) -> Self {
        Self {
            rows,
            sums,
            scale,
            bounds,
            depth: 0,
            key,
            histograms: Vec::new(),
            split: None,
            gain: 0.0,
            is_requantized: false,
            children: None,
        }
    }

    /// The child on `side` 0 (left) or 1, without its rows.
    pub(super) fn child(&self, side: u64, sums: Sums, bounds: Bounds) -> Self {
        let key = mix(self.key, side);
        let unsearched = Self::new(NodeRows::default(), sums, self.scale, bounds, key);
        Self { depth: self.depth + 1, ..unsearched }
    }

    /// In row units, whose rounding can leave a node of next to no rows with fewer than none.
    pub(super) fn row_count(&self) -> usize {
        self.sums.rows.max(0) as usize
    }
}
