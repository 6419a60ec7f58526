//! PML's side of `bench/networks.py`: the seconds that one row takes through 28-128-128-2, as JSON.

use pml_model::Result;
use pml_nn::layers::{Activation, Dense};
use pml_nn::{Adam, Context, Sequential, SoftmaxCrossEntropy};
use pml_tensor::Rng;
use std::hint::black_box;
use std::time::Instant;

const ROWS: usize = 2000;
const REPEATS: usize = 10;

fn main() -> Result<()> {
    let network = Sequential::new(&[28], SoftmaxCrossEntropy::new(), Adam::new())
        .with_layer(Dense::new(28, 128))
        .with_layer(Activation::Relu)
        .with_layer(Dense::new(128, 128))
        .with_layer(Activation::Relu)
        .with_layer(Dense::new(128, 2))
        .build(0)?;
    let mut rng = Rng::new(0);
    let rows: Vec<f32> = (0..ROWS * 28).map(|_| rng.normal() as f32).collect();
    let mut context = Context::new();
    let mut best = f64::INFINITY;
    for _ in 0..REPEATS {
        let began = Instant::now();
        for row in rows.chunks(28) {
            black_box(network.predict_row(row, &mut context)?);
        }
        best = best.min(began.elapsed().as_secs_f64() / ROWS as f64);
    }
    println!("{{\"row_seconds\": {best:e}}}");
    Ok(())
}
