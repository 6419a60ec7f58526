//! Row sampling (bagging): the rows that a round learns from, and their weights.

use crate::grow::BaggedRows;
use crate::labels::RowLabels;
use crate::paging::Buffer;
use crate::placement::Placement;
use fearless_simd::{Level, dispatch, prelude::*};
use pml_model::internal::CHUNK_ROWS;
use pml_model::internal::power_of_two_above;
use pml_model::{Error, ErrorKind, Reduction, Result};
use pml_tensor::internal::hash::hash32;
use pml_tensor::internal::parallel;

/// Weights are alike if the largest is at most this many times the least above zero.
const ALIKE_RATIO: f64 = 4096.0;

pub(super) struct Bag<'a> {
    placement: &'a Placement,
    share: f64,
    given: Option<ScaledWeights>,
    /// This round's weights: zero outside the bag. Only with sampling.
    drawn: Option<Buffer<f32>>,
    /// It starts with the rows that have a weight, unless all do.
    ids: Option<Buffer<u32>>,
    /// How many rows each rank has in the bag.
    sizes: Vec<i64>,
}

/// The user's weights as `f32`, whatever their size.
struct ScaledWeights {
    weights: Buffer<f32>,
    /// What a weight of 1 among them counts for.
    unit: f64,
    are_alike: bool,
}

impl ScaledWeights {
    fn new(placement: &Placement, labels: RowLabels<'_>) -> Result<Self> {
        let chunk = |first: usize| {
            placement.touch(3);
            (first..placement.rows.min(first + CHUNK_ROWS)).map(|row| labels.training_weight(row))
        };
        let firsts = || (0..placement.rows).step_by(CHUNK_ROWS);
        let largest = parallel::map(true, firsts(), |first| [chunk(first).fold(0.0, f64::max)]);
        let largest = placement.ranks.max(&largest, 1)?[0];
        let unit = power_of_two_above(largest.clamp(1e-300, 1e300));

        let mut weights = placement.buffer(placement.rows)?;
        let tasks = weights.chunks_mut(CHUNK_ROWS).zip(firsts());
        let parts = parallel::map(true, tasks, |(scaled, first)| {
            scaled.iter_mut().zip(chunk(first)).for_each(|(to, from)| *to = (from / unit) as f32);
            let counted = || scaled.iter().copied().filter(|&weight| weight > 0.0).map(f64::from);
            let least = counted().fold(f64::INFINITY, f64::min);
            ([count_weighted(scaled) as f64, counted().sum()], [1.0 / least])
        });
        let (sums, inverses): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let sums = placement.sum(&sums, 2)?;
        let are_alike = largest / unit * placement.ranks.max(&inverses, 1)?[0] <= ALIKE_RATIO;
        // Weights that sum to 1, say, would drown in the L2 penalty; they are raised to a mean of 1.
        Ok(Self { weights, unit: unit.min(1e40).max(sums[0] / sums[1]), are_alike })
    }
}

impl<'a> Bag<'a> {
    /// For drawing a `share` of the rows in each round.
    pub(super) fn new(placement: &'a Placement, labels: RowLabels<'_>, share: f64) -> Result<Self> {
        let given = labels.are_weighted().then(|| ScaledWeights::new(placement, labels));
        let given = given.transpose()?;
        let drawn = (share < 1.0).then(|| placement.scratch(placement.rows)).transpose()?;
        let is_listed = given.is_some() || drawn.is_some();
        let ids = is_listed.then(|| placement.scratch(placement.rows)).transpose()?;
        let mut bag = Self { placement, share, given, drawn, ids, sizes: Vec::new() };
        if let (Some(given), None) = (&bag.given, &bag.drawn) {
            let counts = parallel::map(true, given.weights.chunks(CHUNK_ROWS), |weights| {
                placement.touch(1);
                count_weighted(weights)
            });
            bag.list_rows(&counts)?;
            bag.check_any_row()?;
        }
        Ok(bag)
    }

    /// Draws the rows of a new round.
    pub(super) fn resample(&mut self, level: Level, seed: u32) -> Result<()> {
        if self.drawn.is_none() {
            return Ok(());
        }
        self.draw(level, seed, self.share)?;
        // A draw from very few rows can come up empty.
        if self.rows().total == 0 {
            self.draw(level, seed, 1.0)?;
        }
        self.check_any_row()
    }

