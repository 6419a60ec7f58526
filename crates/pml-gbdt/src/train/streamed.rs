//! Binning a table a batch at a time, so that its floats are never all in memory.

use super::data::{BinnedTrainingData, StreamedLabels};
use crate::binning::BinnedDataset;
use crate::labels::OwnedLabels;
use crate::paging::{Buffer, WINDOW_BYTES};
use crate::placement::Placement;
use crate::settings::GbdtSettings;
use bytemuck::Pod;
use pml_model::internal::{Batch, CHUNK_ROWS, RowUse, Shard};
use pml_model::{Error, ErrorKind, Reduction, Result, TrainingData};
use pml_tensor::threads;

/// Sums over all rows must fit an `i64` with bits to spare.
const MAX_ROWS: u64 = 1 << 38;
/// A rank numbers its own rows in 32 bits.
const MAX_RANK_ROWS: u64 = (1 << 32) - CHUNK_ROWS as u64;

/// A [`BinnedTrainingData`] in the making.
pub struct StreamedBinning {
    dataset: BinnedDataset,
    sample_labels: OwnedLabels,
    labels: StreamedLabels,
    outputs: usize,
    /// The rows so far of each [`RowUse`].
    counts: [i64; 3],
}

impl StreamedBinning {
    /// For the rows of `shard`. A dense `sample` of the whole table, the same on every rank, settles
    /// the bins and the starting scores. It must hold the least and the greatest target, since only
    /// its targets are checked.
    ///
    /// # Errors
    /// If a setting or a category code is invalid, or the rows are too many for boosting or the disk.
    pub fn new(sample: &TrainingData, shard: &Shard, settings: &GbdtSettings) -> Result<Self> {
        threads::try_count()?;
        settings.check()?;
        check_row_counts(shard)?;
        let rows = shard.rows.len();
        let outputs = sample.target().output_kind().raw_scores();
        let need = rows as u64 * row_bytes(sample, outputs) as u64;
        let placement = Placement::of(shard, need, outputs);
        let labels = StreamedLabels {
            targets: placement.buffer(rows)?,
            weights: sample.weights().map(|_| placement.buffer(rows)).transpose()?,
            margins: sample.margins().map(|_| placement.buffer(rows * outputs)).transpose()?,
            uses: Some(placement.buffer(rows)?),
            has_held_out_rows: false,
        };
        let bins = settings.bins_or_default();
        let dataset = BinnedDataset::unfilled(sample.samples(), bins, placement)?;
        Ok(Self {
            dataset,
            sample_labels: OwnedLabels::of(sample),
            labels,
            outputs,
            counts: [0; 3],
        })
    }

    /// Adds rows of the shard, with the features, weights and margins that the sample has.
    pub fn push(&mut self, batch: &Batch) {
        let first = batch.first_row - self.dataset.placement.first_row;
        self.dataset.write(&batch.samples, first);
        let placement = &self.dataset.placement;
        let uses: Vec<u8> = batch.uses.iter().map(|&row_use| row_use as u8).collect();
        let labels = &mut self.labels;
        copy(placement, Some(&batch.targets), Some(&mut labels.targets), first);
        copy(placement, batch.weights.as_deref(), labels.weights.as_mut(), first);
        copy(placement, batch.margins.as_deref(), labels.margins.as_mut(), first * self.outputs);
        copy(placement, Some(&uses), labels.uses.as_mut(), first);
        for (count, row_use) in self.counts.iter_mut().zip(0..) {
            *count += uses.iter().filter(|&&own| own == row_use).count() as i64;
        }
    }

    /// Boosters stop early on the batches' validation rows. They take `validation` where there are
    /// none, or for a metric, so it must be given in both cases.
    ///
    /// # Errors
    /// If another rank has failed, or memory or disk space is short.
    pub fn finish(mut self, validation: Option<&TrainingData>) -> Result<BinnedTrainingData> {
        let placement = &self.dataset.placement;
        placement.ranks.reduce(&mut self.counts, Reduction::Sum)?;
        self.labels.has_held_out_rows = self.counts[RowUse::Validation as usize] > 0;
        if self.counts[RowUse::Training as usize] as usize == placement.total_rows {
            self.labels.uses = None;
        }
        let dataset = threads::install(|| self.dataset.grouped())?;
        BinnedTrainingData::assemble(dataset, self.sample_labels, Some(self.labels), validation)
    }
}

fn check_row_counts(shard: &Shard) -> Result<()> {
    let rows = shard.total_rows as u64;
    let message = if rows > MAX_ROWS {
        format!("boosting takes up to {MAX_ROWS} rows, not {rows}")
    } else if shard.rows.len() as u64 > MAX_RANK_ROWS {
        let ranks = rows.div_ceil(MAX_RANK_ROWS);
        format!(
            "a rank takes up to {MAX_RANK_ROWS} rows, so {rows} rows need {ranks} ranks or more"
        )
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Limit, message))
}

/// About the most that a run keeps for each row.
fn row_bytes(sample: &TrainingData, outputs: usize) -> usize {
    let features = sample.samples().features();
    let bins = features + features.next_power_of_two().min(features.next_multiple_of(64));
    let labels = 9 + 8 * usize::from(sample.weights().is_some());
    let per_output = 16 + 8 * usize::from(sample.margins().is_some());
    // Row lists and leaves for each tree that grows, and the bag.
    bins + labels + outputs * per_output + 18 * outputs.min(threads::count()) + 12
}

fn copy<T: Pod>(
    placement: &Placement,
    from: Option<&[T]>,
    to: Option<&mut Buffer<T>>,
    first: usize,
) {
    let Some((from, to)) = from.zip(to) else { return };
    let step = WINDOW_BYTES / size_of::<T>();
    for (from, to) in from.chunks(step).zip(to[first..first + from.len()].chunks_mut(step)) {
        placement.touch(2);
        to.copy_from_slice(from);
    }
}
