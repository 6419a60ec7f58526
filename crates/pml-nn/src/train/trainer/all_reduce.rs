//! Data-parallel steps: each rank takes a batch of its own rows, and all apply the mean gradient.

use crate::shard::Shard;
use pml_model::Result;
use pml_model::internal::Ranks;

/// One rank's part in a step.
#[derive(Clone, Copy)]
pub(super) struct RankBatch<'a> {
    pub(super) ranks: &'a Ranks,
    /// What its rows weigh beside the other ranks'.
    pub(super) weight: f64,
}

impl RankBatch<'_> {
    /// Leaves the weighted mean of all ranks' gradients and losses in the first of `shards`. This rank's
    /// are in the first `used`.
    pub(super) fn average(self, shards: &mut [Shard], used: usize) -> Result<()> {
        let len = shards[0].gradients.len();
        let mut sums = vec![0.0; len + 2];
        for shard in &shards[..used] {
            for (sum, &gradient) in sums.iter_mut().zip(shard.gradients.iter()) {
                *sum += self.weight * f64::from(gradient);
            }
            sums[len] += self.weight * shard.loss;
        }
        sums[len + 1] = self.weight;
        let sums = self.ranks.add_up(&sums)?;
        let share = sums[len + 1].max(f64::MIN_POSITIVE).recip();
        for (gradient, sum) in shards[0].gradients.iter_mut().zip(&sums) {
            *gradient = (sum * share) as f32;
        }
        shards[0].loss = sums[len] * share;
        Ok(())
    }
}
