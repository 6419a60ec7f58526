//! The work on one node: its histograms, its best split, and dividing it.

use super::gain::{Bounds, NodeSums};
use super::heavy_rows::TypicalRow;
use super::histogram::{Histogram, Sums};
use super::partition::Rows;
use super::split::{Search, Split};
use super::{Gradients, Grower, Units};
use crate::bins::Panel;
use pml_tensor::Rng;
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::parallel;

/// A gain is trusted from this many times what rounding alone would give.
const NOISE_MARGIN: f64 = 100.0;

pub(crate) struct Node<'r> {
    pub(crate) rows: Rows<'r>,
    pub(crate) sums: Sums,
    pub(crate) units: Units,
    pub(crate) bounds: Bounds,
    pub(crate) depth: usize,
    /// Seeds the node's random choices. It follows from the path, not from the order of the work.
    pub(crate) key: u64,
    /// One for each panel, or none.
    pub(crate) histograms: Vec<Histogram>,
    pub(crate) split: Option<Split>,
    pub(crate) gain: f64,
    /// Whether no finer units are to be had for these rows.
    pub(crate) is_sharp: bool,
    pub(crate) children: Option<Box<[Node<'r>; 2]>>,
}

impl<'r> Node<'r> {
    pub(crate) fn new(
        rows: Rows<'r>,
        sums: Sums,
        units: Units,
        bounds: Bounds,
        depth: usize,
        key: u64,
    ) -> Self {
        let histograms = Vec::new();
        let split = None;
        let children = None;
        Self {
            rows,
            sums,
            units,
            bounds,
            depth,
            key,
            histograms,
            split,
            gain: 0.0,
            is_sharp: false,
            children,
        }
    }
}

/// What the nodes of one tree share.
pub(crate) struct TreeWork<'a> {
    pub(crate) grower: &'a Grower<'a>,
    pub(crate) gradients: Gradients<'a>,
    /// The binned features that this tree may use.
    pub(crate) features: Vec<usize>,
    /// The tree's typical row, if heavy rows blur it.
    pub(super) blurred: Option<TypicalRow>,
}

/// What one panel showed of one node.
type Finding = (Option<Split>, Option<Histogram>);

