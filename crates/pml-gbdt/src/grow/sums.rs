//! Sums of quantized gradients.

use std::ops::{Add, Sub};

/// Totals over some rows, in quantization steps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sums {
    pub(crate) gradient: i32,
    pub(crate) hessian: i32,
    pub(crate) rows: i32,
}

impl Add for Sums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let gradient = self.gradient + other.gradient;
        let hessian = self.hessian + other.hessian;
        Self { gradient, hessian, rows: self.rows + other.rows }
    }
}

impl Sub for Sums {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let gradient = self.gradient - other.gradient;
        let hessian = self.hessian - other.hessian;
        Self { gradient, hessian, rows: self.rows - other.rows }
    }
}
