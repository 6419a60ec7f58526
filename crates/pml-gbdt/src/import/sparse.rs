//! Telling that an XGBoost model was fitted on a sparse matrix, which its file does not say.
//!
//! XGBoost takes an absent cell as missing, so a sparse indicator is 1 or missing, and its splits
//! lie just outside the range of the value 1. A dense indicator's splits lie between 0 and 1.

use crate::model::{Rule, Tree};
use std::collections::BTreeMap;

/// A warning if the model looks as if it would misread a table of 0 and 1.
pub(super) fn warning(trees: &[Tree]) -> Option<String> {
    let mut thresholds: BTreeMap<u32, Vec<f64>> = BTreeMap::new();
    for split in trees.iter().flat_map(|tree| &tree.splits) {
        if let Rule::Numerical { threshold, .. } = split.rule
            && threshold.is_finite()
        {
            thresholds.entry(split.feature).or_default().push(threshold);
        }
    }
    let features_split_only = |at: fn(f64) -> bool| {
        thresholds.values().filter(|all| all.iter().all(|&threshold| at(threshold))).count()
    };
    let sparse = features_split_only(is_outside_one);
    // A dense indicator with missing values may also be split by them alone.
    (sparse >= 2 && features_split_only(is_between_zero_and_one) == 0).then(|| {
        format!(
            "{sparse} features are split only into 1 and missing, as when a model is fitted on a \
             sparse matrix, so 0 would score like 1; if it was, set the option missing to 0"
        )
    })
}

/// XGBoost puts such a split at 1 ± (1 + ε), where ε is 1e-5 or 1e-6 by the tree method.
fn is_outside_one(threshold: f64) -> bool {
    (5e-7..2e-5).contains(&((threshold - 1.0).abs() - 1.0))
}

fn is_between_zero_and_one(threshold: f64) -> bool {
    [0.5, 1.0].iter().any(|usual| (threshold - usual).abs() < 1e-6)
}
