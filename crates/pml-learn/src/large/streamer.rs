//! From what was prepared on the sample to batches of all rows.

use super::sample::LargeTable;
use super::units::{HoldOut, Units, block_of};
use crate::task::{LabeledData, Prepared, TargetOutliers, TaskSpec};
use pml_frame::internal::{
    BLOCKS, EncodedRows, LevelCounter, StreamedPreprocessor, TableSource, labelled_rows,
};
use pml_frame::{Dataset, FitOptions, Preprocessor};
use pml_model::internal::{Batch, BatchSource, RowUse, Shard};
use pml_model::{Error, ErrorKind, Result};
use std::sync::Arc;

/// Carries the fits of one run over from the sample to the whole table.
pub(crate) struct Streamer<'a> {
    rows: Labeller,
    options: &'a FitOptions,
    large: &'a LargeTable,
    sample: &'a LabeledData,
}

/// A hold-out, and where it puts the rows of the sample.
pub(crate) struct SampleSplit {
    pub(crate) train: Vec<usize>,
    pub(crate) valid: Vec<usize>,
    hold_out: HoldOut,
}

/// Gives the rows of a table their targets and their uses.
#[derive(Clone)]
struct Labeller {
    source: Arc<TableSource>,
    spec: TaskSpec,
    outliers: Option<TargetOutliers>,
    units: Units,
    hold_out: HoldOut,
}

struct LabelledBatch {
    table: LabeledData,
    places: Vec<usize>,
    uses: Vec<RowUse>,
    blocks: Vec<u8>,
}

/// All rows, as one fit reads them.
struct FitRows {
    rows: Labeller,
    features: StreamedPreprocessor,
    class_weights: Option<Vec<f64>>,
}

impl<'a> Streamer<'a> {
    /// `fitted` was fitted with `options` on all of `sample`. Any `outliers` are clipped.
    pub(crate) fn new(
        spec: &TaskSpec,
        options: &'a FitOptions,
        outliers: Option<&TargetOutliers>,
        large: &'a LargeTable,
        sample: &'a LabeledData,
        fitted: &Preprocessor,
    ) -> Result<Self> {
        let rows = Labeller {
            source: large.source.clone(),
            spec: spec.clone(),
            outliers: outliers.cloned(),
            units: Units::new(spec, &sample.data, fitted)?,
            hold_out: HoldOut::Nothing,
        };
        Ok(Self { rows, options, large, sample })
    }

    pub(crate) fn split(&self) -> Result<SampleSplit> {
        let Labeller { spec, units, .. } = &self.rows;
        let LargeTable { places, added, .. } = self.large;
        let draws = units.draws(&self.sample.data, places, spec.seed())?;
        let hold_out = HoldOut::new(spec, self.sample, &draws)?;
        let is_held_out = hold_out.of(&self.sample.data, &draws)?;
        let (mut valid, train): (Vec<_>, Vec<_>) =
            (0..places.len()).partition(|&row| is_held_out[row]);
        valid.retain(|&row| added.binary_search(&places[row]).is_err());
        if train.is_empty() || valid.is_empty() {
            let message =
                "too few rows differ to hold some out; give valid, or use the preset plain";
            return Err(Error::new(ErrorKind::Data, message));
        }
        Ok(SampleSplit { train, valid, hold_out })
    }

    /// For training on every row, from what was `fitted` on the whole sample.
    pub(crate) fn all_rows(
        &self,
        fitted: Prepared,
        given: Option<&LabeledData>,
    ) -> Result<Prepared> {
        self.carry_over(
            fitted,
            self.rows.clone(),
            &Vec::from_iter(0..self.large.places.len()),
            given,
        )
    }

    /// For training on the rows that `split` does not hold out, from what was `fitted` on those of the
    /// sample. `valid` are the sample's others.
    pub(crate) fn fold(
        &self,
        fitted: Prepared,
        split: SampleSplit,
        valid: &LabeledData,
    ) -> Result<Prepared> {
        let rows = Labeller { hold_out: split.hold_out, ..self.rows.clone() };
        self.carry_over(fitted, rows, &split.train, Some(valid))
    }

