//! The grower of one tree: it searches nodes and splits them, as a growth policy asks.

use super::gain::{Bounds, NodeStats};
use super::grown_tree::GrownTree;
use super::heavy_rows::TypicalRow;
use super::histogram::{Histogram, HistogramBuilder};
use super::node::Node;
use super::partition::{NodeRows, Partition, RowBuffers};
use super::quantize::{Gradients, Magnitudes};
use super::split::NodeSplit;
use super::splitter::{FeatureMask, NodeSearch, Splitter, sample_features};
use crate::binning::{BinnedDataset, FeatureGroup};
use crate::settings::ResolvedSettings;
use fearless_simd::Level;
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::parallel;
use pml_tensor::threads;

/// Decides which nodes are split, and in what order.
pub(crate) trait GrowthPolicy: Send {
    /// What the grower is to do for each new node of a tree.
    fn node_rules(&self, has_heavy_rows: bool) -> NodeRules;

    /// Grows a tree from a `root` that has been searched.
    fn grow(&mut self, grower: &TreeGrower<'_>, root: Node<'_>) -> GrownTree;
}

/// What a [`GrowthPolicy`] needs done for each node.
#[derive(Clone, Copy)]
pub(crate) struct NodeRules {
    /// Whether a node's own best split is found, beside its histograms.
    pub(super) finds_own_split: bool,
    /// Whether that search sees only a sample of the features, drawn for the node.
    pub(super) samples_features: bool,
    /// Whether every node that may split keeps its histograms, and not only where that saves time.
    pub(super) keeps_histograms: bool,
    /// Whether a threshold moves to the middle of the bins that are empty in its node.
    pub(super) centers_thresholds: bool,
}

/// What the trees of a run share.
pub(crate) struct RunContext<'a> {
    pub(crate) level: Level,
    pub(crate) settings: &'a ResolvedSettings,
    pub(crate) dataset: &'a BinnedDataset,
    /// Each binned feature's monotone direction: 1, -1 or 0.
    directions: Vec<i8>,
    threads: usize,
    /// It outlives the trees, so that they reuse its memory.
    histograms: HistogramBuilder<'a>,
}

impl<'a> RunContext<'a> {
    pub(crate) fn new(
        level: Level,
        settings: &'a ResolvedSettings,
        dataset: &'a BinnedDataset,
        directions: Vec<i8>,
    ) -> Self {
        let threads = threads::count();
        let histograms = HistogramBuilder::new(level, dataset, threads);
        Self { level, settings, dataset, directions, threads, histograms }
    }
}

/// What one tree is to fit.
#[derive(Clone, Copy)]
pub(crate) struct TreeTask<'a> {
    pub(crate) gradients: Gradients<'a>,
    pub(crate) magnitudes: Magnitudes,
    /// The rows to learn from, in order; `None` for all.
    pub(crate) bag: Option<&'a [u32]>,
    /// Seeds the tree's random choices.
    pub(crate) key: u64,
}

/// Grows one tree, with a builder of histograms, a splitter that searches them, and a partition
/// that moves the rows.
pub(crate) struct TreeGrower<'a> {
    pub(super) histograms: &'a HistogramBuilder<'a>,
    pub(super) splitter: Splitter<'a>,
    partition: Partition<'a>,
    rules: NodeRules,
    pub(super) level: Level,
    pub(super) settings: &'a ResolvedSettings,
    pub(super) gradients: Gradients<'a>,
    /// The tree's typical row, if there are heavy rows that dwarf it.
    pub(super) typical_row: Option<TypicalRow>,
}

/// What one feature group showed of one node.
#[derive(Default)]
struct GroupResult {
    split: Option<NodeSplit>,
    histogram: Option<Histogram>,
}

impl<'a> TreeGrower<'a> {
    /// Grows the tree of `task` by `policy`.
    pub(crate) fn grow(
        run: &'a RunContext<'a>,
        task: TreeTask<'a>,
        policy: &mut dyn GrowthPolicy,
        buffers: &mut RowBuffers,
    ) -> GrownTree {
        let RunContext { level, settings, dataset, .. } = *run;
        let rows = buffers.root(task.bag);
        let typical_row = TypicalRow::if_dwarfed(task.gradients, task.magnitudes, rows.list.ids);
        let rules = policy.node_rules(typical_row.is_some());
        let all_features = (0..dataset.mappers.len()).collect();
        let splitter = Splitter {
            level,
            settings,
            mappers: &dataset.mappers,
            directions: &run.directions,
            tree_features: sample_features(all_features, settings.column_sample, mix(task.key, 2)),
            centers_thresholds: rules.centers_thresholds,
        };
        let grower = Self {
            histograms: &run.histograms,
            splitter,
            partition: Partition { level, columns: &dataset.columns, in_parallel: run.threads > 1 },
            rules,
            level,
            settings,
            gradients: task.gradients,
            typical_row,
        };
        let root = grower.root(rows, task);
        policy.grow(&grower, root)
    }

    /// Quantizes the gradients of `rows`, and searches them.
    fn root<'r>(&self, rows: NodeRows<'r>, task: TreeTask<'_>) -> Node<'r> {
        let scale = self.gradients.scale_for(task.magnitudes, rows.list.ids.len());
        let seed = task.key as u32;
        let sums =
            self.gradients.quantize(self.level, scale, seed, rows.list.ids, rows.list.grad_hess);
        let bounds = Bounds::within(self.settings.max_step);
        let mut root = Node::new(rows, sums, scale, bounds, task.key);
        root.is_requantized = self.typical_row.is_none();
        self.find_best_split(&mut root);
        root
    }

