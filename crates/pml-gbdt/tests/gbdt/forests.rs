//! Random forests and the isolation forest.

use crate::stored::{ROWS, assert_near, features, numbers, steps};
use pml_gbdt::internal::fit_random_forest;
use pml_gbdt::{
    IsolationForest, IsolationSettings, Metric, RandomForest, RandomForestSettings, Samples,
    Target, TrainingData,
};
use pml_model::Monitor;
use pml_model::internal::TimeLimit;
use pml_tensor::threads;

fn regression() -> TrainingData {
    TrainingData::new(features(1), Target::numbers(numbers()).unwrap()).unwrap()
}

fn classification() -> TrainingData {
    TrainingData::new(features(1), Target::classes(&steps(&[50.0, 100.0]), 3).unwrap()).unwrap()
}

fn trees(count: usize) -> RandomForestSettings {
    RandomForestSettings::new().with_trees(count)
}

fn predict(data: &TrainingData, settings: &RandomForestSettings, rows: &Samples) -> Vec<f64> {
    RandomForest::fit(data, settings).unwrap().forest().predict(rows).unwrap().to_vec().unwrap()
}

#[test]
fn a_forest_that_is_out_of_time_is_the_mean_of_the_trees_that_it_has() {
    let data = regression();
    // A single tree has other defaults.
    let settings = |count| {
        let shape = trees(count).with_max_depth(4).with_min_leaf_rows(5);
        shape.with_bootstrap(true).with_node_column_sample(0.5)
    };
    let no_time = TimeLimit::start(Some(0.0));
    let late = fit_random_forest(&data, &settings(50), &Monitor::default(), no_time).unwrap();
    assert_eq!(late.settings().trees(), Some(1));
    let predicted: Vec<f64> = late.forest().predict(&features(1)).unwrap().to_vec().unwrap();
    assert_eq!(predicted, predict(&data, &settings(1), &features(1)));
}

#[test]
fn a_single_tree_is_that_of_scikit_learn() {
    assert_near(&predict(&regression(), &trees(1), &features(1)), "tree", 1e-8);
    assert_near(
        &predict(&classification(), &trees(1).with_max_depth(3), &features(1)),
        "class_tree",
        1e-8,
    );
}

#[test]
fn forests_score_as_those_of_scikit_learn() {
    for (data, metric, name) in [
        (regression(), Metric::R2, "out_of_bag_r2"),
        (classification(), Metric::Accuracy, "out_of_bag_accuracy"),
    ] {
        let fitted = RandomForest::fit(&data, &trees(100)).unwrap();
        assert_near(
            &[metric.score(data.target(), fitted.out_of_bag(), None).unwrap().unwrap()],
            name,
            0.012,
        );
    }
    let [training, test] =
        [0..1500, 1500..ROWS].map(|rows| regression().take(&Vec::from_iter(rows)).unwrap());
    let found = predict(&training, &trees(100).with_random_thresholds(true), test.samples());
    assert_near(
        &[Metric::R2.score(test.target(), &found, None).unwrap().unwrap()],
        "extra_r2",
        0.005,
    );
}

#[test]
fn every_thread_count_gives_the_same_bits() {
    let fit = || {
        let fitted = RandomForest::fit(&classification(), &trees(45)).unwrap();
        let isolation = IsolationForest::fit(&features(3), &IsolationSettings::new()).unwrap();
        (
            fitted.out_of_bag().to_vec(),
            fitted.forest().predict(&features(1)).unwrap(),
            isolation.threshold(),
        )
    };
    assert_eq!(threads::with_count(1, fit).unwrap(), threads::with_count(3, fit).unwrap());
}

#[test]
fn a_tree_sends_gaps_and_levels_to_their_own_side_and_goes_by_weights() {
    let number = |row: usize| if row.is_multiple_of(7) { f64::NAN } else { (row % 10) as f64 };
    let x: Vec<f64> = (0..420).flat_map(|row| [number(row), (row % 6) as f64]).collect();
    let samples = Samples::from_rows(&x, 2).unwrap().with_category_counts(vec![0, 6]).unwrap();
    let truth =
        |row: &[f64]| f64::from(row[0] > 4.0) + 10.0 * f64::from([1.0, 4.0].contains(&row[1]));
    let truth: Vec<f64> = x.chunks(2).map(truth).collect();
    // The rows without weight are wrong.
    let weights: Vec<f64> = (0..420).map(|row| f64::from(row % 11)).collect();
    let given =
        truth.iter().zip(&weights).map(|(own, &weight)| if weight > 0.0 { *own } else { 99.0 });
    let data =
        TrainingData::new(samples.clone(), Target::numbers(given.collect()).unwrap()).unwrap();
    let found =
        predict(&data.with_weights(weights).unwrap(), &trees(1).with_max_depth(2), &samples);
    assert!(found.iter().zip(truth).all(|(a, b)| (a - b).abs() < 1e-9));
}

#[test]
fn isolation_scores_are_those_of_scikit_learn() {
    let model =
        IsolationForest::fit(&features(3), &IsolationSettings::new().with_trees(1500)).unwrap();
    let found: Vec<f64> = model.predict(&features(3)).unwrap().to_vec().unwrap();
    assert_near(&Vec::from_iter(found.iter().copied().step_by(2)), "isolation", 0.01);
    assert_eq!(found[1..].iter().step_by(2).sum::<f64>(), 0.01 * ROWS as f64);
}

#[test]
fn a_rare_gap_is_strange_and_equal_rows_are_refused() {
    let mut x: Vec<f64> = (0..200).map(|row| f64::from(row % 20)).collect();
    x[3] = f64::NAN;
    let fit =
        |x: &[f64]| IsolationForest::fit(&Samples::from_rows(x, 1)?, &IsolationSettings::new());
    let mut found = [0.0; 2];
    fit(&x).unwrap().predict_row(&[f64::NAN], &mut found).unwrap();
    assert_eq!(found[1], 1.0, "{found:?}");
    for same in [&[2.0][..], &[2.0; 300]] {
        assert!(fit(same).unwrap_err().message().contains("all rows are the same"));
    }
}
