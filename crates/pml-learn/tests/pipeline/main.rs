//! Pipelines through the Rust interface.

mod api;
mod drift;
mod examples;
#[cfg(feature = "parquet")]
mod large;
mod model_size;
#[cfg(feature = "nn")]
mod network;
mod numeric_labels;
mod owned;
mod repeats;
mod row_numbers;
#[cfg(all(feature = "classic", feature = "nn"))]
mod saved_models;
mod saving;
mod scoring;
#[cfg(all(feature = "linear", feature = "nn"))]
mod spooled;
#[cfg(feature = "classic")]
mod tasks;
mod trends;
mod uncertainty;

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

/// A table of `header`, then `line(0)`, `line(1)` and so on.
fn table(header: &str, rows: usize, line: impl Fn(usize) -> String) -> Dataset {
    let lines: Vec<String> = (0..rows).map(line).collect();
    Dataset::from_bytes(format!("{header}\n{}\n", lines.join("\n")), &pml::ReadOptions::new())
        .unwrap()
}

/// A repeatable number from 0 to 1.
fn noise(row: usize, column: u64) -> f64 {
    pml::tensor::Rng::new(column).fork(row as u64).uniform()
}

/// A trainer of the column `y`, with the members of a JSON object for settings.
fn trainer(settings: &str) -> PipelineTrainer {
    PipelineTrainer::new("y").with_json(&format!("{{{settings}}}")).unwrap()
}

fn values(pipeline: &Pipeline, data: &Dataset) -> Vec<f64> {
    pipeline.predict(data).unwrap().values().to_vec().unwrap()
}
