//! Learnt vectors for categories.

use super::add_to;
use crate::{Backward, Init, Layer, Parameter, Pass, check};
use pml_model::{Error, ErrorKind, Result, Stateful};

/// Replaces each categorical column by a learnt vector. An output row holds the numeric columns,
/// unchanged, and then the vectors.
///
/// The tables are named as an `nn.ModuleList` of `nn.Embedding` names them: `0.weight` is that of
/// the first categorical column, `[categories, size]`.
#[derive(Clone, Debug, Stateful)]
#[stateful(kind = "nn.embedding")]
pub struct Embedding {
    category_counts: Vec<usize>,
    size: usize,
    init: Init,
}

impl Embedding {
    /// `category_counts` has each column's number of categories, or 0 for a number. A category is
    /// a whole number below its count; anything else is an error. Vectors start standard normal.
    pub fn new(category_counts: &[usize], size: usize) -> Self {
        Self { category_counts: category_counts.into(), size, init: Init::Normal(1.0) }
    }

    /// How the vectors start.
    #[must_use]
    pub fn with_init(mut self, init: Init) -> Self {
        self.init = init;
        self
    }

    /// The number of values in an output row.
    pub fn outputs(&self) -> usize {
        self.numbers().count().saturating_add(self.size.saturating_mul(self.categories().count()))
    }

    fn numbers(&self) -> impl Iterator<Item = usize> {
        (0..self.category_counts.len()).filter(|&column| self.category_counts[column] == 0)
    }

    /// Each categorical column with its count.
    fn categories(&self) -> impl Iterator<Item = (usize, usize)> {
        self.category_counts.iter().copied().enumerate().filter(|&(_, count)| count > 0)
    }
}

impl Layer for Embedding {
    fn output_shape(&self, input: &[usize]) -> Result<Vec<usize>> {
        check::at_least_one("the embedding size", self.size)?;
        check::takes(self.category_counts.len(), input).map(|()| vec![self.outputs()])
    }

    fn parameters(&self) -> Vec<Parameter> {
        let table = |(index, (_, count))| {
            Parameter::new(format!("{index}.weight"), &[count, self.size], self.init)
        };
        self.categories().enumerate().map(table).collect()
    }

    fn forward(&self, pass: &mut Pass<'_>, input: &[f32], output: &mut [f32]) -> Result<()> {
        let inputs = self.category_counts.len();
        let outputs = self.outputs();
        let size = self.size;
        for (place, column) in self.numbers().enumerate() {
            for (input, output) in input.chunks_exact(inputs).zip(output.chunks_exact_mut(outputs))
            {
                output[place] = input[column];
            }
        }
        let first = self.numbers().count();
        for (index, (column, count)) in self.categories().enumerate() {
            let table = pass.parameter(index);
            for (row, output) in output.chunks_exact_mut(outputs).enumerate() {
                let value = input[row * inputs + column];
                let code = value as usize;
                if code >= count || code as f32 != value {
                    let message = format!(
                        "the category is {value}, but must be a whole number below {count}"
                    );
                    let error = Error::new(ErrorKind::Data, message);
                    return Err(error
                        .at_row(row as u64 + 1)
                        .in_column(format!("feature {column}")));
                }
                output[first + index * size..][..size]
                    .copy_from_slice(&table[code * size..][..size]);
            }
        }
        Ok(())
    }

    fn backward(&self, _: &mut Pass<'_>, flow: Backward<'_>) {
        let inputs = self.category_counts.len();
        let size = self.size;
        let first = self.numbers().count();
        let rows = flow.output_gradient.chunks_exact(self.outputs());
        for (index, (column, _)) in self.categories().enumerate() {
            let table = &mut flow.gradients.values[flow.gradients.ranges[index].clone()];
            table.fill(0.0);
            for (input, later) in flow.input.chunks_exact(inputs).zip(rows.clone()) {
                add_to(
                    &mut table[input[column] as usize * size..][..size],
                    &later[first + index * size..],
                );
            }
        }
        let Some(gradients) = flow.input_gradient else { return };
        gradients.fill(0.0);
        for (place, column) in self.numbers().enumerate() {
            for (gradients, later) in gradients.chunks_exact_mut(inputs).zip(rows.clone()) {
                gradients[column] = later[place];
            }
        }
    }
}
