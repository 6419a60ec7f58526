//! Single trees from gradients that the caller works out.

use super::booster::Booster;
use super::data::BinnedTrainingData;
use super::inputs::with_threads_for;
use super::scores::{RunScores, Scores};
use crate::forest::Forest;
use crate::grow::RunContext;
use crate::labels::{Labels, OwnedLabels};
use crate::model::{Ensemble, History, Link};
use crate::objective::{Objective, choose_loss};
use crate::settings::{GbdtSettings, ResolvedSettings};
use pml_model::internal::Declared;
use pml_model::{Error, ErrorKind, Result, Samples, Target, TrainingData};
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::simd::level;
use std::sync::Arc;

const SETTINGS_OF_A_RUN: [&str; 7] =
    ["rounds", "max_trees", "patience", "min_improvement", "metric", "time_budget", "objective"];

/// Grows one tree at a time, for a boosting loop of your own. The rows are binned once.
///
/// ```
/// use pml_gbdt::{GbdtSettings, Samples, TreeLearner};
///
/// let samples = Samples::from_rows(&[1.0, 2.0, 3.0, 4.0], 1)?;
/// let settings = GbdtSettings::new().with_learning_rate(1.0).with_l2(0.0);
/// let mut learner = TreeLearner::new(samples, &settings)?;
/// let tree = learner.grow(&[-2.0, -2.0, 6.0, 6.0], &[2.0; 4])?;
/// assert_eq!(tree.predict(&Samples::from_rows(&[0.0, 9.0], 1)?)?.to_vec::<f64>()?, [1.0, -3.0]);
/// # Ok::<(), pml_gbdt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TreeLearner {
    data: BinnedTrainingData,
    settings: GbdtSettings,
    trees_grown: u64,
}

/// A round's loss reads a target and a score for each row. Here they hold its hessian and gradient.
struct GivenDerivatives;

impl Objective for GivenDerivatives {
    fn loss(&self, _: f64, _: f64) -> f64 {
        0.0
    }

    fn gradient(&self, _: f64, score: f64) -> f64 {
        score
    }

    fn hessian(&self, target: f64, _: f64) -> f64 {
        target
    }
}

impl TreeLearner {
    /// Bins `samples`. Of the `settings`, those that shape a tree apply.
    ///
    /// # Errors
    /// If a setting is invalid or is about rounds or the loss, or on an invalid category code.
    pub fn new(samples: Samples, settings: &GbdtSettings) -> Result<Self> {
        let given = settings.given();
        if let Some(name) = SETTINGS_OF_A_RUN.into_iter().find(|name| given.contains(name)) {
            return Err(Error::new(
                ErrorKind::Setting,
                format!("{name} has no effect on one tree"),
            ));
        }
        let no_target = Target::numbers(vec![0.0; samples.rows()])?;
        let data = BinnedTrainingData::new(TrainingData::new(samples, no_target)?, None, settings)?;
        Ok(Self { data, settings: settings.clone(), trees_grown: 0 })
    }

    /// A forest of one tree, whose leaves hold `-learning_rate * Σ gradient / (Σ hessian + l2)`.
    /// Each call draws other samples of rows and features, as each round of boosting does.
    ///
    /// # Errors
    /// Unless each row has a finite gradient, and a finite hessian that is not negative.
    pub fn grow(&mut self, gradients: &[f64], hessians: &[f64]) -> Result<Forest> {
        let rows = self.data.labels.view().rows();
        check_derivatives("gradient", gradients, rows, f32::MIN)?;
        check_derivatives("hessian", hessians, rows, 0.0)?;
        let target = Target::numbers(hessians.to_vec())?;
        let labels = Labels { target: &target, weights: None, margins: Some(gradients) };
        let scores = RunScores { training: Scores::constant(&[0.0], labels)?, validation: None };
        let objective: Arc<dyn Objective> = Arc::new(GivenDerivatives);
        let loss = choose_loss(&self.settings, Some(&objective), labels)?;
        let data = BinnedTrainingData {
            labels: Arc::new(OwnedLabels::plain(target)),
            ..self.data.clone()
        };

        let settings = ResolvedSettings::new(&self.settings, rows);
        let key = mix(settings.seed, self.trees_grown);
        let trees = with_threads_for(data.inputs().cells, || {
            let unconstrained = vec![0; data.dataset.mappers.len()];
            let run = RunContext::new(level(), &settings, &data.dataset, unconstrained);
            Booster::new(&run, &*loss, &data, scores)?.round(key)
        })?;
        self.trees_grown += 1;
        let trees = trees.into_iter().map(|tree| tree.finish(&data.dataset.mappers)).collect();
        let ensemble =
            Ensemble::new(data.dataset.features(), false, Link::Identity, vec![0.0], trees)?;
        Ok(Forest::new(ensemble, History::default()))
    }
}

/// Boosting keeps derivatives as `f32`.
fn check_derivatives(name: &str, values: &[f64], rows: usize, least: f32) -> Result<()> {
    if values.len() != rows {
        let message = format!("{} {name}s for {rows} rows", values.len());
        return Err(Error::new(ErrorKind::Shape, message));
    }
    let allowed = f64::from(least)..=f64::from(f32::MAX);
    let Some(row) = values.iter().position(|value| !allowed.contains(value)) else { return Ok(()) };
    let message =
        format!("the {name} is {:?}, but must be from {least:e} to {:e}", values[row], f32::MAX);
    Err(Error::new(ErrorKind::Data, message).at_row(row as u64 + 1))
}
