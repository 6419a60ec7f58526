//! Boosted trees on tensors.

use crate::PmlBuffer;
use crate::arguments::Text;
use crate::json;
use crate::status::{Outcome, PmlStatus, call, free, non_null, return_handle};
use crate::tensor::{PmlTensor, return_tensor};
use crate::training_data::{PmlTrainingData, samples_of, training_data_of};
use pml::gbdt::{Forest, GbdtClassifier, GbdtRegressor, GbdtTrainer, Importance};
use pml::model::internal::json::Given;
use pml::model::{Registry, Stateful};
use pml::store::SavedModel;
use pml::{Error, ErrorKind};
use serde_json::json;

/// Boosted trees that take tensors. For tables, use a PmlPipeline.
pub struct PmlGbdt(Model);

enum Model {
    Regressor(GbdtRegressor),
    Classifier(GbdtClassifier),
}

fn forest_of(gbdt: Option<&PmlGbdt>) -> Outcome<&Forest> {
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
        let trainer = GbdtTrainer::new(json::settings(&settings, "settings")?)
            .given(training_data_of(validation).ok().cloned(), GbdtTrainer::with_validation);
        Ok(PmlGbdt(match data.target().class_count() {
            Some(_) => Model::Classifier(trainer.fit_classifier(data)?),
            None => Model::Regressor(trainer.fit_regressor(data)?),
        }))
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
        match &non_null(gbdt, "gbdt")?.0 {
            Model::Regressor(model) => pml::store::save(model, folder.path("folder")?)?,
            Model::Classifier(model) => pml::store::save(model, folder.path("folder")?)?,
        };
        Ok(())
    })
}

/// Loads what pml_gbdt_save wrote.
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_load(folder: Text, out: Option<&mut *mut PmlGbdt>) -> PmlStatus {
    return_handle(out, || {
        let saved = SavedModel::read(folder.path("folder")?)?;
        let registry = Registry::new();
        Ok(PmlGbdt(match saved.root().kind() == GbdtClassifier::KIND {
            true => Model::Classifier(saved.load(&registry)?),
            false => Model::Regressor(saved.load(&registry)?),
        }))
    })
}

/// Frees boosted trees.
#[unsafe(no_mangle)]
pub extern "C" fn pml_gbdt_free(gbdt: Option<Box<PmlGbdt>>) -> PmlStatus {
    free(gbdt)
}