    pub(super) fn stats(&self, node: &Node<'_>) -> NodeStats<'a> {
        NodeStats {
            settings: self.settings,
            sums: node.sums,
            scale: node.scale,
            bounds: node.bounds,
        }
    }

    pub(super) fn may_split(&self, node: &Node<'_>) -> bool {
        node.depth < self.settings.max_depth && node.row_count() >= 2 * self.settings.min_leaf_rows
    }

    /// The search over `node`, unless it is too deep or too small to split.
    pub(super) fn search(&self, node: &Node<'_>) -> Option<NodeSearch<'a>> {
        if !self.may_split(node) {
            return None;
        }
        let allowed = if self.rules.samples_features {
            self.splitter.sample_node_features(node.key)
        } else {
            FeatureMask::default()
        };
        Some(self.splitter.search(self.stats(node), allowed, node.key))
    }

    /// Builds the node's histograms from its rows, and searches them.
    pub(super) fn find_best_split(&self, node: &mut Node<'_>) {
        let Some(search) = self.search(node) else { return };
        let rows = &node.rows.list;
        let in_parallel = self.histograms.is_worth_sharing(rows.ids.len());
        let results = parallel::map(in_parallel, self.histograms.groups(), |group| {
            let histogram = self.histograms.build(group, rows.ids, rows.grad_hess);
            self.best_split_in_group(Some(&search), group, histogram)
        });
        self.reduce_best_split(node, results);
    }

    /// Gives the node its two children, and if they may split `further`, finds their best splits.
    pub(super) fn split_node(&self, node: &mut Node<'_>, further: bool) {
        let split = node.split.expect("only a node with a split is split");
        let bounds = self.splitter.child_bounds(self.stats(node), &split);
        let mut left = node.child(0, split.left, bounds[0]);
        let mut right = node.child(1, node.sums - split.left, bounds[1]);
        if further && (self.may_split(&left) || self.may_split(&right)) {
            [left.rows, right.rows] = self.partition.split(std::mem::take(&mut node.rows), &split);
            let parent = std::mem::take(&mut node.histograms);
            if left.sums.rows <= right.sums.rows {
                self.search_siblings(&mut left, &mut right, parent);
            } else {
                self.search_siblings(&mut right, &mut left, parent);
            }
        }
        self.release_histograms(node);
        node.children = Some(Box::new([left, right]));
    }

    /// Gives the node `split` if it gains enough.
    pub(super) fn accept(&self, node: &mut Node<'_>, split: Option<NodeSplit>) {
        node.gain = split.map_or(0.0, |split| self.stats(node).gain(split.left, split.extra_l2));
        node.split = split.filter(|_| node.gain > self.settings.min_gain);
    }

    pub(super) fn release_histograms(&self, node: &mut Node<'_>) {
        self.histograms.recycle_all(&mut node.histograms);
    }

    /// If the `parent` kept its histograms, only the smaller child is scanned. The larger one's
    /// follow by subtraction, at a cost by the bins and not by the rows.
    fn search_siblings(&self, small: &mut Node<'_>, large: &mut Node<'_>, parent: Vec<Histogram>) {
        if parent.is_empty() {
            self.find_best_split(small);
            self.find_best_split(large);
            return;
        }
        let small_search = self.search(small);
        let large_search = self.search(large);
        let rows = &small.rows.list;
        let in_parallel = self.histograms.is_worth_sharing(rows.ids.len());
        let tasks = self.histograms.groups().iter().zip(parent);
        let results = parallel::map(in_parallel, tasks, |(group, parent)| {
            let scanned = self.histograms.build(group, rows.ids, rows.grad_hess);
            let rest = self.histograms.subtract(group, parent, &scanned);
            (
                self.best_split_in_group(small_search.as_ref(), group, scanned),
                self.best_split_in_group(large_search.as_ref(), group, rest),
            )
        });
        let (of_small, of_large) = results.into_iter().unzip();
        self.reduce_best_split(small, of_small);
        self.reduce_best_split(large, of_large);
    }

    /// Searches one histogram while it is in the cache, and keeps or recycles it.
    fn best_split_in_group(
        &self,
        search: Option<&NodeSearch<'_>>,
        group: &FeatureGroup,
        histogram: Histogram,
    ) -> GroupResult {
        let Some(search) = search else {
            self.histograms.recycle(histogram);
            return GroupResult::default();
        };
        let split =
            if self.rules.finds_own_split { search.best_in(group, &histogram) } else { None };
        let rows = search.node.sums.rows as usize;
        if self.rules.keeps_histograms || self.histograms.is_worth_keeping(rows) {
            return GroupResult { split, histogram: Some(histogram) };
        }
        self.histograms.recycle(histogram);
        GroupResult { split, histogram: None }
    }

    /// Gives the node the best of its groups' splits, and the histograms that they kept.
    fn reduce_best_split(&self, node: &mut Node<'_>, results: Vec<GroupResult>) {
        let mut best = None;
        for result in results {
            best = NodeSplit::better(best, result.split);
            node.histograms.extend(result.histogram);
        }
        self.accept(node, best);
        if node.split.is_none() && !self.rules.keeps_histograms {
            self.release_histograms(node);
        }
    }
}
