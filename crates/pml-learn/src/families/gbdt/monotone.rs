//! Monotone constraints, from columns to features.

use pml_frame::{Preprocessor, Role};
use pml_gbdt::Monotone;
use pml_model::internal::did_you_mean;
use pml_model::{Error, ErrorKind, OutputKind, Result};
use std::collections::BTreeMap;

/// The direction of each constrained feature of `preprocessor`.
pub(super) fn by_feature(
    by_column: &BTreeMap<String, Monotone>,
    preprocessor: &Preprocessor,
    output_kind: OutputKind,
) -> Result<BTreeMap<usize, Monotone>> {
    let mut directions = BTreeMap::new();
    for (column, &direction) in by_column {
        directions.insert(ordered_feature(preprocessor, column, output_kind)?, direction);
    }
    Ok(directions)
}

/// The one feature that is the column's own number.
fn ordered_feature(
    preprocessor: &Preprocessor,
    column: &str,
    output_kind: OutputKind,
) -> Result<usize> {
    let refusal = |why: &str| {
        Error::new(ErrorKind::Setting, format!("it cannot be monotone: {why}")).in_column(column)
    };
    if let OutputKind::Classes(3..) = output_kind {
        return Err(refusal("more than two classes have no order"));
    }
    let schema = preprocessor.schema();
    let Some(field) = schema.iter().position(|field| field.name() == column) else {
        let hint = did_you_mean(column, schema.iter().map(|field| field.name()));
        return Err(refusal(&format!("it is not among the features; {hint}")));
    };
    let role = schema[field].role();
    let is_one_number = role == Role::Number && schema[field].feature_count() == 1;
    let features = preprocessor.features();
    match features.iter().position(|feature| feature.field() == field) {
        Some(at) if is_one_number && features[at].category_count() == 0 => Ok(at),
        _ => Err(refusal(&format!("its role is {role}, and only a plain number has an order"))),
    }
}
