//! Growing a tree leaf by leaf, always dividing the leaf that gains the most.
//!
//! One leaf at a time would leave threads idle and caches cold. So every node whose gain clears a
//! bar is divided ahead of its turn, depth first and in parallel. The tree is then read off in
//! best-first order, and what was divided in vain is dropped. The bar changes the time taken, never
//! the tree.

use super::heavy_rows::TypicalRow;
use super::node::{Node, TreeWork, draw};
use super::partition::{RowList, Rows};
use super::{Bounds, Gradients, Grower, Magnitudes, symmetric};
use crate::replay::Step;
use pml_model::Result;
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::memory::AlignedBuffer;
use pml_tensor::internal::parallel;
use std::sync::atomic::{AtomicIsize, Ordering};

/// The bar starts this far above the least gain that the previous tree accepted.
const CAUTION: f64 = 1.5;
/// Recursion in one burst stops at this depth, to spare the stack.
const BURST_DEPTH: usize = 32;

/// The memory for one tree's rows.
pub(crate) struct Workspace([AlignedBuffer<u32>; 4]);

impl Workspace {
    pub(crate) fn new(rows: usize) -> Result<Self> {
        let buffer = || AlignedBuffer::zeroed(rows);
        Ok(Self([buffer()?, buffer()?, buffer()?, buffer()?]))
    }

    fn rows(&mut self, bag: Option<&[u32]>) -> Rows<'_> {
        const TASK_ROWS: usize = 1 << 16;
        let rows = bag.map_or(self.0[0].len(), <[u32]>::len);
        let [ids, pairs, spare_ids, spare_pairs] = self.0.each_mut().map(|all| &mut all[..rows]);
        parallel::for_each(
            true,
            ids.chunks_mut(TASK_ROWS).zip((0..).step_by(TASK_ROWS)),
            |(ids, first)| match bag {
                Some(bag) => ids.copy_from_slice(&bag[first..first + ids.len()]),
                None => ids.iter_mut().enumerate().for_each(|(at, id)| *id = (first + at) as u32),
            },
        );
        Rows { list: RowList { ids, pairs }, spare: RowList { ids: spare_ids, pairs: spare_pairs } }
    }
}

/// The shape of a tree, before its leaves have values.
pub(crate) struct GrownTree {
    pub(crate) steps: Vec<Step>,
    pub(crate) gains: Vec<f64>,
    /// For each leaf, its number of rows and the values that it may take.
    pub(crate) leaves: Vec<(usize, Bounds)>,
}

impl GrownTree {
    pub(super) fn new(root: &Node<'_>) -> Self {
        Self {
            steps: Vec::new(),
            gains: Vec::new(),
            leaves: vec![(root.sums.rows as usize, root.bounds)],
        }
    }

    /// If the node at `leaf` has been divided, adds its split and hands over its children.
    pub(super) fn record<'r>(&mut self, leaf: usize, node: &mut Node<'r>) -> Option<[Node<'r>; 2]> {
        let split = node.split?;
        let [left, right] = *node.children.take()?;
        self.steps.push(Step {
            leaf: leaf as u32,
            column: split.column as u32,
            right: split.right,
        });
        self.gains.push(node.gain);
        self.leaves[leaf] = (left.sums.rows as usize, left.bounds);
        self.leaves.push((right.sums.rows as usize, right.bounds));
        Some([left, right])
    }

    /// The gain that a split of the next tree will probably need.
    pub(crate) fn next_bar(&self, most_leaves: usize) -> f64 {
        let least = self.gains.iter().copied().fold(f64::INFINITY, f64::min);
        if self.leaves.len() < most_leaves { 0.0 } else { CAUTION * least }
    }
}

/// A leaf of the tree so far, ordered by what dividing it promises.
struct Candidate<'r> {
    priority: f64,
    leaf: usize,
    node: Box<Node<'r>>,
}

