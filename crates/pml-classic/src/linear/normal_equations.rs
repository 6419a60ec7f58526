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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linear::loss::Loss;
    use crate::linear::objective::Objective;
    use pml_model::{Samples, Target, TrainingData};
    use pml_tensor::{Rng, threads};

    /// The categories store enough values for several threads to lay them out by row.
    #[test]
    fn they_give_the_loss_and_gradient_of_a_pass_over_the_rows() {
        let rows = 35_000;
        let mut rng = Rng::new(1);
        let row = |_| [rng.below(5) as f64, 100.0 + rng.uniform(), rng.below(3) as f64];
        let cells: Vec<[f64; 3]> = (0..rows).map(row).collect();
        let targets: Vec<f64> = cells.iter().map(|[a, b, c]| 1e3 + a * c - b).collect();
        let samples = Samples::from_rows(cells.as_flattened(), 3).unwrap();
        let samples = samples.with_category_counts(vec![5, 0, 3]).unwrap();
        let data = TrainingData::new(samples, Target::numbers(targets.clone()).unwrap()).unwrap();
        let data = data.with_weights((0..rows).map(|row| (row % 4) as f64).collect()).unwrap();

        let mut design = threads::with_count(3, || Design::new(&data, true)).unwrap().unwrap();
        for (row, &[a, _, c]) in cells.iter().enumerate() {
            assert_eq!(design.sparse_row(row).0, [a as u32, 5 + c as u32]);
        }
        let equations = NormalEquations::new(&mut design, &targets);
        let objective = Objective::new(design, Loss::Squared, &targets);
        let mut parameters: Vec<f64> = (1..objective.width()).map(|_| rng.uniform()).collect();
        parameters.push(900.0);
        let found = equations.evaluate(parameters.clone());
        let plain = objective.evaluate(parameters);
        assert!((found.loss - plain.loss).abs() < 1e-9);
        assert_eq!(found.gradient.len(), plain.gradient.len());
        assert!(found.gradient.iter().zip(&plain.gradient).all(|(a, b)| (a - b).abs() < 1e-9));
    }
}
