//! A training run: one penalty, or a path of them.

use super::design::{Design, check_values, shares};
use super::loss::Loss;
use super::model::{LinearModel, Parts};
use super::objective::Point;
use super::problem::Problem;
use super::search::Stopping;
use super::settings::{LinearSettings, Penalty};
use super::{coordinate_descent, lbfgs};
use pml_model::internal::{Spool, TimeLimit};
use pml_model::{Error, ErrorKind, Monitor, Result, TrainingData};
use pml_tensor::threads;

/// A path ends after this many penalties in a row that are no better on the validation rows.
const PATH_PATIENCE: usize = 3;
/// A validation loss must fall by this share to count as better.
const MIN_IMPROVEMENT: f64 = 1e-5;
/// With less than this share of a constant's loss left, the classes are separated.
const SEPARATED_LOSS: f64 = 1e-4;

/// Trains linear models, with everything that is more than a setting.
#[derive(Clone, Debug)]
pub struct LinearTrainer {
    settings: LinearSettings,
    validation: Option<TrainingData>,
    monitor: Monitor,
    time_limit: TimeLimit,
}

impl LinearModel {
    /// Trains on all of `data`. [`LinearTrainer`] can choose the penalty.
    ///
    /// # Errors
    /// As [`LinearTrainer::fit`].
    #[doc(alias = "train")]
    pub fn fit(data: &TrainingData, settings: &LinearSettings) -> Result<Self> {
        LinearTrainer::new(settings.clone()).fit(data)
    }
}

impl LinearTrainer {
    /// A trainer with these settings.
    pub fn new(settings: LinearSettings) -> Self {
        Self {
            settings,
            validation: None,
            monitor: Monitor::default(),
            time_limit: TimeLimit::default(),
        }
    }

    /// Unless `l1` or `l2` is given, chooses the penalty that does best on these rows. Ever weaker ones
    /// are tried, each from the solution before.
    #[must_use]
    pub fn with_validation(mut self, validation: TrainingData) -> Self {
        self.validation = Some(validation);
        self
    }

    /// Reports after each step of the solver to `monitor`, which may cancel.
    #[must_use]
    pub fn with_monitor(mut self, monitor: Monitor) -> Self {
        self.monitor = monitor;
        self
    }

    /// Makes the checks that [`fit`](Self::fit) makes first.
    ///
    /// # Errors
    /// If a setting, a target or a feature's value does not suit the model, or the rows have margins.
    pub fn check(&self, data: &TrainingData) -> Result<()> {
        threads::try_count()?;
        self.settings.check()?;
        let loss = Loss::new(&self.settings, data.target().output_kind())?;
        check_rows(data, loss)?;
        match &self.validation {
            Some(rows) if rows.target().output_kind() != data.target().output_kind() => {
                Err(Error::new(
                    ErrorKind::Shape,
                    "the validation rows must have the training rows' classes",
                ))
            }
            Some(rows) => {
                check_rows(rows, loss).map_err(|error| error.context("in the validation rows"))
            }
            None if self.settings.l1_ratio().is_some() => Err(Error::new(
                ErrorKind::Setting,
                "l1_ratio has no effect without validation rows",
            )),
            None => Ok(()),
        }
    }

    /// Trains on either kind of target.
    ///
    /// # Errors
    /// As [`Self::check`], or if the monitor cancels.
    pub fn fit(&self, data: &TrainingData) -> Result<LinearModel> {
        self.check(data)?;
        self.solve(Solver::new(self, data, None)?)
    }

