//! What the command and the bindings do alike with their arguments.

use crate::{Costs, Pipeline};
use pml_frame::Dataset;
use pml_model::internal::Tie;
use pml_model::{Error, ErrorKind, Result};

/// `options` for the rows that several `models` are compared on. A column that they read as unlike
/// types is read as text, which each can convert.
///
/// # Errors
/// If the models cannot be compared.
#[cfg(feature = "store")]
pub fn compared_read_options(
    models: &[(&str, &Pipeline)],
    options: &pml_frame::ReadOptions,
    target: Option<&str>,
    weight: Option<&str>,
) -> Result<pml_frame::ReadOptions> {
    crate::assessment::check_comparable(models)?;
    let mut options = options.clone();
    let mut types = std::collections::BTreeMap::new();
    for (_, pipeline) in models {
        options = crate::pipeline::labeled_read_options(pipeline, &options, target, weight);
        for field in crate::profile::used_fields(pipeline.preprocessor()) {
            let own = (field.column_type(), field.role());
            let shared = types.entry(field.name()).or_insert(Some(own));
            *shared = shared.filter(|&shared| shared == own);
        }
    }
    for (name, _) in types.into_iter().filter(|(_, shared)| shared.is_none()) {
        options = options.with_known_column(name, pml_frame::ColumnType::Text);
    }
    Ok(options)
}

/// `options` with each column's levels, which JSON may give as numbers or booleans too.
#[cfg(feature = "gbdt")]
pub fn with_json_levels(
    mut options: crate::ImportOptions,
    levels: std::collections::BTreeMap<String, Vec<serde_json::Value>>,
) -> crate::ImportOptions {
    for (column, levels) in levels {
        let texts = levels
            .iter()
            .map(|level| level.as_str().map_or_else(|| level.to_string(), String::from));
        options = options.with_levels(column, texts);
    }
    options
}

/// Whether `data` has the column `target`, with a value in some row.
pub fn has_target(data: &Dataset, target: &str) -> bool {
    data.column(target).is_ok_and(|column| column.null_count() < column.len())
}

/// The column that a report on `data` scores `pipeline` against: the `given` one, or else its own if
/// `data` has that.
///
/// # Errors
/// If an imported model is given none.
pub fn report_target<'a>(
    pipeline: &'a Pipeline,
    data: &Dataset,
    given: Option<&'a str>,
) -> Result<Option<&'a str>> {
    if given.is_none() && pipeline.target().is_none() && pipeline.labels.has_one_target() {
        return Err(Error::new(
            ErrorKind::Setting,
            "an imported model does not know its target; name it",
        ));
    }
    Ok(given.or(pipeline.target().filter(|target| has_target(data, target))))
}

/// The total cost if no row of `ranking` is predicted positive, and then as each tie joins them.
pub fn costs_along(costs: Costs, ranking: &[Tie]) -> Vec<f64> {
    costs.along(ranking).collect()
}

/// Up to `most` evenly spaced rows of `data`, and fewer if they are slow to explain.
///
/// # Errors
/// If memory is short.
pub fn sample_to_explain(pipeline: &Pipeline, data: &Dataset, most: usize) -> Result<Dataset> {
    data.take(&pipeline.rows_to_explain(data.rows(), most))
}
