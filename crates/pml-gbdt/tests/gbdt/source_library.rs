//! Comparing imported models with the answers that `fixtures/make.py` recorded.

use pml_gbdt::Samples;
use pml_gbdt::import::ImportOptions;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(serde::Deserialize)]
struct Case {
    names: Vec<String>,
    levels: BTreeMap<String, Vec<String>>,
    rows: Vec<Option<f64>>,
    predictions: Vec<f64>,
    #[serde(default)]
    shap: Vec<f64>,
}

pub(crate) fn models_in(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let cases = paths.filter(|path| path.extension().is_some_and(|ending| ending == "case"));
    let mut models: Vec<PathBuf> = cases.map(|path| path.with_extension("")).collect();
    models.sort();
    assert_eq!(models.len(), 14);
    models
}

pub(crate) fn check_agreement(model: &Path) {
    let case: Case =
        serde_json::from_slice(&std::fs::read(model.with_added_extension("case")).unwrap())
            .unwrap();
    let imported = ImportOptions::new().read(model).unwrap();
    assert_eq!(imported.names(), case.names);
    for (feature, name) in case.names.iter().enumerate() {
        assert_eq!(imported.levels(feature), case.levels.get(name).map(Vec::as_slice));
    }
    let forest = imported.forest();
    let features = case.names.len();
    let rows: Vec<f64> = case.rows.iter().map(|value| value.unwrap_or(f64::NAN)).collect();
    let mut found = forest
        .predict(&Samples::from_rows(&rows, features).unwrap())
        .unwrap()
        .to_vec::<f64>()
        .unwrap();
    if forest.classes() == Some(2) {
        found = found.into_iter().skip(1).step_by(2).collect();
    }
    let tolerance = if imported.source() == "LightGBM" { 1e-6 } else { 1e-5 };
    assert_eq!(found.len(), case.predictions.len());
    for (at, (found, expected)) in found.iter().zip(&case.predictions).enumerate() {
        assert!(
            (found / expected - 1.0).abs() < tolerance,
            "{model:?}, value {at}: {found} is not {expected}"
        );
    }

    let explained = case.shap.len() / (forest.outputs() * (features + 1));
    let found = forest
        .explain(&Samples::from_rows(&rows[..explained * features], features).unwrap())
        .unwrap();
    for (found, expected) in found.to_vec::<f64>().unwrap().iter().zip(&case.shap) {
        assert!((found - expected).abs() < 1e-9, "{model:?}: SHAP value {found} is not {expected}");
    }
}
