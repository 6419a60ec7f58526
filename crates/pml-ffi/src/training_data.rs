//! What boosting and networks learn from when they are used without a pipeline.

use crate::arguments::Text;
use crate::json::settings;
use crate::status::{Outcome, PmlStatus, free, non_null, return_handle};
use crate::tensor::{PmlTensor, tensor_of};
use pml::model::{Samples, Target, TrainingData};
use pml::tensor::DType;
use pml::{Error, ErrorKind};
use serde::Deserialize;

/// Samples with their target, for pml_gbdt_fit and pml_trainer_fit.
pub struct PmlTrainingData(pub(crate) TrainingData);

pub(crate) fn training_data_of(handle: Option<&PmlTrainingData>) -> Outcome<&TrainingData> {
    Ok(&non_null(handle, "data")?.0)
}

pub(crate) fn samples_of(handle: Option<&PmlTensor>) -> Outcome<Samples> {
    Ok(Samples::from_matrix(tensor_of(handle, "samples")?)?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    classes: Option<usize>,
    category_counts: Option<Vec<usize>>,
}

pub(crate) fn numbers(handle: Option<&PmlTensor>, name: &str) -> Outcome<Vec<f64>> {
    let tensor = tensor_of(handle, name)?;
    if tensor.ndim() != 1 {
        let message = format!("{name} has shape {:?}, but must have one axis", tensor.shape());
        return Err(Error::new(ErrorKind::Shape, message).into());
    }
    Ok(tensor.cast(DType::F64)?.to_vec()?)
}

fn class_target(values: &[f64], count: usize) -> pml::Result<Target> {
    let index = |(row, &value): (usize, &f64)| match value as u32 {
        index if f64::from(index) == value => Ok(index),
        _ => {
            let message = format!("the class is {value}, but must be a whole number from 0");
            Err(Error::new(ErrorKind::Data, message).at_row(row as u64 + 1))
        }
    };
    Target::classes(&values.iter().enumerate().map(index).collect::<pml::Result<Vec<_>>>()?, count)
}

/// Float samples of shape (N, D), N targets, and N weights or NULL. The option `classes` makes the
/// targets class indices below that count. `category_counts` gives each feature's number of
/// categories, or 0 for a number.
#[unsafe(no_mangle)]
pub extern "C" fn pml_training_data_new(
    samples: Option<&PmlTensor>,
    target: Option<&PmlTensor>,
    weights: Option<&PmlTensor>,
    options: Text,
    out: Option<&mut *mut PmlTrainingData>,
) -> PmlStatus {
    return_handle(out, || {
        let Options { classes, category_counts } = settings(&options, "options")?;
        let mut samples = samples_of(samples)?;
        let values = numbers(target, "target")?;
        if let Some(counts) = category_counts {
            samples = samples.with_category_counts(counts)?;
        }
        let target = match classes {
            Some(count) => class_target(&values, count)?,
            None => Target::numbers(values)?,
        };
        let mut data = TrainingData::new(samples, target)?;
        if weights.is_some() {
            data = data.with_weights(numbers(weights, "weights")?)?;
        }
        Ok(PmlTrainingData(data))
    })
}

/// Frees training data.
#[unsafe(no_mangle)]
pub extern "C" fn pml_training_data_free(data: Option<Box<PmlTrainingData>>) -> PmlStatus {
    free(data)
}
