//! The best split of a node by one feature: by Gini impurity for classes, and by variance for numbers.
//!
//! Most nodes of a deep tree have a few rows, so the search visits only the bins that are occupied.

use crate::binning::BinMapper;
use crate::routing::BinPredicate;
use pml_tensor::Rng;
use std::ops::Range;

/// With more rows, it is quicker to look for the occupied bins afterwards.
const FEW_ROWS: usize = 256;

/// A row that a tree has drawn.
#[derive(Clone, Copy, Default)]
#[repr(align(16))]
pub(super) struct Row {
    pub(super) id: u32,
    pub(super) weight: f32,
    /// Its class, or its number less the median.
    pub(super) target: f64,
}

/// The totals of some rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Totals {
    pub(super) weight: f64,
    /// Of weight times target.
    pub(super) sum: f64,
    pub(super) rows: u32,
}

impl Totals {
    /// In two interleaved sums, so that an addition need not wait for the last.
    fn of(rows: &[Row]) -> Self {
        let (pairs, rest) = rows.as_chunks();
        let mut even = Self::default();
        let mut odd = Self::default();
        for [first, second] in pairs {
            even.add(first);
            odd.add(second);
        }
        rest.iter().for_each(|row| even.add(row));
        Self { weight: even.weight + odd.weight, sum: even.sum + odd.sum, rows: rows.len() as u32 }
    }

    #[inline]
    fn add(&mut self, row: &Row) {
        self.weight += f64::from(row.weight);
        self.sum += f64::from(row.weight) * row.target;
        self.rows += 1;
    }
}

/// A way to divide a node.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// Over both sides, the sum of squared sums over weight. It is greater for purer sides.
    pub(super) score: f64,
    pub(super) right: BinPredicate,
}

/// A place in the order of the bins.
#[derive(Clone, Copy)]
struct Cut {
    score: f64,
    left_bins: usize,
    is_left_heavier: bool,
}

pub(super) struct Splitter {
    /// 0 unless there are three or more. Two classes are the numbers 0 and 1.
    classes: usize,
    pub(super) min_leaf_rows: u32,
    random_thresholds: bool,
    pub(super) node: Totals,
    /// Each class's weight in the node.
    pub(super) node_classes: Vec<f64>,
    /// The classes that the node has.
    present: Vec<usize>,
    /// These two are all zero between searches.
    histogram: Box<[Totals; 256]>,
    class_histogram: Vec<f64>,
    left_classes: Vec<f64>,
    /// The occupied bins, in the order in which they may be cut.
    order: Vec<u8>,
}

impl Splitter {
    pub(super) fn new(classes: usize, min_leaf_rows: usize, random_thresholds: bool) -> Self {
        Self {
            classes,
            min_leaf_rows: min_leaf_rows as u32,
            random_thresholds,
            node: Totals::default(),
            node_classes: vec![0.0; classes],
            present: Vec::new(),
            histogram: Box::new([Totals::default(); 256]),
            class_histogram: vec![0.0; 256 * classes],
            left_classes: vec![0.0; classes],
            order: Vec::with_capacity(256),
        }
    }

    /// Turns to the node of these `rows`.
    pub(super) fn enter(&mut self, rows: &[Row]) {
        let node = Totals::of(rows);
        self.node = node;
        if self.classes > 0 {
            self.node_classes.fill(0.0);
            for row in rows {
                self.node_classes[row.target as usize] += f64::from(row.weight);
            }
            self.present.clear();
            self.present.extend((0..self.classes).filter(|&class| self.node_classes[class] > 0.0));
        }
    }

    /// The score of leaving the node whole.
    pub(super) fn unsplit_score(&self) -> f64 {
        let squares = match self.classes {
            0 => self.node.sum * self.node.sum,
            _ => self.node_classes.iter().map(|weight| weight * weight).sum(),
        };
        squares / self.node.weight
    }

    /// The best split of the node's `rows` by a feature, if it has any that is allowed.
    pub(super) fn search(
        &mut self,
        rows: &[Row],
        bins: &[u8],
        mapper: &BinMapper,
        rng: &mut Rng,
    ) -> Option<Candidate> {
        self.fill(rows, bins);
        let found = match mapper.is_categorical() {
            _ if self.order.len() < 2 => None,
            true => self.search_categories(mapper.missing_bin() as u8, rng),
            false => self.search_numbers(mapper.missing_bin() as u8),
        };
        for &bin in &self.order {
            self.histogram[usize::from(bin)] = Totals::default();
            for class in &self.present {
                self.class_histogram[usize::from(bin) * self.classes + class] = 0.0;
            }
        }
        found
    }

