//! A pipeline's saved form.

use super::{Margins, Pipeline};
use crate::labels::Labels;
use crate::models::{Blend, ForeignEstimator};
use crate::{Estimator, families, summary};
use pml_model::internal::{UnknownKind, load_foreign, save_foreign, set_version};
use pml_model::{Error, Registry, Result, StateReader, StateWriter, Stateful};
use std::sync::Arc;

const FOREIGN_TRANSFORMERS: &str = "foreign";

impl Stateful for Pipeline {
    const KIND: &'static str = "pipeline";
    /// Only a pipeline with foreign transformers is saved as 2, since a reader of 1 would skip them.
    const VERSION: u32 = 2;

    fn registry() -> Registry {
        pml_frame::Preprocessor::registry()
            .merged(&families::registry())
            .with::<dyn Estimator, Blend>(|blend| Box::new(blend))
            .with::<dyn Estimator, ForeignEstimator>(|estimator| Box::new(estimator))
    }

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.name_tensor_file("transformers");
        match &self.foreign_transformers {
            Some(transformers) => save_foreign(state, FOREIGN_TRANSFORMERS, transformers)?,
            None => set_version(state, 1),
        }
        state.setting("target", &self.labels.target)?;
        if let Some(classes) = &self.labels.classes {
            state.child("labels", classes)?;
        }
        state.setting("positive_is_first", &self.labels.is_swapped)?;
        state.setting("threshold", &self.labels.threshold)?;
        state.setting("margin", &self.margins.as_ref().map(|margins| &margins.columns))?;
        summary::saved::save(&self.summary, state)?;
        state.child("preprocessor", &*self.preprocessor)?;
        state.child_in_folder("estimator", &*self.estimator)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let foreign_transformers = load_foreign(state, FOREIGN_TRANSFORMERS)?.map(Arc::new);
        let labels = Labels {
            target: state.setting("target")?,
            classes: state.contains("labels").then(|| state.child("labels")).transpose()?,
            is_swapped: state.setting("positive_is_first")?,
            threshold: state.setting("threshold")?,
            objective: None,
        };
        labels.check().map_err(|error| state.invalid(error))?;
        let margins = state.setting::<Option<_>>("margin")?.map(Margins::new).transpose();
        let estimator =
            state.boxed_child::<dyn Estimator>("estimator").map_err(name_missing_feature)?;
        let margins = margins.map_err(|error| state.invalid(error))?;
        let pipeline = Self::assemble(
            state.child("preprocessor")?,
            estimator,
            labels,
            margins,
            summary::saved::load(state)?,
        )?;
        Ok(Self { foreign_transformers, ..pipeline })
    }
}

/// Names the Cargo feature that would have known the saved estimator's kind.
fn name_missing_feature(error: Error) -> Error {
    let unknown = UnknownKind::find(&error);
    match unknown.and_then(|unknown| families::missing_feature_for(unknown.kind())) {
        Some(feature) => error.context(families::lacks_feature(feature)),
        None => error,
    }
}
