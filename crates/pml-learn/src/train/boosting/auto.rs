//! The preset `auto`: try the recipe's boosters on held-out rows, weigh them, and train them again
//! on all rows as one forest.

use super::recipe::Recipe;
use super::wild::{self, Wild};
use super::{Boosting, blend, in_table, options, predict};
use crate::PipelineTrainer;
use crate::pipeline::boxed;
use crate::train::hold_out::{HOLD_OUT, LEAST_ROWS, is_too_small};
use crate::train::problem::{Prepared, Problem, Rows};
use crate::train::trained::{HeldOut, Trained};
use crate::train::{Summary, json};
use pml_frame::internal::with_roles_of;
use pml_frame::{Preprocessor, SplitBy};
use pml_gbdt::{Forest, GbdtSettings, internal};
use pml_model::{Control, Error, ErrorKind, Monitor, Progress, Result, TrainingData};
use pml_tensor::internal::parallel;
use pml_tensor::threads;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Rows to measure on, and the transformers of the others.
struct Fold {
    preprocessor: Preprocessor,
    validation: TrainingData,
    /// The rows measured on, as they were given.
    truth: Rows,
    /// The indices of the rows to train on, or none if that is all of them.
    taken: Vec<usize>,
}

struct Auto<'a> {
    boosting: &'a Boosting,
    problem: &'a Problem,
    monitor: &'a Monitor,
    wild: Option<Wild>,
}

pub(super) fn train(
    trainer: &PipelineTrainer,
    problem: &Problem,
    table: Rows,
    validation: Option<&Rows>,
) -> Result<Trained> {
    let boosting = &trainer.boosting;
    let rows = &table;
    let auto = Auto {
        boosting,
        problem,
        monitor: &trainer.monitor,
        wild: Wild::harmful(boosting, problem, rows)?,
    };
    let whole = auto.prepare(rows, validation, &options(problem))?;
    let mut summary = whole.summary(problem, rows);
    summary.warnings.extend(
        auto.wild.as_ref().map(Wild::clipping_warning).or_else(|| wild::warning(boosting, rows)),
    );
    if validation.is_none() && is_too_small(problem, rows) {
        return auto.without_holding_out(whole, summary);
    }

    let refit = validation.is_none() && problem.settings.refit() != Some(false);
    // A fault in the target must be reported with its row in the table, not in a part of it.
    let judge = boosting.trainer(
        boosting.settings.clone(),
        problem,
        whole.fitted.preprocessor(),
        Monitor::default(),
    )?;
    judge.clone().with_validation(whole.training.clone()).check(&whole.training)?;
    let recipe = Recipe::new(&boosting.settings, &whole.training, problem.seed(), refit);
    let (folds, source) = match validation.zip(whole.validation.clone()) {
        Some((truth, validation)) => {
            let preprocessor = whole.fitted.preprocessor().clone();
            let training = whole.training.clone();
            let fold = Fold { preprocessor, validation, truth: truth.clone(), taken: Vec::new() };
            (vec![(training, fold)], HeldOut::GIVEN.into())
        }
        None => auto.folds(rows, &whole, if refit { recipe.folds } else { 1 })?,
    };
    // Only boosters are left holding the table and its copies, which they free once binned.
    drop(table);
    let preprocessor = whole.fitted.into_preprocessor();
    let training = whole.training;
    let (trainings, folds): (Vec<_>, Vec<_>) = folds.into_iter().unzip();
    let jobs = recipe.members.iter().flat_map(|member| {
        trainings.iter().zip(&folds).map(|(training, fold)| Job {
            settings: member.settings.clone(),
            preprocessor: &fold.preprocessor,
            training: training.clone(),
            validation: Some(&fold.validation),
            taken: &fold.taken,
        })
    });
    let jobs = jobs.collect();
    drop(trainings);
    let trials = auto.fit_all("trying trees on held-out rows", jobs)?;
    let trials: Vec<&[Forest]> = trials.chunks(folds.len()).collect();
    let weights = blend::weights(
        &judge,
        &trials,
        &folds.iter().map(|fold| &fold.validation).collect::<Vec<_>>(),
    )?;
    let chosen: Vec<usize> = (0..trials.len()).filter(|&member| weights[member] > 0.0).collect();
    let blend = |forests: Vec<&Forest>| {
        internal::blend(
            &chosen.iter().map(|&member| weights[member]).zip(forests).collect::<Vec<_>>(),
        )
    };
    let scored = (0..folds.len())
        .map(|fold| blend(chosen.iter().map(|&member| &trials[member][fold]).collect()));
    let mut scored: Vec<Forest> = scored.collect::<Result<_>>()?;
    let held_out = held_out(&folds, &scored, source, refit)?;

    let (preprocessor, parts, forest) = if refit {
        let jobs = chosen.iter().map(|&member| Job {
            settings: recipe.for_refit(trials[member]),
            preprocessor: &preprocessor,
            training: training.clone(),
            validation: None,
            taken: &[],
        });
        let jobs = jobs.collect();
        drop(training);
        let parts = auto.fit_all("training on all rows", jobs)?;
        let forest =
            internal::with_history(blend(parts.iter().collect())?, scored[0].history().clone());
        (preprocessor, parts, forest)
    } else {
        let parts = chosen.iter().map(|&member| trials[member][0].clone()).collect();
        (folds[0].preprocessor.clone(), parts, scored.swap_remove(0))
    };

    let heaviest = (0..chosen.len())
        .rev()
        .max_by(|&a, &b| weights[chosen[a]].total_cmp(&weights[chosen[b]]))
        .unwrap_or(0);
    boosting.describe(&parts[heaviest], &mut summary);
    summary.settings.insert("refit".into(), refit.into());
    summary
        .settings
        .insert("seed".into(), boosting.settings.seed().unwrap_or(problem.seed()).into());
    let mut described = Vec::new();
    for (&member, part) in chosen.iter().zip(&parts) {
        let history = part.history();
        let share = 100.0 * weights[member];
        let rate = history.settings().learning_rate().unwrap_or_default();
        summary.choices.push(format!(
            "{share:.0}% {}: {} rounds at rate {rate}",
            recipe.members[member].name,
            history.rounds()
        ));
        let mut settings = json::fields(history.settings());
        settings.insert("share".into(), weights[member].into());
        described.push(settings);
    }
    if described.len() > 1 {
        summary.settings.insert("blend".into(), described.into());
    }
    Ok(Trained { preprocessor, estimator: boxed(forest)?, summary, held_out: Some(held_out) })
}