    fn carry_over(
        &self,
        fitted: Prepared,
        rows: Labeller,
        train: &[usize],
        validation: Option<&LabeledData>,
    ) -> Result<Prepared> {
        let Prepared {
            preprocessor, mut training, validation: mut held_out, notes, warnings, ..
        } = fitted;
        let shard = rows.source.shard();
        let places: Vec<usize> = train.iter().map(|&row| self.large.places[row]).collect();
        let labels = (&rows.clip(self.sample)?.target, self.sample.data.weights());
        let mut counter = LevelCounter::new(&preprocessor, self.options, labels, shard);
        let learns_again = counter.is_needed();
        if learns_again {
            rows.for_each(|batch| counter.add(batch.encoded(), batch.table.target.values()))?;
        }
        let features = counter.finish(&shard.ranks, training.samples(), &places)?;
        let class_weights = rows.spec.class_weights(self.sample)?;

        if learns_again {
            let with_features = |table: &LabeledData, samples| {
                rows.spec.training_data(table, &samples, class_weights.as_deref())
            };
            let batch = rows.label(rows.clip(&self.sample.take(train)?)?, places)?;
            training = with_features(&batch.table, features.transform(batch.encoded())?)?;
            if let Some(table) = validation {
                let samples = features.preprocessor().transform(&table.data)?.samples().clone();
                held_out = Some(with_features(&rows.clip(table)?, samples)?);
            }
        }
        Ok(Prepared {
            preprocessor: features.preprocessor().clone().with_strict(preprocessor.is_strict()),
            training,
            validation: held_out,
            all_rows: Some(Arc::new(FitRows { rows, features, class_weights })),
            notes,
            warnings,
        })
    }
}

impl Labeller {
    fn clip(&self, table: &LabeledData) -> Result<LabeledData> {
        self.outliers.as_ref().map_or_else(|| Ok(table.clone()), |found| found.winsorize(table))
    }

    /// Rows that all have a target, at these `places` of the table.
    fn label(&self, table: LabeledData, places: Vec<usize>) -> Result<LabelledBatch> {
        let draws = self.units.draws(&table.data, &places, self.spec.seed())?;
        let rows = self.hold_out.of(&table.data, &draws)?.into_iter().zip(draws);
        let (uses, blocks) = rows
            .map(|(is_held_out, draw)| match is_held_out {
                true => (RowUse::Validation, BLOCKS),
                false => (RowUse::Training, block_of(draw)),
            })
            .unzip();
        Ok(LabelledBatch { table, places, uses, blocks })
    }

    fn for_each(&self, mut visit: impl FnMut(LabelledBatch) -> Result<()>) -> Result<()> {
        let visit = |first_row: usize, mut data: Dataset| {
            let labelled = labelled_rows(&data, &self.spec.target)?;
            let Some(&stand_in) = labelled.first() else { return Ok(()) };
            // A row without a target keeps its place, filled by a copy of one that has.
            let mut copied = Vec::new();
            if labelled.len() < data.rows() {
                copied = vec![stand_in; data.rows()];
                labelled.into_iter().for_each(|row| copied[row] = row);
                data = data.take(&copied)?;
            }
            let places = (first_row..first_row + data.rows()).collect();
            let mut batch = self.label(self.clip(&self.spec.label(data)?)?, places)?;
            for (row, _) in copied.into_iter().enumerate().filter(|(row, source)| row != source) {
                batch.uses[row] = RowUse::Unused;
                batch.blocks[row] = BLOCKS;
            }
            visit(batch)
        };
        self.source.for_each(visit).map(drop)
    }
}

impl LabelledBatch {
    fn encoded(&self) -> EncodedRows<'_> {
        EncodedRows { data: &self.table.data, places: &self.places, blocks: &self.blocks }
    }
}

impl BatchSource for FitRows {
    fn shard(&self) -> &Shard {
        self.rows.source.shard()
    }

    fn for_each(&self, visit: &mut dyn FnMut(Batch) -> Result<()>) -> Result<()> {
        self.rows.for_each(|batch| {
            let margins = self.rows.spec.margins.as_ref().map(|own| own.read(&batch.table.data));
            visit(Batch {
                first_row: batch.places[0],
                samples: self.features.transform(batch.encoded())?,
                targets: batch.table.target.values().into(),
                weights: batch.table.weights_with(self.class_weights.as_deref()),
                margins: margins.transpose()?,
                uses: batch.uses,
            })
        })
    }
}
