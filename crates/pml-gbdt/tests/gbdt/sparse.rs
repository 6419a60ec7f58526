//! Sparse matrices give the models and predictions of their dense copies.

use crate::support::{fit, predict, predict_one, rmse};
use pml_gbdt::{GbdtSettings, GbdtTrainer, Samples, SparseMatrix, Target, TrainingData};
use pml_tensor::{Rng, threads};

const FEATURES: usize = 60;

/// Row-major values. Every tenth feature is mostly filled, and the others seldom.
fn values(rows: usize, mut draw: impl FnMut(&mut Rng) -> f64) -> Vec<f64> {
    let mut rng = Rng::new(rows as u64);
    let mut value = |at: usize| {
        let one_in = if at.is_multiple_of(10) { 2 } else { 12 + at % FEATURES * 3 };
        if rng.below(one_in) == 0 { draw(&mut rng) } else { 0.0 }
    };
    (0..rows * FEATURES).map(&mut value).collect()
}

/// Few enough values for each to get a bin, sparse or not.
fn few_values(rng: &mut Rng) -> f64 {
    [-2.0, -1.0, 1.0, 2.0, 3.0, 5.0, f64::NAN][rng.below(7)]
}

fn sparse(values: &[f64]) -> Samples {
    let offsets: Vec<usize> = (0..=values.len()).step_by(FEATURES).collect();
    let indices: Vec<u32> = (0..values.len()).map(|at| (at % FEATURES) as u32).collect();
    Samples::from_sparse(SparseMatrix::from_csr(FEATURES, &offsets, &indices, values).unwrap())
        .unwrap()
}

fn dense(values: &[f64]) -> Samples {
    Samples::from_rows(values, FEATURES).unwrap()
}

fn labelled(values: &[f64], samples: Samples) -> TrainingData {
    let term =
        |(at, value): (usize, &f64)| if value.is_nan() { 4.0 } else { value * (at as f64).cos() };
    let y = values.chunks(FEATURES).map(|row| row.iter().enumerate().map(term).sum());
    TrainingData::new(samples, Target::numbers(y.collect()).unwrap()).unwrap()
}

#[test]
fn sparse_rows_give_the_model_of_dense_ones() {
    let x = values(20_000, few_values);
    let held_out = values(700, few_values);
    let plain = GbdtSettings::new().with_rounds(4);
    let all_settings = [
        plain.clone().with_leaves(40),
        plain.clone().with_symmetric(true),
        plain.with_row_sample(0.7).with_min_leaf_rows(150),
    ];
    for settings in all_settings {
        let train = |of: fn(&[f64]) -> Samples, of_held_out: fn(&[f64]) -> Samples| {
            let validation = labelled(&held_out, of_held_out(&held_out));
            let trainer = GbdtTrainer::new(settings.clone()).with_validation(validation);
            let forest = trainer.fit(&labelled(&x, of(&x))).unwrap();
            assert!(forest.leaves() > 20);
            (predict(&forest, &of_held_out(&held_out)), forest.history().best_score())
        };
        let expected = train(dense, dense);
        assert_eq!(train(sparse, sparse), expected);
        assert_eq!(train(sparse, dense), expected);
        assert_eq!(threads::with_count(1, || train(dense, sparse)).unwrap(), expected);
    }
}

#[test]
fn sparse_numbers_are_learnt_and_score_alike_in_every_form() {
    let x = values(6000, Rng::normal);
    let data = labelled(&x, sparse(&x));
    let forest = fit(&data, GbdtSettings::new().with_rounds(60).with_learning_rate(0.3));
    let predicted = predict(&forest, data.samples());
    let truth = data.target().values();
    assert!(rmse(&predicted, truth) < 0.3 * rmse(&vec![0.0; truth.len()], truth));
    assert_eq!(predicted, predict(&forest, &dense(&x)));
    assert_eq!(predicted[..3], predict(&forest, &sparse(&x[..3 * FEATURES])));
    assert_eq!(predicted[0], predict_one(&forest, &x[..FEATURES]));
    let explain = |samples| forest.explain(&samples).unwrap().to_vec::<f64>().unwrap();
    assert_eq!(explain(sparse(&x[..9 * FEATURES])), explain(dense(&x[..9 * FEATURES])));
}

#[test]
fn a_table_too_large_to_be_dense_trains() {
    let rows = 200_000;
    let offsets: Vec<usize> = (0..=rows).collect();
    let indices: Vec<u32> =
        (0..rows as u32).map(|row| if row % 50 == 0 { 7 } else { row % 5000 * 100 }).collect();
    let matrix = SparseMatrix::from_csr(500_000, &offsets, &indices, &vec![1.0f32; rows]).unwrap();
    let y: Vec<f64> = indices.iter().map(|&column| f64::from(column == 7)).collect();
    let data =
        TrainingData::new(Samples::from_sparse(matrix).unwrap(), Target::numbers(y).unwrap())
            .unwrap();
    let forest =
        fit(&data, GbdtSettings::new().with_rounds(1).with_learning_rate(1.0).with_leaves(2));
    assert!(rmse(&predict(&forest, data.samples()), data.target().values()) < 1e-3);
}
