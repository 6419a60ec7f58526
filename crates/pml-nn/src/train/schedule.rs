//! How the learning rate changes over a run.

use crate::check;
use pml_model::Result;
use std::f64::consts::{PI, TAU};

/// A factor on the learning rate. The default keeps it constant.
#[derive(Clone, Debug, Default)]
pub struct Schedule {
    curve: Curve,
    warm_up_steps: usize,
}

#[derive(Clone, Copy, Debug, Default)]
enum Curve {
    #[default]
    Constant,
    Step {
        epochs: usize,
        factor: f64,
    },
    Cosine,
    OneCycle,
    FourCycles,
    OnPlateau {
        patience: usize,
        factor: f64,
    },
}

impl Schedule {
    fn of(curve: Curve) -> Self {
        Self { curve, warm_up_steps: 0 }
    }

    /// The same rate throughout.
    pub fn constant() -> Self {
        Self::default()
    }

    /// Multiplies the rate by `factor` after every so many `epochs`.
    pub fn step(epochs: usize, factor: f64) -> Self {
        Self::of(Curve::Step { epochs, factor })
    }

    /// Multiplies the rate by `factor` after every epoch.
    pub fn exponential(factor: f64) -> Self {
        Self::step(1, factor)
    }

    /// Falls to 0 along half a cosine, batch by batch.
    pub fn cosine() -> Self {
        Self::of(Curve::Cosine)
    }

    /// Rises from a 25th of the rate over 30% of the run, then falls to almost 0. The momentum
    /// does not change.
    pub fn one_cycle() -> Self {
        Self::of(Curve::OneCycle)
    }

    /// Rises from 0 and falls back four times, each cycle twice as long as the one before.
    pub fn four_cycles() -> Self {
        Self::of(Curve::FourCycles)
    }

    /// Multiplies the rate by `factor` whenever `patience` epochs in a row bring no better
    /// validation score (or training loss, without validation rows).
    pub fn on_plateau(patience: usize, factor: f64) -> Self {
        Self::of(Curve::OnPlateau { patience, factor })
    }

    /// Also ramps the rate up evenly over the first `steps` batches.
    #[must_use]
    pub fn with_warm_up(mut self, steps: usize) -> Self {
        self.warm_up_steps = steps;
        self
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.curve {
            Curve::Step { epochs, factor } | Curve::OnPlateau { patience: epochs, factor } => {
                check::at_least_one("the schedule's number of epochs", epochs)?;
                check::positive("the schedule's factor", factor)
            }
            _ => Ok(()),
        }
    }

    /// The factor after `step` batches, which are the share `done` of the run. `epochs_since_best` has,
    /// for each finished epoch, how many in a row had then brought nothing.
    pub(super) fn factor(&self, step: usize, done: f64, epochs_since_best: &[usize]) -> f64 {
        let glide =
            |from: f64, to: f64, done: f64| to + (from - to) * (1.0 + libm::cos(PI * done)) / 2.0;
        let curve = match self.curve {
            Curve::Constant => 1.0,
            Curve::Step { epochs, factor } => {
                libm::pow(factor, (epochs_since_best.len() / epochs) as f64)
            }
            Curve::Cosine => glide(1.0, 0.0, done),
            Curve::OneCycle if done < 0.3 => glide(0.04, 1.0, done / 0.3),
            Curve::OneCycle => glide(1.0, 4e-6, (done - 0.3) / 0.7),
            Curve::FourCycles => (1.0 - libm::cos(TAU * libm::log2(1.0 + 15.0 * done))) / 2.0,
            Curve::OnPlateau { patience, factor } => {
                let cuts = epochs_since_best
                    .iter()
                    .filter(|&&stale| stale > 0 && stale.is_multiple_of(patience));
                libm::pow(factor, cuts.count() as f64)
            }
        };
        curve * ((step + 1) as f64 / self.warm_up_steps.max(1) as f64).min(1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_curve_passes_through_its_landmarks() {
        let cases = [
            (Schedule::constant().with_warm_up(40), 0.5, 0.25),
            (Schedule::step(3, 0.1), 0.5, 0.01),
            (Schedule::exponential(0.5), 0.5, 1.0 / 128.0),
            (Schedule::cosine(), 0.5, 0.5),
            (Schedule::one_cycle(), 0.0, 0.04),
            (Schedule::one_cycle(), 0.3, 1.0),
            (Schedule::one_cycle(), 1.0, 4e-6),
            (Schedule::four_cycles(), 7.0 / 15.0, 0.0),
            (Schedule::four_cycles(), (2f64.sqrt() - 1.0) / 15.0, 1.0),
            (Schedule::on_plateau(2, 0.5), 0.5, 0.25),
        ];
        for (schedule, done, expected) in cases {
            let found = schedule.factor(9, done, &[0, 1, 0, 1, 2, 3, 4]);
            assert!((found - expected).abs() < 1e-12, "{schedule:?} at {done}: {found}");
        }
    }
}
