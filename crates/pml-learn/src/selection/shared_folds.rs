//! The folds that every candidate of a search shares.

use super::jobs::try_map;
use super::out_of_fold::OutOfFold;
use super::plan::{Protocol, has_one_class, held_out_in_words};
use super::run::Run;
use crate::families::{FitData, ModelFamily};
use crate::task::{HOLD_OUT_SHARE, LabeledData, Prepared, Truth, in_source_rows};
use pml_frame::{Split, SplitBy};
use pml_model::{Result, TrainingData};

const FOLDS: usize = 6;
/// A small table has time to spare, and no rows.
const SMALL_TABLE_FOLDS: usize = 8;
const MAX_SMALL_TABLE_ROWS: usize = 7500;
/// A larger table gains more from trying more candidates than from bagging each.
const MAX_BAGGED_ROWS: usize = 150_000;
/// Such a table holds out this share.
const LARGE_HOLD_OUT_SHARE: f64 = 0.08;

pub(super) struct SharedFolds<'a> {
    pub(super) protocol: Protocol<'a>,
    /// Empty if the user gave the validation rows.
    splits: Vec<Split>,
    /// The validation rows of all folds, one after the other.
    pub(super) truth: Truth,
    /// Those rows in words.
    pub(super) source: String,
    /// Whether the chosen candidates are trained again on all rows, since the latest were held out.
    pub(super) refits: bool,
}

/// What all candidates of a family share of one fold.
pub(super) struct Fold<F: ModelFamily> {
    pub(super) dataset: F::Dataset,
    pub(super) validation: TrainingData,
}

struct FoldRows<'a> {
    training: TrainingData,
    validation: TrainingData,
    source_rows: &'a [usize],
}

impl<'a> SharedFolds<'a> {
    /// `None` if the table has no rows to spare.
    pub(super) fn new(run: Run<'a>, table: &LabeledData) -> Result<Option<Self>> {
        let protocol = Protocol::choose(run.spec, table, run.validation, true);
        match protocol {
            Protocol::Unvalidated(_) => return Ok(None),
            Protocol::Given(rows) => {
                let source = OutOfFold::GIVEN.into();
                return Ok(Some(Self {
                    protocol,
                    splits: Vec::new(),
                    truth: rows.truth(),
                    source,
                    refits: false,
                }));
            }
            Protocol::HoldOut { .. } => {}
        }
        let by = run.spec.split_by();
        let seed = run.spec.seed();
        let refits = matches!(by, SplitBy::Time(_));
        let is_large = table.data.rows() > MAX_BAGGED_ROWS;
        let count =
            if table.data.rows() <= MAX_SMALL_TABLE_ROWS { SMALL_TABLE_FOLDS } else { FOLDS };
        // Too few groups for all folds still allow one hold-out.
        let folds = if refits || is_large { None } else { table.data.folds(&by, count, seed).ok() };
        let share = if is_large && !refits { LARGE_HOLD_OUT_SHARE } else { HOLD_OUT_SHARE };
        let mut splits = folds
            .map_or_else(|| table.data.split(&by, share, seed).map(|split| vec![split]), Ok)?;
        let labels = table.without_cells()?;
        splits.retain(|split| labels.take(split.train()).is_ok_and(|rows| !has_one_class(&rows)));

        let held_out: Vec<usize> = splits.iter().flat_map(Split::valid).copied().collect();
        let source = match splits.len() {
            0 => return Ok(None),
            1 => held_out_in_words(&by),
            count => format!(
                "{} in {count} folds, each scored by the models of the others",
                held_out_in_words(&by)
            ),
        };
        Ok(Some(Self { protocol, splits, truth: table.truth().take(&held_out)?, source, refits }))
    }

    /// How many rows of the [`truth`](Self::truth) each fold has; empty if the user gave them.
    #[cfg(feature = "gbdt")]
    pub(super) fn sizes(&self) -> Vec<usize> {
        self.splits.iter().map(|split| split.valid().len()).collect()
    }

    pub(super) fn count(&self) -> usize {
        self.splits.len().max(1)
    }

    /// Each fold in the form that `family` reads.
    pub(super) fn datasets<F: ModelFamily>(
        &self,
        family: &F,
        all: &Prepared,
    ) -> Result<Vec<Fold<F>>> {
        try_map(0..self.count(), |fold| {
            let rows = self.rows(fold, all)?;
            let validation = Some(rows.validation.clone());
            let data = FitData {
                preprocessor: &all.preprocessor,
                training: rows.training,
                validation,
                all_rows: None,
            };
            let dataset =
                family.dataset(data).map_err(|error| in_source_rows(error, rows.source_rows))?;
            Ok(Fold { dataset, validation: rows.validation })
        })
    }

    /// One fold of a family's features of `all` rows.
    fn rows(&self, fold: usize, all: &Prepared) -> Result<FoldRows<'_>> {
        let Some(split) = self.splits.get(fold) else {
            let validation = all.validation.clone().expect("the user gave validation rows");
            return Ok(FoldRows { training: all.training.clone(), validation, source_rows: &[] });
        };
        let take = |rows| {
            all.training.take(rows).map_err(|error| {
                error.context("too few rows have weight to hold some out; use the preset plain")
            })
        };
        Ok(FoldRows {
            training: take(split.train())?,
            validation: take(split.valid())?,
            source_rows: split.train(),
        })
    }
}
