//! A training run of one family, from its table to its plan.

use super::driver::{Driver, Trained};
use super::features::Featurizer;
use super::plan::{Plan, Protocol};
use super::warm_start;
use crate::Pipeline;
use crate::families::{FitRequest, ModelFamily};
use crate::large::LargeTable;
use crate::settings::Preset;
use crate::task::{LabeledData, Prepared, TaskSpec, data_summary};
use pml_frame::SplitBy;
use pml_frame::internal::copies;
use pml_model::{Error, Monitor, Result};

/// A training run, apart from its family and its training table.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub(crate) spec: &'a TaskSpec,
    pub(crate) validation: Option<&'a LabeledData>,
    pub(crate) monitor: &'a Monitor,
    /// If the training table is only a sample, what it was drawn from.
    pub(crate) large: Option<&'a LargeTable>,
}

impl Run<'_> {
    /// Trains an estimator of the family `F`, and lets go of `table` before the first fit.
    pub(crate) fn train<F: ModelFamily>(
        self,
        settings: &F::Settings,
        table: LabeledData,
    ) -> Result<Trained> {
        let is_auto = self.spec.settings.preset_or_default() != Preset::Plain;
        let featurizer = Featurizer::new::<F>(self.spec, settings, &table, is_auto)?;
        let full_train = featurizer.prepare(&table, self.validation)?;
        let mut summary = data_summary(self.spec, &table, &full_train);
        summary.warnings.extend(featurizer.outlier_warning().map(|text| self.of_rows(text)));

        let protocol = Protocol::choose(self.spec, &table, self.validation, is_auto);
        let family: F = self.set_up(settings, &table, &full_train, protocol, is_auto)?;
        let portfolio = family.portfolio();
        let plan = match self.large {
            Some(large) => Plan::streamed(
                protocol,
                portfolio.can_bag,
                &featurizer,
                large,
                &{ table },
                full_train,
            )?,
            None if F::scores_out_of_bag(settings) && self.may_score_any_rows(&table) => {
                Plan::OutOfBag { full_train, truth: { table }.truth() }
            }
            None => Plan::new::<F>(protocol, &portfolio, &featurizer, table, full_train)?,
        };
        Driver::new(&family, &portfolio.candidates, self.monitor, summary).follow(plan)
    }

    /// Whether rows may be scored at random, each without regard to the others.
    fn may_score_any_rows(self, table: &LabeledData) -> bool {
        self.validation.is_none()
            && self.spec.settings.refit().is_none()
            && matches!(self.spec.split_by(), SplitBy::Random | SplitBy::Stratified(_))
            && copies(&table.data).is_none()
    }

    /// Adds to the estimator of `start` as the preset `plain` would, behind the same transformers.
    pub(crate) fn warm_start<F: ModelFamily>(
        self,
        settings: &F::Settings,
        table: &LabeledData,
        start: &Pipeline,
    ) -> Result<Trained> {
        let warm = F::warm_start(settings, start.estimator(), start.summary())?;
        warm_start::check_settings(&self.spec.settings)?;
        let full_train = warm_start::prepare(self.spec, start, table, self.validation)?;
        let summary = warm_start::summary(&full_train, &warm.kept);

        let protocol = Protocol::choose(self.spec, table, self.validation, false);
        let family: F = self.set_up(&warm.settings, table, &full_train, protocol, false)?;
        let candidates = family.portfolio().candidates;
        let plan = Plan::unsplit(protocol, full_train);
        let mut trained = Driver::new(&family, &candidates, self.monitor, summary).follow(plan)?;
        trained.summary.settings.insert("preset".into(), "plain".into());
        Ok(trained)
    }

    /// The family for this run, once it has found no fault in the rows.
    pub(super) fn set_up<F: ModelFamily>(
        self,
        settings: &F::Settings,
        table: &LabeledData,
        full_train: &Prepared,
        protocol: Protocol<'_>,
        is_auto: bool,
    ) -> Result<F> {
        let is_validated = !matches!(protocol, Protocol::Unvalidated(_));
        let time_column = self.spec.settings.valid_by_time();
        let request = FitRequest {
            preprocessor: &full_train.preprocessor,
            time_column: time_column.as_deref(),
            is_best: is_validated && self.spec.settings.preset() == Some(Preset::Best),
            time_budget: self.spec.settings.time_budget(),
            training: &full_train.training,
            rows: self.rows(table),
            is_auto,
            is_validated,
            may_refit: matches!(protocol, Protocol::HoldOut { refit: true }),
            seed: self.spec.seed(),
        };
        let family = F::new(settings, &request)?;

        // The training rows go first and alone, so that a fault is known to be in one table.
        let mut data = full_train.fit_data();
        let validation = data.validation.take();
        family.check(&data).map_err(|error| self.locate(error, table))?;
        if let Some(validation_table) = self.validation {
            data.validation = validation;
            family.check(&data).map_err(|error| self.locate(error, validation_table))?;
        }
        Ok(family)
    }

    /// Those of the whole table, of which `table` may be a sample.
    pub(crate) fn rows(self, table: &LabeledData) -> usize {
        self.large.map_or(table.data.rows(), |large| large.rows)
    }

    /// A remark that counts some of the training table's rows, made true of a sample too.
    pub(crate) fn of_rows(self, remark: String) -> String {
        if self.large.is_some() { format!("in the sample, {remark}") } else { remark }
    }

    /// Names the file and column of an `error` about a row of `table`. A model knows its features
    /// by name, so one that names no column is about the target.
    pub(crate) fn locate(self, mut error: Error, table: &LabeledData) -> Error {
        if error.row().is_none() || error.file().is_some() {
            return error;
        }
        if error.column().is_none() {
            error = error.in_column(&self.spec.target);
        }
        table.data.locate(error)
    }
}
