//! Boosted trees on tensors.

use crate::PmlBuffer;
use crate::arguments::Text;
use crate::json;
use crate::state::{PmlState, state_of};
use crate::status::{Outcome, PmlStatus, call, free, non_null, return_handle};
use crate::tensor::{PmlTensor, return_tensor};
use crate::training_data::{PmlTrainingData, samples_of, training_data_of};
use pml::gbdt::{Forest, GbdtClassifier, GbdtRegressor, GbdtTrainer, Importance};
use pml::model::internal::State;
use pml::model::internal::json::Given;
use pml::model::{DynStateful, Registry, Stateful};
use pml::store::SavedModel;
use pml::store::internal::into_state;
use pml::{Error, ErrorKind};
use serde_json::json;

/// Boosted trees that take tensors. For tables, use a PmlPipeline.
pub struct PmlGbdt(Model);

enum Model {
    Regressor(GbdtRegressor),
    Classifier(GbdtClassifier),
}

impl PmlGbdt {
    pub(crate) fn new(forest: Forest) -> Outcome<Self> {
        Ok(Self(match forest.classes() {
            Some(_) => Model::Classifier(forest.try_into()?),
            None => Model::Regressor(forest.try_into()?),
        }))
    }

    fn from_state(state: &State) -> pml::Result<Self> {
        let registry = Registry::new();
        Ok(Self(match state.kind == GbdtClassifier::KIND {
            true => Model::Classifier(state.load(&registry)?),
            false => Model::Regressor(state.load(&registry)?),
        }))
    }

    fn stateful(&self) -> &dyn DynStateful {
        match &self.0 {
            Model::Regressor(model) => model,
            Model::Classifier(model) => model,
        }
    }
}

pub(crate) fn gbdt_trainer(
    validation: Option<&PmlTrainingData>,
    settings: &Text,
) -> Outcome<GbdtTrainer> {
    let trainer = GbdtTrainer::new(json::settings(settings, "settings")?);
    Ok(trainer.given(training_data_of(validation).ok().cloned(), GbdtTrainer::with_validation))
}

pub(crate) fn forest_of(gbdt: Option<&PmlGbdt>) -> Outcome<&Forest> {
    Ok(match &non_null(gbdt, "gbdt")?.0 {
        Model::Regressor(model) => model.forest(),
        Model::Classifier(model) => model.forest(),
    })
}

/// Trains a classifier if `data` has classes, and else a regressor. It stops early on `validation`,
/// which may be NULL. `settings` are those of docs/boosting.md.
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_fit(
    data: Option<&PmlTrainingData>,
    validation: Option<&PmlTrainingData>,
    settings: Text,
    out: Option<&mut *mut PmlGbdt>,
) -> PmlStatus {
    return_handle(out, || {
        let data = training_data_of(data)?;
        PmlGbdt::new(gbdt_trainer(validation, &settings)?.fit(data)?)
    })
}

/// For each row of `samples`, a double, or the index of its likeliest class as an int32_t.
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_predict(
    gbdt: Option<&PmlGbdt>,
    samples: Option<&PmlTensor>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || {
        Ok(match &non_null(gbdt, "gbdt")?.0 {
            Model::Regressor(model) => model.predict(&samples_of(samples)?)?,
            Model::Classifier(model) => model.predict(&samples_of(samples)?)?,
        })
    })
}

/// A classifier's probabilities, as doubles of shape (N, classes).
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_probabilities(
    gbdt: Option<&PmlGbdt>,
    samples: Option<&PmlTensor>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || match &non_null(gbdt, "gbdt")?.0 {
        Model::Classifier(model) => Ok(model.probabilities(&samples_of(samples)?)?),
        Model::Regressor(_) => {
            Err(Error::new(ErrorKind::Setting, "a regression model has no probabilities").into())
        }
    })
}

/// SHAP values, as doubles of shape (N, outputs, D + 1), with the base last. They add up to the raw
/// score. There is one output, or with more than two classes one for each.
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_explain(
    gbdt: Option<&PmlGbdt>,
    samples: Option<&PmlTensor>,
    out: Option<&mut *mut PmlTensor>,
) -> PmlStatus {
    return_tensor(out, || Ok(forest_of(gbdt)?.explain(&samples_of(samples)?)?))
}

/// JSON: `features`, `classes` (a count, or null), `trees`, `leaves`, each feature's `importance`
/// by gain, and training's `rounds`, `best_score`, `settings` and `warnings`.
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_describe(
    gbdt: Option<&PmlGbdt>,
    out: Option<&mut *mut PmlBuffer>,
) -> PmlStatus {
    return_handle(out, || {
        let forest = forest_of(gbdt)?;
        let history = forest.history();
        PmlBuffer::json(&json!({
            "features": forest.features(),
            "classes": forest.classes(),
            "trees": forest.trees(),
            "leaves": forest.leaves(),
            "importance": forest.importance(Importance::Gain),
            "rounds": history.rounds(),
            "best_score": history.best_score(),
            "settings": history.settings(),
            "warnings": history.warnings(),
        }))
    })
}

/// Saves atomically to `folder`, which must be missing, empty or a PML model.
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_save(gbdt: Option<&PmlGbdt>, folder: Text) -> PmlStatus {
    call(|| {
        pml::store::save(non_null(gbdt, "gbdt")?.stateful(), folder.path("folder")?)?;
        Ok(())
    })
}

/// Loads what pml_gbdt_save wrote.
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_load(folder: Text, out: Option<&mut *mut PmlGbdt>) -> PmlStatus {
    return_handle(out, || {
        let folder = folder.path("folder")?;
        let state = into_state(SavedModel::read(folder)?);
        Ok(PmlGbdt::from_state(&state).map_err(|error| error.in_file(folder))?)
    })
}

/// What pml_gbdt_save would write, to be saved inside another part.
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_to_state(
    gbdt: Option<&PmlGbdt>,
    out: Option<&mut *mut PmlState>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlState(non_null(gbdt, "gbdt")?.stateful().to_state()?)))
}

/// Builds and validates boosted trees from such a part.
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_from_state(
    state: Option<&PmlState>,
    out: Option<&mut *mut PmlGbdt>,
) -> PmlStatus {
    return_handle(out, || Ok(PmlGbdt::from_state(state_of(state)?)?))
}

/// Frees boosted trees.
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_free(gbdt: Option<Box<PmlGbdt>>) -> PmlStatus {
    free(gbdt)
}