    fn solve(&self, mut solver: Solver<'_>) -> Result<LinearModel> {
        let Some(validation) = self.validation.as_ref().filter(|_| !self.settings.has_penalty())
        else {
            return solver.solve(Penalty {
                l1: self.settings.l1_or_default(),
                l2: self.settings.l2_or_default(),
            });
        };
        let mut best: Option<(f64, LinearModel)> = None;
        let mut failures = 0;
        for penalty in solver.path(self.settings.l1_ratio_or_default()) {
            let model = solver.solve(penalty)?;
            let scores = model.raw_scores(validation.samples())?.to_vec()?;
            let loss = mean_loss(&self.settings, validation, &scores)?;
            if best.as_ref().is_none_or(|(least, _)| loss < least * (1.0 - MIN_IMPROVEMENT)) {
                best = Some((loss, model));
                failures = 0;
            } else {
                failures += 1;
            }
            if failures == PATH_PATIENCE || self.time_limit.is_reached() {
                break;
            }
        }
        Ok(best.expect("a path has a penalty").1)
    }
}

/// A `trainer` that keeps the best solution that it has at the `time_limit`.
pub fn with_time_limit(trainer: LinearTrainer, time_limit: TimeLimit) -> LinearTrainer {
    LinearTrainer { time_limit, ..trainer }
}

/// [`LinearTrainer::fit`] on the rows of all ranks, of which `sample` is one with the extremes of
/// every feature and of the target.
///
/// # Errors
/// As [`LinearTrainer::fit`]; also if the spool or another rank fails.
pub fn fit_spooled(
    trainer: &LinearTrainer,
    sample: &TrainingData,
    spool: &Spool,
) -> Result<LinearModel> {
    trainer.check(sample)?;
    spool.ranks().check_alike("settings", || format!("{:?}", trainer.settings))?;
    trainer.solve(Solver::new(trainer, sample, Some(spool))?)
}

fn check_rows(data: &TrainingData, loss: Loss) -> Result<()> {
    if data.margins().is_some() {
        return Err(Error::new(ErrorKind::Setting, "a linear model takes no margins"));
    }
    if data.rows() > u32::MAX as usize {
        return Err(Error::new(
            ErrorKind::Limit,
            format!("a linear model takes up to {} rows", u32::MAX),
        ));
    }
    loss.check_targets(data.target().values())?;
    check_values(data.samples())
}

/// Half the mean deviance on `data`, for its row-major `raw_scores`.
///
/// # Errors
/// If the objective does not suit the target.
pub fn mean_loss(
    settings: &LinearSettings,
    data: &TrainingData,
    raw_scores: &[f64],
) -> Result<f64> {
    let loss = Loss::new(settings, data.target().output_kind())?;
    let mut scores = raw_scores.to_vec();
    let mut hessians = vec![0.0; loss.outputs()];
    let rows = scores.chunks_mut(loss.outputs()).zip(data.target().values()).zip(shares(data));
    let counted = rows.filter(|(_, share)| *share > 0.0);
    let term = |((scores, &target), share): ((&mut [f64], &f64), f64)| {
        share * (loss.of_row(target, scores, &mut hessians) - loss.saturated(target))
    };
    Ok(counted.map(term).sum())
}

/// Solves for one penalty after another, each from the last solution.
struct Solver<'a> {
    trainer: &'a LinearTrainer,
    data: &'a TrainingData,
    problem: Problem<'a>,
    point: Point,
    /// The loss of the best constant.
    null_loss: f64,
}

impl<'a> Solver<'a> {
    fn new(
        trainer: &'a LinearTrainer,
        data: &'a TrainingData,
        spool: Option<&'a Spool>,
    ) -> Result<Self> {
        let loss = Loss::new(&trainer.settings, data.target().output_kind())?;
        let standardize = trainer.settings.standardize_or_default();
        let is_penalised = match trainer.settings.has_penalty() {
            true => trainer.settings.l1_or_default() + trainer.settings.l2_or_default() > 0.0,
            false => trainer.validation.is_some(),
        };
        let problem = match spool {
            Some(spool) => Problem::of_spool(spool, data, loss, standardize)?,
            None => Problem::new(data, loss, standardize, is_penalised)?,
        };
        let coefficients = problem.objective.width() - 1;
        let mut parameters = Vec::new();
        for intercept in loss.intercepts(data)? {
            parameters.extend(std::iter::repeat_n(0.0, coefficients).chain([intercept]));
        }
        let point = problem.evaluate(parameters)?;
        Ok(Self { trainer, data, problem, null_loss: point.loss.max(0.0), point })
    }

