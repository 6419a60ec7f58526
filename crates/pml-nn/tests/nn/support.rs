use pml_model::{Samples, Target, TrainingData};
use pml_nn::layers::{Activation, Dense, Dropout};
use pml_nn::{Adam, Sequential, SoftmaxCrossEntropy};
use pml_tensor::Rng;

/// Rows of four numbers, whose class is the sign of the product of the first two, with noise.
pub(crate) fn quadrants(rows: usize, seed: u64) -> TrainingData {
    let mut rng = Rng::new(seed);
    let values: Vec<f32> = (0..4 * rows).map(|_| rng.normal() as f32).collect();
    let class = |row: &[f32]| u32::from(f64::from(row[0] * row[1]) > 0.1 * rng.normal());
    let classes: Vec<u32> = values.chunks(4).map(class).collect();
    TrainingData::new(
        Samples::from_rows(&values, 4).unwrap(),
        Target::classes(&classes, 2).unwrap(),
    )
    .unwrap()
}

/// Large enough for its batches to be cut into shards.
pub(crate) fn classifier() -> Sequential {
    Sequential::new(&[4], SoftmaxCrossEntropy::new(), Adam::new())
        .with_layer(Dense::new(4, 70))
        .with_layer(Activation::Relu)
        .with_layer(Dropout::new(0.1))
        .with_layer(Dense::new(70, 70))
        .with_layer(Activation::Gelu)
        .with_layer(Dense::new(70, 2))
}

#[track_caller]
pub(crate) fn assert_fails<T>(result: pml_model::Result<T>, expected: &str) {
    let message = result.map(drop).unwrap_err().to_string();
    assert!(message.contains(expected), "{expected:?} is not in: {message}");
}
