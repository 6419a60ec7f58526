//! `pml inspect`.

use super::train_summary::model_text;
use crate::console::{print, warn};
use crate::reading::{Reading, read};
use crate::table::Table;
use pml::frame::Field;
use pml::gbdt::Importance;
use pml::internal::describe::{Coefficients, model_json, table_json, tensors_json};
use pml::internal::text::number;
use pml::model::internal::UnknownKind;
use pml::model::{Registry, Stateful};
use pml::store::{Part, SavedModel, TensorFile};
use pml::{Pipeline, Result};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
pub(crate) struct Inspect {
    /// A table (as for train), a model folder or a .safetensors file
    #[arg(required = true)]
    path: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

impl Inspect {
    pub(crate) fn run(&self) -> Result<()> {
        let is_model = |path: &Path| {
            ["config.json", "transformers.safetensors"].iter().any(|file| path.join(file).exists())
        };
        let (object, text) = match &self.path[..] {
            [path] if is_model(path) => model(path)?,
            [path] if path.extension().is_some_and(|ending| ending == "safetensors") => {
                tensors(path)?
            }
            _ => self.table()?,
        };
        if self.json { print(object) } else { print(text) }
    }

    fn table(&self) -> Result<(Value, String)> {
        let options = self.reading.options()?;
        let began = Instant::now();
        let data = read(&self.path, &options)?;
        let seconds = began.elapsed().as_secs_f64();

        let mut object = table_json(&data);
        object["read_seconds"] = seconds.into();
        let mut table = Table::default();
        table.row(["column", "type", "nulls", "min", "max", "quartiles or commonest levels"]);
        for column in object["columns"].as_array().into_iter().flatten() {
            let name = column["name"].as_str().unwrap_or_default().to_owned();
            let facts = ["type", "nulls", "min", "max"].map(|key| shown(&column[key]));
            table.row([name].into_iter().chain(facts).chain([spread(column)]));
        }
        let mut heading = Table::default();
        heading.row([format!("{} rows, {} columns", data.rows(), data.frame().columns().len())]);
        data.report().guesses().iter().for_each(|guess| heading.row([guess]));
        Ok((object, format!("{heading}\n\n{table}")))
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.chars().take(32).collect(),
        other => other.to_string(),
    }
}

/// The quartiles or the commonest levels in the `object` of a column.
fn spread(object: &Value) -> String {
    let quartiles =
        ["0.25", "0.5", "0.75"].iter().filter_map(|level| object["quantiles"].get(level));
    let levels = object["commonest"].as_array().into_iter().flatten().take(3);
    let levels = levels.map(|own| format!("{} ({})", shown(&own["level"]), own["rows"]));
    quartiles.map(shown).chain(levels).collect::<Vec<_>>().join(", ")
}

fn model(folder: &Path) -> Result<(Value, String)> {
    let saved = SavedModel::read(folder)?;
    let loaded = (saved.root().kind() == Pipeline::KIND)
        .then(|| Pipeline::from_saved(&saved, &Registry::new()));
    let pipeline = match loaded.transpose() {
        // A user's own transformer or estimator: the parts can still be listed.
        Err(error) if UnknownKind::find(&error).is_some() => {
            warn([error]);
            None
        }
        loaded => loaded?,
    };
    let (mut object, mut table) =
        pipeline.as_ref().map_or((json!({}), Table::default()), |pipeline| {
            (model_json(pipeline), model_text(pipeline))
        });
    object["kind"] = saved.root().kind().into();
    object["format_version"] = saved.format_version().into();
    object["fingerprint"] = saved.fingerprint().to_string().into();
    table.pair(
        "Fingerprint",
        format!("{}, format version {}", saved.fingerprint(), saved.format_version()),
    );
    let Some(pipeline) = pipeline else {
        list_parts("Kind", saved.root(), &mut table);
        return Ok((object, table.to_string()));
    };

    let columns = columns(&pipeline)?;
    let coefficients = Coefficients::of(&pipeline).map(|own| format!("\n\n{}", coefficients(&own)));
    Ok((object, format!("{table}\n\n{columns}{}", coefficients.unwrap_or_default())))
}

fn coefficients(coefficients: &Coefficients<'_>) -> Table {
    let mut table = Table::default();
    let headings =
        if coefficients.classes.is_empty() { &["coefficient"][..] } else { &coefficients.classes };
    table.row(["feature"].iter().chain(headings).copied());
    let rows = coefficients.rows.iter().map(|(name, values)| (name.as_str(), &values[..]));
    for (name, values) in [("(intercept)", coefficients.intercepts)].into_iter().chain(rows) {
        table.row([name.to_owned()].into_iter().chain(values.iter().map(|&value| number(value))));
    }
    table
}

/// The model's columns. Trees add each one's importance.
fn columns(pipeline: &Pipeline) -> Result<Table> {
    let named = |field: &Field| {
        [field.name(), field.column_type().name(), field.role().name()].map(String::from)
    };
    let mut table = Table::default();
    if pipeline.forest().is_none() || pipeline.isolation_forest().is_some() {
        table.row(["column", "type", "role"]);
        pipeline.schema().iter().for_each(|field| table.row(named(field)));
        return Ok(table);
    }
    let gains = pipeline.importance(Importance::Gain)?;
    let splits = pipeline.importance(Importance::Splits)?;
    let total = gains.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    table.row(["column", "type", "role", "% of gain", "splits"]);
    for (at, field) in pipeline.schema().iter().enumerate() {
        let figures = [number(100.0 * gains[at] / total), splits[at].to_string()];
        table.row(named(field).into_iter().chain(figures));
    }
    Ok(table)
}

fn list_parts(name: &str, part: Part<'_>, table: &mut Table) {
    table.pair(name, part.kind());
    part.children().for_each(|(key, child)| list_parts(key, child, table));
}

fn tensors(path: &Path) -> Result<(Value, String)> {
    let file = TensorFile::open(path)?;
    let mut table = Table::default();
    table.row(["tensor", "dtype", "shape", "bytes"]);
    for info in file.tensors() {
        table.row([
            info.name().into(),
            info.dtype_name(),
            format!("{:?}", info.shape()),
            info.byte_len().to_string(),
        ]);
    }
    file.metadata().iter().for_each(|(key, value)| table.row([format!("metadata {key}: {value}")]));
    Ok((tensors_json(&file), table.to_string()))
}
