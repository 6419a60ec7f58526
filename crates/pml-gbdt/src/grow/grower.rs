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
use crate::binning::{BinnedDataset, Columns, FeatureGroup};
use crate::placement::Placement;
use crate::settings::ResolvedSettings;
use fearless_simd::Level;
use pml_model::Result;
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::parallel;
use pml_tensor::threads;

/// Decides which nodes are split, and in what order.
pub(crate) trait GrowthPolicy: Send {
    /// What the grower is to do for each new node of a tree.
    fn node_rules(&self, has_heavy_rows: bool) -> NodeRules;

    /// Grows a tree from a `root` that has been searched.
    fn grow(&mut self, grower: &TreeGrower<'_>, root: Node<'_>) -> Result<GrownTree>;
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
    pub(crate) bag: BaggedRows<'a>,
    /// Seeds the tree's random choices.
    pub(crate) key: u64,
}

/// The rows that a tree learns from.
#[derive(Clone, Copy)]
pub(crate) struct BaggedRows<'a> {
    /// This rank's, in order; `None` for all.
    pub(crate) ids: Option<&'a [u32]>,
    /// How many the ranks before it have.
    pub(crate) before: usize,
    pub(crate) total: usize,
}

/// Grows one tree, with a builder of histograms, a splitter that searches them, and a partition
/// that moves the rows.
pub(crate) struct TreeGrower<'a> {
    pub(super) histograms: &'a HistogramBuilder<'a>,
    pub(super) splitter: Splitter<'a>,
    partition: Partition<'a>,
    columns: &'a Columns,
    pub(super) placement: &'a Placement,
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

/// Two new nodes that are to be searched.
struct Siblings<'n, 'r> {
    small: &'n mut Node<'r>,
    large: &'n mut Node<'r>,
    /// Their parent's histograms, if it kept them.
    parent: Vec<Histogram>,
}

