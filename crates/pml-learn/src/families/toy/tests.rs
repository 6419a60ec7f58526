//! What a family gets from its line in the list.

use crate::internal::setting_groups;
use crate::{Control, Dataset, Metric, Monitor, OutputKind, Pipeline, PipelineTrainer};
use pml_frame::{Column, DataFrame};
use serde_json::Value;
use std::sync::{Arc, Mutex};

/// 100 rows of `y = 3x + 0.25`.
fn table() -> Dataset {
    let x: Vec<f64> = (0..100).map(|row| f64::from(row * 37 % 100) / 32.0).collect();
    let y: Vec<f64> = x.iter().map(|x| 3.0 * x + 0.25).collect();
    DataFrame::new(vec![Column::floats("x", x), Column::floats("y", y)]).unwrap().into()
}

fn trainer(json: &str) -> PipelineTrainer {
    PipelineTrainer::new("y").with_json(r#"{"model": "toy"}"#).unwrap().with_json(json).unwrap()
}

fn r2(pipeline: &Pipeline) -> f64 {
    pipeline.evaluate(&table()).unwrap().score(Metric::R2).unwrap()
}

fn used_settings(pipeline: &Pipeline) -> Value {
    pipeline.summary().settings_json().parse().unwrap()
}

#[test]
fn it_is_chosen_by_name_and_takes_its_own_setting() {
    let exact = trainer(r#"{"preset": "plain"}"#).fit(&table()).unwrap();
    assert_eq!(exact.estimator().kind(), "test.line");
    assert_eq!(exact.output_kind(), OutputKind::Number);
    assert!(exact.summary().validation().is_none() && r2(&exact) > 0.999);

    let shrunk = trainer(r#"{"preset": "plain", "ridge": 50}"#).fit(&table()).unwrap();
    assert!(r2(&shrunk) < 0.1);
    assert_eq!(used_settings(&shrunk)["model"], "toy");
    assert_eq!(used_settings(&shrunk)["ridge"], 50.0);
}

#[test]
fn its_setting_is_listed_checked_and_refused_by_other_models() {
    let group = setting_groups().pop().unwrap();
    assert_eq!(group.heading, "Toy");
    assert_eq!(group.settings[0].0.name, "ridge");

    let refusal = |json| trainer(json).check().unwrap_err().to_string();
    assert_eq!(refusal(r#"{"ridge": -1}"#), "ridge is -1, but must be finite and 0 or more");
    assert_eq!(
        refusal(r#"{"ridge": 1, "model": "gbdt"}"#),
        "ridge is a setting of the model toy, but the model is gbdt"
    );
    assert!(refusal(r#"{"margin": ["x"]}"#).contains("margin"));
}

#[test]
fn auto_validates_selects_and_refits_it() {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&reports);
    let monitor = Monitor::new(move |progress| {
        seen.lock().unwrap().push(format!("{} of {}", progress.stage(), progress.total()));
        Control::Continue
    });
    let pipeline = trainer("{}").with_monitor(monitor).fit(&table()).unwrap();
    assert_eq!(used_settings(&pipeline)["ridge"], 0.0);

    let validation = pipeline.summary().validation().unwrap();
    assert!(validation.is_before_refit());
    assert_eq!(validation.scores().rows(), 40);
    assert!(validation.scores().score(Metric::R2).unwrap() > 0.999);

    let reports = reports.lock().unwrap();
    assert_eq!(reports[..4], ["trying lines of 4"; 4]);
    assert_eq!(reports[4..], ["fitting lines of 1"]);
}

#[test]
fn it_is_cross_validated() {
    let folds = trainer("{}").cross_validate(&table(), 4).unwrap();
    assert_eq!(folds.rows().len(), 100);
    assert!(folds.mean(Metric::R2).unwrap() > 0.999);
}

#[cfg(feature = "store")]
#[test]
fn it_is_saved_and_loaded() {
    let pipeline = trainer("{}").fit(&table()).unwrap();
    let loaded = Pipeline::from_bytes(&pipeline.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.fingerprint().unwrap(), pipeline.fingerprint().unwrap());
    assert_eq!(r2(&loaded), r2(&pipeline));
}
