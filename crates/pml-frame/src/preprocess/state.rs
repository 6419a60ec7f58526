//! The saved form of a preprocessor.

use super::profile::Profile;
use super::schema::Step;
use super::{Field, Precision, Preprocessor, Role};
use crate::transform::{FittedTransformer, Unchanged};
use crate::{ColumnType, DateOrder, Result, time_zone};
use pml_model::{StateReader, StateWriter, Stateful};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedField {
    name: String,
    #[serde(rename = "type")]
    column_type: ColumnType,
    role: Role,
    had_gaps: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    date_order: Option<DateOrder>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    profile: Option<Profile>,
    /// The number of transformers, each saved as a child. A used column with none is a plain number.
    transformers: usize,
    /// The positions among the column's features of those that stay `f64`.
    f64_features: Vec<usize>,
}

fn child_key(field: usize, step: usize) -> String {
    format!("column_{field}_{step}")
}

impl Stateful for Preprocessor {
    const KIND: &'static str = "frame.preprocessor";
    /// Version 1 has no profiles and no time zone.
    const VERSION: u32 = 2;

    fn registry() -> pml_model::Registry {
        crate::transform::registry()
    }

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        if self.fields.iter().all(|field| field.profile.is_none()) {
            pml_model::internal::set_version(state, 1);
        }
        let mut schema = Vec::new();
        for (at, field) in self.fields.iter().enumerate() {
            let steps = if field.is_unchanged() { &[] } else { field.steps.as_slice() };
            for (step, Step { transformer, .. }) in steps.iter().enumerate() {
                state.child(&child_key(at, step), transformer.as_ref())?;
            }
            let Field { column_type, role, had_gaps, date_order, .. } = *field;
            let wide =
                (0..field.feature_count()).filter(|&at| field.precisions[at] == Precision::F64);
            let name = field.name.clone();
            let transformers = steps.len();
            let f64_features = wide.collect();
            schema.push(SavedField {
                name,
                column_type,
                role,
                had_gaps,
                date_order,
                profile: field.profile.clone(),
                transformers,
                f64_features,
            });
        }
        state.setting("schema", &schema)?;
        state.setting("null_words", &self.nulls.words)?;
        state.setting("text_nulls", &self.nulls.in_text)?;
        if let Some(zone) = &self.time_zone {
            state.setting("time_zone", &zone.name)?;
        }
        state.setting("strict", &self.strict)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let field = |(at, saved): (usize, SavedField)| {
            let SavedField {
                name,
                column_type,
                role,
                had_gaps,
                date_order,
                profile,
                transformers,
                f64_features,
            } = saved;
            let damaged = || state.invalid(format!("the column {name:?} is damaged"));
            let child = |step| state.boxed_child::<dyn FittedTransformer>(&child_key(at, step));
            let steps = match (role, transformers) {
                (Role::Ignored, 0) => Vec::new(),
                (Role::Ignored, _) => return Err(damaged()),
                _ if column_type == ColumnType::Unsupported => return Err(damaged()),
                (_, 0) => vec![Step::from(Box::new(Unchanged) as Box<dyn FittedTransformer>)],
                _ => (0..transformers)
                    .map(|step| child(step).map(Step::from))
                    .collect::<Result<_>>()?,
            };
            let mut precisions = vec![Precision::F32; steps.iter().map(|step| step.width).sum()];
            for feature in f64_features {
                *precisions.get_mut(feature).ok_or_else(damaged)? = Precision::F64;
            }
            Ok(Field { name, column_type, role, date_order, had_gaps, profile, steps, precisions })
        };
        let schema: Vec<SavedField> = state.setting("schema")?;
        let fields = schema.into_iter().enumerate().map(field).collect::<Result<_>>()?;
        let nulls = crate::parse::NullRule {
            words: state.setting("null_words")?,
            in_text: state.setting("text_nulls")?,
        };
        let zone: Option<String> =
            state.contains("time_zone").then(|| state.setting("time_zone")).transpose()?;
        let zone = zone.as_deref().map(time_zone::by_name).transpose();
        let time_zone = zone.map_err(|error| state.invalid(error))?;
        let loaded = Self::new(fields, nulls, state.setting("strict")?);
        Ok(Self { time_zone, ..loaded.map_err(|error| state.invalid(error))? })
    }
}
