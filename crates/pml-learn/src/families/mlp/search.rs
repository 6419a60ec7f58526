//! The networks of the preset `best`.
//!
//! The frequency of the periodic features matters most, and tables want very different ones. So short
//! runs choose it, longer runs use it, and the rest are random neighbours of the best so far.

use super::architecture::Architecture;
use super::settings::MlpSettings;
use crate::families::sampling::{log_uniform, one_of};
use pml_nn::Schedule;
use pml_tensor::Rng;

const FREQUENCIES: [f64; 3] = [0.1, 0.5, 2.5];
/// A short run has a sixth of the epochs.
const SHORT_RUN_DIVISOR: usize = 6;
const MIN_EPOCHS: usize = 4;
/// In a given time, more steps gain more than larger ones.
const MAX_BATCH_SIZE: usize = 128;
const LEARNING_RATE: f64 = 0.1;
const MAX_WEIGHT_DECAY: f64 = 0.05;

pub(super) struct Search<'a> {
    pub(super) given: &'a MlpSettings,
    /// The network of the preset `auto`.
    pub(super) auto: &'a Architecture,
    pub(super) has_classes: bool,
}

impl Search<'_> {
    /// The `index`th network. The `best` so far comes with the epoch at which it was best.
    pub(super) fn architecture(
        &self,
        index: usize,
        best: Option<(&Architecture, usize)>,
        rng: &mut Rng,
    ) -> Architecture {
        let shape = |hidden: Vec<usize>| MlpSettings::new().with_hidden(hidden);
        let (Some(later), Some((best, best_epoch))) = (index.checked_sub(FREQUENCIES.len()), best)
        else {
            let epochs = (self.auto.epochs() / SHORT_RUN_DIVISOR).max(MIN_EPOCHS);
            let short = shape(vec![64; 3]).with_dropout(0.0).with_epochs(epochs);
            let schedule =
                if self.has_classes { &self.auto.schedule } else { &Schedule::one_cycle() };
            return self.with(&short, FREQUENCIES[index % FREQUENCIES.len()], schedule);
        };
        let narrow = shape(vec![80; 3]).with_dropout(0.0);
        let wide = shape(vec![128; 3]).with_dropout(0.05).with_learning_rate(LEARNING_RATE / 2.0);
        let middling = (self.auto.epochs() * 2 / 5).max(MIN_EPOCHS);
        let wants_more =
            was_learning(best, best_epoch) && (later == 0 || best.epochs() >= middling);
        let decay = best.settings.weight_decay_or_default();
        let mut frequency = best.frequency;
        let chosen = match later {
            0 => narrow.with_epochs(middling),
            1 if wants_more => narrow,
            1 => narrow
                .with_epochs(middling)
                .with_weight_decay(self.auto.settings.weight_decay_or_default()),
            2 if wants_more => wide.with_epochs(best.epochs()).with_weight_decay(decay),
            2 => MlpSettings::new().with_epochs(middling).with_weight_decay(decay),
            _ => {
                frequency = (frequency * log_uniform(rng, 0.5, 2.0)).clamp(0.05, 5.0);
                self.draw(best, best_epoch, rng)
            }
        };
        // A network that overfits needs the cycles of `auto`, since it can stop well after any of them.
        self.with(&chosen, frequency, if wants_more { &best.schedule } else { &self.auto.schedule })
    }

    /// A network that was still learning at its end gets less regularisation, and any other more.
    fn draw(&self, best: &Architecture, best_epoch: usize, rng: &mut Rng) -> MlpSettings {
        let (dropouts, decay_factors) = if was_learning(best, best_epoch) {
            ([0.0, 0.05], [0.5, 1.0])
        } else {
            ([0.0, 0.15], [1.0, 2.0])
        };
        let epochs = best_epoch * one_of(rng, &[1, 2, 3]);
        let decay = best.settings.weight_decay_or_default() * one_of(rng, &decay_factors);
        MlpSettings::new()
            .with_hidden(one_of(rng, &[vec![128; 3], vec![64; 3], vec![192; 2], vec![96; 4]]))
            .with_epochs(epochs.min(4 * self.auto.epochs()).max(MIN_EPOCHS))
            .with_learning_rate(LEARNING_RATE * one_of(rng, &[0.5, 1.0]))
            .with_dropout(one_of(rng, &dropouts))
            .with_weight_decay(decay.min(MAX_WEIGHT_DECAY))
    }

    /// The network of `auto` with the `chosen` settings, where none were given.
    fn with(&self, chosen: &MlpSettings, frequency: f64, schedule: &Schedule) -> Architecture {
        let auto = self.auto;
        let shared = MlpSettings::new()
            .with_batch_size(auto.settings.batch_size_or_default().min(MAX_BATCH_SIZE))
            .with_learning_rate(LEARNING_RATE)
            // Less than that of `auto`, since bagging and the blend regularise too.
            .with_weight_decay(if self.has_classes { 0.008 } else { 0.004 });
        let settings = self.given.or(chosen).or(&shared).or(&auto.settings);
        let periodic_rate = if self.has_classes { 0.25 } else { auto.periodic_rate };
        Architecture {
            settings,
            is_plain: false,
            frequency,
            periodic_rate,
            schedule: schedule.clone(),
        }
    }
}

/// Whether a network was best in the last quarter of its epochs.
fn was_learning(network: &Architecture, best_epoch: usize) -> bool {
    4 * best_epoch >= 3 * network.epochs()
}

/// The validation loss of the `folds` had all stopped at the one best point of their schedules, over
/// that at the epochs that they kept.
pub(super) fn loss_at_common_epoch(folds: &[(&[f64], usize)]) -> f64 {
    // A time limit may have pressed some schedules into fewer epochs.
    let points = folds.iter().map(|(losses, _)| losses.len()).min().unwrap_or(0);
    let total_at = |point: usize| -> f64 {
        folds.iter().map(|(losses, _)| losses[point * losses.len() / points - 1]).sum()
    };
    let common = (1..=points).map(total_at).fold(f64::INFINITY, f64::min);
    let kept: f64 = folds.iter().map(|(losses, epoch)| losses[epoch - 1]).sum();
    if kept > 0.0 { (common / kept).max(1.0) } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use super::loss_at_common_epoch;

    #[test]
    fn only_folds_that_stop_at_unlike_points_flatter_themselves() {
        let early: (&[f64], usize) = (&[1.0, 3.0], 1);
        let late: (&[f64], usize) = (&[2.0, 1.0], 2);
        let late_of_four: (&[f64], usize) = (&[9.0, 5.0, 3.0, 1.0], 4);
        assert_eq!(loss_at_common_epoch(&[early]), 1.0);
        assert_eq!(loss_at_common_epoch(&[early, late]), 1.5);
        assert_eq!(loss_at_common_epoch(&[late, late_of_four]), 1.0);
    }
}
