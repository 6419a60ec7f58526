//! Fitting the scale of the residuals on two halves of the held-out rows.

use super::{SavedScale, ScaleFeatures, Scales, inputs};
use crate::models::forest_estimator;
use crate::uncertainty::HeldOut;
use pml_gbdt::{GbdtSettings, GbdtTrainer, RegressionObjective};
use pml_model::internal::weighted_mean;
use pml_model::{Result, Samples, Target, TrainingData};
use pml_tensor::Rng;

/// With fewer rows in a half, the scale would be mostly noise.
const MIN_HALF_ROWS: usize = 50;
/// If the sample has fewer of the held-out rows, they would set the bounds too loosely. The scale
/// then follows the prediction alone, which all of them have.
const MIN_SAMPLED_ROWS: usize = 1000;
const MAX_ROWS: usize = 50_000;
/// Gamma regression needs positive targets, and no row should get an interval of no width.
const MIN_ROOT: f64 = 0.02;

/// The rows that the scale learns from.
struct Rows {
    /// Their places among the held-out rows.
    places: Vec<usize>,
    /// Rows of one group stay in one half.
    groups: Option<Vec<u32>>,
    features: Vec<usize>,
    inputs: Samples,
}

impl Rows {
    fn new(held_out: &HeldOut, sample: &ScaleFeatures) -> Result<Self> {
        let predicted =
            |places: &[usize]| places.iter().map(|&at| held_out.predicted[at]).collect();
        let in_sample = |at: usize| Some((at, sample.rows.binary_search(&held_out.rows[at]).ok()?));
        let (places, sampled): (Vec<_>, Vec<_>) = held_out.weighted().filter_map(in_sample).unzip();
        let count = held_out.weighted().count();
        if places.len() < count.min(MIN_SAMPLED_ROWS) {
            let places: Vec<usize> =
                held_out.weighted().step_by(count.div_ceil(MAX_ROWS)).collect();
            let inputs = inputs(&sample.samples, &[], predicted(&places))?;
            return Ok(Self { places, groups: None, features: Vec::new(), inputs });
        }
        Ok(Self {
            groups: sample.groups.as_ref().map(|all| sampled.iter().map(|&row| all[row]).collect()),
            inputs: inputs(&sample.samples.take(&sampled)?, &sample.usable, predicted(&places))?,
            features: sample.usable.clone(),
            places,
        })
    }

    fn halves(&self, seed: u64) -> [Vec<usize>; 2] {
        let rng = Rng::new(seed);
        let mut halves = [Vec::new(), Vec::new()];
        for row in 0..self.places.len() {
            let key = self.groups.as_ref().map_or(row as u64, |groups| groups[row].into());
            halves[usize::from(rng.fork(key).uniform() < 0.5)].push(row);
        }
        halves
    }
}

/// The mean of the trees of both halves. Each row's scale comes from the half that it is not in.
pub(super) fn fit(
    held_out: &HeldOut,
    sample: &ScaleFeatures,
    seed: u64,
    seconds: Option<f64>,
) -> Result<Option<(SavedScale, Scales)>> {
    if seconds.is_some_and(|left| left <= 0.0) {
        return Ok(None);
    }
    let rows = Rows::new(held_out, sample)?;
    let halves = rows.halves(seed);
    // The square root tames the largest residuals.
    let root = |at: usize| held_out.residual(at).abs().sqrt();
    let mean = weighted_mean(rows.places.iter().map(|&at| (root(at), held_out.weight(at))));
    if halves.iter().any(|half| half.len() < MIN_HALF_ROWS) || !mean.is_normal() {
        return Ok(None);
    }
    let data_of = |half: &[usize]| {
        let places = || half.iter().map(|&row| rows.places[row]);
        let roots = Target::numbers(places().map(|at| root(at) / mean + MIN_ROOT).collect())?;
        let data = TrainingData::new(rows.inputs.take(half)?, roots)?;
        if held_out.weights.is_none() {
            return Ok(data);
        }
        let mean_weight = places().map(|at| held_out.weight(at)).sum::<f64>() / half.len() as f64;
        data.with_weights(places().map(|at| held_out.weight(at) / mean_weight).collect())
    };
    let data = [data_of(&halves[0])?, data_of(&halves[1])?];
    let mut settings = GbdtSettings::new()
        .with_objective(RegressionObjective::Gamma)
        .with_leaves(16)
        .with_learning_rate(0.1)
        .with_rounds(120)
        .with_patience(8)
        .with_min_leaf_rows(20)
        .with_node_column_sample(0.5);
    if let Some(seconds) = seconds {
        settings = settings.with_time_budget(seconds / 2.0);
    }

    let mut forests = Vec::new();
    let mut scales = Scales::new();
    for (own, other) in [(0, 1), (1, 0)] {
        let trainer = GbdtTrainer::new(settings.clone()).with_validation(data[other].clone());
        let forest = trainer.fit(&data[own])?;
        let roots: Vec<f64> = forest.predict(data[other].samples())?.to_vec()?;
        scales.extend(
            halves[other].iter().zip(roots).map(|(&row, root)| (rows.places[row], root * root)),
        );
        forests.push(forest);
    }
    let both = pml_gbdt::internal::blend(&[(0.5, &forests[0]), (0.5, &forests[1])])?;
    let features = rows.features.iter().map(|&place| place as i32).collect();
    Ok(Some((SavedScale { features, trees: forest_estimator(both)?.to_state()? }, scales)))
}