impl<'a> TreeGrower<'a> {
    /// Grows the tree of `task` by `policy`.
    pub(crate) fn grow(
        run: &'a RunContext<'a>,
        task: TreeTask<'a>,
        policy: &mut dyn GrowthPolicy,
        buffers: &mut RowBuffers,
    ) -> Result<GrownTree> {
        let RunContext { level, settings, dataset, .. } = *run;
        let placement = &dataset.placement;
        let rows = buffers.root(placement, task.bag.ids);
        let ids = &*rows.list.ids;
        let places = (task.bag.before..task.bag.before + ids.len(), task.bag.total);
        let typical_row = TypicalRow::if_dwarfed(task.gradients, task.magnitudes, ids, places)?;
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
            partition: Partition { level, placement, in_parallel: run.threads > 1 },
            columns: &dataset.columns,
            placement,
            rules,
            level,
            settings,
            gradients: task.gradients,
            typical_row,
        };
        let root = grower.root(rows, task)?;
        let mut tree = policy.grow(&grower, root)?;
        tree.leaves.iter_mut().for_each(|leaf| leaf.rows *= placement.row_unit());
        Ok(tree)
    }

    /// Quantizes the gradients of `rows`, and searches them.
    fn root<'r>(&self, rows: NodeRows<'r>, task: TreeTask<'_>) -> Result<Node<'r>> {
        let row_count = task.bag.total.div_ceil(self.placement.row_unit());
        let scale = self.gradients.scale_for(task.magnitudes, row_count);
        let seed = task.key as u32;
        let sums =
            self.gradients.quantize(self.level, scale, seed, rows.list.ids, rows.list.grad_hess)?;
        let bounds = Bounds::within(self.settings.max_step);
        let mut root = Node::new(rows, sums, scale, bounds, task.key);
        root.is_requantized = self.typical_row.is_none();
        self.find_best_split(&mut root)?;
        Ok(root)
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
    pub(super) fn find_best_split(&self, node: &mut Node<'_>) -> Result<()> {
        let batch =
            (self.placement.is_batched() && self.may_split(node)).then_some(&node.rows.list);
        let built = self.histograms.build_batch(self.placement, batch.into_iter())?.pop();
        self.search_node(node, built.unwrap_or_default());
        Ok(())
    }

    /// Gives the node its two children, and if they may split `further`, finds their best splits.
    /// The rows must not be batched.
    pub(super) fn split_node(&self, node: &mut Node<'_>, further: bool) {
        if let Some(siblings) = self.make_children(node, further) {
            self.search_siblings(siblings, Default::default());
        }
    }

    /// The same for a batch of `nodes`, in one step over the rows.
    pub(super) fn split_batch(&self, nodes: Vec<&mut Node<'_>>, further: bool) -> Result<()> {
        let made = parallel::map(true, nodes, |node| self.make_children(node, further));
        let made: Vec<Siblings<'_, '_>> = made.into_iter().flatten().collect();
        let scanned = made.iter().flat_map(|Siblings { small, large, parent }| {
            [Some(&small.rows.list), parent.is_empty().then_some(&large.rows.list)]
        });
        let mut built = self.histograms.build_batch(self.placement, scanned.flatten())?.into_iter();
        let groups = self.histograms.groups();
        let tasks = made.into_iter().map(|siblings| {
            let of_small = built.next().unwrap_or_default();
            let of_large = if siblings.parent.is_empty() { built.next() } else { None };
            // In row units, the parent's sums for a side may be rounded otherwise than its own.
            let both = siblings.small.sums + siblings.large.sums;
            let total = |histograms: &[Histogram]| histograms[0].total(&groups[0]);
            let scanned_sums = of_large.as_deref().map(total);
            siblings.small.sums = total(&of_small);
            siblings.large.sums = scanned_sums.unwrap_or(both - siblings.small.sums);
            (siblings, [of_small, of_large.unwrap_or_default()])
        });
        parallel::for_each(true, tasks, |(siblings, built)| self.search_siblings(siblings, built));
        Ok(())
    }

    /// Gives the node its children. If they may split `further`, they get its rows and are returned.
    fn make_children<'n, 'r>(
        &self,
        node: &'n mut Node<'r>,
        further: bool,
    ) -> Option<Siblings<'n, 'r>> {
        let split = node.split.expect("only a node with a split is split");
        let bounds = self.splitter.child_bounds(self.stats(node), &split);
        let left = node.child(0, split.left, bounds[0]);
        let right = node.child(1, node.sums - split.left, bounds[1]);
        let [left, right] = &mut **node.children.insert(Box::new([left, right]));
        if !(further && (self.may_split(left) || self.may_split(right))) {
            self.histograms.recycle_all(&mut node.histograms);
            return None;
        }
        let rows = std::mem::take(&mut node.rows);
        let column = self.columns.column(split.column);
        [left.rows, right.rows] =
            self.partition.split(rows, &column, split.right, left.row_count());
        let parent = std::mem::take(&mut node.histograms);
        let [small, large] =
            if left.sums.rows <= right.sums.rows { [left, right] } else { [right, left] };
        Some(Siblings { small, large, parent })
    }

    /// Gives the node `split` if it gains enough.
    pub(super) fn accept(&self, node: &mut Node<'_>, split: Option<NodeSplit>) {
        node.gain = split.map_or(0.0, |split| self.stats(node).gain(split.left, split.extra_l2));
        node.split = split.filter(|_| node.gain > self.settings.min_gain);
    }

    pub(super) fn release_histograms(&self, node: &mut Node<'_>) {
        self.histograms.recycle_all(&mut node.histograms);
    }

    /// Searches the node's histograms. Unless they are `built`, each is made just before.
    fn search_node(&self, node: &mut Node<'_>, built: Vec<Histogram>) {
        let Some(search) = self.search(node) else { return };
        let rows = &node.rows.list;
        let in_parallel = self.histograms.is_worth_sharing(rows.ids.len());
        let tasks = self.histograms.groups().iter().zip(or_none(built));
        let results = parallel::map(in_parallel, tasks, |(group, built)| {
            let histogram =
                built.unwrap_or_else(|| self.histograms.build(group, rows.ids, rows.grad_hess));
            self.best_split_in_group(Some(&search), group, histogram)
        });
        self.reduce_best_split(node, results);
    }

    /// If the parent kept its histograms, only the smaller child is scanned. The larger one's
    /// follow by subtraction, at a cost by the bins and not by the rows.
    fn search_siblings(&self, siblings: Siblings<'_, '_>, built: [Vec<Histogram>; 2]) {
        let Siblings { small, large, parent } = siblings;
        let [of_small, of_large] = built;
        if parent.is_empty() {
            self.search_node(small, of_small);
            self.search_node(large, of_large);
            return;
        }
        let small_search = self.search(small);
        let large_search = self.search(large);
        let rows = &small.rows.list;
        let in_parallel = self.histograms.is_worth_sharing(rows.ids.len());
        let tasks = self.histograms.groups().iter().zip(parent).zip(or_none(of_small));
        let results = parallel::map(in_parallel, tasks, |((group, parent), built)| {
            let scanned =
                built.unwrap_or_else(|| self.histograms.build(group, rows.ids, rows.grad_hess));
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

fn or_none(built: Vec<Histogram>) -> impl Iterator<Item = Option<Histogram>> {
    built.into_iter().map(Some).chain(std::iter::repeat_with(|| None))
}
