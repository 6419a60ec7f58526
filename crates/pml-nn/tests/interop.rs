//! A saved network is a `state_dict` to PyTorch, and PyTorch's weights make a network.
//!
//! `TORCH_PYTHON=... cargo test -p pml-nn --test interop`

use pml_model::{Samples, Target, TrainingData};
use pml_nn::layers::{Activation, BatchNorm, Dense, LayerNorm};
use pml_nn::{Adam, Network, Sequential, SquaredError, Trainer};
use pml_store::{TensorFile, TensorWriter};
use pml_tensor::{Result, Rng, Tensor};
use std::process::Command;

/// `tests/interop.py` has the same layers.
fn model() -> Sequential {
    Sequential::new(&[4], SquaredError::new(), Adam::new())
        .with_layer(Dense::new(4, 8))
        .with_layer(BatchNorm::new(8))
        .with_layer(Activation::Relu)
        .with_layer(LayerNorm::new(8))
        .with_layer(Dense::new(8, 1))
}

fn assert_predicts(network: &Network, samples: &Samples, expected: &Tensor) -> Result<()> {
    let found = network.predict(samples)?.to_vec::<f32>()?;
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.into_iter().zip(expected.to_vec::<f32>()?) {
        assert!((found - expected).abs() < 1e-4, "{found} is not {expected}");
    }
    Ok(())
}

#[test]
fn weights_pass_to_pytorch_and_back() -> Result<()> {
    let python = std::env::var_os("TORCH_PYTHON").expect("set TORCH_PYTHON to a Python with torch");
    let mut rng = Rng::new(1);
    let values: Vec<f32> = (0..64 * 4).map(|_| rng.uniform() as f32).collect();
    let targets = values.chunks(4).map(|row| f64::from(row[0] - row[1])).collect();
    let rows = Tensor::from_vec(values, &[64, 4])?;
    let samples = Samples::from_matrix(&rows)?;
    let data = TrainingData::new(samples.clone(), Target::numbers(targets)?)?;
    let fitted = Trainer::new().with_epochs(3).fit(&model(), &data)?;

    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    pml_store::save(fitted.network(), folder.join("network"))?;
    TensorWriter::new().with_tensor("rows", &rows).save(folder.join("rows.safetensors"))?;
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interop.py");
    assert!(Command::new(python).arg(script).arg(folder).status().unwrap().success());

    let outputs = TensorFile::open(folder.join("outputs.safetensors"))?;
    assert_predicts(fitted.network(), &samples, &outputs.tensor("loaded")?)?;
    let file = TensorFile::open(folder.join("weights.safetensors"))?;
    let weights = file.tensors().map(|info| Ok((info.name().into(), file.tensor(info.name())?)));
    let theirs = model().with_weights(weights.collect::<Result<_>>()?).build(0)?;
    assert_predicts(&theirs, &samples, &outputs.tensor("trained")?)
}
