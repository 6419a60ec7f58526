//! The histograms of many nodes, from one pass over the pages and one exchange between the ranks.

use super::blocks::DenseHistogram;
use super::builder::HistogramBuilder;
use super::totals::Histogram;
use crate::binning::{FeatureGroup, GroupRows};
use crate::grow::partition::RowList;
use crate::placement::Placement;
use pml_model::{Reduction, Result};
use pml_tensor::internal::parallel;

/// A node's rows that are still to be added, and its sums so far.
struct Pending<'a> {
    ids: &'a [u32],
    grad_hess: &'a [u32],
    sums: Vec<DenseHistogram>,
}

impl HistogramBuilder<'_> {
    /// For each of `nodes`, the histogram of each group, over the rows of all ranks. The groups must
    /// be dense.
    pub(crate) fn build_batch<'a>(
        &self,
        placement: &Placement,
        nodes: impl Iterator<Item = &'a RowList<'a>>,
    ) -> Result<Vec<Vec<Histogram>>> {
        let zeroed = |group| {
            let mut histogram = self.spare();
            histogram.sums_mut(group).for_each(|sums| sums.fill(0));
            histogram
        };
        let start = |rows: &'a RowList<'a>| Pending {
            ids: rows.ids,
            grad_hess: rows.grad_hess,
            sums: self.groups().iter().map(zeroed).collect(),
        };
        let mut nodes: Vec<Pending<'_>> = nodes.map(start).collect();
        if nodes.is_empty() {
            return Ok(Vec::new());
        }

        let (page_rows, windows) = placement.page(self.groups().iter().map(row_bytes).sum());
        for first in (0..placement.rows).step_by(page_rows) {
            placement.touch(windows + self.groups().len());
            parallel::for_each(true, &mut nodes, |node| {
                placement.touch(4);
                let near = &node.ids[..node.ids.len().min(page_rows)];
                self.add_rows(node, near.partition_point(|&id| (id as usize) < first + page_rows));
            });
        }
        if placement.ranks.size() > 1 {
            self.add_across_ranks(placement, &mut nodes)?;
        }
        let finish = |node: Pending<'_>| node.sums.into_iter().map(Histogram::Dense).collect();
        Ok(nodes.into_iter().map(finish).collect())
    }

    /// Adds the node's next `count` rows to its sums.
    fn add_rows(&self, node: &mut Pending<'_>, count: usize) {
        if count == 0 {
            return;
        }
        let (ids, grad_hess) = (&node.ids[..count], &node.grad_hess[..count]);
        let tasks = self.groups().iter().zip(&mut node.sums);
        parallel::for_each(self.is_worth_sharing(count), tasks, |(group, sums)| {
            let part = self.build(group, ids, grad_hess);
            let Histogram::Dense(dense) = &part else { unreachable!("the groups are dense") };
            sums.combine(self.level, group, dense, 1);
            self.recycle(part);
        });
        node.ids = &node.ids[count..];
        node.grad_hess = &node.grad_hess[count..];
    }

    /// Two sums travel in each word. They come apart again because each total fits an `i32`.
    fn add_across_ranks(&self, placement: &Placement, nodes: &mut [Pending<'_>]) -> Result<()> {
        let histograms = nodes.iter_mut().flat_map(|node| node.sums.iter_mut().zip(self.groups()));
        let mut sums: Vec<&mut [i32; 16]> =
            histograms.flat_map(|(histogram, group)| histogram.sums_mut(group)).collect();
        let pack = |sums: &[i32; 16]| -> [i64; 8] {
            std::array::from_fn(|at| i64::from(sums[at]) + (i64::from(sums[at + 8]) << 32))
        };
        let mut words: Vec<[i64; 8]> = sums.iter().map(|sums| pack(sums)).collect();
        placement.ranks.reduce(words.as_flattened_mut(), Reduction::Sum)?;
        for (sums, words) in sums.iter_mut().zip(words) {
            for (at, word) in words.into_iter().enumerate() {
                sums[at] = word as i32;
                sums[at + 8] = ((word - i64::from(word as i32)) >> 32) as i32;
            }
        }
        Ok(())
    }
}

fn row_bytes(group: &FeatureGroup) -> usize {
    match &group.rows {
        GroupRows::Dense(rows) => rows.stride,
        GroupRows::Sparse(_) => 0,
    }
}
