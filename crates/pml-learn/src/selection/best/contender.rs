//! One family's part in a search.

use crate::families::{FamilyVisitor, FitContext, FitData, Member, ModelFamily, Outcome, Phase};
use crate::selection::features::Featurizer;
use crate::selection::jobs::try_map;
use crate::selection::run::Run;
use crate::selection::shared_folds::{Fold, SharedFolds};
use crate::task::{LabeledData, Prepared, data_summary};
use crate::{Estimator, Summary};
use pml_model::{Monitor, Progress, Result};
use pml_tensor::threads;

/// Neighbours score so slowly that a deadline must be checked after each thread has had this many rows.
const BATCH_ROWS: usize = 1024;

/// A candidate, fitted on every fold.
pub(super) struct Trial {
    /// Its place among its family's.
    pub(super) index: usize,
    /// The mean of the folds' models.
    pub(super) estimator: Box<dyn Estimator>,
    /// For the validation rows of all folds, each from the model that has not seen it.
    pub(super) predictions: Vec<f64>,
    /// The share by which the loss of those predictions is too low.
    pub(super) optimism: f64,
    /// What its family says of it.
    pub(super) summary: Summary,
}

/// A family with its features and folds, whatever its types.
pub(super) trait Contender {
    fn prepared(&self) -> &Prepared;

    /// The weights of the validation rows, with those of their classes.
    fn validation_weights(&self) -> Option<Vec<f64>>;

    /// What the data has to say.
    fn data_summary(&self) -> &Summary;

    /// Fits its next candidate within about `seconds`, if it has one. `best` is the index of its best so far.
    fn try_next(
        &mut self,
        best: Option<usize>,
        seconds: Option<f64>,
        monitor: &Monitor,
    ) -> Result<Option<Trial>>;

    /// Trains a candidate that was tried again, on all rows.
    fn refit(
        &self,
        index: usize,
        seconds: Option<f64>,
        monitor: &Monitor,
    ) -> Result<Box<dyn Estimator>>;
}

/// Makes the [`Contender`] of whichever family it visits, unless that leaves the table to the others.
pub(super) struct Entrant<'a, 'f> {
    pub(super) run: Run<'a>,
    pub(super) table: &'f LabeledData,
    pub(super) folds: &'f SharedFolds<'a>,
    /// Whether another has a trial already.
    pub(super) may_decline: bool,
}

struct FamilySearch<F: ModelFamily> {
    family: F,
    prepared: Prepared,
    summary: Summary,
    folds: Vec<Fold<F>>,
    /// For each candidate so far, what to train on all rows.
    refits: Vec<F::Candidate>,
}

impl FamilyVisitor for Entrant<'_, '_> {
    type Output = Option<Box<dyn Contender>>;

    fn visit<F: ModelFamily>(self, settings: &F::Settings) -> Result<Self::Output> {
        let Self { run, table, folds, may_decline } = self;
        let featurizer = Featurizer::new::<F>(run.spec, settings, table, true)?;
        let prepared = featurizer.prepare(table, run.validation)?;
        let mut summary = data_summary(run.spec, table, &prepared);
        summary.warnings.extend(featurizer.outlier_warning());
        let family: F = run.set_up(settings, table, &prepared, folds.protocol, true)?;
        if may_decline && !family.joins_search() {
            return Ok(None);
        }
        let folds = folds.datasets(&family, &prepared)?;
        Ok(Some(Box::new(FamilySearch { family, prepared, summary, folds, refits: Vec::new() })))
    }
}

impl<F: ModelFamily> FamilySearch<F> {
    /// The model of one `fold`, and its predictions for that fold's validation rows.
    fn fit_and_predict(
        &self,
        candidate: &F::Candidate,
        fold: &Fold<F>,
        context: &FitContext,
    ) -> Result<(F::Model, Vec<f64>)> {
        let model = self.family.fit(candidate, &fold.dataset, context)?;
        let alone =
            self.family.combine(&[Member { candidate, model: &model, weight: 1.0 }], None)?;
        let samples = fold.validation.samples();
        let rows = Vec::from_iter(0..samples.rows());
        let mut predictions = Vec::new();
        for batch in rows.chunks(BATCH_ROWS * threads::count()) {
            context.monitor.report(&Progress::new("scoring", batch[0], rows.len()))?;
            predictions.append(&mut alone.predict(&samples.take(batch)?)?.to_vec()?);
        }
        Ok((model, predictions))
    }
}

impl<F: ModelFamily> Contender for FamilySearch<F> {
    fn prepared(&self) -> &Prepared {
        &self.prepared
    }

    fn validation_weights(&self) -> Option<Vec<f64>> {
        let weights: Option<Vec<&[f64]>> =
            self.folds.iter().map(|fold| fold.validation.weights()).collect();
        weights.map(|weights| weights.concat())
    }

    fn data_summary(&self) -> &Summary {
        &self.summary
    }

    fn try_next(
        &mut self,
        best: Option<usize>,
        seconds: Option<f64>,
        monitor: &Monitor,
    ) -> Result<Option<Trial>> {
        let index = self.refits.len();
        let best = best.map(|best| &self.refits[best]);
        let Some(candidate) = self.family.search_candidate(index, best) else { return Ok(None) };
        let turns = self.folds.len().div_ceil(threads::count());
        let context = FitContext {
            phase: Phase::Bagging,
            monitor: monitor.clone(),
            threads_are_busy: self.folds.len() >= threads::count(),
            time_limit: seconds.map(|seconds| seconds / turns as f64),
        };
        let (models, predictions): (Vec<F::Model>, Vec<Vec<f64>>) = try_map(&self.folds, |fold| {
            let fit = || self.fit_and_predict(&candidate, fold, &context);
            // A thread that waits for its pool would start another fold, whose time would count twice.
            if context.threads_are_busy { threads::with_count(1, fit)? } else { fit() }
        })?
        .into_iter()
        .unzip();

        let weight = 1.0 / models.len() as f64;
        let members: Vec<Member<'_, F>> =
            models.iter().map(|model| Member { candidate: &candidate, model, weight }).collect();
        let estimator = self.family.combine(&members, None)?;
        let mut summary = Summary::default();
        let outcome = if members.len() > 1 { Outcome::Bagged } else { Outcome::Validated };
        self.family.describe(&members, outcome, &mut summary);
        self.refits.push(self.family.refit_candidate(&candidate, &models));
        let optimism = self.family.optimism(&models);
        Ok(Some(Trial { index, estimator, predictions: predictions.concat(), optimism, summary }))
    }

    fn refit(
        &self,
        index: usize,
        seconds: Option<f64>,
        monitor: &Monitor,
    ) -> Result<Box<dyn Estimator>> {
        let Prepared { preprocessor, training, .. } = &self.prepared;
        let dataset = self.family.dataset(FitData {
            preprocessor,
            training: training.clone(),
            validation: None,
            all_rows: None,
        })?;
        let context = FitContext {
            phase: Phase::AllRows,
            monitor: monitor.clone(),
            threads_are_busy: false,
            time_limit: seconds,
        };
        let candidate = &self.refits[index];
        let model = self.family.fit(candidate, &dataset, &context)?;
        self.family.combine(&[Member { candidate, model: &model, weight: 1.0 }], None)
    }
}
