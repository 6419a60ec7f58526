//! Learning a linear map under which near rows have like targets: neighbourhood components analysis
//! (Goldberger, Roweis, Hinton and Salakhutdinov, 2004).
//!
//! A row's target is guessed from the others', weighted by `exp(-distance)`, and Adam lowers the loss of
//! that guess. Only the nearest rows count, so a step costs one search.

use super::nearest::Nearest;
use super::projection::Projection;
use super::scan::Scan;
use crate::kernels::add_multiple;
use pml_model::internal::{TimeLimit, Weights};
use pml_model::{Monitor, Progress, Result};
use pml_tensor::Rng;
use pml_tensor::internal::simd::level;

/// The steps of Adam.
pub const METRIC_STEPS: usize = 100;
const MAX_COMPONENTS: usize = 32;
const MAX_ROWS: usize = 16_000;
const MAX_BATCH_ROWS: usize = 128;
/// A small table is passed at most this often, lest the map fit its noise.
const MAX_EPOCHS: usize = 4;
const NEIGHBORS: usize = 24;
/// The map is a scale for each feature times a matrix, since the scales must move by orders of magnitude.
const FIRST_LOG_SCALE: f64 = 1.5;
const SCALE_RATE: f64 = 0.2;
const MIXING_RATE: f64 = 0.8;
/// Added to the probability of a row's own class, so that a mislabelled row does not decide a step.
const PROBABILITY_FLOOR: f64 = 0.01;

/// Training rows, in a random order.
pub(super) struct Rows<'a> {
    pub(super) points: &'a [f32],
    pub(super) targets: &'a [f64],
    pub(super) weights: Weights<'a>,
    pub(super) has_classes: bool,
}

pub(super) fn learn(
    all: &Rows<'_>,
    monitor: &Monitor,
    time_limit: TimeLimit,
) -> Result<Projection> {
    let features = all.points.len() / all.targets.len();
    let components = features.min(MAX_COMPONENTS);
    let count = all.targets.len().min(MAX_ROWS);
    let (points, spreads) = centred(&all.points[..count * features], features);
    let targets = at_most_one(&all.targets[..count]);
    let rows = Rows { points: &points, targets: &targets, ..*all };
    let batch_rows = (MAX_EPOCHS * count).div_ceil(METRIC_STEPS).min(MAX_BATCH_ROWS);

    let mut mixing = Adam::new(first_mixing(features, components));
    let mut log_scales = Adam::new(vec![FIRST_LOG_SCALE; features]);
    for step in 0..METRIC_STEPS {
        monitor.report(&Progress::new("learning a metric", step + 1, METRIC_STEPS))?;
        let done = time_limit.used().max(step as f64 / METRIC_STEPS as f64);
        if done >= 1.0 {
            break;
        }
        let scales = Vec::from_iter(log_scales.values.iter().map(|&log| libm::exp(log)));
        let map = Projection::new(mixing.values.clone(), components).scaled(&scales);
        let batch = Vec::from_iter((0..batch_rows).map(|at| (step * batch_rows + at) % count));
        let gradient = rows.gradient(&map, &batch);

        let by_log_scale = gradient.factors().zip(map.factors()).map(|(slopes, factors)| {
            slopes.iter().zip(factors).map(|(slope, factor)| slope * factor).sum::<f64>()
        });
        log_scales.step(by_log_scale, SCALE_RATE * (1.0 - done));
        let by_mixing = gradient.scaled(&scales);
        let rate = MIXING_RATE / features as f64 * (1.0 - done);
        mixing.step(by_mixing.factors().flatten().copied(), rate);
    }
    let scales = log_scales.values.iter().zip(spreads).map(|(&log, own)| libm::exp(log) / own);
    Ok(Projection::new(mixing.values, components).scaled(&Vec::from_iter(scales)).bounded())
}

/// Row-major `points` less their means, with what each feature was divided by: its standard deviation,
/// if that is above 1.
fn centred(points: &[f32], features: usize) -> (Vec<f32>, Vec<f64>) {
    let rows = (points.len() / features) as f64;
    let mut moved = points.to_vec();
    let mut spreads = Vec::new();
    for feature in 0..features {
        let values = || points[feature..].iter().step_by(features).map(|&value| f64::from(value));
        let mean = values().sum::<f64>() / rows;
        let variance = values().map(|value| (value - mean) * (value - mean)).sum::<f64>() / rows;
        let spread = variance.sqrt().max(1.0);
        for (cell, value) in moved[feature..].iter_mut().step_by(features).zip(values()) {
            *cell = ((value - mean) / spread) as f32;
        }
        spreads.push(spread);
    }
    (moved, spreads)
}

/// `targets` in a unit in which the squares of the gradients neither overflow nor vanish.
fn at_most_one(targets: &[f64]) -> Vec<f64> {
    let largest = targets.iter().fold(f64::MIN_POSITIVE, |most, target| most.max(target.abs()));
    targets.iter().map(|target| target / largest).collect()
}

/// The identity, or a random projection, which nearly keeps the distances too.
fn first_mixing(features: usize, components: usize) -> Vec<f64> {
    let mut rng = Rng::new(0);
    let factor = |at: usize| match components == features {
        true => f64::from(at / components == at % components),
        false => rng.normal() / (components as f64).sqrt(),
    };
    (0..features * components).map(factor).collect()
}

