//! Leaf-wise (best-first) growth: always split the leaf that gains the most.
//!
//! One leaf at a time would leave threads idle and caches cold. So every node whose gain clears a
//! threshold is split speculatively, ahead of its turn, depth first and in parallel. The tree is
//! then read off in best-first order, and what was split in vain is dropped. The threshold changes
//! the time taken, never the tree. Where the rows are paged or shared with other ranks, the nodes
//! that clear it are split in batches instead.

use super::grower::{GrowthPolicy, NodeRules, TreeGrower};
use super::grown_tree::GrownTree;
use super::node::Node;
use pml_model::Result;
use pml_tensor::internal::parallel;
use std::sync::atomic::{AtomicIsize, Ordering};

/// The threshold starts this far above the least gain that the previous tree accepted.
const THRESHOLD_MARGIN: f64 = 1.5;
/// Speculation from one node stops at this depth, to spare the stack.
const MAX_SPECULATION_DEPTH: usize = 32;

pub(super) struct LeafWise {
    /// The gain that a split of the next tree will probably need.
    gain_threshold: f64,
}

impl LeafWise {
    pub(super) fn new() -> Self {
        Self { gain_threshold: f64::INFINITY }
    }
}

impl GrowthPolicy for LeafWise {
    fn node_rules(&self, _has_heavy_rows: bool) -> NodeRules {
        NodeRules {
            finds_own_split: true,
            samples_features: true,
            keeps_histograms: false,
            centers_thresholds: true,
        }
    }

    fn grow(&mut self, grower: &TreeGrower<'_>, mut root: Node<'_>) -> Result<GrownTree> {
        let max_leaves = grower.settings.leaves;
        let split_budget = &AtomicIsize::new(max_leaves as isize - 1);
        let speculation =
            SpeculativeSplitter { grower, gain_threshold: self.gain_threshold, split_budget };
        let is_batched = grower.placement.is_batched();
        if !is_batched {
            speculation.run(&mut root, 0);
        }

        let mut tree = GrownTree::new(&root);
        let mut queue = LeafQueue { grower, sorted: Vec::new() };
        queue.push(0, Box::new(root));
        while tree.leaves.len() < max_leaves
            && let Some(QueuedLeaf { leaf, mut node, .. }) = queue.pop_best()?
        {
            if node.children.is_none() {
                let splits_left = max_leaves - tree.leaves.len();
                split_budget.fetch_sub(1, Ordering::Relaxed);
                if is_batched {
                    queue.split_in_batch(&mut node, splits_left, &speculation)?;
                } else {
                    queue.split_with_runners_up(&mut node, splits_left, split_budget);
                }
            }
            if let Some([left, right]) = tree.record(leaf, &mut node) {
                queue.push(leaf, Box::new(left));
                queue.push(tree.splits.len(), Box::new(right));
            }
        }
        queue.sorted.iter_mut().for_each(|queued| discard(grower, &mut queued.node));

        let min_gain = tree.gains.iter().copied().fold(f64::INFINITY, f64::min);
        let is_full = tree.leaves.len() >= max_leaves;
        self.gain_threshold = if is_full { THRESHOLD_MARGIN * min_gain } else { 0.0 };
        Ok(tree)
    }
}

/// A leaf of the tree so far.
struct QueuedLeaf<'r> {
    /// What splitting it gains, or may gain once it is requantized.
    priority: f64,
    leaf: usize,
    node: Box<Node<'r>>,
}

/// The leaves that may be split, by priority.
struct LeafQueue<'a, 'r> {
    grower: &'a TreeGrower<'a>,
    /// The best is last, and among equals the oldest. Unlike a heap, this shows the runners-up.
    sorted: Vec<QueuedLeaf<'r>>,
}

