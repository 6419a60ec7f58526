//! The squared loss from the Gram matrix of the columns and the target, with no further pass over the rows.

use super::design::{Column, Design, Values};
use super::gram::Gram;
use super::objective::Point;
use crate::kernels::dot;

pub(super) struct NormalEquations {
    gram: Gram,
    /// The target's line among the columns'.
    target_line: usize,
    target_mean: f64,
}

impl NormalEquations {
    /// It leaves `design` as it was.
    pub(super) fn new<'a>(design: &mut Design<'a>, targets: &'a [f64]) -> Self {
        let target = Column::new(0, Values::F64(targets.into()), &design.shares, false);
        let target_mean = target.mean;
        let target_line = design.dense;
        design.columns.insert(target_line, target);
        design.dense += 1;
        let gram = Gram::covariance(design);
        design.columns.remove(target_line);
        design.dense -= 1;
        Self { gram, target_line, target_mean }
    }

    /// That of the columns alone.
    pub(super) fn covariance(&self) -> Gram {
        let others = || (0..self.gram.size).filter(|&line| line != self.target_line);
        let values = others().flat_map(|line| others().map(move |at| self.gram.line(line)[at]));
        Gram { size: self.gram.size - 1, values: values.collect() }
    }

    pub(super) fn evaluate(&self, parameters: Vec<f64>) -> Point {
        // A residual is the sum of the columns and the target, times these.
        let mut factors = parameters.clone();
        factors[parameters.len() - 1] -= self.target_mean;
        factors.insert(self.target_line, -1.0);
        let lines = 0..self.gram.size;
        let mut gradient: Vec<f64> =
            lines.map(|line| dot(self.gram.line(line), &factors)).collect();
        let loss = 0.5 * dot(&gradient, &factors);
        gradient.remove(self.target_line);
        Point { parameters, loss, gradient, curvature: 1.0, hessians: Vec::new() }
    }
}
