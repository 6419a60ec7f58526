//! What the public interface promises beyond its signatures.

use pml::frame::{self, Role};
use pml::{Metric, PipelineSettings, gbdt, model, store};

macro_rules! shared_by_threads {
    ($($kind:ty),* $(,)?) => {
        const _: fn() = || {
            fn holds<T: Send + Sync + std::fmt::Debug>() {}
            $(holds::<$kind>();)*
        };
    };
}

// A new private field could take these away unnoticed.
shared_by_threads! {
    pml::Error, pml::Tensor, pml::Pipeline, pml::PipelineTrainer, pml::Scorer, pml::Predictions,
    pml::Prediction<'_>, pml::Summary, pml::CrossValidation, pml::Dataset, pml::ReadOptions,
    pml::Monitor, pml::Registry, frame::DataFrame, frame::Preprocessor, frame::FitOptions,
    frame::RowScratch, model::TrainingData, gbdt::GbdtTrainer, gbdt::GbdtRegressor,
    gbdt::GbdtClassifier, gbdt::import::Imported, store::SavedModel, store::TensorFile,
    store::TensorWriter,
}
#[cfg(feature = "nn")]
shared_by_threads! {
    pml::Mlp, pml::nn::Network, pml::nn::Sequential, pml::nn::Trainer, pml::nn::Context,
    pml::nn::Checkpoint,
}

#[test]
fn builders_take_plain_text_and_agree_with_json() {
    let built = PipelineSettings::new()
        .with_drop(["id"])
        .with_weight("w")
        .with_role([("zip", Role::Category)])
        .with_seed(7);
    let json = r#"{"drop": ["id"], "weight": "w", "role": {"zip": "category"}, "seed": 7}"#;
    assert_eq!(pml::PipelineTrainer::new("y").with_json(json).unwrap().settings(), &built);
}

#[test]
fn a_refused_setting_names_what_would_be_taken() {
    let refusal = |json| pml::PipelineTrainer::new("y").with_json(json).unwrap_err().to_string();
    assert_eq!(
        refusal(r#"{"model": "svm"}"#),
        r#"model cannot be "svm": the choices are gbdt, mlp, linear, forest, knn, bayes"#
    );
    let direction = refusal(r#"{"monotone": {"a": "increasing", "b": "up"}}"#);
    assert!(direction.ends_with("the choices are increasing, decreasing"), "{direction}");
    assert!(refusal(r#"{"leafs": 4}"#).ends_with(r#"did you mean "leaves"?"#));
    let unknown = refusal(r#"{"zzz": 4}"#);
    assert!(
        unknown.contains("Pipeline: model, preset") && unknown.contains("monotone"),
        "{unknown}"
    );
}

#[test]
fn a_pipeline_and_its_estimator_agree_on_what_they_give() {
    use pml::OutputKind::{Classes, Number};
    for (pipeline, kind) in crate::pipelines().iter().zip([Classes(3), Classes(2), Number]) {
        assert_eq!(pipeline.output_kind(), kind);
        assert_eq!(pipeline.estimator().output_kind(), kind);
    }
}

#[test]
fn the_constant_guess_is_the_weighted_mean_of_the_scored_rows() {
    let rows = pml::Dataset::from_bytes("x,y\n1,1.5\n2,5.5\n", &Default::default()).unwrap();
    let pipeline = pml::Pipeline::fit(&rows, "y").unwrap();
    assert_eq!(
        format!("{:.1}", pipeline.constant_guess(&rows).unwrap()),
        "rmse 2.0, mae 2.0, r2 0.0"
    );
    let weighted = pipeline.constant_guess(&rows.with_weights(vec![3.0, 1.0]).unwrap()).unwrap();
    assert_eq!(weighted.score(Metric::Mae), Some(1.5));
}

#[test]
fn every_page_with_rust_code_is_compiled() {
    let compiled =
        [include_str!("../../src/manual.rs"), include_str!("../../../pml-tensor/src/lib.rs")];
    for page in std::fs::read_dir("../../docs").unwrap().map(|entry| entry.unwrap().path()) {
        let name = format!("docs/{}\"", page.file_name().unwrap().display());
        let has_code = page.extension().is_some_and(|ending| ending == "md")
            && std::fs::read_to_string(&page).unwrap().contains("```rust");
        assert!(!has_code || compiled.concat().contains(&name), "add {page:?} to src/manual.rs");
    }
}
