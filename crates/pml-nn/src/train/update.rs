//! The second half of a step: one pass that adds up the shards' gradients and applies them.

use crate::buffer::Buffer;
use crate::parameter::Layout;
use crate::shard::Shard;
use crate::{Sequential, Step, check};
use pml_model::{Error, ErrorKind, Result};
use pml_tensor::internal::parallel::{for_each_chunk, for_each_task};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The values in one task. Their summed gradients stay in the first-level cache.
const CHUNK: usize = 2048;

/// The part of one parameter that lies in a chunk.
struct ParameterRange {
    range: Range<usize>,
    rate_factor: f64,
    decay_factor: f64,
    is_statistic: bool,
}

#[repr(align(128))]
struct Chunk {
    ranges: Vec<ParameterRange>,
    state: Buffer,
    squared_norm: f64,
}

#[repr(align(64))]
struct Sums([f32; CHUNK]);

/// The optimizer's state. The locks only hand each chunk to its task, and are never contended.
pub(super) struct Updater {
    chunks: Vec<Mutex<Chunk>>,
}

/// Each parameter's product of the factors of the groups that it is in.
fn factors(layout: &Layout, groups: &[(String, f64)]) -> Result<Vec<f64>> {
    let mut factors = vec![1.0; layout.parameters.len()];
    for (group, factor) in groups {
        check::not_negative(&format!("the factor of {group:?}"), *factor)?;
        let dotted = format!(".{group}.");
        let mut is_used = false;
        for (parameter, product) in layout.parameters.iter().zip(&mut factors) {
            let name = format!(".{}.", parameter.name);
            let is_kind = !group.starts_with(|first: char| first.is_ascii_digit());
            if name.starts_with(&dotted) || (is_kind && name.ends_with(&dotted)) {
                (*product, is_used) = (*product * factor, true);
            }
        }
        if !is_used {
            let message = format!(
                "no parameter is in the group {group:?}; name one like \"2\", \"bias\" or \"2.bias\""
            );
            return Err(Error::new(ErrorKind::Setting, message));
        }
    }
    Ok(factors)
}

impl Updater {
    pub(super) fn new(model: &Sequential, layout: &Layout) -> Result<Self> {
        model.optimizer.check()?;
        model
            .most_gradient_norm
            .map(|norm| check::positive("the clipping norm", norm))
            .transpose()?;
        let rates = factors(layout, &model.rate_factors)?;
        let decays = factors(layout, &model.decay_factors)?;
        let chunk = |first: usize| {
            let ranges = layout.iter().enumerate().filter_map(|(index, (parameter, range))| {
                let range =
                    range.start.saturating_sub(first)..range.end.saturating_sub(first).min(CHUNK);
                let rate_factor = rates[index];
                let decay_factor = decays[index];
                let is_statistic = parameter.is_statistic;
                (!range.is_empty()).then_some(ParameterRange {
                    range,
                    rate_factor,
                    decay_factor,
                    is_statistic,
                })
            });
            let state = Buffer::zeros(CHUNK.min(layout.len - first) * model.optimizer.state_size());
            Mutex::new(Chunk { ranges: ranges.collect(), state, squared_norm: 0.0 })
        };
        Ok(Self { chunks: (0..layout.len).step_by(CHUNK).map(chunk).collect() })
    }

    fn chunk(&self, index: usize) -> MutexGuard<'_, Chunk> {
        self.chunks[index].lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn apply(
        &self,
        model: &Sequential,
        values: &mut [f32],
        shards: &[Shard],
        number: u64,
        rate: f64,
    ) {
        let large = shards.len() > 1 || values.len() > 1 << 16;
        let size = model.optimizer.state_size();
        let clip =
            model.most_gradient_norm.map(|most| most / (self.gradient_norm(large, shards) + 1e-6));
        for_each_chunk(large, values, CHUNK, |index, values| {
            let chunk = &mut *self.chunk(index);
            let mut sums = Sums::of(shards, index);
            for ParameterRange { range, rate_factor, decay_factor, is_statistic } in &chunk.ranges {
                let values = &mut values[range.clone()];
                let sums = &mut sums.0[range.clone()];
                if *is_statistic {
                    values
                        .iter_mut()
                        .zip(sums)
                        .for_each(|(value, sum)| *value = *sum / shards.len() as f32);
                    continue;
                }
                if let Some(clip) = clip.filter(|&clip| clip < 1.0) {
                    sums.iter_mut().for_each(|sum| *sum *= clip as f32);
                }
                let step = Step { number, rate: rate * rate_factor, decay_factor: *decay_factor };
                model.optimizer.update(
                    &step,
                    values,
                    sums,
                    &mut chunk.state[range.start * size..range.end * size],
                );
            }
        });
    }

    fn gradient_norm(&self, large: bool, shards: &[Shard]) -> f64 {
        for_each_task(large, self.chunks.len(), &|index| {
            let mut chunk = self.chunk(index);
            let sums = Sums::of(shards, index);
            let mut squares = [0.0; 8];
            for stretch in chunk.ranges.iter().filter(|stretch| !stretch.is_statistic) {
                for block in sums.0[stretch.range.clone()].chunks(squares.len()) {
                    squares
                        .iter_mut()
                        .zip(block)
                        .for_each(|(square, &sum)| *square += f64::from(sum) * f64::from(sum));
                }
            }
            chunk.squared_norm = squares.iter().sum();
        });
        (0..self.chunks.len()).map(|index| self.chunk(index).squared_norm).sum::<f64>().sqrt()
    }

    pub(super) fn state(&self) -> Vec<f32> {
        (0..self.chunks.len()).flat_map(|index| self.chunk(index).state.to_vec()).collect()
    }

    /// Takes over what [`state`](Self::state) gave, and says whether it was as long as it should be.
    pub(super) fn restore(&mut self, mut state: &[f32]) -> bool {
        for index in 0..self.chunks.len() {
            let mut chunk = self.chunk(index);
            let Some(saved) = state.split_off(..chunk.state.len()) else { return false };
            chunk.state.copy_from_slice(saved);
        }
        state.is_empty()
    }
}

impl Sums {
    #[inline(always)]
    fn of(shards: &[Shard], chunk: usize) -> Self {
        let mut all = Self([0.0; CHUNK]);
        let sums = &mut all.0;
        vectorized!(|_| for shard in shards {
            for (sum, gradient) in sums.iter_mut().zip(&shard.gradients[chunk * CHUNK..]) {
                *sum += gradient;
            }
        });
        all
    }
}
