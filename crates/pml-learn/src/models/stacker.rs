//! What corrects a blend where its members disagree.
//!
//! It works on scores: a regression's number, or the log odds of two classes.

use crate::Estimator;
use crate::estimator::check_shape;
use pml_model::{Result, Samples, Stateful};

/// One step of Newton's method says little about a larger change of the log odds.
pub const MAX_STACKED_CHANGE: f64 = 4.0;
/// A smaller probability counts as this, so that every score is finite.
pub const MIN_STACKED_PROBABILITY: f64 = 1e-5;

#[derive(Stateful)]
#[stateful(kind = "blend.stacker")]
pub(crate) struct Stacker {
    /// A regressor from the [`features`](Self::features) to what is added to the blend's score.
    #[stateful(nested)]
    pub(crate) estimator: Box<dyn Estimator>,
    pub(crate) has_classes: bool,
}

impl Stacker {
    /// For one row, the score of the `blended` prediction, and then how far each member's is above it.
    fn features<'a>(
        blended: &[f64],
        members: impl Iterator<Item = &'a [f64]>,
    ) -> impl Iterator<Item = f64> {
        let centre = score(blended);
        [centre].into_iter().chain(members.map(move |own| score(own) - centre))
    }

    /// The same for all rows, whose predictions have `width` values each.
    pub(crate) fn samples(blended: &[f64], members: &[&[f64]], width: usize) -> Result<Samples> {
        let rows = blended.chunks(width).enumerate().flat_map(|(row, blended)| {
            Self::features(blended, members.iter().map(move |own| &own[row * width..][..width]))
        });
        Samples::from_rows(&Vec::from_iter(rows), members.len() + 1)
    }

    /// Corrects the `blended` predictions, of which [`samples`](Self::samples) were made.
    pub(crate) fn correct(&self, samples: &Samples, blended: &mut [f64]) -> Result<()> {
        let changes = self.estimator.predict(samples)?;
        check_shape(&changes, samples.rows(), 1)?;
        let width = 1 + usize::from(self.has_classes);
        blended.chunks_mut(width).zip(changes.to_vec()?).for_each(|(row, change)| add(row, change));
        Ok(())
    }

    /// Corrects one row, given its `members`' predictions one after the other. `features` is scratch.
    pub(super) fn correct_row(
        &self,
        members: &[f64],
        blended: &mut [f64],
        features: &mut Vec<f64>,
    ) -> Result<()> {
        features.clear();
        features.extend(Self::features(blended, members.chunks(blended.len())));
        let mut change = [0.0];
        self.estimator.predict_row(features, &mut change)?;
        add(blended, change[0]);
        Ok(())
    }
}

fn score(prediction: &[f64]) -> f64 {
    let floor = MIN_STACKED_PROBABILITY;
    match *prediction {
        [first, second] => libm::log(second.max(floor) / first.max(floor)),
        _ => prediction[0],
    }
}

/// Adds `change` to the score of `prediction`.
fn add(prediction: &mut [f64], change: f64) {
    let [first, second] = prediction else { return prediction[0] += change };
    let raised = *second * libm::exp(change.clamp(-MAX_STACKED_CHANGE, MAX_STACKED_CHANGE));
    let total = *first + raised;
    (*first, *second) = (*first / total, raised / total);
}