    fn draw(&mut self, level: Level, seed: u32, share: f64) -> Result<()> {
        let placement = self.placement;
        let given = self.given.as_ref().map(|given| &given.weights[..]);
        let limit = (share * f64::from(u32::MAX)) as u32;
        let drawn = self.drawn.as_deref_mut().unwrap_or_default();
        let tasks = drawn.chunks_mut(CHUNK_ROWS).zip((0..).step_by(CHUNK_ROWS));
        let counts = parallel::map(true, tasks, |(drawn, first)| {
            placement.touch(2);
            match given {
                Some(given) => drawn.copy_from_slice(&given[first..first + drawn.len()]),
                None => drawn.fill(1.0),
            }
            let first_row = (placement.first_row + first) as u32;
            dispatch!(level, simd => sample_chunk(simd, drawn, first_row, seed, limit))
        });
        self.list_rows(&counts)
    }

    /// Lists the rows that have a weight, of which each chunk has one of these `counts`.
    fn list_rows(&mut self, counts: &[usize]) -> Result<()> {
        let Self { placement, given, drawn, ids, .. } = self;
        let weights = drawn.as_deref().or(given.as_ref().map(|given| &given.weights[..]));
        let mut rest = ids.as_deref_mut().unwrap_or_default();
        let lists = counts.iter().filter_map(|&count| rest.split_off_mut(..count));
        let tasks = lists.zip(weights.unwrap_or_default().chunks(CHUNK_ROWS)).enumerate();
        parallel::for_each(true, tasks, |(chunk, (ids, weights))| {
            placement.touch(2);
            let mut kept = 0;
            for (id, &weight) in (chunk * CHUNK_ROWS..).zip(weights) {
                let Some(slot) = ids.get_mut(kept) else { break };
                *slot = id as u32;
                kept += usize::from(weight > 0.0);
            }
        });
        let ranks = &self.placement.ranks;
        self.sizes = vec![0; ranks.size()];
        self.sizes[ranks.rank()] = counts.iter().sum::<usize>() as i64;
        ranks.reduce(&mut self.sizes, Reduction::Sum)
    }

    fn check_any_row(&self) -> Result<()> {
        match self.rows().total {
            0 => Err(Error::new(ErrorKind::Data, "no row to train on has a weight")),
            _ => Ok(()),
        }
    }

    /// The rows with a weight above zero.
    pub(super) fn rows(&self) -> BaggedRows<'_> {
        let Placement { ref ranks, first_row, total_rows, .. } = *self.placement;
        let Some(ids) = &self.ids else {
            return BaggedRows { ids: None, before: first_row, total: total_rows };
        };
        let sum = |sizes: &[i64]| sizes.iter().sum::<i64>() as usize;
        BaggedRows {
            ids: Some(&ids[..self.sizes[ranks.rank()] as usize]),
            before: sum(&self.sizes[..ranks.rank()]),
            total: sum(&self.sizes),
        }
    }

    pub(super) fn weights(&self) -> Option<&[f32]> {
        self.drawn.as_deref().or(self.given.as_ref().map(|given| &given.weights[..]))
    }

    pub(super) fn weight_unit(&self) -> f64 {
        self.given.as_ref().map_or(1.0, |given| given.unit)
    }

    pub(super) fn weights_are_alike(&self) -> bool {
        self.given.as_ref().is_none_or(|given| given.are_alike)
    }
}

#[inline(always)]
fn count_weighted(weights: &[f32]) -> usize {
    weights.iter().map(|&weight| u32::from(weight > 0.0)).sum::<u32>() as usize
}

/// Zeroes the weights of the rows that are not drawn, and counts those that keep a weight.
#[inline(always)]
fn sample_chunk<S: Simd>(_: S, weights: &mut [f32], first: u32, seed: u32, limit: u32) -> usize {
    for (at, weight) in weights.iter_mut().enumerate() {
        *weight = if hash32(seed, first + at as u32) <= limit { *weight } else { 0.0 };
    }
    count_weighted(weights)
}
