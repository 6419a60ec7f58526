//! What an import tells the user about the model.

use super::{Imported, Source};

/// What the import settled that the file does not state, for a user to check.
pub fn import_notes(imported: &Imported) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(value) = imported.missing_value {
        notes.push(format!("the value {value} counts as missing"));
    }
    // XGBoost's files name the feature of each list of levels.
    if imported.source == Source::LightGbm {
        for (name, levels) in imported.names.iter().zip(&imported.levels) {
            if let Some(levels) = levels {
                notes.push(format!("{name} has the levels {levels}"));
            }
        }
    }
    notes
}

pub(super) fn bare_code_warnings(imported: &Imported) -> Vec<String> {
    let warning = |feature: usize| {
        format!(
            "the file has no levels for the categorical feature {:?}, so it takes the integer \
             codes that it was trained on; to use the levels, give them with the option levels",
            imported.names[feature]
        )
    };
    let categorical = imported.forest.ensemble().categorical_features().into_iter();
    categorical.filter(|&feature| imported.levels[feature].is_none()).map(warning).collect()
}
