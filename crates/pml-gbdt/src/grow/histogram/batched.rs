//! The histograms of many nodes, from one pass over the pages and one exchange between the ranks.

use super::builder::HistogramBuilder;
use super::totals::Histogram;
use crate::binning::{FeatureGroup, GroupRows};
use crate::grow::partition::RowList;
use crate::grow::quantize::MAX_HESSIAN;
use crate::placement::Placement;
use pml_model::{Reduction, Result};
use pml_tensor::internal::parallel;

/// The sums over this many rows fit an `i32` at any scale.
const SAFE_ROWS: usize = (i32::MAX / MAX_HESSIAN) as usize;

/// The sums of a group's cells, in the order of `DenseHistogram::sums_mut`.
type WideSums = Vec<[i64; 16]>;

/// A node's rows that are still to be added, and its sums so far for each group.
struct Pending<'a> {
    ids: &'a [u32],
    grad_hess: &'a [u32],
    sums: Vec<WideSums>,
}

impl HistogramBuilder<'_> {
    /// For each of `nodes`, the histogram of each group, over the rows of all ranks. The groups must
    /// be dense.
    pub(crate) fn build_batch<'a>(
        &self,
        placement: &Placement,
        nodes: impl Iterator<Item = &'a RowList<'a>>,
    ) -> Result<Vec<Vec<Histogram>>> {
        let zeros = |group: &FeatureGroup| {
            let mut sums = self.wide_sums.take().unwrap_or_default();
            sums.clear();
            sums.resize(3 * group.cells() / 16, [0; 16]);
            sums
        };
        let start = |rows: &'a RowList<'a>| Pending {
            ids: rows.ids,
            grad_hess: rows.grad_hess,
            sums: self.groups().iter().map(zeros).collect(),
        };
        let mut nodes: Vec<Pending<'_>> = nodes.map(start).collect();
        if nodes.is_empty() {
            return Ok(Vec::new());
        }

        let (page_rows, windows) = placement.page(self.groups().iter().map(row_bytes).sum());
        let step = if placement.row_unit() > 1 { SAFE_ROWS } else { page_rows };
        for first in (0..placement.rows).step_by(page_rows) {
            placement.touch(windows + self.groups().len());
            parallel::for_each(true, &mut nodes, |node| {
                placement.touch(4);
                let near = &node.ids[..node.ids.len().min(page_rows)];
                let count = near.partition_point(|&id| (id as usize) < first + page_rows);
                (0..count).step_by(step).for_each(|at| self.add_rows(node, step.min(count - at)));
            });
        }
        if placement.ranks.size() > 1 {
            let mut words = self.packed_sums.take().unwrap_or_default();
            add_across_ranks(placement, &mut nodes, &mut words)?;
            self.packed_sums.give(words);
        }
        Ok(parallel::map(true, nodes, |node| {
            let groups = self.groups().iter().zip(node.sums);
            groups.map(|(group, sums)| self.narrowed(placement, group, sums)).collect()
        }))
    }

    /// Adds the node's next `count` rows to its sums.
    fn add_rows(&self, node: &mut Pending<'_>, count: usize) {
        let (ids, grad_hess) = (&node.ids[..count], &node.grad_hess[..count]);
        let tasks = self.groups().iter().zip(&mut node.sums);
        parallel::for_each(self.is_worth_sharing(count), tasks, |(group, sums)| {
            let mut part = self.build(group, ids, grad_hess);
            let Histogram::Dense(dense) = &mut part else { unreachable!("the groups are dense") };
            for (sums, part) in sums.iter_mut().zip(dense.sums_mut(group)) {
                *sums = std::array::from_fn(|at| sums[at] + i64::from(part[at]));
            }
            self.recycle(part);
        });
        node.ids = &node.ids[count..];
        node.grad_hess = &node.grad_hess[count..];
    }

    fn narrowed(&self, placement: &Placement, group: &FeatureGroup, sums: WideSums) -> Histogram {
        let mut histogram = self.spare();
        for (narrow, wide) in histogram.sums_mut(group).zip(&sums) {
            *narrow = wide.map(|sum| placement.in_row_units(sum));
        }
        self.wide_sums.give(sums);
        Histogram::Dense(histogram)
    }
}

fn add_across_ranks(
    placement: &Placement,
    nodes: &mut [Pending<'_>],
    words: &mut Vec<[i64; 8]>,
) -> Result<()> {
    let mut sums: Vec<&mut [i64; 16]> =
        nodes.iter_mut().flat_map(|node| node.sums.iter_mut().flatten()).collect();
    if placement.row_unit() > 1 {
        let mut words: Vec<[i64; 16]> = sums.iter().map(|sums| **sums).collect();
        placement.ranks.reduce(words.as_flattened_mut(), Reduction::Sum)?;
        sums.iter_mut().zip(words).for_each(|(sums, words)| **sums = words);
        return Ok(());
    }
    // Two sums travel in each word. They come apart again because each total fits an `i32`.
    let pack = |sums: &[i64; 16]| -> [i64; 8] {
        std::array::from_fn(|at| sums[at] + (sums[at + 8] << 32))
    };
    words.clear();
    words.extend(sums.iter().map(|sums| pack(sums)));
    placement.ranks.reduce(words.as_flattened_mut(), Reduction::Sum)?;
    for (sums, words) in sums.iter_mut().zip(words) {
        for (at, &word) in words.iter().enumerate() {
            sums[at] = i64::from(word as i32);
            sums[at + 8] = (word - sums[at]) >> 32;
        }
    }
    Ok(())
}

fn row_bytes(group: &FeatureGroup) -> usize {
    match &group.rows {
        GroupRows::Dense(rows) => rows.stride,
        GroupRows::Sparse(_) => 0,
    }
}
