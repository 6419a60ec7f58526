//! The networks of the model `mlp`, in `float` as PML runs them.

use super::graph::{Value, concat};
use super::proto::DataType;
use crate::part::Part;
use crate::refusal::refused;
use pml::nn::layers::Activation;
use pml::tensor::DType;
use pml::{Error, Result, Tensor};
use std::f64::consts::TAU;

pub(super) fn predict<'g>(mlp: Part<'_>, features: &[Value<'g>]) -> Result<Value<'g>> {
    let input = concat(features).cast(DataType::Float);
    let scale: Vec<f64> = mlp.values("target_scale")?;
    let members = mlp.numbered("members.");
    let mut shares = Vec::new();
    for &network in &members {
        let mut x = input;
        for (index, layer) in network.child("layers")?.numbered("layers.").into_iter().enumerate() {
            x = Layer { layer, network, index }.forward(x)?;
        }
        let x = x.cast(DataType::Double);
        let own = scale.get(1).map_or_else(|| x.unary("Softmax"), |&deviation| x * deviation);
        shares.push(own / members.len() as f64);
    }
    let sum = input.graph.node("Sum", &shares, Vec::new(), DataType::Double);
    Ok(sum + scale.first().copied().unwrap_or(0.0))
}

struct Layer<'a> {
    layer: Part<'a>,
    /// It holds the weights.
    network: Part<'a>,
    index: usize,
}

fn constant<'g>(tensor: &Tensor, beside: Value<'g>) -> Result<Value<'g>> {
    Ok(beside.graph.numbers(DataType::Float, &tensor.cast(DType::F64)?.to_vec()?, tensor.shape()))
}

fn unknown(what: impl std::fmt::Debug) -> Error {
    refused("ONNX", format_args!("the layer {what:?}"), "train with --model mlp")
}

impl Layer<'_> {
    fn weights(&self, name: &str) -> Result<&Tensor> {
        self.network.tensor(&format!("{}.{name}", self.index))
    }

    fn forward<'g>(&self, x: Value<'g>) -> Result<Value<'g>> {
        Ok(match self.layer.kind() {
            "nn.dropout" => x,
            "nn.scale" => x * constant(self.weights("weight")?, x)?,
            "nn.dense" => {
                let weight = constant(self.weights("weight")?, x)?.unary("Transpose");
                x.binary("MatMul", weight) + constant(self.weights("bias")?, x)?
            }
            "nn.activation" => match self.layer.setting("function")? {
                Activation::Relu => x.unary("Relu"),
                Activation::Selu => x.unary("Selu"),
                Activation::Mish => x * x.unary("Softplus").unary("Tanh"),
                other => return Err(unknown(other)),
            },
            "nn.embedding" => self.embedding(x)?,
            "nn.periodic" => self.periodic(x)?,
            other => return Err(unknown(other)),
        })
    }

    fn embedding<'g>(&self, x: Value<'g>) -> Result<Value<'g>> {
        let counts: Vec<usize> = self.layer.setting("category_counts")?;
        let (numbers, categories): (Vec<usize>, Vec<usize>) =
            (0..counts.len()).partition(|&at| counts[at] == 0);
        let mut pieces = Vec::from_iter((!numbers.is_empty()).then(|| x.columns(numbers)));
        for (index, column) in categories.into_iter().enumerate() {
            let table = constant(self.weights(&format!("{index}.weight"))?, x)?;
            pieces.push(table.gather(x.columns([column]).reshape(&[-1])));
        }
        Ok(concat(&pieces))
    }

    fn periodic<'g>(&self, x: Value<'g>) -> Result<Value<'g>> {
        let weight = self.weights("weight")?;
        let &[numbers, mixes, _] = weight.shape() else { return Err(unknown("nn.periodic")) };
        // The axes are the rows, the numbers, the mixes and the waves.
        let frequency = constant(self.weights("frequency")?, x)?.reshape(&[numbers as i64, 1, -1]);
        let phase = constant(self.weights("phase")?, x)?.reshape(&[numbers as i64, 1, -1]);
        let turns = x.columns(0..numbers).reshape(&[-1, numbers as i64, 1, 1]) * frequency + phase;
        let heights = ((turns - turns.unary("Round")) * TAU).unary("Cos");
        let mixed = (heights * constant(weight, x)?).sum(3);
        Ok(concat(&[x, mixed.reshape(&[-1, (numbers * mixes) as i64])]))
    }
}
