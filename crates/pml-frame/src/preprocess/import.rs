//! Preprocessors for models that were trained elsewhere.

use super::{Field, Precision, Preprocessor, Role};
use crate::parse::NullRule;
use crate::transform::{Categories, FittedTransformer, Ordinal, Unchanged};
use crate::{Column, ColumnType, Result};

/// One feature of a model that another library trained.
#[derive(Clone, Debug)]
pub struct ImportedColumn {
    name: String,
    precision: Precision,
    levels: Option<Column>,
}

impl ImportedColumn {
    /// A number, rounded as that library rounds it.
    pub fn number(name: impl Into<String>, precision: Precision) -> Self {
        Self { name: name.into(), precision, levels: None }
    }

    /// A category whose code is its position among `levels`, and NaN if it is not there.
    pub fn category(name: impl Into<String>, levels: Column) -> Self {
        Self { name: name.into(), precision: Precision::F32, levels: Some(levels) }
    }

    fn to_field(&self) -> Result<Field> {
        let (column_type, role, transformer): (_, _, Box<dyn FittedTransformer>) =
            match &self.levels {
                None => (ColumnType::Float, Role::Number, Box::new(Unchanged)),
                Some(levels) => {
                    let listed =
                        Categories::listed(levels).map_err(|error| error.in_column(&self.name))?;
                    (levels.column_type(), Role::Category, Box::new(Ordinal::new(listed, false)?))
                }
            };
        let (name, steps, precisions) =
            (self.name.clone(), vec![transformer.into()], vec![self.precision]);
        // Whether training had gaps is not known, so none is reported as new.
        Ok(Field { name, column_type, role, date_order: None, had_gaps: true, steps, precisions })
    }
}

impl Preprocessor {
    /// A preprocessor that makes one feature of each column, in order, with nothing fitted.
    pub fn imported(columns: &[ImportedColumn]) -> Result<Self> {
        let fields = columns.iter().map(ImportedColumn::to_field).collect::<Result<_>>()?;
        Self::new(fields, NullRule::default(), false)
    }
}