fn held_out(
    folds: &[Fold],
    forests: &[Forest],
    source: String,
    before_refit: bool,
) -> Result<HeldOut> {
    let predicted =
        folds.iter().zip(forests).map(|(fold, forest)| predict(forest, &fold.validation));
    let predicted = predicted.collect::<Result<Vec<_>>>()?.concat();
    Ok(HeldOut {
        rows: folds.iter().map(|fold| fold.truth.clone()).collect(),
        predicted,
        source,
        before_refit,
    })
}

/// One booster to train.
struct Job<'a> {
    settings: GbdtSettings,
    preprocessor: &'a Preprocessor,
    training: TrainingData,
    validation: Option<&'a TrainingData>,
    /// As in [`Fold`].
    taken: &'a [usize],
}

impl Auto<'_> {
    fn prepare(
        &self,
        training: &Rows,
        validation: Option<&Rows>,
        options: &pml_frame::FitOptions,
    ) -> Result<Prepared> {
        let tamed =
            |rows: &Rows| self.wild.as_ref().map_or(Ok(rows.clone()), |wild| wild.clip(rows));
        self.problem.prepare(
            &tamed(training)?,
            validation.map(tamed).transpose()?.as_ref(),
            options,
        )
    }

    fn without_holding_out(&self, whole: Prepared, mut summary: Summary) -> Result<Trained> {
        summary.choices.push(format!(
            "with under {LEAST_ROWS} rows none are held out, so there is no validation score"
        ));
        let preprocessor = whole.fitted.into_preprocessor();
        let trainer = self.boosting.trainer(
            self.boosting.settings.clone(),
            self.problem,
            &preprocessor,
            self.monitor.clone(),
        )?;
        self.boosting.train_once(trainer, preprocessor, whole.training, None, summary)
    }

    /// Up to `count` hold-outs that do not overlap, each after the rows to train on, and their
    /// description.
    fn folds(
        &self,
        rows: &Rows,
        whole: &Prepared,
        count: usize,
    ) -> Result<(Vec<(TrainingData, Fold)>, String)> {
        let by = self.problem.split_by();
        let seed = self.problem.seed();
        let parts = (1.0 / HOLD_OUT).round() as usize;
        let several = Some(&by).filter(|by| count > 1 && !matches!(by, SplitBy::Time(_)));
        let mut splits = match several.and_then(|by| rows.data.folds(by, parts, seed).ok()) {
            Some(splits) => splits,
            None => vec![rows.data.split(&by, HOLD_OUT, seed)?],
        };
        let options = with_roles_of(options(self.problem), whole.fitted.preprocessor());
        let is_usable = |rows: &Rows| {
            let classes = rows.class_totals().iter().filter(|&&total| total > 0.0).count();
            rows.target.class_count().is_none() || classes > 1
        };
        splits.truncate(count);
        let folds = parallel::map(true, &splits, |split| -> Result<Option<_>> {
            let training = rows.take(split.train())?;
            let truth = rows.take(split.valid())?;
            if !is_usable(&training) {
                return Ok(None);
            }
            let Prepared { fitted, training, validation } =
                self.prepare(&training, Some(&truth), &options)?;
            let preprocessor = fitted.into_preprocessor();
            let taken = split.train().to_vec();
            Ok(validation
                .map(|validation| (training, Fold { preprocessor, validation, truth, taken })))
        });
        let folds: Vec<_> =
            folds.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
        if folds.is_empty() {
            let message =
                format!("holding rows out {by} leaves one class to train on; use the preset plain");
            return Err(Error::new(ErrorKind::Data, message));
        }
        let source = if folds.len() > 1 {
            format!("held out {by} in {} folds", folds.len())
        } else {
            format!("held out {by}")
        };
        Ok((folds, source))
    }

    /// Trains the boosters side by side, reporting their rounds as one count.
    fn fit_all(&self, stage: &'static str, jobs: Vec<Job<'_>>) -> Result<Vec<Forest>> {
        let most_rounds = |job: &Job<'_>| job.settings.rounds().unwrap_or_default();
        let total = jobs.iter().map(most_rounds).sum();
        let done = Arc::new(AtomicUsize::new(0));
        let outer = self.monitor.clone();
        let counter = done.clone();
        let is_alone = jobs.len() == 1;
        let monitor = Monitor::new(move |own| {
            let all = Progress::new(stage, 1 + counter.fetch_add(1, Ordering::Relaxed), total);
            match outer.report(&all.with_score(own.score().filter(|_| is_alone))) {
                Ok(()) => Control::Continue,
                Err(_) => Control::Cancel,
            }
        });
        // With enough boosters to go round, a thread each is quicker than sharing every tree.
        let one_thread_each = jobs.len() >= 2 * threads::count();
        let forests = parallel::map(true, jobs, |job| {
            let most = most_rounds(&job);
            let patience = job.settings.patience().unwrap_or_default();
            let mut trainer = self.boosting.trainer(
                job.settings,
                self.problem,
                job.preprocessor,
                monitor.clone(),
            )?;
            if let Some(validation) = job.validation {
                trainer = trainer.with_validation(validation.clone());
            }
            let fit =
                || trainer.fit_owned(job.training).map_err(|error| in_table(error, job.taken));
            let forest = if one_thread_each { threads::with_count(1, fit)? } else { fit() }?;
            // The rounds that stopping early saved count as done.
            done.fetch_add(
                most.saturating_sub(forest.history().rounds() + patience),
                Ordering::Relaxed,
            );
            Ok(forest)
        });
        forests.into_iter().collect()
    }
}
