//! Pipelines around the models of other libraries.

use super::{Labels, Pipeline, boxed};
use crate::Summary;
use pml_frame::{Classes, Column, ColumnType, ImportedColumn, Precision, Preprocessor};
use pml_gbdt::import::{ImportOptions, Imported};
use pml_gbdt::internal::are_text;
use pml_model::Result;
use std::path::Path;

impl Pipeline {
    /// Reads a LightGBM text model, or an XGBoost JSON or UBJSON model.
    ///
    /// Their files hold no class labels, so the classes are 0, 1 and so on.
    pub fn import(file: impl AsRef<Path>, options: &ImportOptions) -> Result<Self> {
        Self::from_imported(&options.read(&file)?).map_err(|error| error.in_file(file))
    }

    /// A pipeline around a model that [`ImportOptions`] read.
    pub fn from_imported(imported: &Imported) -> Result<Self> {
        let columns =
            imported.names().iter().enumerate().map(|(at, name)| match imported.levels(at) {
                Some(levels) => ImportedColumn::category(
                    name,
                    level_column(name, levels, are_text(imported, at)),
                ),
                None => ImportedColumn::number(name, Precision::F64),
            });
        let preprocessor = Preprocessor::imported(&columns.collect::<Vec<_>>())?;
        let numbered = |count| Classes::from_labels(&Column::integers("label", 0..count as i64));
        let labels = Labels {
            classes: imported.forest().classes().map(numbered).transpose()?,
            ..Labels::default()
        };
        let summary = Summary::imported(imported.source(), imported.warnings());
        Self::assemble(preprocessor, boxed(imported.forest().clone())?, labels, None, summary)
    }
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
