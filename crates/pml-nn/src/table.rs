//! Samples as rows of `f32`, which is how batches are gathered.

use crate::check;
use pml_model::internal::Weights;
use pml_model::internal::{ColumnView, column_view};
use pml_model::{Error, ErrorKind, Result, Samples, TrainingData};
use pml_tensor::internal::hash::mix;
use pml_tensor::internal::parallel::for_each_chunk;
use pml_tensor::{DType, Tensor};
use std::sync::atomic::{AtomicUsize, Ordering};

/// Rows are turned this many at a time, so that the lines being filled stay in cache.
const BLOCK_ROWS: usize = 128;

/// A row-major copy of `samples`, whose rows must be `width` finite numbers.
pub(crate) fn row_major(samples: &Samples, width: usize) -> Result<Tensor> {
    check_width(samples.features(), width)?;
    let mut matrix = Tensor::zeros(&[samples.rows(), width], DType::F32)?;
    let values = matrix.as_mut_slice::<f32>()?;
    let columns: Vec<_> = (0..width).map(|feature| column_view(samples, feature)).collect();
    let first_bad = AtomicUsize::new(usize::MAX);
    for_each_chunk(values.len() > 1 << 16, values, BLOCK_ROWS * width, |index, block| {
        let first = index * BLOCK_ROWS;
        for (feature, column) in columns.iter().enumerate() {
            let cells = block.chunks_exact_mut(width).map(|row| &mut row[feature]).zip(first..);
            match *column {
                ColumnView::F32 { values, stride } => {
                    cells.for_each(|(cell, row)| *cell = values[row * stride])
                }
                wide => cells.for_each(|(cell, row)| *cell = wide.get(row) as f32),
            }
        }
        if let Some(at) = check::first_not_finite(block) {
            first_bad.fetch_min(first * width + at, Ordering::Relaxed);
        }
    });
    match first_bad.into_inner() {
        usize::MAX => Ok(matrix),
        at => Err(not_finite(at % width, values[at]).at_row((at / width) as u64 + 1)),
    }
}

pub(crate) fn check_width(features: usize, width: usize) -> Result<()> {
    if features == width {
        return Ok(());
    }
    Err(check::shape_error(format!(
        "the network takes {width} features, but the rows have {features}"
    )))
}

pub(crate) fn not_finite(feature: usize, value: f32) -> Error {
    let message =
        format!("it is {value} as an f32, but a network needs finite numbers; impute and scale it");
    Error::new(ErrorKind::Data, message).in_column(format!("feature {feature}"))
}

pub(crate) fn floats(matrix: &Tensor) -> &[f32] {
    matrix.as_slice().expect("made as contiguous f32")
}

/// Rows with what the loss needs to know of each.
pub(crate) struct Table {
    matrix: Tensor,
    pub(crate) targets: Vec<f32>,
    /// Row weight times class weight, with a mean of 1; `None` if all are equal.
    pub(crate) weights: Option<Vec<f32>>,
}

impl Table {
    pub(crate) fn new(
        data: &TrainingData,
        width: usize,
        class_weights: Option<&[f64]>,
    ) -> Result<Self> {
        if data.margins().is_some() {
            return Err(Error::new(
                ErrorKind::Setting,
                "a network takes no margins; make them features",
            ));
        }
        let exact = data.target().values();
        let targets: Vec<f32> = exact.iter().map(|&target| target as f32).collect();
        if let Some(row) = check::first_not_finite(&targets) {
            let message = "the target is too large for an f32; scale it";
            return Err(Error::new(ErrorKind::Data, message).at_row(row as u64 + 1));
        }
        let mut weights = None;
        if data.weights().is_some() || class_weights.is_some() {
            let weight = |row: usize| {
                Weights(data.weights()).of(row)
                    * class_weights.map_or(1.0, |all| all[exact[row] as usize])
            };
            let mean: f64 = (0..exact.len()).map(|row| weight(row) / exact.len() as f64).sum();
            check::positive("the mean weight of the rows", mean)?;
            weights = Some((0..exact.len()).map(|row| (weight(row) / mean) as f32).collect());
        }
        Ok(Self { matrix: row_major(data.samples(), width)?, targets, weights })
    }

    pub(crate) fn rows(&self) -> usize {
        self.targets.len()
    }

    pub(crate) fn values(&self) -> &[f32] {
        floats(&self.matrix)
    }

    pub(crate) fn weight(&self, row: usize) -> f32 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }

    /// Folds every number of the table into `hash`.
    pub(crate) fn hash(&self, hash: u64) -> u64 {
        let all = self.values().iter().chain(&self.targets).chain(self.weights.iter().flatten());
        all.fold(hash, |hash, value| mix(hash, value.to_bits().into()))
    }
}
