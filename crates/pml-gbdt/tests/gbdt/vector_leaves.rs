//! One tree a round, with a value for each class in each leaf.

use crate::support::{assert_fails, classification, fit, normal_rows, predict};
use pml_gbdt::{GbdtSettings, GbdtTrainer, Metric, TrainingData};
use pml_tensor::threads;

/// Seven classes, by the angle of the first two features.
fn wedges(seed: u64, rows: usize) -> TrainingData {
    let x = normal_rows(seed, rows, 3);
    let class = |row: &[f64]| ((row[0].atan2(row[1]) + 3.2) / 6.4 * 7.0) as u32;
    classification(&x, 3, &x.chunks(3).map(class).collect::<Vec<_>>(), 7)
}

fn settings() -> GbdtSettings {
    GbdtSettings::new().with_vector_leaves(true).with_rounds(40).with_learning_rate(0.3)
}

#[test]
fn one_tree_a_round_learns_all_classes() {
    let held_out = wedges(2, 600);
    let trainer = GbdtTrainer::new(settings()).with_validation(held_out.clone());
    let forest = trainer.fit(&wedges(1, 18_000)).unwrap();
    assert_eq!(forest.trees(), forest.history().rounds());
    let predicted = predict(&forest, held_out.samples());
    let score =
        |metric: Metric| metric.score(held_out.target(), &predicted, None).unwrap().unwrap();
    assert!(score(Metric::Accuracy) > 0.95);
    assert!((score(Metric::LogLoss) - forest.history().best_score().unwrap()).abs() < 1e-9);

    let alone = threads::with_count(1, || trainer.fit(&wedges(1, 18_000))).unwrap().unwrap();
    assert_eq!(predict(&alone, held_out.samples()), predicted);
}

#[test]
fn a_budget_counts_each_vector_tree_once() {
    assert_eq!(fit(&wedges(1, 300), settings().with_max_trees(5)).trees(), 5);
}

#[test]
fn two_classes_have_no_vector_leaves() {
    let data = classification(&[0.0, 1.0], 1, &[0, 1], 2);
    assert_fails(GbdtTrainer::new(settings()).fit(&data), "three or more classes");
}