/// Grows a tree on the rows `bag`, which are in order, or on all.
pub(crate) fn grow(
    grower: &Grower<'_>,
    gradients: Gradients<'_>,
    magnitudes: Magnitudes,
    bag: Option<&[u32]>,
    key: u64,
    bar: f64,
    workspace: &mut Workspace,
) -> GrownTree {
    let settings = grower.settings;
    let features = draw((0..grower.features.len()).collect(), settings.column_sample, mix(key, 2));
    let rows = workspace.rows(bag);
    let blurred = TypicalRow::if_blurred(gradients, magnitudes, rows.list.ids);
    let work = TreeWork { grower, gradients, features, blurred };
    let units = gradients.units_for(magnitudes, rows.list.ids.len());
    let sums = gradients.quantize(grower.level, units, key as u32, rows.list.ids, rows.list.pairs);
    let mut root = Node::new(rows, sums, units, Bounds::within(settings.max_step), 0, key);
    root.is_sharp = blurred.is_none();
    work.examine(&mut root);
    if settings.symmetric {
        return symmetric::grow(&work, root);
    }
    let allowance = &AtomicIsize::new(settings.leaves as isize - 1);
    Burst { work: &work, bar, allowance }.run(&mut root, 0);

    let mut tree = GrownTree::new(&root);
    // Sorted, with the best last.
    let mut queue = Vec::new();
    enqueue(&work, &mut queue, 0, Box::new(root));
    while tree.leaves.len() < settings.leaves {
        let Some(Candidate { leaf, mut node, .. }) = queue.pop() else { break };
        let splits_left = settings.leaves - tree.leaves.len();
        if work.hidden_gain(&node).is_some() {
            work.sharpen(&mut node);
            enqueue(&work, &mut queue, leaf, node);
            continue;
        }
        if node.children.is_none() {
            divide_with_runners_up(&work, &mut node, &mut queue, splits_left, allowance);
        }
        let Some(children) = tree.record(leaf, &mut node) else { continue };
        let [left, right] = children.map(Box::new);
        enqueue(&work, &mut queue, leaf, left);
        enqueue(&work, &mut queue, tree.steps.len(), right);
    }
    queue.iter_mut().for_each(|candidate| discard(grower, &mut candidate.node));
    tree
}

fn enqueue<'r>(
    work: &TreeWork<'_>,
    queue: &mut Vec<Candidate<'r>>,
    leaf: usize,
    node: Box<Node<'r>>,
) {
    if let Some(priority) = work.hidden_gain(&node).or(node.split.map(|_| node.gain)) {
        let at = queue.partition_point(|other| other.priority < priority);
        queue.insert(at, Candidate { priority, leaf, node });
    }
}

/// Divides `best`, and beside it those of the queue whose turn is very likely to come.
fn divide_with_runners_up<'r>(
    work: &TreeWork<'_>,
    best: &mut Node<'r>,
    queue: &mut [Candidate<'r>],
    splits_left: usize,
    allowance: &AtomicIsize,
) {
    allowance.fetch_sub(1, Ordering::Relaxed);
    let is_large = work.grower.is_large(best.sums.rows as usize);
    // Descendants of better leaves take most of the remaining splits.
    let likely = if is_large { (splits_left / 3).min(queue.len() / 2) } else { 0 };
    let first = queue.len() - likely;
    let Some(bar) = queue.get(first).map(|candidate| candidate.priority) else {
        return work.divide(best, splits_left > 1);
    };
    let burst = Burst { work, bar, allowance };
    let runners_up = queue[first..].iter_mut().rev().map(|candidate| &mut *candidate.node);
    parallel::join(
        true,
        || work.divide(best, true),
        || parallel::for_each(true, runners_up, |node| burst.run(node, 0)),
    );
}

/// Divides every node that gains at least `bar`, as long as the tree's allowance lasts.
struct Burst<'a> {
    work: &'a TreeWork<'a>,
    bar: f64,
    /// The tree's splits less all divisions so far. Where gains are mostly noise, nearly every node
    /// clears the bar, and without one limit for all bursts their vain work would have no bound.
    allowance: &'a AtomicIsize,
}

impl Burst<'_> {
    fn run(&self, node: &mut Node<'_>, depth: usize) {
        // A blurred node waits for its turn: sharpening it early would change its place in the queue.
        let is_ready = node.split.is_some() && self.work.hidden_gain(node).is_none();
        if !is_ready || node.gain < self.bar || depth == BURST_DEPTH {
            return;
        }
        if node.children.is_none() && self.allowance.fetch_sub(1, Ordering::Relaxed) > 0 {
            self.work.divide(node, true);
        }
        if let Some([left, right]) = node.children.as_deref_mut() {
            let shared = self.work.grower.is_large(node.sums.rows as usize);
            parallel::join(shared, || self.run(left, depth + 1), || self.run(right, depth + 1));
        }
    }
}

fn discard(grower: &Grower<'_>, node: &mut Node<'_>) {
    grower.release(&mut node.histograms);
    node.children
        .iter_mut()
        .flat_map(|pair| pair.iter_mut())
        .for_each(|child| discard(grower, child));
}
