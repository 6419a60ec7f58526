//! What the command and the bindings do alike with their arguments.

use crate::{Costs, EvalOptions, Pipeline};
use pml_frame::Dataset;
use pml_model::internal::Tie;
use pml_model::internal::json::Given;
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

/// [`ImportOptions`](crate::ImportOptions) as the bindings get them in JSON.
#[cfg(feature = "gbdt")]
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Importing {
    names: Option<Vec<String>>,
    #[serde(default)]
    levels: std::collections::BTreeMap<String, Vec<serde_json::Value>>,
    targets: Option<Vec<String>>,
    all_rounds: Option<bool>,
    missing: Option<f64>,
}

#[cfg(feature = "gbdt")]
impl Importing {
    /// The options.
    pub fn options(self) -> crate::ImportOptions {
        use crate::ImportOptions;
        let options = ImportOptions::new()
            .given(self.names, ImportOptions::with_names)
            .given(self.targets, ImportOptions::with_targets)
            .given(self.all_rounds, ImportOptions::with_all_rounds)
            .given(self.missing, ImportOptions::with_missing);
        with_json_levels(options, self.levels)
    }
}

/// [`EvalOptions`] as the bindings get them in JSON.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Evaluating {
    cost: Option<String>,
    by: Option<String>,
    target: Option<String>,
    weight: Option<String>,
    #[serde(default)]
    drop_missing_target: bool,
}

impl Evaluating {
    /// The options.
    ///
    /// # Errors
    /// If the costs are malformed.
    pub fn options(self) -> Result<EvalOptions> {
        let costs: Option<Costs> = self.cost.as_deref().map(str::parse).transpose()?;
        Ok(EvalOptions::new()
            .with_drop_missing_target(self.drop_missing_target)
            .given(costs, EvalOptions::with_costs)
            .given(self.by, EvalOptions::with_by)
            .given(self.target, EvalOptions::with_target)
            .given(self.weight, EvalOptions::with_weight))
    }
}

/// The rows of `data` that count under `options`, with their target and their weights.
///
/// # Errors
/// If a column is absent, or a weight is bad.
pub fn labeled(data: Dataset, pipeline: &Pipeline, options: &EvalOptions) -> Result<Dataset> {
    options.label(data, pipeline)
}

/// The used columns with their permutation importance, the most important first.
///
/// # Errors
/// As [`Pipeline::permutation_importance`].
pub fn rises_in_loss<'a>(pipeline: &'a Pipeline, data: &Dataset) -> Result<Vec<(&'a str, f64)>> {
    let all = pipeline.schema().iter().zip(pipeline.permutation_importance(data, 0)?);
    let used = all.filter(|(field, _)| field.feature_count() > 0);
    let mut rises: Vec<_> = used.map(|(field, rise)| (field.name(), rise)).collect();
    rises.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(rises)
}

/// An imported classifier with these `labels` in place of 0, 1 and so on.
///
/// # Errors
/// Unless there is one for each class, and they differ.
pub fn with_class_labels(mut pipeline: Pipeline, labels: &pml_frame::Column) -> Result<Pipeline> {
    if pipeline.classes().map(pml_frame::Classes::count) != Some(labels.len()) {
        let message = format!("the model has no {} classes to give labels to", labels.len());
        return Err(Error::new(ErrorKind::Setting, message));
    }
    std::sync::Arc::make_mut(&mut pipeline.labels).classes =
        Some(pml_frame::Classes::from_labels(labels)?);
    Ok(pipeline)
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

/// The place among these ascending `levels` of the quantile that is the prediction.
pub fn central_quantile(levels: &[f64]) -> usize {
    crate::uncertainty::Quantiles::central(levels)
}

/// What to tell a user who is shown the contributions of `pipeline`.
pub fn explanation_caveat(pipeline: &Pipeline) -> Option<&'static str> {
    crate::batches::caveat_of(pipeline)
}
