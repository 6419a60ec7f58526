//! LambdaMART, and imported rankers.

use crate::stored::{ROWS, assert_near, features, steps};
use pml_gbdt::import::ImportOptions;
use pml_gbdt::{Forest, GbdtSettings, GbdtTrainer, Method, Metric, Target, TrainingData};
use pml_tensor::threads;

/// These of the rows, of which each 20 are a query.
fn queries(rows: impl Iterator<Item = usize>) -> TrainingData {
    let grades = steps(&[70.0, 110.0, 150.0]).into_iter().map(f64::from).collect();
    let target = Target::grades(grades, (0..ROWS as u32).map(|row| row / 20).collect()).unwrap();
    TrainingData::new(features(1), target).unwrap().take(&Vec::from_iter(rows)).unwrap()
}

fn fit(data: &TrainingData, rounds: usize) -> Forest {
    GbdtTrainer::new(GbdtSettings::new().with_leaves(8).with_rounds(rounds)).fit(data).unwrap()
}

fn scores(forest: &Forest, data: &TrainingData) -> Vec<f64> {
    forest.predict(data.samples()).unwrap().to_vec().unwrap()
}

fn test_ndcg(forest: &Forest) -> [f64; 1] {
    let test = queries(1500..ROWS);
    [Metric::Ndcg.score(test.target(), &scores(forest, &test), None).unwrap().unwrap()]
}

#[test]
fn the_first_tree_is_that_of_lightgbm_and_the_forest_ranks_as_well() {
    let training = queries(0..1500);
    assert_near(&scores(&fit(&training, 1), &training), "first_tree", 1e-4);
    assert_near(&test_ndcg(&fit(&training, 30)), "ndcg", 0.015);
}

#[test]
fn queries_may_be_interleaved_and_threads_change_no_bit() {
    let sorted = queries(0..1500);
    let interleaved = queries((0..1500).map(|at| at % 75 * 20 + at / 75));
    let [one, three] = [1, 3].map(|count| {
        threads::with_count(count, || scores(&fit(&interleaved, 1), &sorted)).unwrap()
    });
    assert_eq!(one, three);
    assert_near(&one, "first_tree", 1e-4);
}

#[test]
fn an_imported_ranker_is_one_and_has_the_ndcg_of_scikit_learn() {
    let imported = ImportOptions::new().read("tests/fixtures/rankers/lightgbm.txt").unwrap();
    assert_eq!(imported.forest().history().method(), Method::Ranking);
    assert_near(&test_ndcg(imported.forest()), "imported_ndcg", 1e-9);
}

#[test]
fn queries_of_one_grade_teach_nothing() {
    let grades = (0..ROWS).map(|row| (row / 20 % 3) as f64).collect();
    let target = Target::grades(grades, (0..ROWS as u32).map(|row| row / 20).collect()).unwrap();
    let error =
        GbdtTrainer::new(GbdtSettings::new()).fit(&TrainingData::new(features(1), target).unwrap());
    assert!(error.unwrap_err().message().contains("no order to learn"));
    assert_eq!(Target::grades(vec![1.0, -1.0], vec![0, 0]).unwrap_err().row(), Some(2));
}
