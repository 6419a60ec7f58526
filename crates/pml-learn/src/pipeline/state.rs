//! A pipeline's saved form.

use super::targets::Targets;
use super::{Margins, Pipeline};
use crate::labels::Labels;
use crate::profile::Profile;
use crate::uncertainty::Calibration;
use crate::{Estimator, families, models, summary};
use pml_model::internal::{UnknownKind, load_foreign, save_foreign, set_version};
use pml_model::{Error, Registry, Result, StateReader, StateWriter, Stateful};
use std::sync::Arc;

const FOREIGN_TRANSFORMERS: &str = "foreign";

impl Stateful for Pipeline {
    const KIND: &'static str = "pipeline";
    /// A pipeline is saved as the lowest version whose readers score it right: 4 unless it gives a number or classes, 3 with a calibration or
    /// several quantiles, 2 with foreign transformers, and otherwise 1.
    const VERSION: u32 = 4;

    fn registry() -> Registry {
        pml_frame::Preprocessor::registry()
            .merged(&families::registry())
            .merged(&models::registry())
            .with::<dyn Estimator, Targets>(|targets| Box::new(targets))
    }

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.name_tensor_file("transformers");
        let version = match self.labels.other_kind {
            Some(_) => 4,
            None if self.calibration.is_some() || self.quantile_estimators.is_some() => 3,
            None if self.foreign_transformers.is_some() => 2,
            None => 1,
        };
        set_version(state, version);
        if let Some(query) = &self.labels.query {
            state.setting("query", query)?;
        }
        if let Some(transformers) = &self.foreign_transformers {
            save_foreign(state, FOREIGN_TRANSFORMERS, transformers)?;
        }
        save_optional(state, "calibration", &self.calibration)?;
        save_optional(state, "quantiles", &self.quantile_estimators)?;
        save_optional(state, "residuals", &self.residuals)?;
        save_optional(state, "profile", &self.profile)?;
        if let Some(profile) = self.profile.as_ref().filter(|own| own.query_rows > 0.0) {
            state.setting("query_rows", &profile.query_rows)?;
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
            classes: load_optional(state, "labels")?,
            is_swapped: state.setting("positive_is_first")?,
            threshold: state.setting("threshold")?,
            query: state.contains("query").then(|| state.setting("query")).transpose()?,
            ..Labels::default()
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
        let calibration: Option<Calibration> = load_optional(state, "calibration")?;
        if calibration
            .as_ref()
            .is_some_and(|own| Some(own.classes()) != pipeline.estimator.classes())
        {
            return Err(state.invalid("its calibration is for another number of classes"));
        }
        let mut profile: Option<Profile> = load_optional(state, "profile")?;
        if let Some(profile) = profile.as_mut().filter(|_| state.contains("query_rows")) {
            profile.query_rows = state.setting("query_rows")?;
        }
        Ok(Self {
            foreign_transformers,
            calibration: calibration.map(Arc::new),
            residuals: load_optional(state, "residuals")?.map(Arc::new),
            profile: profile.map(Arc::new),
            ..pipeline.with_quantile_estimators(load_optional(state, "quantiles")?)?
        })
    }
}

fn save_optional<T: Stateful>(
    state: &mut StateWriter,
    key: &str,
    part: &Option<Arc<T>>,
) -> Result<()> {
    part.as_deref().map_or(Ok(()), |part| state.child(key, part))
}

fn load_optional<T: Stateful>(state: &StateReader<'_>, key: &str) -> Result<Option<T>> {
    state.contains(key).then(|| state.child(key)).transpose()
}

/// Names the Cargo feature that would have known the saved estimator's kind.
fn name_missing_feature(error: Error) -> Error {
    let unknown = UnknownKind::find(&error);
    match unknown.and_then(|unknown| families::missing_feature_for(unknown.kind())) {
        Some(feature) => error.context(families::lacks_feature(feature)),
        None => error,
    }
}
