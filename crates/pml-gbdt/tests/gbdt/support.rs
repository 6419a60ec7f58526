use pml_gbdt::{Forest, GbdtSettings, GbdtTrainer, Samples, Target, TrainingData};
use pml_tensor::Rng;
use proptest::test_runner::{Config, RngSeed};

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() }
}

/// Row-major standard normal values.
pub(crate) fn normal_rows(seed: u64, rows: usize, features: usize) -> Vec<f64> {
    let mut rng = Rng::new(seed);
    (0..rows * features).map(|_| rng.normal()).collect()
}

pub(crate) fn signal(row: &[f64]) -> f64 {
    row[0].sin() * 2.0 + row[1] * f64::from(row[2] > 0.0)
}

pub(crate) fn regression(x: &[f64], features: usize, y: Vec<f64>) -> TrainingData {
    TrainingData::new(Samples::from_rows(x, features).unwrap(), Target::numbers(y).unwrap())
        .unwrap()
}

pub(crate) fn classification(
    x: &[f64],
    features: usize,
    y: &[u32],
    classes: usize,
) -> TrainingData {
    TrainingData::new(
        Samples::from_rows(x, features).unwrap(),
        Target::classes(y, classes).unwrap(),
    )
    .unwrap()
}

pub(crate) fn fit(data: &TrainingData, settings: GbdtSettings) -> Forest {
    GbdtTrainer::new(settings).fit(data).unwrap()
}

pub(crate) fn predict(forest: &Forest, samples: &Samples) -> Vec<f64> {
    forest.predict(samples).unwrap().to_vec().unwrap()
}

pub(crate) fn predict_one(forest: &Forest, row: &[f64]) -> f64 {
    let mut predictions = vec![0.0; forest.width()];
    forest.predict_row(row, &mut predictions).unwrap();
    predictions[forest.width() - 1]
}

pub(crate) fn rmse(predicted: &[f64], truth: &[f64]) -> f64 {
    let squares: f64 = predicted.iter().zip(truth).map(|(a, b)| (a - b) * (a - b)).sum();
    (squares / truth.len() as f64).sqrt()
}

#[track_caller]
pub(crate) fn assert_fails<T: std::fmt::Debug>(result: pml_gbdt::Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
