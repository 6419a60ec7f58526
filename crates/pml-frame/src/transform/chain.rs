//! One transformer after another.

use super::{
    CHUNK_ROWS, FitInput, FittedTransformer, Outcome, Output, Reads, Transformer, transform_each,
};
use crate::parse::NullRule;
use crate::{Column, Error, ErrorKind, Result, Value};
use pml_model::{StateReader, StateWriter, Stateful};
use std::sync::Arc;

/// Applies a first transformer, then fits a second to each of its outputs. The second must read
/// numbers.
///
/// ```
/// use pml_frame::transform::{Chain, Imputer, StandardScaler};
///
/// let scale_then_fill = Chain::new(StandardScaler::new(), Imputer::constant(0.0));
/// let options = pml_frame::FitOptions::new().with_transformer("income", scale_then_fill);
/// ```
#[derive(Clone, Debug)]
pub struct Chain {
    first: Arc<dyn Transformer>,
    second: Arc<dyn Transformer>,
}

impl Chain {
    /// `first`, then `second`.
    pub fn new(first: impl Transformer + 'static, second: impl Transformer + 'static) -> Self {
        Self { first: Arc::new(first), second: Arc::new(second) }
    }

    pub(crate) fn after(first: Arc<dyn Transformer>, second: Self) -> Self {
        Self { first, second: Arc::new(second) }
    }
}

/// What `fitted` makes of the training rows, a list for each output, and whether those are other
/// values than it would give the same cells later.
fn training_outputs(
    fitted: &dyn FittedTransformer,
    input: &mut FitInput<'_>,
) -> Result<(Vec<Vec<f64>>, bool)> {
    if let Some(outputs) = input.outputs.training_outputs.take() {
        return Ok((outputs, true));
    }
    let mut row = vec![0.0; fitted.outputs("").len()];
    let mut outputs = vec![Vec::new(); row.len()];
    match fitted.reads() {
        Reads::Numbers => {
            let width = outputs.len();
            let numbers = input.numbers()?;
            outputs.iter_mut().for_each(|output| output.reserve_exact(numbers.len()));
            for run in numbers.chunks(CHUNK_ROWS) {
                row.resize(run.len() * width, 0.0);
                fitted.transform_numbers(run, &mut row, &mut [Outcome::Known; CHUNK_ROWS]);
                if let [output] = &mut outputs[..] {
                    output.extend_from_slice(&row);
                    continue;
                }
                for (at, output) in outputs.iter_mut().enumerate() {
                    output.extend(row[at..].iter().step_by(width));
                }
            }
        }
        Reads::Text => {
            let categories = input.categories()?;
            for &code in categories.codes() {
                fitted.transform(categories.cell(code as usize), &mut row);
                outputs.iter_mut().zip(&row).for_each(|(output, &value)| output.push(value));
            }
        }
    }
    Ok((outputs, false))
}

impl Transformer for Chain {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        let first = self.first.fit(input)?;
        let (between, mut held_out) = training_outputs(first.as_ref(), input)?;
        let name = input.column().name();
        let nulls = NullRule::none();
        let columns: Vec<Column> =
            between.into_iter().map(|values| Column::floats(name, values)).collect();
        let mut stages = Vec::new();
        for column in &columns {
            if column.len() != input.column().len() {
                return Err(Error::new(
                    ErrorKind::Shape,
                    "the training outputs need a value for each row",
                ));
            }
            let mut inner = FitInput::new(column, column.converter(&nulls), input.context);
            let second = self.second.fit(&mut inner)?;
            held_out |= inner.outputs.training_outputs.is_some();
            input.outputs.warnings.append(&mut inner.outputs.warnings);
            stages.push((second, inner));
        }
        if held_out {
            let mut all = Vec::new();
            for (second, inner) in &mut stages {
                all.extend(training_outputs(second.as_ref(), inner)?.0);
            }
            input.set_training_outputs(all);
        }
        let seconds = stages.into_iter().map(|(second, _)| second).collect();
        Ok(Box::new(
            FittedChain::new(first, seconds).map_err(|why| Error::new(ErrorKind::Setting, why))?,
        ))
    }
}

#[derive(Debug)]
pub(super) struct FittedChain {
    first: Box<dyn FittedTransformer>,
    /// For each output of the first, its transformer and the number of features that it makes.
    seconds: Vec<(Box<dyn FittedTransformer>, usize)>,
}

impl FittedChain {
    fn new(
        first: Box<dyn FittedTransformer>,
        seconds: Vec<Box<dyn FittedTransformer>>,
    ) -> Result<Self, &'static str> {
        let seconds: Vec<_> = seconds
            .into_iter()
            .map(|second| {
                let width = second.outputs("").len();
                (second, width)
            })
            .collect();
        if seconds.len() != first.outputs("").len() {
            return Err(
                "the first transformer of a chain must give values for each of its outputs",
            );
        }
        if seconds.iter().any(|(second, width)| second.reads() != Reads::Numbers || *width == 0) {
            return Err("the second transformer of a chain must read numbers and make features");
        }
        Ok(Self { first, seconds })
    }
}

impl FittedTransformer for FittedChain {
    fn reads(&self) -> Reads {
        self.first.reads()
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        let between = self.first.outputs(column).into_iter().zip(&self.seconds);
        let mut outputs = Vec::new();
        for (input, (second, _)) in between {
            for mut output in second.outputs(&input.name) {
                output.uses_target |= input.uses_target;
                outputs.push(output);
            }
        }
        outputs
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        // The values between the stages wait at the end of `out`. Each second stage makes at least
        // one feature, so writing from the front never reaches a value that is still to be read.
        let waiting = out.len() - self.seconds.len();
        let mut outcome = self.first.transform(cell, &mut out[waiting..]);
        let mut start = 0;
        for (at, (second, width)) in self.seconds.iter().enumerate() {
            outcome = outcome
                .max(second.transform(out[waiting + at].into(), &mut out[start..start + width]));
            start += width;
        }
        outcome
    }

    fn transform_numbers(&self, numbers: &[f64], out: &mut [f64], outcomes: &mut [Outcome]) {
        if let [(second, _)] = &self.seconds[..] {
            let mut between = vec![0.0; numbers.len()];
            self.first.transform_numbers(numbers, &mut between, outcomes);
            return second.transform_numbers(&between, out, outcomes);
        }
        transform_each(self, numbers, out, outcomes);
    }

    fn telling_words(&self, text: &str, class: usize) -> Option<String> {
        self.first.telling_words(text, class)
    }
}

impl Stateful for FittedChain {
    const KIND: &'static str = "frame.chain";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.child("first", self.first.as_ref())?;
        let mut seconds = self.seconds.iter().enumerate();
        seconds
            .try_for_each(|(at, (second, _))| state.child(&format!("second_{at}"), second.as_ref()))
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        let first: Box<dyn FittedTransformer> = state.boxed_child("first")?;
        let seconds =
            (0..first.outputs("").len()).map(|at| state.boxed_child(&format!("second_{at}")));
        Self::new(first, seconds.collect::<Result<_>>()?).map_err(|why| state.invalid(why))
    }
}
