//! The classic models through their public interface.

mod bayes;
mod kmeans;
mod linear;
mod neighbors;
mod pca;

use pml_classic::{Samples, SparseMatrix, Target, TrainingData};

/// A table or a result of `fixtures/make_others.py`.
fn stored(name: &str) -> Vec<f64> {
    let all: serde_json::Value = include_str!("../fixtures/others.json").parse().unwrap();
    serde_json::from_value(all[name].clone()).unwrap()
}

fn dense(values: &[f64], features: usize) -> Samples {
    Samples::from_rows(values, features).unwrap()
}

/// `samples` with the three stored classes.
fn with_classes(samples: Samples) -> TrainingData {
    let classes: Vec<u32> = stored("classes").into_iter().map(|class| class as u32).collect();
    TrainingData::new(samples, Target::classes(&classes, 3).unwrap()).unwrap()
}

fn sparse(values: &[f64], features: usize) -> Samples {
    let offsets: Vec<usize> = (0..=values.len()).step_by(features).collect();
    let indices: Vec<u32> = (0..values.len()).map(|at| (at % features) as u32).collect();
    Samples::from_sparse(SparseMatrix::from_csr(features, &offsets, &indices, values).unwrap())
        .unwrap()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], slack: f64) {
    assert_eq!(found.len(), expected.len());
    let is_close =
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= slack * b.abs().max(1.0));
    assert!(is_close, "{found:?} is not {expected:?}");
}
