//! From a split of bins to a split of values.

use super::tree::{Rule, Split};
use crate::binning::BinMapper;
use crate::routing::{BinPredicate, BinnedSplit};

/// A split of bins as one of the feature's values.
pub(crate) fn unbin(split: &BinnedSplit, mapper: &BinMapper, gain: f64) -> Split {
    let rule = match split.right {
        BinPredicate::Range { first, .. } => {
            let threshold =
                *mapper.thresholds.get(usize::from(first) - 1).unwrap_or(&f64::INFINITY);
            Rule::Numerical { threshold, zero_is_missing: false }
        }
        BinPredicate::Set(_) => {
            let left =
                mapper.codes.iter().zip(0..=255).filter(|&(_, bin)| !split.right.contains(bin));
            Rule::categorical(left.map(|(&code, _)| code).collect(), 0.0)
        }
    };
    Split {
        leaf: split.leaf,
        feature: mapper.feature as u32,
        rule,
        missing_goes_left: !split.right.contains(mapper.missing_bin() as u8),
        missing_value: None,
        gain,
    }
}
