//! Preprocessors for models that were trained elsewhere.

use super::{Field, Precision, Preprocessor, Role};
use crate::parse::NullRule;
use crate::transform::{EmptyLevel, FittedTransformer, Ordinal, Unchanged};
use crate::vocabulary::Vocabulary;
use crate::{Column, ColumnType, Error, ErrorKind, Result};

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

    /// A category whose code is its position among `levels`, and NaN if it is not there. If one
    /// level is the empty text, missing values take its code.
    pub fn category(name: impl Into<String>, levels: Column) -> Self {
        Self { name: name.into(), precision: Precision::F32, levels: Some(levels) }
    }

    fn to_field(&self) -> Result<Field> {
        let (column_type, role, transformer): (_, _, Box<dyn FittedTransformer>) =
            match &self.levels {
                None => (ColumnType::Float, Role::Number, Box::new(Unchanged)),
                Some(levels) => {
                    let encoder = encoder(levels).map_err(|error| error.in_column(&self.name))?;
                    (levels.column_type(), Role::Category, encoder)
                }
            };
        let name = self.name.clone();
        let steps = vec![transformer.into()];
        let precisions = vec![self.precision];
        // Whether training had missing values is not known, so none is reported as new.
        Ok(Field {
            name,
            column_type,
            role,
            date_order: None,
            had_gaps: true,
            profile: None,
            steps,
            precisions,
        })
    }
}

/// Gives each of `levels` its position as its code.
fn encoder(levels: &Column) -> Result<Box<dyn FittedTransformer>> {
    levels.check_usable()?;
    let nulls = NullRule::none();
    let converter = levels.converter(&nulls);
    let read = levels.reader();
    let mut keys = Vocabulary::default();
    let mut key = String::new();
    for row in 0..levels.len() {
        if read(row).is_missing() {
            return Err(levels.locate(Error::new(ErrorKind::Data, "this level is missing"), row));
        }
        let code = keys.add(converter.key(read(row), &mut key)?.unwrap_or_default()) as usize;
        if code != row {
            let message = format!(
                "the level {:?} repeats {:?}, since cells are trimmed and put in one Unicode form; \
                 rename one of them, with the option levels and in the rows to score",
                read(row).to_string(),
                read(code).to_string()
            );
            return Err(Error::new(ErrorKind::Data, message));
        }
    }
    let has_empty_level = keys.find("").is_some();
    let ordinal = Ordinal::new(keys, false)?;
    Ok(if has_empty_level { Box::new(EmptyLevel { ordinal }) } else { Box::new(ordinal) })
}

impl Preprocessor {
    /// A preprocessor that makes one feature of each column, in order, with nothing fitted.
    ///
    /// # Errors
    /// If there is no column, two share a name, or a level is repeated.
    pub fn imported(columns: &[ImportedColumn]) -> Result<Self> {
        let fields = columns.iter().map(ImportedColumn::to_field).collect::<Result<_>>()?;
        Self::new(fields, NullRule::default(), false)
    }
}
