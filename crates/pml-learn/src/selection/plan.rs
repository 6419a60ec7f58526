//! Which rows candidates learn from, and which they are scored on.

use super::features::Featurizer;
use super::out_of_fold::OutOfFold;
use crate::Summary;
use crate::families::{ModelFamily, Outcome, Portfolio};
use crate::large::{LargeTable, Streamer};
use crate::task::{HOLD_OUT_SHARE, LabeledData, Prepared, TaskSpec, Truth};
use pml_frame::{Preprocessor, Split, SplitBy};
use pml_model::internal::{BatchSource, queries_of};
use pml_model::{Error, ErrorKind, OutputKind, Result, TrainingData};
use pml_tensor::internal::parallel;
use std::sync::Arc;

/// A smaller table has too few rows to spare any.
const MIN_ROWS_TO_HOLD_OUT: usize = 50;
/// Nor can one with fewer queries that have an order.
const MIN_QUERIES_TO_HOLD_OUT: usize = 10;
/// With fewer candidates, each would miss too many rows if they held out a fold each.
const MIN_BAGGING_FOLDS: usize = 4;

/// Where the validation rows come from.
#[derive(Clone, Copy)]
pub(super) enum Protocol<'a> {
    /// There are none, for this reason.
    Unvalidated(Outcome),
    /// The user gave them.
    Given(&'a LabeledData),
    /// From the training table.
    HoldOut { refit: bool },
}

impl<'a> Protocol<'a> {
    pub(super) fn choose(
        spec: &TaskSpec,
        table: &LabeledData,
        validation: Option<&'a LabeledData>,
        is_auto: bool,
    ) -> Self {
        let is_split_given = matches!(spec.split_by(), SplitBy::Time(_) | SplitBy::Group(_));
        if let Some(validation) = validation {
            Self::Given(validation)
        } else if !is_auto || has_few_queries(table) {
            Self::Unvalidated(Outcome::Unvalidated)
        } else if table.data.rows() < MIN_ROWS_TO_HOLD_OUT && !is_split_given {
            Self::Unvalidated(Outcome::TooFewRows { min_rows: MIN_ROWS_TO_HOLD_OUT })
        } else {
            Self::HoldOut { refit: spec.settings.refit_or_default() }
        }
    }
}

fn has_few_queries(table: &LabeledData) -> bool {
    queries_of(&table.target)
        .is_some_and(|all| all.count_ordered(table.target.values()) < MIN_QUERIES_TO_HOLD_OUT)
}

/// The features of every fit of a run. It holds no table.
pub(super) enum Plan {
    /// Each candidate learns from all rows.
    AllRows { full_train: Prepared, outcome: Outcome },
    /// The one candidate learns from all rows, and scores each by the parts of it that did not.
    OutOfBag { full_train: Prepared, truth: Truth },
    /// Each candidate is tried on each fold, and the chosen ones may then be refitted.
    Trials(Trials),
    /// Cross-validated bagging: each candidate holds out another fold, so that together they learn
    /// from every row without a refit.
    Bagging(Bagging),
}

pub(super) struct Trials {
    pub(super) folds: Vec<Fold>,
    /// The rows that each fold trains on. They stand apart so that fitting can free them.
    pub(super) training_sets: Vec<TrainingData>,
    /// All rows, if there is a refit.
    pub(super) full_train: Option<Prepared>,
    /// The validation rows in words.
    pub(super) source: String,
}

pub(super) struct Bagging {
    pub(super) full_train: Prepared,
    pub(super) truth: Truth,
    /// One for each candidate.
    pub(super) splits: Vec<Split>,
    /// The validation rows in words.
    pub(super) source: String,
}

/// Validation rows, and the transformers that were fitted without them.
pub(super) struct Fold {
    pub(super) preprocessor: Preprocessor,
    pub(super) validation: TrainingData,
    pub(super) truth: Truth,
    /// The table's row for each training row; empty if it trains on the whole table.
    pub(super) source_rows: Vec<usize>,
    pub(super) all_rows: Option<Arc<dyn BatchSource>>,
}

