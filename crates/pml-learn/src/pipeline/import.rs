//! Pipelines around the models of other libraries.

use super::Pipeline;
use crate::Summary;
use crate::json::fields;
use crate::labels::Labels;
use crate::models::forest_estimator;
use crate::uncertainty::Quantiles;
use pml_frame::{Classes, Column, ColumnType, ImportedColumn, Precision, Preprocessor};
use pml_gbdt::Forest;
use pml_gbdt::import::{ImportOptions, Imported};
use pml_gbdt::internal::{
    Further, classes_are_text, further_outputs, import_notes, levels_are_text,
};
use pml_model::{Error, ErrorKind, Result};
use std::path::Path;

impl Pipeline {
    /// Reads a LightGBM text model, an XGBoost JSON or UBJSON model, or a CatBoost JSON model.
    ///
    /// The classes are 0, 1 and so on, unless the file has [labels](Imported::classes).
    ///
    /// # Errors
    /// If the file cannot be read, is no such model, or uses something that PML cannot score.
    pub fn import(file: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        Self::from_imported(&options.read(&file)?).map_err(|error| error.in_file(file))
    }

    /// A pipeline around a model that [`ImportOptions`] read.
    ///
    /// # Errors
    /// If the model's feature names or category levels cannot be told apart.
    pub fn from_imported(imported: &Imported) -> Result<Self> {
        let columns =
            imported.names().iter().enumerate().map(|(at, name)| match imported.levels(at) {
                Some(levels) => ImportedColumn::category(
                    name,
                    level_column(name, levels, levels_are_text(imported, at)),
                ),
                None => ImportedColumn::number(name, Precision::F64),
            });
        let preprocessor = Preprocessor::imported(&columns.collect::<Vec<_>>())?;
        let mut summary = Summary::imported(imported.source(), imported.warnings());
        summary.choices = import_notes(imported);
        summary.warnings.extend(empty_level_warnings(imported));
        let labels =
            Labels { classes: classes(imported, &mut summary.warnings)?, ..Labels::default() };
        let around = |forest: &Forest, labels: Labels| {
            let summary =
                Summary { settings: fields(forest.history().settings()), ..summary.clone() };
            Self::assemble(
                preprocessor.clone(),
                forest_estimator(forest.clone())?,
                labels,
                None,
                summary,
            )
        };
        match further_outputs(imported) {
            Further::Nothing => around(imported.forest(), labels),
            Further::Targets { names, .. } => {
                let named = |(forest, name): (_, &String)| {
                    around(forest, Labels { target: Some(name.clone()), ..labels.clone() })
                };
                let pipelines = imported.forests().zip(names).map(named).collect::<Result<_>>()?;
                Self::of_targets(pipelines, summary)
            }
            Further::Quantiles { levels, .. } => {
                let mut all: Vec<(f64, &Forest)> =
                    levels.iter().copied().zip(imported.forests()).collect();
                all.sort_by(|a, b| a.0.total_cmp(&b.0));
                let (levels, mut forests): (Vec<_>, Vec<_>) = all.into_iter().unzip();
                let central = around(forests.remove(Quantiles::central(&levels)), labels)?;
                let others = forests.into_iter().map(|forest| forest_estimator(forest.clone()));
                let quantiles =
                    Quantiles { levels, others: others.collect::<Result<_>>()?, may_cross: true };
                quantiles.check().map_err(|why| Error::new(ErrorKind::Model, why))?;
                central.with_quantile_estimators(Some(quantiles))
            }
        }
    }
}

/// The file's class labels, or else 0, 1 and so on.
fn classes(imported: &Imported, warnings: &mut Vec<String>) -> Result<Option<Classes>> {
    let Some(count) = imported.forest().classes() else { return Ok(None) };
    if let Some(labels) = imported.classes() {
        match Classes::from_labels(&level_column("label", labels, classes_are_text(imported))) {
            Ok(classes) => return Ok(Some(classes)),
            Err(_) => warnings.push(format!(
                "one of the class labels {labels:?} is empty or repeats another when trimmed, \
                 so the classes are 0, 1 and so on, in that order"
            )),
        }
    }
    Classes::from_labels(&Column::integers("label", 0..count as i64)).map(Some)
}

fn empty_level_warnings(imported: &Imported) -> Vec<String> {
    let warning = |(at, name): (usize, &String)| {
        let level = imported.levels(at)?.iter().find(|level| level.trim().is_empty())?;
        Some(format!(
            "the column {name:?} has the level {level:?}, so its empty and missing cells all take \
             that level; if training had both, rename it with the option levels and in the rows"
        ))
    };
    imported.names().iter().enumerate().filter_map(warning).collect()
}

/// The levels as numbers or booleans where that is what they are, so that a table may spell the
/// level 4 as `4.0`, and true as `True`.
fn level_column(name: &str, levels: &[String], are_text: bool) -> Column {
    let texts = Column::texts(name, levels.iter().map(Some));
    let is_boolean = |level: &String| ["true", "false"].contains(&&*level.to_lowercase());
    let is_amount = |level: &String| {
        let is_padded = matches!(level.as_bytes(), [b'0', b'0'..=b'9', ..]);
        let is_exact = |number: f64| number.abs() < 1e15;
        !is_padded && (level.parse::<i64>().is_ok() || level.parse().is_ok_and(is_exact))
    };
    let typed = match levels {
        _ if are_text || levels.is_empty() => None,
        _ if levels.iter().all(is_boolean) => texts.cast(ColumnType::Boolean).ok(),
        _ if levels.iter().all(is_amount) => {
            texts.cast(ColumnType::Integer).or_else(|_| texts.cast(ColumnType::Float)).ok()
        }
        _ => None,
    };
    typed.filter(|typed| typed.distinct_count() == levels.len()).unwrap_or(texts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use ColumnType::{Boolean, Float, Integer, Text};

    #[test]
    fn levels_are_numbers_or_booleans_only_where_that_keeps_them_apart() {
        let cases: [(&[&str], _, _); 8] = [
            (&["2", "1.0", "9007199254740993"], false, Integer),
            (&["0.5", "0"], false, Float),
            (&["false", "True"], false, Boolean),
            (&["2", "1"], true, Text),
            (&["01", "2"], false, Text),
            (&["1", "1.0"], false, Text),
            (&["1", "inf"], false, Text),
            (&["1", "18446744073709551615"], false, Text),
        ];
        for (levels, are_text, expected) in cases {
            let levels: Vec<String> = levels.iter().map(|&level| level.into()).collect();
            assert_eq!(level_column("c", &levels, are_text).column_type(), expected, "{levels:?}");
        }
    }
}
