//! The columns that a pipeline uses, and what its transformers make of their levels.

use crate::part::Part;
use pml::frame::transform::FittedTransformer;
use pml::frame::{Feature, Field, Precision, Preprocessor};
use pml::model::Stateful;
use pml::{Error, ErrorKind, Pipeline, Result, Value};

pub(crate) struct UsedColumn<'a> {
    pub(crate) field: &'a Field,
    pub(crate) features: &'a [Feature],
    /// A plain number has none.
    pub(crate) transformers: Vec<Part<'a>>,
}

pub(crate) fn used_columns<'a>(
    pipeline: &'a Pipeline,
    saved: Part<'a>,
) -> Result<Vec<UsedColumn<'a>>> {
    if saved.optional_child("foreign").is_some() {
        let message = "transformers that are written in another language cannot be exported";
        return Err(Error::new(ErrorKind::Model, message));
    }
    let preprocessor = saved.child("preprocessor")?;
    let mut features = pipeline.preprocessor().features();
    let mut columns = Vec::new();
    for (at, field) in pipeline.schema().iter().enumerate() {
        let own = features.split_off(..field.feature_count()).unwrap_or_default();
        if !own.is_empty() {
            let transformers = preprocessor.numbered(&format!("column_{at}_"));
            columns.push(UsedColumn { field, features: own, transformers });
        }
    }
    Ok(columns)
}

/// The levels of an encoder of categories, also at the start of a chain. `None` for other transformers.
pub(crate) fn levels_of(transformer: Part<'_>) -> Result<Option<Vec<String>>> {
    match transformer.kind() {
        "frame.chain" => return levels_of(transformer.child("first")?),
        "frame.empty_level" => return levels_of(transformer.child("ordinal")?),
        "frame.ordinal" | "frame.one_hot" | "frame.count" | "frame.target_mean" => {}
        _ => return Ok(None),
    }
    let text: Vec<u8> = transformer.values("levels_text")?;
    let mut start = 0;
    let level =
        |end| String::from_utf8_lossy(&text[std::mem::replace(&mut start, end)..end]).into();
    Ok(Some(transformer.indices("levels_ends")?.into_iter().map(level).collect()))
}

/// One feature as a function of a category.
pub(crate) struct Lookup {
    pub(crate) gap: f64,
    pub(crate) unseen: f64,
    /// The levels whose value is not that of an unseen one, by their positions.
    pub(crate) levels: Vec<(usize, f64)>,
}

impl Lookup {
    /// Runs an encoder on each of the `levels`, so that this crate need not know what it computes.
    pub(crate) fn of(encoder: Part<'_>, levels: &[String]) -> Result<Vec<Self>> {
        let encoder = encoder.0.load_boxed::<dyn FittedTransformer>(&Preprocessor::registry())?;
        let width = encoder.outputs("").len();
        let features_of = |cell: Value<'_>| {
            let mut features = vec![0.0; width];
            encoder.transform(cell, &mut features);
            features
        };
        // No level has spaces around it.
        let others = features_of(Value::Missing).into_iter().zip(features_of(Value::Text(" ? ")));
        let mut lookups =
            Vec::from_iter(others.map(|(gap, unseen)| Self { gap, unseen, levels: Vec::new() }));
        for (at, level) in levels.iter().enumerate() {
            for (lookup, value) in lookups.iter_mut().zip(features_of(Value::Text(level))) {
                if value.to_bits() != lookup.unseen.to_bits() {
                    lookup.levels.push((at, value));
                }
            }
        }
        Ok(lookups)
    }
}

/// `value` as the estimator gets it.
pub(crate) fn rounded(value: f64, feature: &Feature) -> f64 {
    if feature.precision() == Precision::F32 { f64::from(value as f32) } else { value }
}

/// For each column with a level such as `NA`, which other readers of a file take for a gap.
pub(crate) fn notes_on_null_words(pipeline: &Pipeline, saved: Part<'_>) -> Result<Vec<String>> {
    let words: Vec<String> = saved.child("preprocessor")?.setting("null_words")?;
    let mut notes = Vec::new();
    for column in used_columns(pipeline, saved)? {
        let Some(&encoder) = column.transformers.first() else { continue };
        let levels = levels_of(encoder)?.unwrap_or_default();
        if let Some(word) = words.iter().find(|word| levels.contains(word)) {
            let name = column.field.name();
            notes
                .push(format!("{word:?} is a level of {name} and no gap, so keep it as that text"));
        }
    }
    Ok(notes)
}
