//! What a user should know about a run.

use crate::bins::FeatureBins;
use crate::settings::Resolved;

pub(super) fn pooling_warnings(features: &[FeatureBins], bins: usize) -> Vec<String> {
    let warning = |FeatureBins { feature, pooled, .. }: &FeatureBins| {
        format!(
            "feature {feature} has more categories than bins ({bins}); its {pooled} rarest are pooled with the missing values"
        )
    };
    features.iter().filter(|feature| feature.pooled > 0).map(warning).collect()
}

pub(super) fn no_split_warning(settings: &Resolved, features_are_constant: bool) -> String {
    let Resolved { min_leaf_rows, min_leaf_hessian, min_gain, .. } = settings;
    let cause = match features_are_constant {
        true => "every feature is the same in all rows".into(),
        false => format!(
            "if the target varies, lower min_leaf_rows ({min_leaf_rows}), \
             min_leaf_hessian ({min_leaf_hessian}) or min_gain ({min_gain})"
        ),
    };
    format!("no split was made, so the trees predict a constant; {cause}")
}