impl<'r> LeafQueue<'_, 'r> {
    /// Adds a leaf, unless it has no split to offer.
    fn push(&mut self, leaf: usize, node: Box<Node<'r>>) {
        let priority = match self.grower.quantization_gain_bound(&node) {
            Some(bound) => bound,
            None if node.split.is_some() => node.gain,
            None => return,
        };
        let at = self.sorted.partition_point(|other| other.priority < priority);
        self.sorted.insert(at, QueuedLeaf { priority, leaf, node });
    }

    /// The leaf that gains the most. One that leads only by a bound is requantized, and queued
    /// again with its true gain.
    fn pop_best(&mut self) -> Result<Option<QueuedLeaf<'r>>> {
        while let Some(mut best) = self.sorted.pop() {
            if self.grower.quantization_gain_bound(&best.node).is_none() {
                return Ok(Some(best));
            }
            self.grower.requantize(&mut best.node)?;
            self.push(best.leaf, best.node);
        }
        Ok(None)
    }

    /// The leaves whose turn is very likely to come. Descendants of better leaves take most of the
    /// remaining splits.
    fn runners_up(&mut self, splits_left: usize) -> &mut [QueuedLeaf<'r>] {
        let queued = self.sorted.len();
        &mut self.sorted[queued - (splits_left / 3).min(queued / 2)..]
    }

    /// Splits `best`, the runners-up, and all known nodes that clear the threshold.
    fn split_in_batch(
        &mut self,
        best: &mut Node<'r>,
        splits_left: usize,
        speculation: &SpeculativeSplitter<'_>,
    ) -> Result<()> {
        let weakest = self.runners_up(splits_left).first().map(|weakest| weakest.priority);
        let gain_threshold = speculation.gain_threshold.min(weakest.unwrap_or(f64::INFINITY));
        let speculation = SpeculativeSplitter { gain_threshold, ..*speculation };
        let mut batch = vec![best];
        for queued in self.sorted.iter_mut().rev().take(splits_left - 1) {
            speculation.collect(&mut queued.node, &mut batch);
        }
        self.grower.split_batch(batch, splits_left > 1)
    }

    /// Splits `best`, and beside it those of the queue whose turn is very likely to come.
    fn split_with_runners_up(
        &mut self,
        best: &mut Node<'r>,
        splits_left: usize,
        split_budget: &AtomicIsize,
    ) {
        let grower = self.grower;
        let in_parallel = grower.histograms.is_worth_sharing(best.row_count());
        let runners_up = if in_parallel { self.runners_up(splits_left) } else { &mut [] };
        let Some(gain_threshold) = runners_up.first().map(|weakest| weakest.priority) else {
            return grower.split_node(best, splits_left > 1);
        };
        let speculation = SpeculativeSplitter { grower, gain_threshold, split_budget };
        let nodes = runners_up.iter_mut().rev().map(|queued| &mut *queued.node);
        parallel::join(
            true,
            || grower.split_node(best, true),
            || parallel::for_each(true, nodes, |node| speculation.run(node, 0)),
        );
    }
}

/// Splits every node that gains at least `gain_threshold`, as long as the tree's budget lasts.
struct SpeculativeSplitter<'a> {
    grower: &'a TreeGrower<'a>,
    gain_threshold: f64,
    /// The tree's splits less all that were made so far. Where gains are mostly noise, nearly every
    /// node clears the threshold, and without one limit the work done in vain would have no bound.
    split_budget: &'a AtomicIsize,
}

impl SpeculativeSplitter<'_> {
    /// A node that needs requantizing waits for its turn, since doing it early would change its
    /// place in the queue.
    fn is_likely(&self, node: &Node<'_>) -> bool {
        let is_ready = node.split.is_some() && self.grower.quantization_gain_bound(node).is_none();
        is_ready && node.gain >= self.gain_threshold
    }

    /// Adds to `batch` the likely nodes that are next below `node`, or itself.
    fn collect<'n, 'r>(&self, node: &'n mut Node<'r>, batch: &mut Vec<&'n mut Node<'r>>) {
        if !self.is_likely(node) {
            return;
        }
        if node.children.is_some() {
            let children = node.children.iter_mut().flat_map(|pair| pair.iter_mut());
            children.for_each(|child| self.collect(child, batch));
        } else if self.split_budget.fetch_sub(1, Ordering::Relaxed) > 0 {
            batch.push(node);
        }
    }

    fn run(&self, node: &mut Node<'_>, depth: usize) {
        if !self.is_likely(node) || depth == MAX_SPECULATION_DEPTH {
            return;
        }
        if node.children.is_none() && self.split_budget.fetch_sub(1, Ordering::Relaxed) > 0 {
            self.grower.split_node(node, true);
        }
        let in_parallel = self.grower.histograms.is_worth_sharing(node.row_count());
        if let Some([left, right]) = node.children.as_deref_mut() {
            parallel::join(
                in_parallel,
                || self.run(left, depth + 1),
                || self.run(right, depth + 1),
            );
        }
    }
}

/// Recycles the histograms of a node and of all below it.
fn discard(grower: &TreeGrower<'_>, node: &mut Node<'_>) {
    grower.release_histograms(node);
    if let Some([left, right]) = node.children.as_deref_mut() {
        discard(grower, left);
        discard(grower, right);
    }
}
