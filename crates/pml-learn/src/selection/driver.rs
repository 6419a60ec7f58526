//! Following a plan: fit the candidates, weigh them, score their ensemble, and refit.

use super::blend::ensemble_weights;
use super::jobs::{FitSet, Jobs};
use super::out_of_fold::OutOfFold;
use super::plan::{Bagging, Fold, Plan, Trials};
use crate::families::{FitData, Member, ModelFamily, Outcome, Phase};
use crate::task::{Prepared, Truth};
use crate::{Estimator, Summary, models};
use pml_frame::Preprocessor;
use pml_model::{Monitor, Result, TrainingData};

/// What training an estimator gives.
pub(crate) struct Trained {
    pub(crate) preprocessor: Preprocessor,
    pub(crate) estimator: Box<dyn Estimator>,
    pub(crate) summary: Summary,
    pub(crate) out_of_fold: Option<OutOfFold>,
}

pub(super) struct Driver<'a, F: ModelFamily> {
    family: &'a F,
    candidates: &'a [F::Candidate],
    monitor: &'a Monitor,
    summary: Summary,
}

/// A candidate that has a part in the ensemble.
struct Selected<'a, F: ModelFamily> {
    candidate: &'a F::Candidate,
    weight: f64,
    /// Its model for each fold.
    trials: &'a [F::Model],
}

impl<'a, F: ModelFamily> Driver<'a, F> {
    pub(super) fn new(
        family: &'a F,
        candidates: &'a [F::Candidate],
        monitor: &'a Monitor,
        summary: Summary,
    ) -> Self {
        Self { family, candidates, monitor, summary }
    }

    pub(super) fn follow(self, plan: Plan) -> Result<Trained> {
        match plan {
            Plan::AllRows { full_train, outcome } => self.run_unvalidated(full_train, outcome),
            Plan::OutOfBag { full_train, truth } => self.run_out_of_bag(full_train, &truth),
            Plan::Trials(trials) => self.run_trials(trials),
            Plan::Bagging(bagging) => self.run_bagging(bagging),
        }
    }

    fn run_unvalidated(self, full_train: Prepared, outcome: Outcome) -> Result<Trained> {
        let (preprocessor, models) = self.fit_on_all_rows(self.candidates, full_train)?;
        let members = equal_members(self.candidates, &models);
        let estimator = self.family.combine(&members, None)?;
        let summary = self.describe(&members, outcome);
        Ok(Trained { preprocessor, estimator, summary, out_of_fold: None })
    }

    fn run_out_of_bag(self, full_train: Prepared, truth: &Truth) -> Result<Trained> {
        let (preprocessor, models) = self.fit_on_all_rows(self.candidates, full_train)?;
        let predicted = F::out_of_bag(&models[0]).chunks(truth.target.output_kind().width());
        let (rows, predicted): (Vec<usize>, Vec<&[f64]>) =
            predicted.enumerate().filter(|(_, own)| !own[0].is_nan()).unzip();
        let mut out_of_fold = OutOfFold::new(
            "out of bag, each scored by the trees that did not draw it".into(),
            false,
        );
        out_of_fold.push(&truth.take(&rows)?, &predicted.concat().into())?;
        let members = equal_members(self.candidates, &models);
        let estimator = self.family.combine(&members, None)?;
        let summary = self.describe(&members, Outcome::Bagged);
        Ok(Trained {
            preprocessor,
            estimator,
            summary,
            out_of_fold: (!rows.is_empty()).then_some(out_of_fold),
        })
    }

    fn run_trials(self, trials: Trials) -> Result<Trained> {
        let Trials { mut folds, training_sets, full_train, source } = trials;
        let models = self.fit_on_folds(&folds, training_sets)?;
        let selected = self.select(&models, &folds)?;

        let mut out_of_fold = OutOfFold::new(source, full_train.is_some());
        let mut ensembles = Vec::new();
        for (at, fold) in folds.iter().enumerate() {
            let ensemble = self.family.combine(&members_of_fold(&selected, at), None)?;
            let validation = &fold.validation;
            let predicted =
                models::predict(&*ensemble, validation.samples(), validation.margins())?;
            out_of_fold.push(&fold.truth, &predicted)?;
            ensembles.push(ensemble);
        }
        let first_ensemble = ensembles.swap_remove(0);

        let trained = match full_train {
            Some(full_train) => self.refit(&selected, &*first_ensemble, full_train)?,
            None => Trained {
                preprocessor: folds.swap_remove(0).preprocessor,
                estimator: first_ensemble,
                summary: self.describe(&members_of_fold(&selected, 0), Outcome::Validated),
                out_of_fold: None,
            },
        };
        Ok(Trained { out_of_fold: Some(out_of_fold), ..trained })
    }

