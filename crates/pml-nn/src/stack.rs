//! Layers in a row: their shapes, and the passes forward and backward through them.

use crate::buffer::Buffer;
use crate::context::Memory;
use crate::{Backward, Gradients, Layer, Parameter, Pass, check};
use pml_model::{Error, ErrorKind, Result, Stateful};
use pml_tensor::internal::hash::mix;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "nn.layers", check = Self::restore)]
pub(crate) struct Stack {
    input: Vec<usize>,
    #[stateful(nested)]
    layers: Vec<Arc<dyn Layer>>,
    #[stateful(skip)]
    places: Vec<Place>,
    /// The first thing that does not fit. Builders cannot fail, so it is reported later.
    #[stateful(skip)]
    fault: Option<(ErrorKind, String)>,
}

#[derive(Clone, Debug)]
struct Place {
    shape: Vec<usize>,
    width: usize,
    parameters: Range<usize>,
}

impl Stack {
    pub(crate) fn new(input: &[usize]) -> Self {
        let fault =
            check::size(input).err().map(|error| (error.kind(), format!("the input: {error}")));
        Self { input: input.into(), layers: Vec::new(), places: Vec::new(), fault }
    }

    pub(crate) fn push(&mut self, layer: Arc<dyn Layer>) {
        let Ok(input) = self.output_shape() else { return };
        match layer.output_shape(input).and_then(|shape| Ok((check::size(&shape)?, shape))) {
            Ok((width, shape)) => {
                let first = self.places.last().map_or(0, |place| place.parameters.end);
                let parameters = first..first + layer.parameters().len();
                self.places.push(Place { shape, width, parameters });
                self.layers.push(layer);
            }
            Err(error) => {
                let message = format!("layer {} ({}): {error}", self.layers.len(), layer.kind());
                self.fault = Some((error.kind(), message));
            }
        }
    }

    fn restore(&mut self) -> Result<()> {
        let saved = std::mem::replace(self, Self::new(&self.input));
        saved.layers.into_iter().for_each(|layer| self.push(layer));
        self.output_shape().map(drop)
    }

    pub(crate) fn len(&self) -> usize {
        self.layers.len()
    }

    /// The values that the layers write for one row.
    pub(crate) fn activations(&self) -> usize {
        self.places.iter().map(|place| place.width).sum()
    }

    pub(crate) fn input_shape(&self) -> &[usize] {
        &self.input
    }

    pub(crate) fn output_shape(&self) -> Result<&[usize]> {
        match &self.fault {
            Some((kind, message)) => Err(Error::new(*kind, message)),
            None => Ok(self.places.last().map_or(&self.input, |place| &place.shape)),
        }
    }

    pub(crate) fn parameters(&self) -> Vec<Parameter> {
        let mut all = Vec::new();
        for (index, layer) in self.layers.iter().enumerate() {
            for mut parameter in layer.parameters() {
                parameter.name = format!("{index}.{}", parameter.name);
                all.push(parameter);
            }
        }
        all
    }

    pub(crate) fn mixes_rows(&self) -> bool {
        self.layers.iter().any(|layer| layer.mixes_rows())
    }

    pub(crate) fn forward<'a>(&self, pass: Pass<'a>, input: &'a [f32]) -> Result<&'a [f32]> {
        let Pass { rows, seed, values, ranges, mapped, memory: Memory { inner, outputs, .. } } =
            pass;
        if inner.len() < self.layers.len() {
            inner.resize_with(self.layers.len(), Memory::default);
            outputs.resize_with(self.layers.len(), Buffer::default);
        }
        let mut input = input;
        for (index, (output, place)) in outputs.iter_mut().zip(&self.places).enumerate() {
            let output = output.sized(rows * place.width);
            let seed = seed_of(seed, index);
            let ranges = &ranges[place.parameters.clone()];
            let mapped = mapped.map(|tensors| &tensors[place.parameters.clone()]);
            let mut pass = Pass { rows, seed, values, ranges, mapped, memory: &mut inner[index] };
            self.layers[index].forward(&mut pass, input, output)?;
            input = output;
        }
        Ok(input)
    }

    /// Follows a `forward` with the same memory, and unmapped weights. It does not read `flow.output`.
    pub(crate) fn backward(&self, pass: &mut Pass<'_>, mut flow: Backward<'_>) {
        let Memory { inner, outputs, gradients: [later, earlier], .. } = &mut *pass.memory;
        if let (true, Some(gradient)) = (self.layers.is_empty(), &mut flow.input_gradient) {
            gradient.copy_from_slice(flow.output_gradient);
        }
        for (index, place) in self.places.iter().enumerate().rev() {
            let is_needed = flow.input_gradient.is_some() || place.parameters.start > 0;
            let input = if index == 0 { flow.input } else { &outputs[index - 1] };
            let rows = pass.rows;
            let values = pass.values;
            let seed = seed_of(pass.seed, index);
            let ranges = &pass.ranges[place.parameters.clone()];
            let is_last = index + 1 == self.layers.len();
            let own = Backward {
                input,
                output: &outputs[index],
                output_gradient: if is_last { flow.output_gradient } else { later },
                input_gradient: match index {
                    0 => flow.input_gradient.as_deref_mut(),
                    _ => is_needed.then(|| earlier.sized(input.len())),
                },
                gradients: Gradients { values: flow.gradients.values, ranges },
            };
            let mut pass =
                Pass { rows, seed, values, ranges, mapped: None, memory: &mut inner[index] };
            self.layers[index].backward(&mut pass, own);
            if !is_needed {
                break;
            }
            std::mem::swap(later, earlier);
        }
    }
}

fn seed_of(seed: Option<u64>, layer: usize) -> Option<u64> {
    seed.map(|seed| mix(seed, layer as u64))
}
