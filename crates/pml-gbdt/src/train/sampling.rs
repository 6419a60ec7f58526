//! Row sampling (bagging): the rows that a round learns from, and their weights.

use super::CHUNK_ROWS;
use crate::math::power_of_two_above;
use fearless_simd::{Level, dispatch, prelude::*};
use pml_tensor::internal::hash::hash32;
use pml_tensor::internal::parallel;

/// Weights are alike if the largest is at most this many times the least above zero.
const ALIKE_RATIO: f32 = 4096.0;

pub(super) struct Bag {
    rows: usize,
    share: f64,
    /// The user's weights, in units of `weight_unit`.
    given: Option<Vec<f32>>,
    weight_unit: f64,
    weights_are_alike: bool,
    /// This round's weights: zero outside the bag. Empty without sampling.
    drawn: Vec<f32>,
    /// Empty for all rows.
    ids: Vec<u32>,
}

/// Weights as `f32`, whatever their size.
struct ScaledWeights {
    weights: Vec<f32>,
    /// What a weight of 1 among them counts for.
    unit: f64,
}

impl ScaledWeights {
    fn new(given: &[f64]) -> Self {
        let largest = given.iter().copied().fold(0.0, f64::max);
        let unit = power_of_two_above(largest.clamp(1e-300, 1e300));
        let weights: Vec<f32> = given.iter().map(|weight| (weight / unit) as f32).collect();
        // Weights that sum to 1, say, would drown in the L2 penalty; they are raised to a mean of
        // 1.
        let counted = weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
        let total: f64 = weights.iter().copied().map(f64::from).sum();
        Self { weights, unit: unit.min(1e40).max(counted / total) }
    }
}

impl Bag {
    /// For drawing a `share` of the rows in each round.
    pub(super) fn new(rows: usize, weights: Option<&[f64]>, share: f64) -> Self {
        let scaled = weights.map(ScaledWeights::new);
        let weight_unit = scaled.as_ref().map_or(1.0, |scaled| scaled.unit);
        let given = scaled.map(|scaled| scaled.weights);
        let drawn = vec![0.0; if share < 1.0 { rows } else { 0 }];
        let counted = || given.iter().flatten().copied().filter(|&weight| weight > 0.0);
        let min_weight = counted().fold(f32::INFINITY, f32::min);
        let weights_are_alike = counted().all(|weight| weight <= ALIKE_RATIO * min_weight);
        let ids = Vec::new();
        let mut bag = Self { rows, share, given, weight_unit, weights_are_alike, drawn, ids };
        if bag.given.is_some() {
            bag.take_all();
        }
        bag
    }

    fn take_all(&mut self) {
        let counts = |row: &u32| self.given.as_ref().is_none_or(|given| given[*row as usize] > 0.0);
        self.ids = (0..self.rows as u32).filter(counts).collect();
    }

    /// Draws the rows of a new round.
    pub(super) fn resample(&mut self, level: Level, seed: u32) {
        if self.drawn.is_empty() {
            return;
        }
        let given = self.given.as_deref();
        let limit = (self.share * f64::from(u32::MAX)) as u32;
        let tasks = self.drawn.chunks_mut(CHUNK_ROWS).zip((0..).step_by(CHUNK_ROWS));
        let parts = parallel::map(true, tasks, |(drawn, first)| {
            match given {
                Some(given) => drawn.copy_from_slice(&given[first..first + drawn.len()]),
                None => drawn.fill(1.0),
            }
            dispatch!(level, simd => sample_chunk(simd, drawn, first as u32, seed, limit))
        });
        self.ids.clear();
        parts.iter().for_each(|part| self.ids.extend_from_slice(part));
        // A draw from very few rows can come up empty.
        if self.ids.is_empty() {
            self.take_all();
            for &id in &self.ids {
                self.drawn[id as usize] =
                    self.given.as_ref().map_or(1.0, |given| given[id as usize]);
            }
        }
    }

    /// The rows with a weight above zero, in order; `None` for all.
    pub(super) fn ids(&self) -> Option<&[u32]> {
        Some(&self.ids[..]).filter(|ids| !ids.is_empty())
    }

    pub(super) fn weights(&self) -> Option<&[f32]> {
        if self.drawn.is_empty() { self.given.as_deref() } else { Some(&self.drawn) }
    }

    pub(super) fn weight_unit(&self) -> f64 {
        self.weight_unit
    }

    pub(super) fn weights_are_alike(&self) -> bool {
        self.weights_are_alike
    }
}

/// Zeroes the weights of the rows that are not drawn, and lists those that keep a weight.
#[inline(always)]
fn sample_chunk<S: Simd>(_: S, weights: &mut [f32], first: u32, seed: u32, limit: u32) -> Vec<u32> {
    for (at, weight) in weights.iter_mut().enumerate() {
        *weight = if hash32(seed, first + at as u32) <= limit { *weight } else { 0.0 };
    }
    let mut ids = vec![0; weights.len()];
    let mut kept = 0;
    for (at, &weight) in weights.iter().enumerate() {
        ids[kept] = first + at as u32;
        kept += usize::from(weight > 0.0);
    }
    ids.truncate(kept);
    ids
}
