//! Builds a network by hand, teaches it to multiply, and saves and loads it.

use pml::nn::layers::{Activation, Dense};
use pml::nn::{Adam, Context, Network, Sequential, SquaredError, Trainer};
use pml::nn::{Samples, Target, TrainingData};

pub(crate) fn main() -> pml::Result<()> {
    let pairs: Vec<f64> = (0..2000).map(|at| f64::from(at * at).sin()).collect();
    let products = pairs.chunks(2).map(|pair| pair[0] * pair[1]).collect();
    let data = TrainingData::new(Samples::from_rows(&pairs, 2)?, Target::numbers(products)?)?;
    let model = Sequential::new(&[2], SquaredError::new(), Adam::new())
        .with_layer(Dense::new(2, 32))
        .with_layer(Activation::Gelu)
        .with_layer(Dense::new(32, 1));
    let fitted = Trainer::new().with_epochs(100).with_learning_rate(0.01).fit(&model, &data)?;

    let network: Network = pml::store::from_bytes(&pml::store::to_bytes(fitted.network())?)?;
    println!("0.5 * -0.8 = {:.2}", network.predict_row(&[0.5, -0.8], &mut Context::new())?[0]);
    Ok(())
}