    /// Penalties from one that leaves almost nothing to one that takes almost nothing.
    fn path(&self, l1_ratio: f64) -> Vec<Penalty> {
        let curvature = self.point.curvature;
        let objective = &self.problem.objective;
        let variances = objective.design.columns.iter().map(|column| column.variance);
        if l1_ratio == 0.0 {
            let strongest = curvature * variances.sum::<f64>();
            return (0..24)
                .map(|step| Penalty { l1: 0.0, l2: strongest * libm::pow(0.4, step.into()) })
                .collect();
        }
        // From this on, every coefficient is zero.
        let strongest = objective
            .coefficients(&self.point.gradient)
            .fold(0.0, |most, slope| slope.abs().max(most));
        // L2 goes by the loss's curvature and L1 by its slope, so that the target's unit does not matter.
        let strongest_l2 = curvature * (1.0 - l1_ratio) / l1_ratio;
        let shares = (0..20).map(|step| libm::pow(0.6, step.into()));
        shares.map(|share| Penalty { l1: share * strongest, l2: share * strongest_l2 }).collect()
    }

    fn solve(&mut self, penalty: Penalty) -> Result<LinearModel> {
        let settings = &self.trainer.settings;
        let stopping = Stopping {
            least_gain: settings.tolerance_or_default().powi(2) * self.null_loss,
            max_iterations: settings.max_iterations_or_default(),
            monitor: &self.trainer.monitor,
            time_limit: self.trainer.time_limit,
        };
        let minimize =
            if penalty.l1 > 0.0 { coordinate_descent::minimize } else { lbfgs::minimize };
        let has_converged = minimize(&self.problem, penalty, &mut self.point, &stopping)?;

        let mut warnings = Vec::new();
        let is_free = penalty.l1 == 0.0 && penalty.l2 == 0.0;
        if is_free
            && self.data.target().class_count().is_some()
            && self.point.loss < SEPARATED_LOSS * self.null_loss
        {
            warnings.push("the features separate the classes, so the coefficients have no limit and the probabilities are extreme; give l2".into());
        } else if !has_converged && stopping.time_limit.is_reached() {
            warnings.push("the solver had not converged in its time; raise time_budget".into());
        } else if !has_converged {
            let steps = stopping.max_iterations;
            warnings.push(format!(
                "the solver had not converged after {steps} steps; raise max_iterations or l2"
            ));
        }
        let settings = settings.clone().without_l1_ratio().with_l1(penalty.l1).with_l2(penalty.l2);
        self.model(settings, warnings)
    }

    /// The model of the current point, in the features' own units.
    fn model(&self, settings: LinearSettings, warnings: Vec<String>) -> Result<LinearModel> {
        let objective = &self.problem.objective;
        let Design { columns, means, .. } = &objective.design;
        let mut intercepts = Vec::new();
        let mut coefficients = vec![0.0; means.len() * objective.loss.outputs()];
        for (own, parameters) in coefficients
            .chunks_mut(means.len())
            .zip(self.point.parameters.chunks(columns.len() + 1))
        {
            let mut intercept = parameters[columns.len()];
            for (column, parameter) in columns.iter().zip(parameters) {
                own[column.slot] = parameter * column.scale;
                intercept -= own[column.slot] * column.mean;
            }
            intercepts.push(intercept);
        }
        LinearModel::new(Parts {
            classes: self.data.target().class_count(),
            category_counts: self.data.samples().category_counts().into(),
            intercepts,
            coefficients,
            means: means.clone(),
            settings,
            warnings,
        })
    }
}