    fn fill(&mut self, rows: &[Row], bins: &[u8]) {
        self.order.clear();
        let histogram = &mut *self.histogram;
        if rows.len() > FEW_ROWS {
            rows.iter().for_each(|row| histogram[usize::from(bins[row.id as usize])].add(row));
            self.order.extend((0..=255).filter(|&bin| histogram[usize::from(bin)].rows > 0));
        } else {
            let mut occupied = [0_u64; 4];
            for row in rows {
                let bin = usize::from(bins[row.id as usize]);
                histogram[bin].add(row);
                occupied[bin / 64] |= 1 << (bin % 64);
            }
            for (mut word, first) in occupied.into_iter().zip([0, 64, 128, 192]) {
                while word != 0 {
                    self.order.push(first + word.trailing_zeros() as u8);
                    word &= word - 1;
                }
            }
        }
        if self.classes > 0 {
            for row in rows {
                let cell = usize::from(bins[row.id as usize]) * self.classes + row.target as usize;
                self.class_histogram[cell] += f64::from(row.weight);
            }
        }
    }

    fn search_numbers(&mut self, missing: u8) -> Option<Candidate> {
        let has_missing = self.order.last() == Some(&missing);
        let mut best = self.best_cut(1..self.order.len()).map(|cut| {
            // Without any here, missing values follow the most rows.
            self.threshold(cut, missing, !has_missing && cut.is_left_heavier)
        });
        if has_missing && self.order.len() > 2 {
            self.order.rotate_right(1);
            let is_better = |cut: &Cut| best.is_none_or(|best| cut.score > best.score);
            let other = self.best_cut(2..self.order.len()).filter(is_better);
            best = other.map(|cut| self.threshold(cut, missing, true)).or(best);
        }
        best
    }

    /// Halfway between the bins on either side of `cut`.
    fn threshold(&self, cut: Cut, missing: u8, missing_goes_left: bool) -> Candidate {
        let below = self.order[cut.left_bins - 1];
        let above = self.order[cut.left_bins];
        let first = if above == missing { missing } else { below + (above - below).div_ceil(2) };
        let right = BinPredicate::range(first, missing - u8::from(missing_goes_left));
        Candidate { score: cut.score, right }
    }

    /// Levels in the order of their means need only be cut once (Fisher, 1958). With many classes, the
    /// order is that of one of them.
    fn search_categories(&mut self, missing: u8, rng: &mut Rng) -> Option<Candidate> {
        let mut tried = 1..self.order.len();
        if self.random_thresholds {
            rng.shuffle(&mut self.order);
            tried.start += rng.below(tried.len());
            tried.end = tried.start + 1;
        } else {
            let class = (self.classes > 0).then(|| self.present[rng.below(self.present.len())]);
            let mean = |bin: u8| {
                let Totals { weight, sum, .. } = self.histogram[usize::from(bin)];
                let of_class =
                    |class| self.class_histogram[usize::from(bin) * self.classes + class];
                class.map_or(sum, of_class) / weight
            };
            self.order.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)));
        }
        let cut = self.best_cut(tried)?;
        // Unknown levels go right, so that side has the missing values, or else the most rows.
        let (first, second) = self.order.split_at(cut.left_bins);
        let swaps = first.contains(&missing) || (cut.is_left_heavier && !second.contains(&missing));
        let left = if swaps { second } else { first };
        Some(Candidate { score: cut.score, right: BinPredicate::all_but(left.iter().copied()) })
    }

    /// The best cut among those that have a `tried` number of bins before them.
    fn best_cut(&mut self, tried: Range<usize>) -> Option<Cut> {
        self.present.iter().for_each(|&class| self.left_classes[class] = 0.0);
        let node = self.node;
        let mut left = Totals::default();
        let mut best = Cut { score: -1.0, left_bins: 0, is_left_heavier: false };
        for (&bin, left_bins) in self.order.iter().zip(1..tried.end) {
            let own = self.histogram[usize::from(bin)];
            left = Totals {
                weight: left.weight + own.weight,
                sum: left.sum + own.sum,
                rows: left.rows + own.rows,
            };
            let mut squares = [left.sum * left.sum, (node.sum - left.sum) * (node.sum - left.sum)];
            if self.classes > 0 {
                squares = [0.0; 2];
                for &class in &self.present {
                    self.left_classes[class] +=
                        self.class_histogram[usize::from(bin) * self.classes + class];
                    let left = self.left_classes[class];
                    let right = self.node_classes[class] - left;
                    squares = [squares[0] + left * left, squares[1] + right * right];
                }
            }
            let right_weight = node.weight - left.weight;
            let score = (squares[0] * right_weight + squares[1] * left.weight)
                / (left.weight * right_weight);
            let has_rows = left.rows.min(node.rows - left.rows) >= self.min_leaf_rows;
            if score > best.score && has_rows && left_bins >= tried.start && right_weight > 0.0 {
                best = Cut { score, left_bins, is_left_heavier: left.weight > right_weight };
            }
        }
        (best.left_bins > 0).then_some(best)
    }
}
