//! A pipeline's saved form.

use super::{Labels, Margins, Pipeline, saved_summary};
use crate::Estimator;
use pml_model::{Registry, Result, StateReader, StateWriter, Stateful};

impl Stateful for Pipeline {
    const KIND: &'static str = "pipeline";

    fn registry() -> Registry {
        let registry = pml_frame::Preprocessor::registry();
        #[cfg(feature = "gbdt")]
        let registry = registry
            .with::<dyn Estimator, pml_gbdt::GbdtRegressor>(|model| Box::new(model))
            .with::<dyn Estimator, pml_gbdt::GbdtClassifier>(|model| Box::new(model));
        #[cfg(feature = "nn")]
        let registry = registry
            .merged(&pml_nn::Network::registry())
            .with::<dyn Estimator, crate::Mlp>(|model| Box::new(model));
        registry
    }

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.name_tensor_file("transformers");
        state.setting("target", &self.labels.target)?;
        if let Some(classes) = &self.labels.classes {
            state.child("labels", classes)?;
        }
        state.setting("positive_is_first", &self.labels.is_swapped)?;
        state.setting("threshold", &self.labels.threshold)?;
        state.setting("margin", &self.margins.as_ref().map(|margins| &margins.columns))?;
        saved_summary::save(&self.summary, state)?;
        state.child("preprocessor", &*self.preprocessor)?;
        state.child_in_folder("estimator", &*self.estimator)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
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
            state.boxed_child::<dyn Estimator>("estimator").map_err(name_the_feature)?;
        let margins = margins.map_err(|error| state.invalid(error))?;
        Self::assemble(
            state.child("preprocessor")?,
            estimator,
            labels,
            margins,
            saved_summary::load(state)?,
        )
    }
}

fn name_the_feature(error: pml_model::Error) -> pml_model::Error {
    for (feature, is_on) in [("gbdt", cfg!(feature = "gbdt")), ("nn", cfg!(feature = "nn"))] {
        if !is_on && error.message().contains(&format!("\"{feature}.")) {
            return error.context(format!("this build of pml-learn lacks the feature {feature}"));
        }
    }
    error
}
