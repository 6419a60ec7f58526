//! What a user should know about a run.

use crate::binning::BinMapper;
use crate::settings::ResolvedSettings;

pub(super) fn pooling_warnings(mappers: &[BinMapper], bins: usize) -> Vec<String> {
    let warning = |BinMapper { feature, pooled, .. }: &BinMapper| {
        format!(
            "feature {feature} has more categories than bins ({bins}); its {pooled} rarest are pooled with the missing values"
        )
    };
    mappers.iter().filter(|mapper| mapper.pooled > 0).map(warning).collect()
}

pub(super) fn no_split_warning(settings: &ResolvedSettings, features_are_constant: bool) -> String {
    let ResolvedSettings { min_leaf_rows, min_leaf_hessian, min_gain, .. } = settings;
    let cause = match features_are_constant {
        true => "every feature is the same in all rows".into(),
        false => format!(
            "if the target varies, lower min_leaf_rows ({min_leaf_rows}), \
             min_leaf_hessian ({min_leaf_hessian}) or min_gain ({min_gain})"
        ),
    };
    format!("no split was made, so the trees predict a constant; {cause}")
}
