//! The mean loss and its gradient, in one pass over the rows.
//!
//! Parameters are laid out output by output: a coefficient for each column, then the intercept.

use super::design::Design;
use super::gram::Gram;
use super::loss::Loss;
use crate::kernels::{add_multiple, add_scaled, aligned_zeros, dots, four_columns, sparse_dot};
use fearless_simd::{dispatch, prelude::*};
use pml_tensor::internal::parallel;
use pml_tensor::internal::simd::level;
use std::ops::Range;

/// Sparse columns are handed to the threads in runs of this many.
const TASK_COLUMNS: usize = 1024;

pub(super) struct Objective<'a> {
    pub(super) design: Design<'a>,
    pub(super) loss: Loss,
    targets: &'a [f64],
    /// The mean loss of a perfect fit, which is taken off.
    saturated: f64,
}

/// What is known at some parameters, without the penalty.
#[derive(Clone)]
pub(super) struct Point {
    pub(super) parameters: Vec<f64>,
    pub(super) loss: f64,
    pub(super) gradient: Vec<f64>,
    /// The mean second derivative.
    pub(super) curvature: f64,
    /// For each row and output, the second derivative times the row's share. Empty if the rows were spooled or not read.
    pub(super) hessians: Vec<f64>,
}

/// What the raw scores are made of.
struct Factors<'a> {
    parameters: &'a [f64],
    /// For each sparse column and output, what a value as it was given is multiplied by.
    of_sparse: Vec<f64>,
    /// The intercepts, with the centring of the sparse columns.
    offsets: Vec<f64>,
}

/// The sums over one task's rows.
struct Part {
    loss: f64,
    /// Output by output, for the dense columns and their padding.
    dense: Vec<f64>,
    intercepts: Vec<f64>,
}

impl<'a> Objective<'a> {
    pub(super) fn new(design: Design<'a>, loss: Loss, targets: &'a [f64]) -> Self {
        let saturated =
            targets.iter().zip(&design.shares).map(|(&y, share)| share * loss.saturated(y)).sum();
        Self { design, loss, targets, saturated }
    }

    /// The parameters of one output.
    pub(super) fn width(&self) -> usize {
        self.design.columns.len() + 1
    }

