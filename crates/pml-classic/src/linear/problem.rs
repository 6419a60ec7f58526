//! The objective over all training rows, whether they are in memory, or spooled on any number of ranks.

use super::design::Design;
use super::gram::{Gram, MAX_COLUMNS};
use super::loss::Loss;
use super::moments::TableMoments;
use super::normal_equations::NormalEquations;
use super::objective::{Objective, Point};
use crate::kernels::add_multiple;
use pml_model::internal::Spool;
use pml_model::{Result, TrainingData};

pub(super) struct Problem<'a> {
    /// Of spooled rows, it has only a sample, but the columns of all.
    pub(super) objective: Objective<'a>,
    /// That of the columns, unless they are too many.
    pub(super) covariance: Option<Gram>,
    normal_equations: Option<NormalEquations>,
    spooled: Option<Spooled<'a>>,
}

struct Spooled<'a> {
    spool: &'a Spool,
    moments: TableMoments,
    loss: Loss,
    standardize: bool,
}

impl<'a> Problem<'a> {
    /// The normal equations square the condition number, so only a fit that `is_penalised` trusts them alone.
    pub(super) fn new(
        data: &'a TrainingData,
        loss: Loss,
        standardize: bool,
        is_penalised: bool,
    ) -> Result<Self> {
        let targets = data.target().values();
        let mut design = Design::new(data, standardize)?;
        let has_gram = Gram::suits(&design);
        let normal_equations = (has_gram && is_penalised && loss == Loss::Squared)
            .then(|| NormalEquations::new(&mut design, targets));
        let covariance = match &normal_equations {
            Some(equations) => Some(equations.covariance()),
            None => has_gram.then(|| Gram::covariance(&design)),
        };
        let objective = Objective::new(design, loss, targets);
        Ok(Self { objective, covariance, normal_equations, spooled: None })
    }

    pub(super) fn of_spool(
        spool: &'a Spool,
        sample: &'a TrainingData,
        loss: Loss,
        standardize: bool,
    ) -> Result<Self> {
        let moments = TableMoments::of(spool, sample.samples())?;
        let spooled = Spooled { spool, moments, loss, standardize };
        let objective = spooled.objective(sample)?;
        let covariance = (objective.design.columns.len() <= MAX_COLUMNS)
            .then(|| spooled.gram(objective.width(), |window| Gram::covariance(&window.design)));
        Ok(Self {
            objective,
            covariance: covariance.transpose()?,
            normal_equations: None,
            spooled: Some(spooled),
        })
    }

    /// Whether each result takes a pass and an exchange, which must come one at a time.
    pub(super) fn is_spooled(&self) -> bool {
        self.spooled.is_some()
    }

    pub(super) fn evaluate(&self, parameters: Vec<f64>) -> Result<Point> {
        if let Some(equations) = &self.normal_equations {
            return Ok(equations.evaluate(parameters));
        }
        let Some(spooled) = &self.spooled else { return Ok(self.objective.evaluate(parameters)) };
        let len = parameters.len();
        let mut sums = spooled.sum(len + 2, |window| {
            let Point { mut gradient, loss, curvature, .. } = window.evaluate(parameters.clone());
            gradient.extend([loss, curvature]);
            gradient
        })?;
        let (loss, curvature) = (sums[len], sums[len + 1]);
        sums.truncate(len);
        Ok(Point { parameters, loss, gradient: sums, curvature, hessians: Vec::new() })
    }

    /// That of one `output`, as a matrix.
    pub(super) fn hessian(&self, point: &Point, output: usize) -> Result<Gram> {
        let Some(spooled) = &self.spooled else { return Ok(self.objective.hessian(point, output)) };
        spooled.gram(self.objective.width(), |window| {
            window.hessian(&window.evaluate(point.parameters.clone()), output)
        })
    }
}

impl Spooled<'_> {
    fn objective<'w>(&self, window: &'w TrainingData) -> Result<Objective<'w>> {
        let design = Design::of_window(window, &self.moments, self.standardize)?;
        Ok(Objective::new(design, self.loss, window.target().values()))
    }

    /// The sum over all ranks' windows of the `len` values that `part` gives for each.
    fn sum(&self, len: usize, part: impl Fn(&Objective<'_>) -> Vec<f64>) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; len];
        self.spool.for_each(|window| {
            add_multiple(&mut sums, &part(&self.objective(window)?), 1.0);
            Ok(())
        })?;
        self.spool.ranks().add_up(&sums)
    }

    fn gram(&self, size: usize, part: impl Fn(&Objective<'_>) -> Gram) -> Result<Gram> {
        Ok(Gram { size, values: self.sum(size * size, |window| part(window).values)? })
    }
}
