//! Several quantiles of the target from one pipeline.

use crate::Estimator;
use pml_model::{Result, StateReader, StateWriter, Stateful};

/// The estimators of all quantiles but the central one, which is the pipeline's own.
pub(crate) struct Quantiles {
    /// Ascending, with the central one.
    pub(crate) levels: Vec<f64>,
    pub(crate) others: Vec<Box<dyn Estimator>>,
    /// An imported model's are left as their library gives them.
    pub(crate) may_cross: bool,
}

impl Quantiles {
    /// The place of the level nearest the median; of two, the lower.
    pub(crate) fn central(levels: &[f64]) -> usize {
        // 0.05 and 0.95 are not quite as far from it as each other.
        let distance = |at: usize| ((levels[at] - 0.5).abs() * 1e12).round() as u64;
        (0..levels.len()).min_by_key(|&at| distance(at)).unwrap_or(0)
    }

    /// Each of the other estimators, with the place of its level.
    pub(crate) fn others(&self) -> impl Iterator<Item = (usize, &dyn Estimator)> {
        let central = Self::central(&self.levels);
        let places = (0..self.levels.len()).filter(move |&at| at != central);
        places.zip(self.others.iter().map(|estimator| &**estimator))
    }

    /// Puts the central quantile into a `row` of the others. Going outwards from it, one that would
    /// cross its neighbour stops there, so the prediction itself never changes.
    pub(crate) fn complete(&self, row: &mut [f64], predicted: f64) {
        let central = Self::central(&self.levels);
        row[central] = predicted;
        if self.may_cross {
            return;
        }
        for at in (0..central).rev() {
            row[at] = row[at].min(row[at + 1]);
        }
        for at in central + 1..self.levels.len() {
            row[at] = row[at].max(row[at - 1]);
        }
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let is_sound = self.levels.len() == self.others.len() + 1
            && self.levels.is_sorted_by(|a, b| a < b)
            && self.levels.iter().all(|&level| level > 0.0 && level < 1.0);
        is_sound
            .then_some(())
            .ok_or("it needs ascending levels between 0 and 1, one for each estimator")
    }
}

impl Stateful for Quantiles {
    const KIND: &'static str = "quantiles";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("levels", &self.levels)?;
        state.setting("others", &self.others.len())?;
        if self.may_cross {
            state.setting("may_cross", &true)?;
        }
        let mut others = self.others.iter().enumerate();
        others.try_for_each(|(at, other)| state.child(&format!("others.{at}"), other.as_ref()))
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let other = |at: usize| state.boxed_child(&format!("others.{at}"));
        let quantiles = Self {
            levels: state.setting("levels")?,
            others: (0..state.setting("others")?).map(other).collect::<Result<_>>()?,
            may_cross: state.contains("may_cross") && state.setting("may_cross")?,
        };
        quantiles.check().map_err(|why| state.invalid(why))?;
        Ok(quantiles)
    }
}