    /// The coefficients among `parameters`, or the same places of a gradient.
    pub(super) fn coefficients<'p>(
        &self,
        parameters: &'p [f64],
    ) -> impl Iterator<Item = &'p f64> + use<'p> {
        parameters.chunks(self.width()).flat_map(|own| &own[..own.len() - 1])
    }

    pub(super) fn evaluate(&self, parameters: Vec<f64>) -> Point {
        let design = &self.design;
        let outputs = self.loss.outputs();
        let factors = self.factors(&parameters);
        let mut gradients = vec![0.0; design.rows() * outputs];
        let mut hessians = vec![0.0; design.rows() * outputs];
        let cells = design.task_rows() * outputs;
        let tasks = gradients.chunks_mut(cells).zip(hessians.chunks_mut(cells)).enumerate();
        let parts = parallel::map(design.is_large(), tasks, |(index, (gradients, hessians))| {
            let first = index * design.task_rows();
            dispatch!(level(), simd => self.evaluate_rows(simd, &factors, first, gradients, hessians))
        });

        let mut gradient = vec![0.0; parameters.len()];
        let mut loss = -self.saturated;
        for part in &parts {
            loss += part.loss;
            for (output, own) in gradient.chunks_mut(self.width()).enumerate() {
                add_multiple(&mut own[..design.dense], &part.dense[output * self.padded()..], 1.0);
                own[self.width() - 1] += part.intercepts[output];
            }
        }
        self.fill_sparse_gradient(&gradients, &mut gradient);
        let curvature = hessians.iter().sum::<f64>() / outputs as f64;
        Point { parameters, loss, gradient, curvature, hessians }
    }

    /// The hessian of one `output` at a `point` that was evaluated here.
    pub(super) fn hessian(&self, point: &Point, output: usize) -> Gram {
        Gram::new(&self.design, |row| point.hessians[row * self.loss.outputs() + output])
    }

    /// The dense columns are taken four at a time.
    fn padded(&self) -> usize {
        self.design.dense.next_multiple_of(4)
    }

    fn factors<'p>(&self, parameters: &'p [f64]) -> Factors<'p> {
        let Design { columns, dense, .. } = &self.design;
        let outputs = self.loss.outputs();
        let mut of_sparse = vec![0.0; (columns.len() - dense) * outputs];
        let mut offsets = Vec::new();
        for (output, own) in parameters.chunks(self.width()).enumerate() {
            let mut offset = own[columns.len()];
            for (at, (column, coefficient)) in columns.iter().zip(own).skip(*dense).enumerate() {
                of_sparse[at * outputs + output] = coefficient * column.scale;
                offset -= coefficient * column.scale * column.mean;
            }
            offsets.push(offset);
        }
        Factors { parameters, of_sparse, offsets }
    }

    /// Writes the derivatives of the rows from `first` on, a block at a time.
    #[inline(always)]
    fn evaluate_rows<S: Simd>(
        &self,
        simd: S,
        factors: &Factors<'_>,
        first: usize,
        gradients: &mut [f64],
        hessians: &mut [f64],
    ) -> Part {
        let outputs = self.loss.outputs();
        let padded = self.padded();
        let len = Design::block_rows(padded);
        let mut block = aligned_zeros(padded * len);
        let mut scores = vec![0.0; outputs * len];
        let mut part =
            Part { loss: 0.0, dense: vec![0.0; outputs * padded], intercepts: vec![0.0; outputs] };
        let blocks = gradients.chunks_mut(len * outputs).zip(hessians.chunks_mut(len * outputs));
        for ((gradients, hessians), start) in blocks.zip((first..).step_by(len)) {
            let rows = start..start + gradients.len() / outputs;
            self.design.pack(rows.clone(), len, &mut block);
            scores.fill(0.0);
            for column in (0..padded).step_by(4) {
                for (scores, own) in
                    scores.chunks_mut(len).zip(factors.parameters.chunks(self.width()))
                {
                    let mut coefficients = [0.0; 4];
                    let used = &own[column..self.design.dense.min(column + 4)];
                    coefficients[..used.len()].copy_from_slice(used);
                    add_scaled(simd, scores, four_columns(&block, len, column), coefficients);
                }
            }
            part.loss += self.differentiate(factors, rows, &mut scores, gradients, hessians);
            for column in (0..padded).step_by(4) {
                for (own, sums) in scores.chunks(len).zip(part.dense.chunks_mut(padded)) {
                    let found = dots(simd, four_columns(&block, len, column), [own]);
                    add_multiple(&mut sums[column..], found.as_flattened(), 1.0);
                }
            }
            gradients.chunks(outputs).for_each(|row| add_multiple(&mut part.intercepts, row, 1.0));
        }
        part
    }

    /// The loss of `rows`. Output by output, `scores` comes with what the dense columns give, and is
    /// left with the gradients. Those are written row by row too, as the hessians are.
    fn differentiate(
        &self,
        factors: &Factors<'_>,
        rows: Range<usize>,
        scores: &mut [f64],
        gradients: &mut [f64],
        hessians: &mut [f64],
    ) -> f64 {
        let outputs = self.loss.outputs();
        let len = scores.len() / outputs;
        let mut loss = 0.0;
        let cells = gradients.chunks_exact_mut(outputs).zip(hessians.chunks_exact_mut(outputs));
        for (at, (row, (own, hessians))) in rows.clone().zip(cells).enumerate() {
            let share = self.design.shares[row];
            if share > 0.0 {
                let entries = self.design.sparse_row(row);
                for (output, score) in own.iter_mut().enumerate() {
                    let of_sparse = sparse_dot(
                        entries,
                        factors.of_sparse.get(output..).unwrap_or_default(),
                        outputs,
                    );
                    *score = scores[output * len + at] + factors.offsets[output] + of_sparse;
                }
                loss += share * self.loss.of_row(self.targets[row], own, hessians);
            }
            for output in 0..outputs {
                own[output] *= share;
                hessians[output] *= share;
                scores[output * len + at] = own[output];
            }
        }
        scores.chunks_mut(len).for_each(|own| own[rows.len()..].fill(0.0));
        loss
    }

    /// `gradient` must have the intercepts' already.
    fn fill_sparse_gradient(&self, of_rows: &[f64], gradient: &mut [f64]) {
        let Design { columns, dense, .. } = &self.design;
        let outputs = self.loss.outputs();
        let mut tasks = Vec::new();
        for (output, own) in gradient.chunks_mut(self.width()).enumerate() {
            let total = own[columns.len()];
            let runs = own[*dense..columns.len()]
                .chunks_mut(TASK_COLUMNS)
                .zip(columns[*dense..].chunks(TASK_COLUMNS));
            tasks.extend(runs.map(|run| (output, total, run)));
        }
        parallel::for_each(self.design.is_large(), tasks, |(output, total, (slots, columns))| {
            for (slot, column) in slots.iter_mut().zip(columns) {
                let sum = sparse_dot(column.sparse(), &of_rows[output..], outputs);
                *slot = (sum - column.mean * total) * column.scale;
            }
        });
    }
}
