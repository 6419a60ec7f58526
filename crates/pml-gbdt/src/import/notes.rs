//! What an import tells the user about the model.

use super::{Further, Imported, Source};
use crate::model::Link;
use std::collections::BTreeSet;

/// What the import settled that the file does not state, for a user to check.
pub fn import_notes(imported: &Imported) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(value) = imported.missing_value {
        notes.push(format!("the value {value} counts as missing"));
    }
    if imported.source == Source::CatBoost {
        notes.push("the file has no gains, so each split counts the same in the importance".into());
    }
    // The other files name the feature of each list of levels.
    if imported.source == Source::LightGbm {
        for (name, levels) in imported.names.iter().zip(&imported.levels) {
            if let Some(levels) = levels {
                notes.push(format!("{name} has the levels {levels}"));
            }
        }
    }
    notes
}

/// Whether its several forests are targets or quantiles, and which.
pub fn further_outputs(imported: &Imported) -> &Further {
    &imported.further
}

pub(super) fn warnings(imported: &Imported) -> Vec<String> {
    let mut warnings = bare_code_warnings(imported);
    if imported.forest.link() == Link::OneVsRest {
        let source = imported.source();
        warnings.push(format!("each class has a model of its own, so as in {source} the probabilities do not add up to 1"));
    }
    warnings
}

fn bare_code_warnings(imported: &Imported) -> Vec<String> {
    let warning = |feature: usize| {
        format!(
            "the file has no levels for the categorical feature {:?}, so it takes the integer \
             codes that it was trained on; to use the levels, give them with the option levels",
            imported.names[feature]
        )
    };
    let categorical =
        imported.forests().flat_map(|forest| forest.ensemble().categorical_features());
    let categorical = BTreeSet::from_iter(categorical).into_iter();
    categorical.filter(|&feature| imported.levels[feature].is_none()).map(warning).collect()
}
