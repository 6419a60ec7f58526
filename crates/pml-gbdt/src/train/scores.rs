//! The running raw scores of a table, and moving them by a new tree.

use crate::binning::Columns;
use crate::forest::Forest;
use crate::labels::{Labels, RowLabels};
use crate::paging::Buffer;
use crate::placement::Placement;
use crate::routing::{BLOCK, BinnedSplit, MAX_ROUTED_LEAVES, children, descend, route_block};
use fearless_simd::{Level, dispatch};
use pml_model::internal::CHUNK_ROWS;
use pml_model::{Result, TrainingData};
use pml_tensor::internal::parallel;

/// Raw scores, output by output.
pub(super) struct Scores {
    values: Buffer<f64>,
    rows: usize,
    outputs: usize,
}

/// Rows with the raw scores that the trees so far give them.
#[derive(Clone, Copy)]
pub(super) struct ScoredRows<'a> {
    pub(super) labels: Labels<'a>,
    pub(super) scores: &'a Scores,
}

/// The raw scores of a run's training rows and of its validation rows.
pub(super) struct RunScores {
    pub(super) training: Scores,
    pub(super) validation: Option<Scores>,
}

impl Scores {
    /// What `forest` gives the rows of `data`, on top of their margins.
    pub(super) fn of_forest(forest: &Forest, data: &TrainingData) -> Result<Self> {
        let labels = Labels::of(data);
        if forest.trees() == 0 && forest.ensemble().trend().is_none() {
            return Self::constant(forest.ensemble().base(), labels);
        }
        let raw = forest.raw_scores(data.samples())?;
        let raw = raw.as_slice::<f64>().expect("raw scores are contiguous");
        Self::from_fn(&Placement::whole(labels.rows()), forest.outputs(), labels.into(), |_, at| {
            raw[at]
        })
    }

    /// One `base` score for each output, on top of the rows' margins.
    pub(super) fn constant(base: &[f64], labels: Labels<'_>) -> Result<Self> {
        Self::from_fn(&Placement::whole(labels.rows()), base.len(), labels.into(), |at, _| base[at])
    }

    /// `raw` is given an output, and the place of a row's score for it in row-major order.
    pub(super) fn from_fn(
        placement: &Placement,
        outputs: usize,
        labels: RowLabels<'_>,
        raw: impl Fn(usize, usize) -> f64,
    ) -> Result<Self> {
        let rows = placement.rows;
        let values = placement.buffer(rows.saturating_mul(outputs))?;
        let mut scores = Self { values, rows, outputs };
        for (output, scores) in scores.outputs_mut().enumerate() {
            for (chunk, scores) in scores.chunks_mut(CHUNK_ROWS).enumerate() {
                placement.touch(2 + outputs);
                let places = (chunk * CHUNK_ROWS * outputs + output..).step_by(outputs);
                for (score, at) in scores.iter_mut().zip(places) {
                    *score = raw(output, at) + labels.margins.map_or(0.0, |margins| margins[at]);
                }
            }
        }
        Ok(scores)
    }

    pub(super) fn output(&self, output: usize) -> &[f64] {
        &self.values[output * self.rows..][..self.rows]
    }

    pub(super) fn outputs_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        let mut rest = &mut self.values[..];
        let rows = self.rows;
        (0..self.outputs).filter_map(move |_| rest.split_off_mut(..rows))
    }
}

/// Sends binned rows down one tree.
pub(super) struct Router<'a> {
    level: Level,
    splits: &'a [BinnedSplit],
    columns: &'a Columns,
    /// Only for a tree that is too large for [`route_block`], and is walked row by row.
    children: Vec<[i32; 2]>,
}

impl<'a> Router<'a> {
    pub(super) fn new(level: Level, splits: &'a [BinnedSplit], columns: &'a Columns) -> Self {
        let walked = if splits.len() < MAX_ROUTED_LEAVES { &[] } else { splits };
        Self { level, splits, columns, children: children(walked.iter().map(|split| split.leaf)) }
    }

    /// Writes the leaves of the rows from `first` on, which is a multiple of [`BLOCK`].
    pub(super) fn route(&self, first: usize, leaves: &mut [u16]) {
        if self.splits.iter().all(|split| (split.column as usize) < self.columns.dense) {
            let bins = self.columns.bins.get(first..).unwrap_or_default();
            return self.route_bins(self.splits, bins, self.columns.stride, leaves);
        }
        self.route_copied(first, leaves, || ());
    }

    /// The same by way of dense copies of the columns, for these rows alone. Paged columns are read
    /// this way too, one at a time, each after a call of `touch`.
    pub(super) fn route_copied(&self, first: usize, leaves: &mut [u16], touch: impl Fn()) {
        let mut used: Vec<u32> = self.splits.iter().map(|split| split.column).collect();
        used.sort_unstable();
        used.dedup();
        let stride = leaves.len().next_multiple_of(BLOCK) + 64;
        let mut bins = vec![0; stride * used.len()];
        for (&column, bins) in used.iter().zip(bins.chunks_mut(stride)) {
            touch();
            self.columns.fill(column as usize, first, &mut bins[..leaves.len()]);
        }
        let mut splits = self.splits.to_vec();
        for split in &mut splits {
            split.column = used.partition_point(|&column| column < split.column) as u32;
        }
        self.route_bins(&splits, &bins, stride, leaves);
    }

    /// Column `c` of the rows starts at `bins[c * stride]`.
    fn route_bins(&self, splits: &[BinnedSplit], bins: &[u8], stride: usize, leaves: &mut [u16]) {
        if !self.children.is_empty() {
            for (row, leaf) in leaves.iter_mut().enumerate() {
                let bin = |at: usize| bins[splits[at].column as usize * stride + row];
                *leaf = descend(&self.children, |at| splits[at].right.contains(bin(at))) as u16;
            }
            return;
        }
        let mut block = [0; BLOCK];
        dispatch!(self.level, simd => {
            for (index, leaves) in leaves.chunks_mut(BLOCK).enumerate() {
                let bins = bins.get(index * BLOCK..).unwrap_or_default();
                route_block(simd, splits, bins, stride, &mut block);
                leaves.iter_mut().zip(block).for_each(|(wide, leaf)| *wide = leaf.into());
            }
        });
    }

    /// Adds each row's leaf value to its score, for some outputs. `values` is output by output too.
    pub(super) fn add_to(&self, outputs: Vec<&mut [f64]>, values: &[f64]) {
        let mut tasks: Vec<Vec<&mut [f64]>> = Vec::new();
        tasks.resize_with(self.columns.rows.div_ceil(CHUNK_ROWS), Vec::new);
        for scores in outputs {
            tasks
                .iter_mut()
                .zip(scores.chunks_mut(CHUNK_ROWS))
                .for_each(|(task, part)| task.push(part));
        }
        parallel::for_each(true, tasks.into_iter().enumerate(), |(index, outputs)| {
            let mut leaves = vec![0; outputs[0].len()];
            self.route(index * CHUNK_ROWS, &mut leaves);
            for (scores, values) in outputs.into_iter().zip(values.chunks(self.splits.len() + 1)) {
                add_values(scores, &leaves, values);
            }
        });
    }
}

pub(super) fn add_values(scores: &mut [f64], leaves: &[u16], values: &[f64]) {
    scores.iter_mut().zip(leaves).for_each(|(score, &leaf)| *score += values[usize::from(leaf)]);
}