impl Trials {
    fn new(source: String) -> Self {
        Self { folds: Vec::new(), training_sets: Vec::new(), full_train: None, source }
    }

    fn push(&mut self, fold: PreparedFold) {
        let PreparedFold { prepared, truth, source_rows } = fold;
        let validation = prepared.validation.expect("prepared with validation rows");
        self.folds.push(Fold {
            preprocessor: prepared.preprocessor,
            validation,
            truth,
            source_rows,
            all_rows: prepared.all_rows,
        });
        self.training_sets.push(prepared.training);
    }
}

struct PreparedFold {
    prepared: Prepared,
    truth: Truth,
    source_rows: Vec<usize>,
}

impl Plan {
    pub(super) fn new<F: ModelFamily>(
        protocol: Protocol<'_>,
        portfolio: &Portfolio<F::Candidate>,
        featurizer: &Featurizer<'_>,
        table: LabeledData,
        full_train: Prepared,
    ) -> Result<Self> {
        let Protocol::HoldOut { refit } = protocol else {
            return Ok(Self::unsplit(protocol, full_train));
        };
        let spec = featurizer.spec;
        let held_out = held_out_in_words(&spec.split_by());
        if let Some(splits) = bagging_splits(spec, &table, portfolio) {
            let folds = splits.len();
            let source = format!("{held_out} in {folds} folds, each scored by one member alone");
            return Ok(Self::Bagging(Bagging { full_train, truth: table.truth(), splits, source }));
        }

        // Without a refit, the model of the one hold-out is the result.
        let splits = hold_outs(spec, &table, if refit { portfolio.max_trials } else { 1 })?;
        let folds = prepare_folds::<F>(featurizer, &table, &splits, &full_train.preprocessor)?;
        let mut trials = Trials::new(match folds.len() {
            1 => held_out,
            count => format!("{held_out}, as {count} separate fifths of the table"),
        });
        for fold in folds {
            trials.push(fold);
        }
        trials.full_train = refit.then_some(full_train);
        Ok(Self::Trials(trials))
    }

    /// The plan for a `large` table, of which `table` is the sample. It has one hold-out at most.
    pub(super) fn streamed(
        protocol: Protocol<'_>,
        can_bag: bool,
        featurizer: &Featurizer<'_>,
        large: &LargeTable,
        table: &LabeledData,
        full_train: Prepared,
    ) -> Result<Self> {
        let Featurizer { spec, options, .. } = featurizer;
        let outliers = featurizer.clipped_outliers();
        let streamer =
            Streamer::new(spec, options, outliers, large, table, &full_train.preprocessor)?;
        let Protocol::HoldOut { refit } = protocol else {
            let given = if let Protocol::Given(rows) = protocol { Some(rows) } else { None };
            return Ok(Self::unsplit(protocol, streamer.all_rows(full_train, given)?));
        };

        let split = streamer.split()?;
        let valid = table.take(&split.valid)?;
        let training = table.take(&split.train)?;
        let fitted = featurizer.prepare_fold(&training, &valid, &full_train.preprocessor)?;
        drop(training);
        let by = if let SplitBy::Stratified(_) = spec.split_by() {
            SplitBy::Random
        } else {
            spec.split_by()
        };
        let mut trials = Trials::new(format!("a sample of those {}", held_out_in_words(&by)));
        let truth = Truth { rows: Some(split.valid.clone()), ..valid.truth() };
        let prepared = streamer.fold(fitted, split, &valid)?;
        trials.push(PreparedFold { prepared, truth, source_rows: Vec::new() });
        let refit = refit && !(can_bag && spares_refit(spec));
        trials.full_train = refit.then(|| streamer.all_rows(full_train, None)).transpose()?;
        Ok(Self::Trials(trials))
    }

    /// The plan of a `protocol` that holds none of the training rows out.
    pub(super) fn unsplit(protocol: Protocol<'_>, full_train: Prepared) -> Self {
        match protocol {
            Protocol::Given(validation) => {
                let mut trials = Trials::new(OutOfFold::GIVEN.into());
                let truth = validation.truth();
                trials.push(PreparedFold { prepared: full_train, truth, source_rows: Vec::new() });
                Self::Trials(trials)
            }
            Protocol::Unvalidated(outcome) => Self::AllRows { full_train, outcome },
            Protocol::HoldOut { .. } => unreachable!("a hold-out splits the table"),
        }
    }
}

