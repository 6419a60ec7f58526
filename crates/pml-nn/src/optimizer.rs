//! How gradients change the weights. The formulas and defaults are PyTorch's.

use crate::check;
use pml_model::{Error, Result};
use std::fmt::Debug;

/// A rule that updates each value from its own gradient and state.
pub trait Optimizer: Debug + Send + Sync {
    /// Checks the optimizer before training.
    ///
    /// # Errors
    /// On a bad setting.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// How many floats of state it keeps for each value. They start as 0.
    fn state_size(&self) -> usize;

    /// Updates a stretch of one parameter. Each stretch keeps its `state`, which is
    /// [`state_size`](Self::state_size) times as long, from step to step.
    fn update(&self, step: &Step, values: &mut [f32], gradients: &[f32], state: &mut [f32]);
}

/// What an [`Optimizer`] needs to know of the current update.
#[derive(Clone, Debug)]
pub struct Step {
    pub(crate) number: u64,
    pub(crate) rate: f64,
    pub(crate) decay_factor: f64,
}

impl Step {
    /// Which update of the run this is, counted from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The learning rate, after the schedule and the parameter's own factor.
    pub fn learning_rate(&self) -> f64 {
        self.rate
    }

    /// The parameter's factor on the weight decay.
    pub fn decay_factor(&self) -> f64 {
        self.decay_factor
    }
}

/// Zero in place of a number that is about to decay into the subnormals, where CPUs are slow.
#[inline(always)]
pub(crate) fn flush_denormal(value: f32) -> f32 {
    if value.abs() < 1e-30 { 0.0 } else { value }
}

/// Like [`flushed`], for a gradient, which gets squared.
#[inline(always)]
pub(crate) fn flush_tiny_gradient(value: f32) -> f32 {
    if value.abs() < 1e-15 { 0.0 } else { value }
}

