//! The first half of a step: the gradients of a batch, shard by shard.

use crate::buffer::Buffer;
use crate::context::Memory;
use crate::network::in_table;
use crate::optimizer::flush_tiny_gradient;
use crate::table::Table;
use crate::{Backward, Gradients, Loss, Network};
use pml_model::{Error, Result};

/// Each shard has gradients of its own to add up, so more of them cost memory traffic.
const MAX_SHARDS: usize = 16;
const SHARD_ROWS: usize = 128;
/// Rows times parameters below which a second thread costs more than it saves.
const MIN_WORK: usize = 1 << 19;

/// Some rows of a batch, which one thread takes forward and backward without waiting for another.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Shard {
    memory: Memory,
    input: Buffer,
    targets: Buffer,
    weights: Buffer,
    losses: Buffer,
    output_gradient: Buffer,
    /// Its part of the batch's gradients and loss.
    pub(crate) gradients: Buffer,
    pub(crate) loss: f64,
    pub(crate) failure: Option<Error>,
}

/// Into how many shards a batch is cut. The thread count has no say, so it cannot change a bit.
pub(crate) fn shard_count(network: &Network, batch_rows: usize) -> usize {
    if network.stack.mixes_rows()
        || batch_rows < 32
        || batch_rows.saturating_mul(network.layout.len) < MIN_WORK
    {
        return 1;
    }
    (batch_rows / SHARD_ROWS).clamp(2, MAX_SHARDS)
}

impl Shard {
    pub(crate) fn new(network: &Network) -> Self {
        Self { gradients: Buffer::zeros(network.layout.len), ..Self::default() }
    }

    pub(crate) fn run(
        &mut self,
        network: &Network,
        loss: &dyn Loss,
        table: &Table,
        rows: &[usize],
        batch_rows: usize,
        seed: u64,
    ) -> Result<()> {
        let count = rows.len();
        let width = network.inputs();
        let all = table.values();
        let targets = self.targets.sized(count);
        let weights = self.weights.sized(count);
        // This loop is short enough for its cache misses to overlap, and so fetches ahead for the next.
        let mut touched = 0.0;
        for (at, &row) in rows.iter().enumerate() {
            (targets[at], weights[at]) =
                (table.targets[row], table.weight(row) / batch_rows as f32);
            touched +=
                all[row * width] + all[row * width + width / 2] + all[row * width + width - 1];
        }
        std::hint::black_box(touched);
        let input = self.input.sized(count * width);
        for (input, &row) in input.chunks_exact_mut(width).zip(rows) {
            input.copy_from_slice(&all[row * width..][..width]);
        }

        let outputs =
            network.stack.forward(network.pass(count, Some(seed), &mut self.memory), input);
        let outputs = outputs.map_err(|error| in_table(error, |row| rows.get(row).copied()))?;
        let losses = self.losses.sized(count);
        let output_gradient = self.output_gradient.sized(outputs.len());
        loss.evaluate(outputs, targets, losses, output_gradient);
        self.loss =
            losses.iter().zip(&*weights).map(|(loss, weight)| f64::from(loss * weight)).sum();
        for (gradients, weight) in
            output_gradient.chunks_exact_mut(network.outputs()).zip(&*weights)
        {
            gradients
                .iter_mut()
                .for_each(|gradient| *gradient = flush_tiny_gradient(*gradient * weight));
        }

        let gradients = Gradients { values: &mut self.gradients, ranges: &network.layout.ranges };
        let flow =
            Backward { input, output: &[], output_gradient, input_gradient: None, gradients };
        network.stack.backward(&mut network.pass(count, Some(seed), &mut self.memory), flow);
        Ok(())
    }
}
