//! The networks of the preset `best`.
//!
//! The frequency of the periodic features matters most, and tables want very different ones. So short
//! runs choose it, longer runs use it, and the rest are random neighbours of the best so far.

use super::architecture::Architecture;
use super::settings::MlpSettings;
use crate::families::sampling::{log_uniform, one_of};
use pml_tensor::Rng;

const FREQUENCIES: [f64; 3] = [0.1, 0.5, 2.5];
/// A short run has a sixth of the epochs.
const SHORT_RUN_DIVISOR: usize = 6;
const MIN_EPOCHS: usize = 4;
/// In a given time, more steps gain more than larger ones.
const MAX_BATCH_SIZE: usize = 128;
/// A larger table has time for few full runs, and gets one only if a shorter one was still learning.
const MAX_SMALL_TABLE_ROWS: usize = 9375;

pub(super) struct Search<'a> {
    pub(super) given: &'a MlpSettings,
    /// The network of the preset `auto`.
    pub(super) auto: &'a Architecture,
    pub(super) rows: usize,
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
            return self.with(&short, FREQUENCIES[index % FREQUENCIES.len()]);
        };
        let narrow = shape(vec![80; 3]).with_dropout(0.0);
        let middling = (self.auto.epochs() * 2 / 5).max(MIN_EPOCHS);
        let is_large = self.rows > MAX_SMALL_TABLE_ROWS;
        match later {
            0 if is_large => self.with(&narrow.with_epochs(middling), best.frequency),
            1 if is_large && was_learning(best, best_epoch) => self.with(&narrow, best.frequency),
            0 => self.with(&narrow, best.frequency),
            1 if !is_large => self.with(&MlpSettings::new(), best.frequency),
            _ => {
                let frequency = (best.frequency * log_uniform(rng, 0.5, 2.0)).clamp(0.05, 5.0);
                self.with(&self.draw(best, best_epoch, rng), frequency)
            }
        }
    }

    /// A network that was still learning at its end gets more epochs, and any other more regularisation.
    fn draw(&self, best: &Architecture, best_epoch: usize, rng: &mut Rng) -> MlpSettings {
        let (dropouts, decays) = if was_learning(best, best_epoch) {
            ([0.0, 0.05], [0.005, 0.02])
        } else {
            ([0.1, 0.25], [0.02, 0.05])
        };
        let epochs = best_epoch * one_of(rng, &[1, 2, 4]);
        let rate = self.auto.settings.learning_rate_or_default() * one_of(rng, &[0.5, 1.0, 2.0]);
        MlpSettings::new()
            .with_hidden(one_of(rng, &[vec![128; 3], vec![64; 3], vec![192; 2], vec![96; 4]]))
            .with_epochs(epochs.min(4 * self.auto.epochs()).max(MIN_EPOCHS))
            .with_learning_rate(rate)
            .with_dropout(one_of(rng, &dropouts))
            .with_weight_decay(one_of(rng, &decays))
    }

    /// The network of `auto` with the `chosen` settings, where none were given.
    fn with(&self, chosen: &MlpSettings, frequency: f64) -> Architecture {
        let auto = &self.auto.settings;
        let batch_size = auto.batch_size_or_default().min(MAX_BATCH_SIZE);
        let settings = self.given.or(chosen).or(&auto.clone().with_batch_size(batch_size));
        Architecture { settings, is_plain: false, frequency }
    }
}

/// Whether a network was best in the last quarter of its epochs.
fn was_learning(network: &Architecture, best_epoch: usize) -> bool {
    4 * best_epoch >= 3 * network.epochs()
}