impl Rows<'_> {
    /// The gradient of the loss of the rows in `batch` by each factor of `map`.
    fn gradient(&self, map: &Projection, batch: &[usize]) -> Projection {
        let width = map.components();
        let mapped = map.apply_to_points(self.points);
        let point = |row: usize| mapped[row * width..][..width].iter().map(|&own| f64::from(own));
        let queries = Vec::from_iter(batch.iter().flat_map(|&row| point(row)));
        let mut nearest = Vec::from_iter(batch.iter().map(|_| Nearest::new(NEIGHBORS + 1)));
        Scan::new(&mapped, width).search(level(), &mapped, &queries, &mut nearest);

        let mut by_point = vec![0.0; mapped.len()];
        let mut direction = Vec::new();
        for (&row, nearest) in batch.iter().zip(&nearest) {
            let others =
                nearest.found.iter().map(|&(square, other)| (square.sqrt(), other as usize));
            let others = Vec::from_iter(others.filter(|&(_, other)| other != row));
            for (&(distance, other), slope) in others.iter().zip(self.slopes(row, &others)) {
                if distance == 0.0 {
                    continue;
                }
                direction.clear();
                direction.extend(point(row).zip(point(other)).map(|(own, other)| own - other));
                add_multiple(&mut by_point[row * width..], &direction, slope / distance);
                add_multiple(&mut by_point[other * width..], &direction, -slope / distance);
            }
        }
        Projection::sum_of_products(self.points, &by_point, width)
    }

    /// The slope of the loss of `row` by its distance from each of the `others`, the nearest first.
    /// That loss is half the squared error, or the log loss.
    fn slopes(&self, row: usize, others: &[(f64, usize)]) -> Vec<f64> {
        let nearness = |&(distance, other): &(f64, usize)| {
            self.weights.of(other) * libm::exp(others[0].0 - distance)
        };
        let mut shares = Vec::from_iter(others.iter().map(nearness));
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        let target = self.targets[row];
        let votes = others.iter().map(|&(_, other)| match self.has_classes {
            true => f64::from(self.targets[other] == target),
            false => self.targets[other],
        });
        let guess: f64 = votes.clone().zip(&shares).map(|(vote, share)| vote * share).sum();
        let by_guess =
            if self.has_classes { -1.0 / (guess + PROBABILITY_FLOOR) } else { guess - target };
        let weighted = self.weights.of(row) * by_guess;
        votes.zip(shares).map(|(vote, share)| weighted * share * (guess - vote)).collect()
    }
}

/// Parameters with the running moments of their gradients.
struct Adam {
    values: Vec<f64>,
    moments: Vec<[f64; 2]>,
    /// What each moment has been weighted by in all, which corrects its start from 0.
    weights: [f64; 2],
}

impl Adam {
    const UPDATE_SHARES: [f64; 2] = [0.2, 0.01];

    fn new(values: Vec<f64>) -> Self {
        Self { moments: vec![[0.0; 2]; values.len()], values, weights: [0.0; 2] }
    }

    fn step(&mut self, gradient: impl Iterator<Item = f64>, rate: f64) {
        let update = |moments: &mut [f64; 2], slope: f64| {
            moments[0] += Self::UPDATE_SHARES[0] * (slope - moments[0]);
            moments[1] += Self::UPDATE_SHARES[1] * (slope * slope - moments[1]);
        };
        update(&mut self.weights, 1.0);
        for ((value, moments), slope) in self.values.iter_mut().zip(&mut self.moments).zip(gradient)
        {
            update(moments, slope);
            if moments[1].is_normal() {
                let mean = moments[0] / self.weights[0];
                *value -= rate * mean / (moments[1] / self.weights[1]).sqrt();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The loss of the first row, from all the others.
    fn plain_loss(rows: &Rows<'_>, map: &Projection) -> f64 {
        let features = map.features();
        let mapped =
            Vec::from_iter(rows.points.chunks(features).map(|point| {
                map.apply(&Vec::from_iter(point.iter().map(|&value| f64::from(value))))
            }));
        let (mut sum, mut total) = (0.0, 0.0);
        for (other, point) in mapped.iter().enumerate().skip(1) {
            let square: f64 = point.iter().zip(&mapped[0]).map(|(a, b)| (a - b) * (a - b)).sum();
            let weight = rows.weights.of(other) * libm::exp(-square.sqrt());
            let target = rows.targets[other];
            sum += weight
                * if rows.has_classes { f64::from(target == rows.targets[0]) } else { target };
            total += weight;
        }
        let error = sum / total - rows.targets[0];
        let log_loss = -libm::log(sum / total + PROBABILITY_FLOOR);
        rows.weights.of(0) * if rows.has_classes { log_loss } else { error * error / 2.0 }
    }

    #[test]
    fn the_gradient_is_that_of_finite_differences() {
        let mut rng = Rng::new(1);
        let points = Vec::from_iter((0..12 * 3).map(|_| rng.normal() as f32));
        let targets = Vec::from_iter((0..12).map(|row| f64::from(row % 3)));
        let weights = Vec::from_iter((0..12).map(|row| 2.0 + f64::from(row % 5)));
        let factors = Vec::from_iter((0..3 * 2).map(|_| rng.normal()));
        for has_classes in [false, true] {
            let weights = Weights(Some(&weights));
            let rows = Rows { points: &points, targets: &targets, weights, has_classes };
            let gradient = rows.gradient(&Projection::new(factors.clone(), 2), &[0]);
            for (at, found) in gradient.factors().flatten().enumerate() {
                let loss_at = |change: f64| {
                    let mut moved = factors.clone();
                    moved[at] += change;
                    plain_loss(&rows, &Projection::new(moved, 2))
                };
                let expected = (loss_at(1e-6) - loss_at(-1e-6)) / 2e-6;
                assert!((found / expected - 1.0).abs() < 1e-3, "{found} is not {expected}");
            }
        }
    }
}
