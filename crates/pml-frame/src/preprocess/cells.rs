//! A column's cells as its model reads them, before any transformer.

use super::conform::{Conformer, Zones};
use super::tolerated::Tally;
use super::{Field, Preprocessor, Role};
use crate::transform::Categories;
use crate::{ColumnType, Dataset, Result};

/// The cells of one column.
pub enum Cells {
    /// Numbers, seconds since 1970, or the lengths of free text. NaN is a missing value.
    Numbers(Vec<f64>),
    /// Levels.
    Levels(Categories),
}

/// The cells of `data` for one of the used fields of `preprocessor`.
///
/// # Errors
/// If the column is absent, or a cell cannot be read as in training.
pub fn cells_of(preprocessor: &Preprocessor, field: &Field, data: &Dataset) -> Result<Cells> {
    let nulls = &preprocessor.nulls;
    let zones = Zones { model: preprocessor.time_zone.as_ref(), table: data.time_zone.as_ref() };
    let column = Conformer { field, nulls, zones }
        .column(data.column(&field.name)?, &mut Tally::default())?;
    if field.role == Role::Text {
        let length = |text: &str| text.chars().count() as f64;
        let lengths = column.values().map(|cell| cell.text().map_or(f64::NAN, length));
        return Ok(Cells::Numbers(lengths.collect()));
    }
    let converter = field.converter(nulls);
    if field.role == Role::Category
        || matches!(field.column_type, ColumnType::Text | ColumnType::Boolean)
    {
        return Categories::unsorted(&column, converter).map(Cells::Levels);
    }
    Ok(Cells::Numbers(column.numbers(converter)?.into_owned()))
}
