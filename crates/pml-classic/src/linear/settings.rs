//! What a user can choose about a linear model.

use pml_model::internal::Range;
use pml_model::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

/// The losses for regression. Classifiers minimise the log loss.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LinearObjective {
    /// Half the squared error.
    Squared,
    /// For counts, with a log link. Targets must not be negative.
    Poisson,
    /// For positive amounts, with a log link.
    Gamma,
    /// For amounts that are often zero, with a log link. Targets must not be negative.
    Tweedie,
}

pml_model::settings! {
    /// Settings of a linear model. It minimises the weighted mean loss, plus `l1` times the sum of the
    /// coefficients' sizes, plus `l2` times half the sum of their squares.
    ///
    /// Each has one name: its `with_*` method, its key in JSON and its command-line flag.
    pub struct LinearSettings {
        /// L1 penalty on the coefficients (lasso)
        l1: f64 { default: 0.0, auto: "chosen on held-out rows", range: Range::NonNegative, },
        /// L2 penalty on the coefficients (ridge)
        l2: f64 { default: 0.0, auto: "chosen on held-out rows", range: Range::NonNegative, },
        /// The share of L1 in a penalty that is chosen on held-out rows
        l1_ratio: f64 { default: 0.0, auto: "0 and 0.9", },
        /// Penalise the coefficients of numbers as if each had a standard deviation of 1
        standardize: bool { default: true, },
        /// The regression loss: squared, poisson, gamma or tweedie
        objective: LinearObjective { default: LinearObjective::Squared, otherwise: "squared", },
        /// The Tweedie variance power
        tweedie_power: f64 { default: 1.5, range: Range::Between(1.0, 2.0), },
        /// The most steps of the solver
        max_iterations: usize { default: 1000, range: Range::AtLeastOne, },
        /// Stop when a step would gain less than the square of this share of a constant's loss
        tolerance: f64 { default: 0.00001, range: Range::Between(0.0, 1.0), },
    }
}

impl LinearSettings {
    /// Checks the settings, as training does too.
    ///
    /// # Errors
    /// If a setting is out of range, or would have no effect.
    pub fn check(&self) -> Result<()> {
        self.check_ranges()?;
        if let Some(ratio) = self.l1_ratio.filter(|ratio| !(0.0..=1.0).contains(ratio)) {
            return Err(Error::setting("l1_ratio", ratio, "from 0 to 1"));
        }
        let conflict = if self.l1_ratio.is_some() && self.has_penalty() {
            "l1_ratio has no effect once l1 or l2 is given"
        } else if self.tweedie_power.is_some() && self.objective != Some(LinearObjective::Tweedie) {
            "tweedie_power has no effect unless objective is tweedie"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Setting, conflict))
    }

    pub(super) fn has_penalty(&self) -> bool {
        self.l1.is_some() || self.l2.is_some()
    }
}

/// The strength of both penalties.
#[derive(Clone, Copy)]
pub(super) struct Penalty {
    pub(super) l1: f64,
    pub(super) l2: f64,
}
