//! Training the [`Stacker`] of a blend on its members' out-of-fold predictions.

use super::{Chosen, Judge};
use crate::families::{Families, ModelKind};
use crate::models::{MIN_STACKED_PROBABILITY, Stacker, forest_estimator};
use crate::selection::clock::Clock;
use crate::selection::jobs::try_map;
use pml_gbdt::{GbdtSettings, GbdtTrainer};
use pml_model::{ErrorKind, Monitor, Result, Target, TrainingData};

/// On fewer rows it would fit their noise.
const MIN_ROWS: usize = 5000;
/// Tried in turn, for as long as each lowers the cross-validated loss by this share.
const ROUNDS: [usize; 3] = [12, 30, 75];
const MIN_IMPROVEMENT: f64 = 0.0003;
/// It is given up once this share of a time budget is spent.
const DEADLINE: f64 = 1.0;

/// A stacker, with the blend's out-of-fold predictions as it would correct them.
type Stacked = (Stacker, Vec<f64>);

/// It is a booster, and knows nothing of other objectives, many classes or monotone constraints.
pub(super) fn is_allowed(families: &Families, kinds: &[ModelKind], judge: &Judge<'_>) -> bool {
    let given = families.entry(ModelKind::Gbdt).map(|family| family.settings.given());
    let target = &judge.folds.truth.target;
    kinds.contains(&ModelKind::Gbdt)
        && !judge.has_given_objective
        && !given.is_some_and(|names| names.contains(&"monotone"))
        && target.output_kind().raw_scores() == 1
        && target.values().len() >= MIN_ROWS
        && judge.folds.count() > 1
}

/// A stacker for the `blended` predictions, if one does better on rows that it has not seen and there is time for it.
pub(super) fn train(
    blended: &[f64],
    chosen: &[Chosen<'_>],
    judge: &Judge<'_>,
    clock: Clock,
) -> Result<Option<Stacked>> {
    if clock.is_past(Some(DEADLINE)) {
        return Ok(None);
    }
    let weights = chosen[0].contender.validation_weights();
    let stacking = Stacking {
        data: residuals(blended, chosen, &judge.folds.truth.target, weights.as_deref())?,
        blended,
        width: judge.folds.truth.target.output_kind().width(),
        fold_sizes: judge.folds.sizes(),
        monitor: clock.monitor(judge.run.monitor, [1, 1], Some(DEADLINE)),
        seed: judge.run.spec.seed(),
    };
    let example = &*chosen[0].trial.estimator;
    match stacking.best(|predictions| judge.loss(example, predictions, weights.as_deref())) {
        Err(error) if error.kind() == ErrorKind::Cancelled && clock.is_past(Some(DEADLINE)) => {
            Ok(None)
        }
        stacked => stacked,
    }
}

/// The stacker's features for each row, with the change of its score that one step of Newton's method asks for.
fn residuals(
    blended: &[f64],
    chosen: &[Chosen<'_>],
    truth: &Target,
    weights: Option<&[f64]>,
) -> Result<TrainingData> {
    let width = truth.output_kind().width();
    let members = Vec::from_iter(chosen.iter().map(|own| &own.trial.predictions[..]));
    let samples = Stacker::samples(blended, &members, width)?;
    let mut steps = Vec::new();
    let mut hessians = Vec::new();
    for (row, (predicted, target)) in blended.chunks(width).zip(truth.values()).enumerate() {
        let hessian = match *predicted {
            [first, second] => (first * second).max(MIN_STACKED_PROBABILITY),
            _ => 1.0,
        };
        steps.push((target - predicted[width - 1]) / hessian);
        hessians.push(hessian * weights.map_or(1.0, |weights| weights[row]));
    }
    TrainingData::new(samples, Target::numbers(steps)?)?.with_weights(hessians)
}

struct Stacking<'a> {
    /// The rows of all folds, one after the other.
    data: TrainingData,
    /// The blend's predictions for them.
    blended: &'a [f64],
    /// The values in each prediction.
    width: usize,
    fold_sizes: Vec<usize>,
    monitor: Monitor,
    seed: u64,
}

impl Stacking<'_> {
    /// The stacker with the least `loss`, unless that of none is as low.
    fn best(&self, loss: impl Fn(&[f64]) -> Result<f64>) -> Result<Option<Stacked>> {
        let mut least = loss(self.blended)?;
        let mut best = None;
        for rounds in ROUNDS {
            let predictions = self.out_of_fold(rounds)?;
            let own = loss(&predictions)?;
            if own >= least * (1.0 - MIN_IMPROVEMENT) {
                break;
            }
            least = own;
            best = Some((rounds, predictions));
        }
        let Some((rounds, predictions)) = best else { return Ok(None) };
        Ok(Some((self.fit(&self.data, rounds)?, predictions)))
    }

    /// The blend's predictions, each corrected by a stacker of the other folds.
    fn out_of_fold(&self, rounds: usize) -> Result<Vec<f64>> {
        let rows = self.data.rows();
        let width = self.width;
        let folds = try_map(0..self.fold_sizes.len(), |fold| {
            let start: usize = self.fold_sizes[..fold].iter().sum();
            let own = start..start + self.fold_sizes[fold];
            let others = Vec::from_iter((0..rows).filter(|row| !own.contains(row)));
            let stacker = self.fit(&self.data.take(&others)?, rounds)?;
            let mut predictions = self.blended[own.start * width..own.end * width].to_vec();
            let samples = self.data.samples().take(&Vec::from_iter(own))?;
            stacker.correct(&samples, &mut predictions)?;
            Ok(predictions)
        })?;
        Ok(folds.concat())
    }

    fn fit(&self, data: &TrainingData, rounds: usize) -> Result<Stacker> {
        let settings = GbdtSettings::new()
            .with_rounds(rounds)
            .with_learning_rate(0.08)
            .with_leaves(31)
            .with_min_leaf_rows(20)
            .with_l2(1.0)
            .with_column_sample(0.7)
            .with_random_thresholds(true)
            .with_seed(self.seed);
        let forest = GbdtTrainer::new(settings).with_monitor(self.monitor.clone()).fit(data)?;
        Ok(Stacker { estimator: forest_estimator(forest)?, has_classes: self.width == 2 })
    }
}