/// A fold for each candidate, unless the user chose for or against a refit, or the family or the
/// table does not allow it.
fn bagging_splits<C>(
    spec: &TaskSpec,
    table: &LabeledData,
    portfolio: &Portfolio<C>,
) -> Option<Vec<Split>> {
    let by = spec.split_by();
    let count = portfolio.candidates.len();
    let is_allowed = portfolio.can_bag && count >= MIN_BAGGING_FOLDS && spares_refit(spec);
    if is_allowed { table.data.folds(&by, count, spec.seed()).ok() } else { None }
}

/// Whether candidates that differ only by chance may go without a refit. They must not miss the latest
/// rows.
fn spares_refit(spec: &TaskSpec) -> bool {
    spec.settings.refit().is_none() && !matches!(spec.split_by(), SplitBy::Time(_))
}

/// Up to `count` hold-outs that do not overlap.
fn hold_outs(spec: &TaskSpec, table: &LabeledData, count: usize) -> Result<Vec<Split>> {
    let by = spec.split_by();
    let all_folds = (1.0 / HOLD_OUT_SHARE).round() as usize;
    // Too few groups for all folds still allow one hold-out.
    if count > 1
        && !matches!(by, SplitBy::Time(_))
        && let Ok(mut splits) = table.data.folds(&by, all_folds, spec.seed())
    {
        splits.truncate(count);
        return Ok(splits);
    }
    Ok(vec![table.data.split(&by, HOLD_OUT_SHARE, spec.seed())?])
}

/// The features of each split that the family can learn from.
fn prepare_folds<F: ModelFamily>(
    featurizer: &Featurizer<'_>,
    table: &LabeledData,
    splits: &[Split],
    full: &Preprocessor,
) -> Result<Vec<PreparedFold>> {
    let folds = parallel::map(true, splits, |split| -> Result<Option<PreparedFold>> {
        let training = table.take(split.train())?;
        let valid = table.take(split.valid())?;
        if F::INFO.needs_two_classes && has_one_class(&training) {
            return Ok(None);
        }
        let prepared = featurizer.prepare_fold(&training, &valid, full)?;
        let truth = Truth { rows: Some(split.valid().into()), ..valid.truth() };
        Ok(Some(PreparedFold { prepared, truth, source_rows: split.train().into() }))
    });
    let folds: Vec<_> = folds.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    if folds.is_empty() {
        let by = featurizer.spec.split_by();
        let message =
            format!("holding rows out {by} leaves one class to train on; use the preset plain");
        return Err(Error::new(ErrorKind::Data, message));
    }
    Ok(folds)
}

pub(super) fn has_one_class(rows: &LabeledData) -> bool {
    matches!(rows.target.output_kind(), OutputKind::Classes(_))
        && rows.class_totals().iter().filter(|&&total| total > 0.0).count() < 2
}

pub(super) fn held_out_in_words(by: &SplitBy) -> String {
    match by {
        SplitBy::Time(column) => format!("held out as the latest by {column}"),
        SplitBy::Group(column) => format!("held out in whole groups of {column}"),
        SplitBy::Stratified(_) => "held out at random within each class".into(),
        _ => "held out at random".into(),
    }
}

/// Rows of one time stay together, so a coarse column of times can miss the share by far.
pub(crate) fn uneven_time_split_warning(spec: &TaskSpec, summary: &Summary) -> Option<String> {
    let column = spec.settings.valid_by_time()?;
    let held_out = summary.validation()?.scores().rows();
    let rows = summary.rows();
    let wanted = HOLD_OUT_SHARE * rows as f64;
    ((held_out as f64 - wanted).abs() > (wanted / 2.0).max(1.0)).then(|| {
        format!(
            "{held_out} of {rows} rows were held out, not a fifth, since rows with the same \
             {column:?} stay together; give valid_by_time a finer column, such as a date"
        )
    })
}