impl<'a> TreeWork<'a> {
    pub(crate) fn sums_of(&self, node: &Node<'_>) -> NodeSums<'a> {
        NodeSums {
            settings: self.grower.settings,
            sums: node.sums,
            units: node.units,
            bounds: node.bounds,
        }
    }

    fn may_split(&self, node: &Node<'_>) -> bool {
        let settings = self.grower.settings;
        node.depth < settings.max_depth && node.sums.rows as usize >= 2 * settings.min_leaf_rows
    }

    /// If the node's gradients are so small beside the tree's largest that rounding may hide its
    /// best split, the most that such a split could gain.
    pub(crate) fn hidden_gain(&self, node: &Node<'_>) -> Option<f64> {
        if node.is_sharp || !self.may_split(node) {
            return None;
        }
        let noise = self.noise(node);
        let coarse_curvature = 4.0 * f64::from(node.sums.rows) * node.units.hessian;
        let hessians_are_coarse = self.sums_of(node).curvature() < coarse_curvature;
        (node.gain < noise || hessians_are_coarse).then_some(node.gain.max(noise))
    }

    /// The gain below which a split of the node may be the work of rounding.
    fn noise(&self, node: &Node<'_>) -> f64 {
        // Rounding adds at most a quarter of a squared step to each row's variance.
        let Units { gradient, hessian } = node.units;
        match self.blurred {
            // Typical rows have lost their hessians, so a side may have as little as one step.
            Some(typical) if hessian > typical.hessian => {
                let value = typical.gradient / typical.hessian;
                NOISE_MARGIN * (gradient * gradient / hessian + hessian * value * value)
            }
            _ => {
                let rows = f64::from(node.sums.rows);
                NOISE_MARGIN * rows * gradient * gradient / self.sums_of(node).curvature()
            }
        }
    }

    /// Rounds the node's rows again in units of their own. If that shows no split either, it pools
    /// their heavy rows.
    pub(crate) fn sharpen(&self, node: &mut Node<'_>) {
        node.is_sharp = true;
        self.requantize(node, self.gradients, None);
        if let Some(typical) = self.blurred
            && node.gain < self.noise(node)
        {
            let (gradients, hessians) = typical.pool_heavy_rows(self.gradients, node.rows.list.ids);
            let pooled = Gradients { gradients: &gradients, hessians: &hessians, ..self.gradients };
            let positions: Vec<u32> = (0..gradients.len() as u32).collect();
            self.requantize(node, pooled, Some(&positions));
        }
    }

    /// Rounds `gradients` for the node, if their units are much finer than its own. The node's rows
    /// are at `positions` in them, or else at their ids.
    fn requantize(&self, node: &mut Node<'_>, gradients: Gradients<'_>, positions: Option<&[u32]>) {
        let level = self.grower.level;
        let rows = &mut node.rows.list;
        let ids = positions.unwrap_or(rows.ids);
        let units = gradients.units_for(gradients.magnitudes(level, ids), ids.len());
        if 4.0 * units.gradient < node.units.gradient || 4.0 * units.hessian < node.units.hessian {
            node.sums = gradients.quantize(level, units, node.key as u32, ids, rows.pairs);
            node.units = units;
            self.grower.release(&mut node.histograms);
            self.examine(node);
        }
    }

    /// Finds the node's best split from its rows.
    pub(crate) fn examine(&self, node: &mut Node<'_>) {
        let Some(search) = self.search(node) else { return };
        let grower = self.grower;
        let findings =
            parallel::map(grower.is_large(node.rows.list.ids.len()), grower.panels, |panel| {
                self.look(Some(&search), panel, grower.scan(panel, &node.rows.list))
            });
        self.settle(node, findings.into_iter());
    }

    /// Gives the node its two children, and if they may split `further`, finds their best splits.
    pub(crate) fn divide(&self, node: &mut Node<'_>, further: bool) {
        let grower = self.grower;
        let split = node.split.expect("only a node with a split is divided");
        let sums = [split.left, node.sums - split.left];
        let bounds = self.child_bounds(node, sums, grower.directions[split.column]);
        let mut children = [0, 1].map(|side| {
            let key = mix(node.key, side as u64);
            Node::new(Rows::default(), sums[side], node.units, bounds[side], node.depth + 1, key)
        });
        let mut inherited = std::mem::take(&mut node.histograms);
        if further && children.iter().any(|child| self.may_split(child)) {
            let column = grower.columns.column(split.column);
            let left_rows = split.left.rows as usize;
            let rows = std::mem::take(&mut node.rows);
            [children[0].rows, children[1].rows] =
                rows.divide(grower.level, column, split.right, left_rows, grower.threads > 1);
            let [left, right] = &mut children;
            let (small, large) =
                if sums[0].rows <= sums[1].rows { (left, right) } else { (right, left) };
            self.examine_siblings(small, large, std::mem::take(&mut inherited));
        }
        grower.release(&mut inherited);
        node.children = Some(Box::new(children));
    }

    /// Scans the smaller child only; the larger is what remains of the parent.
    fn examine_siblings(&self, small: &mut Node<'_>, large: &mut Node<'_>, parent: Vec<Histogram>) {
        if parent.is_empty() {
            self.examine(small);
            return self.examine(large);
        }
        let grower = self.grower;
        let searches = [self.search(small), self.search(large)];
        let tasks = grower.panels.iter().zip(parent);
        let findings = parallel::map(
            grower.is_large(small.rows.list.ids.len()),
            tasks,
            |(panel, mut rest)| {
                let scanned = grower.scan(panel, &small.rows.list);
                rest.combine(grower.level, panel, &scanned, -1);
                (
                    self.look(searches[0].as_ref(), panel, scanned),
                    self.look(searches[1].as_ref(), panel, rest),
                )
            },
        );
        let (of_small, of_large): (Vec<_>, Vec<_>) = findings.into_iter().unzip();
        self.settle(small, of_small.into_iter());
        self.settle(large, of_large.into_iter());
    }

    /// Which features a split may choose among; empty for all.
    pub(crate) fn allowed(&self, key: u64) -> Vec<bool> {
        let share = self.grower.settings.node_column_sample;
        let all = self.grower.features.len();
        let mut allowed = Vec::new();
        if share < 1.0 || self.features.len() < all {
            allowed.resize(all, false);
            draw(self.features.clone(), share, key)
                .into_iter()
                .for_each(|feature| allowed[feature] = true);
        }
        allowed
    }

    pub(crate) fn search(&self, node: &Node<'_>) -> Option<Search<'a>> {
        let Grower { settings, features, directions, .. } = self.grower;
        self.may_split(node).then(|| {
            let allowed = if settings.symmetric { Vec::new() } else { self.allowed(node.key) };
            Search { node: self.sums_of(node), features, directions, allowed, key: node.key }
        })
    }

    /// A symmetric tree searches a whole level at once, so its nodes only keep their histograms,
    /// unless their own best gain must tell whether heavy rows blur them.
    fn look(&self, search: Option<&Search<'_>>, panel: &Panel, histogram: Histogram) -> Finding {
        let symmetric = self.grower.settings.symmetric;
        let alone = search.filter(|_| !symmetric || self.blurred.is_some());
        let split = alone.and_then(|search| search.best_in(self.grower.level, panel, &histogram));
        if search
            .is_some_and(|search| symmetric || self.grower.keeps_histograms(search.node.sums.rows))
        {
            return (split, Some(histogram));
        }
        self.grower.histograms.give(histogram);
        (split, None)
    }

    fn settle(&self, node: &mut Node<'_>, findings: impl Iterator<Item = Finding>) {
        let mut best = None;
        for (split, histogram) in findings {
            best = Split::better(best, split);
            node.histograms.extend(histogram);
        }
        self.accept(node, best);
        if node.split.is_none() && !self.grower.settings.symmetric {
            self.grower.release(&mut node.histograms);
        }
    }

    /// Gives the node `split` if it gains enough.
    pub(crate) fn accept(&self, node: &mut Node<'_>, split: Option<Split>) {
        node.gain = split.map_or(0.0, |split| self.sums_of(node).gain(split.left, split.extra_l2));
        node.split = split.filter(|_| node.gain > self.grower.settings.min_gain);
    }

    /// Under a monotone split, everything on the lower side must stay below the higher side.
    fn child_bounds(&self, node: &Node<'_>, sums: [Sums; 2], direction: i8) -> [Bounds; 2] {
        let [left, right] = sums.map(|sums| self.sums_of(node).value(sums));
        let middle = left.midpoint(right);
        let lower = Bounds { high: middle, ..node.bounds };
        let upper = Bounds { low: middle, ..node.bounds };
        match direction {
            0 => [node.bounds; 2],
            1 => [lower, upper],
            _ => [upper, lower],
        }
    }
}

/// A random `share` of `items`; at least one.
pub(crate) fn draw(mut items: Vec<usize>, share: f64, key: u64) -> Vec<usize> {
    if share < 1.0 {
        Rng::new(key).shuffle(&mut items);
        items.truncate(((items.len() as f64 * share).round() as usize).max(1));
    }
    items
}
