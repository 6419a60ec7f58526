//! What features stand for, in the terms of their columns.

use super::Preprocessor;
use crate::{Column, Dataset, Result};

/// For each feature, the name of each of its levels, such as `town=Oslo`, or else its own name. A code
/// that stands for no level has none.
pub fn level_names(preprocessor: &Preprocessor) -> Vec<Option<String>> {
    let steps = preprocessor.fields.iter().flat_map(|field| &field.steps);
    let outputs = steps.flat_map(|step| (0..step.width).map(move |output| (step, output)));
    let mut names = Vec::new();
    for (feature, (step, output)) in preprocessor.features.iter().zip(outputs) {
        if feature.categories == 0 {
            names.push(Some(feature.name.clone()));
        }
        let suffixes =
            (0..feature.categories).map(|code| step.transformer.level_suffix(output, code));
        names.extend(suffixes.map(|suffix| Some(format!("{}{}", feature.name, suffix?))));
    }
    names
}

/// For each column of free text that is scored, its name, and the telling words of each row of `data`
/// for each of `outputs` raw scores.
///
/// # Errors
/// If `data` lacks the column.
pub fn telling_words(
    preprocessor: &Preprocessor,
    data: &Dataset,
    outputs: usize,
) -> Result<Vec<(String, Vec<String>)>> {
    let mut columns = Vec::new();
    for field in &preprocessor.fields {
        let mut transformers = field.steps.iter().map(|step| &step.transformer);
        let Some(scorer) = transformers.find(|own| own.telling_words("", 0).is_some()) else {
            continue;
        };
        let column: &Column = data.column(&field.name)?;
        let mut words = Vec::new();
        for cell in column.values() {
            let text = cell.text().unwrap_or_default();
            words.extend((0..outputs).filter_map(|class| scorer.telling_words(text, class)));
        }
        columns.push((field.name.clone(), words));
    }
    Ok(columns)
}

/// Whether the column of `field` had missing values in training.
pub fn had_gaps(field: &super::Field) -> bool {
    field.had_gaps
}