macro_rules! setters {
    ($($(#[$doc:meta])* $with:ident: $($field:ident).+: $kind:ty,)*) => {
        /// The optimizer with its defaults.
        pub fn new() -> Self {
            Self::default()
        }
        $(
            $(#[$doc])*
            #[must_use]
            pub fn $with(mut self, value: $kind) -> Self {
                self.$($field).+ = value;
                self
            }
        )*
    };
}

/// Stochastic gradient descent.
#[derive(Clone, Debug, Default)]
pub struct Sgd {
    momentum: f64,
    nesterov: bool,
    decay: f64,
}

impl Sgd {
    setters! {
        /// The share of the velocity that a step keeps; 0 by default.
        with_momentum: momentum: f64,
        /// Whether to look ahead along the velocity, which needs a momentum.
        with_nesterov: nesterov: bool,
        /// Adds this multiple of each weight to its gradient; 0 by default.
        with_weight_decay: decay: f64,
    }
}

impl Optimizer for Sgd {
    fn check(&self) -> Result<()> {
        if self.nesterov && self.momentum == 0.0 {
            return Err(Error::setting("momentum", 0, "above 0 for Nesterov's method"));
        }
        check::fraction("momentum", self.momentum)
            .and(check::not_negative("weight_decay", self.decay))
    }

    fn state_size(&self) -> usize {
        1
    }

    fn update(&self, step: &Step, values: &mut [f32], gradients: &[f32], state: &mut [f32]) {
        let [rate, momentum, decay] =
            [step.rate, self.momentum, self.decay * step.decay_factor].map(|x| x as f32);
        let nesterov = self.nesterov;
        vectorized!(|_| for ((value, gradient), velocity) in
            values.iter_mut().zip(gradients).zip(state)
        {
            let gradient = gradient + decay * *value;
            *velocity = flush_denormal(momentum * *velocity + gradient);
            let direction = if nesterov { gradient + momentum * *velocity } else { *velocity };
            *value = flush_denormal(*value - rate * direction);
        });
    }
}

/// Steps by the running mean of the gradient over the root of its running square.
#[derive(Clone, Debug)]
pub struct Adam {
    betas: [f64; 2],
    epsilon: f64,
    decay: f64,
}

impl Default for Adam {
    fn default() -> Self {
        Self { betas: [0.9, 0.999], epsilon: 1e-8, decay: 0.0 }
    }
}

impl Adam {
    setters! {
        /// The shares of the running mean and square that a step keeps; 0.9 and 0.999 by default.
        with_betas: betas: [f64; 2],
        /// What is added to the divisor; 1e-8 by default.
        with_epsilon: epsilon: f64,
        /// Adds this multiple of each weight to its gradient; 0 by default.
        with_weight_decay: decay: f64,
    }

    /// `decays` are the multiples of a weight that join its gradient and that leave it directly.
    fn apply(
        &self,
        step: &Step,
        decays: [f64; 2],
        values: &mut [f32],
        gradients: &[f32],
        state: &mut [f32],
    ) {
        let [mean_bias, square_bias] =
            self.betas.map(|beta| 1.0 - libm::pow(beta, step.number as f64));
        // With the bias corrections moved out of the loop, a value costs one root and one division.
        let rate = (step.rate * square_bias.sqrt() / mean_bias) as f32;
        let epsilon = (self.epsilon * square_bias.sqrt()) as f32;
        let [mean_gain, square_gain] = self.betas.map(|beta| (1.0 - beta) as f32);
        let [pull, shrink] = decays.map(|decay| (decay * step.decay_factor) as f32);
        let (means, squares) = state.split_at_mut(values.len());
        let all = values.iter_mut().zip(gradients).zip(means.iter_mut().zip(squares));
        vectorized!(|_| for ((value, gradient), (mean, square)) in all {
            let gradient = flush_tiny_gradient(gradient + pull * *value);
            *mean = flush_denormal(*mean + mean_gain * (gradient - *mean));
            *square = flush_denormal(*square + square_gain * (gradient * gradient - *square));
            *value =
                flush_denormal((1.0 - shrink) * *value - rate * *mean / (square.sqrt() + epsilon));
        });
    }
}

impl Optimizer for Adam {
    fn check(&self) -> Result<()> {
        self.betas.iter().try_for_each(|&beta| check::fraction("beta", beta))?;
        check::positive("epsilon", self.epsilon)
            .and(check::not_negative("weight_decay", self.decay))
    }

    fn state_size(&self) -> usize {
        2
    }

    fn update(&self, step: &Step, values: &mut [f32], gradients: &[f32], state: &mut [f32]) {
        self.apply(step, [self.decay, 0.0], values, gradients, state);
    }
}

/// [`Adam`] with a weight decay that bypasses the running means.
#[derive(Clone, Debug)]
pub struct AdamW {
    adam: Adam,
}

impl Default for AdamW {
    fn default() -> Self {
        Self { adam: Adam::new().with_weight_decay(0.01) }
    }
}

impl AdamW {
    setters! {
        /// The shares of the running mean and square that a step keeps; 0.9 and 0.999 by default.
        with_betas: adam.betas: [f64; 2],
        /// What is added to the divisor; 1e-8 by default.
        with_epsilon: adam.epsilon: f64,
        /// A step shrinks each weight by this times the learning rate; 0.01 by default.
        with_weight_decay: adam.decay: f64,
    }
}

impl Optimizer for AdamW {
    fn check(&self) -> Result<()> {
        self.adam.check()
    }

    fn state_size(&self) -> usize {
        self.adam.state_size()
    }

    fn update(&self, step: &Step, values: &mut [f32], gradients: &[f32], state: &mut [f32]) {
        self.adam.apply(step, [0.0, self.adam.decay * step.rate], values, gradients, state);
    }
}

/// Steps by the gradient over the root of its running square.
#[derive(Clone, Debug)]
pub struct RmsProp {
    alpha: f64,
    epsilon: f64,
    momentum: f64,
    decay: f64,
}

impl Default for RmsProp {
    fn default() -> Self {
        Self { alpha: 0.99, epsilon: 1e-8, momentum: 0.0, decay: 0.0 }
    }
}

impl RmsProp {
    setters! {
        /// The share of the running square that a step keeps; 0.99 by default.
        with_alpha: alpha: f64,
        /// What is added to the divisor; 1e-8 by default.
        with_epsilon: epsilon: f64,
        /// The share of the velocity that a step keeps; 0 by default.
        with_momentum: momentum: f64,
        /// Adds this multiple of each weight to its gradient; 0 by default.
        with_weight_decay: decay: f64,
    }
}

impl Optimizer for RmsProp {
    fn check(&self) -> Result<()> {
        check::fraction("alpha", self.alpha).and(check::fraction("momentum", self.momentum))?;
        check::positive("epsilon", self.epsilon)
            .and(check::not_negative("weight_decay", self.decay))
    }

    fn state_size(&self) -> usize {
        2
    }

    fn update(&self, step: &Step, values: &mut [f32], gradients: &[f32], state: &mut [f32]) {
        let [rate, gain, epsilon, momentum, decay] = [
            step.rate,
            1.0 - self.alpha,
            self.epsilon,
            self.momentum,
            self.decay * step.decay_factor,
        ]
        .map(|x| x as f32);
        let (velocities, squares) = state.split_at_mut(values.len());
        let all = values.iter_mut().zip(gradients).zip(velocities.iter_mut().zip(squares));
        vectorized!(|_| for ((value, gradient), (velocity, square)) in all {
            let gradient = flush_tiny_gradient(gradient + decay * *value);
            *square = flush_denormal(*square + gain * (gradient * gradient - *square));
            *velocity = flush_denormal(momentum * *velocity + gradient / (square.sqrt() + epsilon));
            *value = flush_denormal(*value - rate * *velocity);
        });
    }
}
