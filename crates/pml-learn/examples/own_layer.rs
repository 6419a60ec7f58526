//! Builds a network by hand, with a layer of its own; trains, saves and loads it.

use pml::model::{Registry, Samples, Target, TrainingData};
use pml::nn::layers::Dense;
use pml::nn::{
    AdamW, Backward, Context, Init, Layer, Network, Parameter, Pass, Schedule, Sequential,
    SquaredError, Trainer,
};
use pml::store::SavedModel;
use pml::tensor::Rng;
use pml::{Result, Stateful};

/// `sin(frequency x)` of every value, with one learnt frequency.
#[derive(Debug, Stateful)]
#[stateful(kind = "example.sine")]
struct Sine {
    first_frequency: f64,
}

impl Layer for Sine {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        Ok(input.into())
    }

    fn parameters(&self) -> Vec<Parameter> {
        vec![Parameter::new("frequency", &[1], Init::Constant(self.first_frequency))]
    }

    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        let frequency = pass.parameter(0)[0];
        output.iter_mut().zip(input).for_each(|(y, x)| *y = (frequency * x).sin());
        Ok(())
    }

    fn backward(&self, pass: &mut Pass<'_>, mut flow: Backward<'_>) {
        let frequency = pass.parameter(0)[0];
        let [by_frequency] = flow.gradients.split();
        by_frequency[0] = 0.0;
        for (at, (x, later)) in flow.input.iter().zip(flow.output_gradient).enumerate() {
            let by_angle = later * (frequency * x).cos();
            by_frequency[0] += by_angle * x;
            if let Some(gradient) = &mut flow.input_gradient {
                gradient[at] = by_angle * frequency;
            }
        }
    }
}

fn curve(x: f64) -> f64 {
    (4.0 * x).sin() + x
}

fn points(rows: usize, seed: u64) -> Result<TrainingData> {
    let mut rng = Rng::new(seed);
    let xs: Vec<f64> = (0..rows).map(|_| 2.0 * rng.uniform() - 1.0).collect();
    TrainingData::new(
        Samples::from_rows(&xs, 1)?,
        Target::numbers(xs.iter().copied().map(curve).collect())?,
    )
}

fn learn_and_score(x: f32) -> Result<f32> {
    let model = Sequential::new(&[1], SquaredError::new(), AdamW::new())
        .with_layer(Dense::new(1, 16))
        .with_layer(Sine { first_frequency: 3.0 })
        .with_layer(Dense::new(16, 1));
    let fitted = Trainer::new()
        .with_epochs(60)
        .with_batch_size(32)
        .with_learning_rate(0.02)
        .with_schedule(Schedule::cosine().with_warm_up(20))
        .with_validation(points(100, 1)?)
        .fit(&model, &points(500, 0)?)?;

    let bytes = pml::store::to_bytes(fitted.network())?;
    let registry = Registry::new().with::<dyn Layer, Sine>(|layer| Box::new(layer));
    let network: Network = SavedModel::from_bytes(&bytes)?.load(&registry)?;
    Ok(network.predict_row(&[x], &mut Context::new())?[0])
}

fn main() -> Result<()> {
    println!(
        "at 0.5 the curve is {:.3}, and the network says {:.3}",
        curve(0.5),
        learn_and_score(0.5)?
    );
    Ok(())
}

#[test]
fn the_loaded_network_follows_the_curve() {
    assert!((f64::from(learn_and_score(0.5).unwrap()) - curve(0.5)).abs() < 0.05);
}