    fn run_bagging(self, bagging: Bagging) -> Result<Trained> {
        let Bagging { full_train, truth, splits, source } = bagging;
        let Prepared { preprocessor, training: all_rows, .. } = full_train;
        let take = |rows: &[usize]| {
            all_rows.take(rows).map_err(|error| {
                error.context("too few rows have weight to hold some out; use the preset plain")
            })
        };
        let jobs = Jobs::new(self.family, self.candidates, 1, Phase::Bagging, self.monitor);
        let models = jobs.fit_on_own(|at| {
            let split = &splits[at];
            let training = take(split.train())?;
            let validation = Some(take(split.valid())?);
            let data =
                FitData { preprocessor: &preprocessor, training, validation, all_rows: None };
            Ok(FitSet { data, source_rows: split.train() })
        })?;

        let members = equal_members(self.candidates, &models);
        let mut out_of_fold = OutOfFold::new(source, false);
        for (member, split) in members.iter().zip(&splits) {
            let alone = self.family.combine(&[Member { weight: 1.0, ..*member }], None)?;
            let validation = take(split.valid())?;
            let predicted = models::predict(&*alone, validation.samples(), validation.margins())?;
            out_of_fold.push(&truth.take(split.valid())?, &predicted)?;
        }
        let estimator = self.family.combine(&members, None)?;
        let summary = self.describe(&members, Outcome::Bagged);
        Ok(Trained { preprocessor, estimator, summary, out_of_fold: Some(out_of_fold) })
    }

    fn fit_on_folds(
        &self,
        folds: &[Fold],
        training_sets: Vec<TrainingData>,
    ) -> Result<Vec<F::Model>> {
        let sets = folds.iter().zip(training_sets).map(|(fold, training)| {
            let validation = Some(fold.validation.clone());
            let all_rows = fold.all_rows.clone();
            let data = FitData { preprocessor: &fold.preprocessor, training, validation, all_rows };
            FitSet { data, source_rows: &fold.source_rows }
        });
        let jobs = Jobs::new(self.family, self.candidates, folds.len(), Phase::Trial, self.monitor);
        jobs.fit_on_all(sets.collect())
    }

    fn fit_on_all_rows(
        &self,
        candidates: &[F::Candidate],
        full_train: Prepared,
    ) -> Result<(Preprocessor, Vec<F::Model>)> {
        let Prepared { preprocessor, training, all_rows, .. } = full_train;
        let data = FitData { preprocessor: &preprocessor, training, validation: None, all_rows };
        let jobs = Jobs::new(self.family, candidates, 1, Phase::AllRows, self.monitor);
        let models = jobs.fit_on_all(vec![FitSet { data, source_rows: &[] }])?;
        Ok((preprocessor, models))
    }

    /// The candidates that get a weight, given each one's `models` for all `folds`.
    fn select<'m>(&self, models: &'m [F::Model], folds: &[Fold]) -> Result<Vec<Selected<'m, F>>>
    where
        'a: 'm,
    {
        let trials: Vec<&[F::Model]> = models.chunks(folds.len()).collect();
        let validation_sets: Vec<&TrainingData> =
            folds.iter().map(|fold| &fold.validation).collect();
        let weights = ensemble_weights(self.family.blend_loss(), &trials, &validation_sets)?;
        let weighted = self.candidates.iter().zip(trials).zip(weights);
        let all =
            weighted.map(|((candidate, trials), weight)| Selected { candidate, weight, trials });
        Ok(all.filter(|selected| selected.weight > 0.0).collect())
    }

    /// Trains the `selected` candidates again, on all rows. `trial` is their scored ensemble.
    fn refit(
        self,
        selected: &[Selected<'_, F>],
        trial: &dyn Estimator,
        full_train: Prepared,
    ) -> Result<Trained> {
        let candidates: Vec<F::Candidate> = selected
            .iter()
            .map(|selected| self.family.refit_candidate(selected.candidate, selected.trials))
            .collect();
        let (preprocessor, models) = self.fit_on_all_rows(&candidates, full_train)?;
        let mut members = equal_members(&candidates, &models);
        for (member, selected) in members.iter_mut().zip(selected) {
            member.weight = selected.weight;
        }
        let estimator = self.family.combine(&members, Some(trial))?;
        let summary = self.describe(&members, Outcome::Refitted);
        Ok(Trained { preprocessor, estimator, summary, out_of_fold: None })
    }

    fn describe(mut self, members: &[Member<'_, F>], outcome: Outcome) -> Summary {
        self.family.describe(members, outcome, &mut self.summary);
        self.summary
    }
}

fn equal_members<'a, F: ModelFamily>(
    candidates: &'a [F::Candidate],
    models: &'a [F::Model],
) -> Vec<Member<'a, F>> {
    let weight = 1.0 / candidates.len() as f64;
    candidates
        .iter()
        .zip(models)
        .map(|(candidate, model)| Member { candidate, model, weight })
        .collect()
}

fn members_of_fold<'a, F: ModelFamily>(
    selected: &[Selected<'a, F>],
    fold: usize,
) -> Vec<Member<'a, F>> {
    let member = |selected: &Selected<'a, F>| Member {
        candidate: selected.candidate,
        model: &selected.trials[fold],
        weight: selected.weight,
    };
    selected.iter().map(member).collect()
}
