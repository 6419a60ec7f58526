//! One tree, in a form that can hold LightGBM's and XGBoost's trees without loss.

use crate::binning::{NEAR_ZERO, code_of};
use crate::routing::children;
use crate::settings::{MAX_DEPTH, MAX_LEAVES};

/// Which values go left.
#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// Values up to and including `threshold`.
    #[allow(missing_docs)]
    Numerical { threshold: f64, zero_is_missing: bool },
    /// Values from `min_value` up whose whole part is one of the sorted `codes`.
    #[allow(missing_docs)]
    Categorical { codes: Box<[u32]>, min_value: f64 },
}

impl Rule {
    pub(crate) fn categorical(mut codes: Vec<u32>, min_value: f64) -> Self {
        codes.sort_unstable();
        codes.dedup();
        Self::Categorical { codes: codes.into(), min_value }
    }

    fn check(&self) -> Result<(), &'static str> {
        match self {
            Self::Numerical { threshold, .. } => require(!threshold.is_nan(), "a threshold is NaN"),
            Self::Categorical { codes, min_value } => {
                let codes_fit = codes.last().is_none_or(|&code| code <= i32::MAX as u32);
                let is_sorted = codes.is_sorted_by(|a, b| a < b);
                let has_code_zero = *min_value > -1.0 && *min_value <= 0.0;
                require(codes_fit && is_sorted && has_code_zero, "a set of categories is damaged")
            }
        }
    }
}

/// Splits `leaf`: the left side keeps its number, and the right gets the next free one.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Split {
    pub leaf: u32,
    pub feature: u32,
    pub rule: Rule,
    pub missing_goes_left: bool,
    /// A value that is missing as NaN is. Like XGBoost's `missing`, it is compared as an `f32`.
    pub missing_value: Option<f32>,
    pub gain: f64,
}

impl Split {
    /// Whether a row whose feature has this `value` does.
    pub fn goes_right(&self, value: f64) -> bool {
        match &self.rule {
            _ if value.is_nan() || self.missing_value == Some(value as f32) => {
                !self.missing_goes_left
            }
            Rule::Numerical { zero_is_missing: true, .. } if value.abs() <= NEAR_ZERO => {
                !self.missing_goes_left
            }
            Rule::Numerical { threshold, .. } => value > *threshold,
            Rule::Categorical { codes, min_value } => {
                code_of(value, *min_value).is_none_or(|code| codes.binary_search(&code).is_err())
            }
        }
    }
}

/// The splits in the order they were made. Since each names an existing leaf, they cannot form a
/// cycle.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Tree {
    /// The raw score that it adds to. With vector leaves it adds to all, and this is 0.
    pub output: usize,
    pub splits: Vec<Split>,
    /// Leaf by leaf, [`Self::width`] for each.
    pub values: Vec<f64>,
    /// How much of the training data reached each leaf.
    pub covers: Vec<f64>,
}

impl Tree {
    pub(crate) fn new(
        output: usize,
        splits: Vec<Split>,
        values: Vec<f64>,
        covers: Vec<f64>,
    ) -> Self {
        Self { output, splits, values, covers }
    }

    pub(crate) fn leaves(&self) -> usize {
        self.splits.len() + 1
    }

    pub(crate) fn has_vector_leaves(&self) -> bool {
        self.values.len() > self.leaves()
    }

    /// The number of raw scores that it adds to.
    pub fn width(&self) -> usize {
        self.values.len() / self.leaves()
    }

    /// For each split its left and its right: another split, or the complement of a leaf.
    pub fn children(&self) -> Vec<[i32; 2]> {
        children(self.splits.iter().map(|split| split.leaf))
    }

    /// Checks all that the kernels rely on.
    pub(crate) fn check(&self, features: usize, outputs: usize) -> Result<(), &'static str> {
        let leaves = self.leaves();
        let width = if self.has_vector_leaves() && self.output == 0 { outputs } else { 1 };
        require(self.output < outputs, "it adds to an output that does not exist")?;
        require(leaves <= MAX_LEAVES, "it has more than 65536 leaves")?;
        require(
            [self.values.len(), self.covers.len()] == [leaves * width, leaves],
            "its leaves do not match its splits",
        )?;
        require(self.values.iter().all(|value| value.abs() < 1e200), "a leaf value is not finite")?;
        require(
            self.covers.iter().all(|cover| (0.0..1e200).contains(cover)),
            "a cover is negative or not finite",
        )?;
        let mut depths = Vec::with_capacity(leaves);
        depths.push(0);
        for split in &self.splits {
            let depth = depths
                .get_mut(split.leaf as usize)
                .ok_or("a split divides a leaf that does not exist")?;
            *depth += 1;
            let depth = *depth;
            depths.push(depth);
            require(depth <= MAX_DEPTH, "it is more than 1024 splits deep")?;
            require(
                (split.feature as usize) < features,
                "a split reads a feature that does not exist",
            )?;
            split.rule.check()?;
        }
        Ok(())
    }
}

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}
