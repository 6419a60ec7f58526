//! Pipelines through the Rust interface.

mod api;
mod examples;
mod owned;
mod row_numbers;
#[cfg(feature = "nn")]
mod saved_models;
mod saving;
mod scoring;

use pml::{Dataset, Pipeline, PipelineTrainer};

fn penguins() -> Dataset {
    Dataset::from_csv("../../data/penguins-raw.csv").unwrap()
}

/// A small pipeline for each task, between them with every kind of column.
fn pipelines() -> [Pipeline; 3] {
    let train = |target, more: &str| {
        let json = format!(
            r#"{{"preset": "plain", "rounds": 4, "leaves": 6, "drop_missing_target": true{more}}}"#
        );
        PipelineTrainer::new(target).with_json(&json).unwrap().fit(&penguins()).unwrap()
    };
    [
        train("Species", r#", "role": {"Comments": "text"}"#),
        train("Clutch Completion", r#", "positive": "No", "threshold": 0.15"#),
        train("Body Mass (g)", r#", "margin": ["Sample Number"]"#),
    ]
}

fn values(pipeline: &Pipeline, data: &Dataset) -> Vec<f64> {
    pipeline.predict(data).unwrap().values().to_vec().unwrap()
}
