//! Overwriting a tensor, or a part of one.

use crate::{Operand, Result, Tensor, TensorMut, elementwise};

impl Tensor {
    /// Overwrites every element with `values`: one number, or a tensor that broadcasts to this one.
    ///
    /// # Errors
    /// If `values` has another dtype, or does not broadcast.
    pub fn assign(&mut self, values: impl Operand) -> Result<()> {
        self.view_mut()?.assign(values)
    }
}

impl TensorMut<'_> {
    /// As [`Tensor::assign`].
    ///
    /// # Errors
    /// If `values` has another dtype, or does not broadcast.
    pub fn assign(&mut self, values: impl Operand) -> Result<()> {
        let values = values.argument().of_dtype("assign", self.dtype())?;
        elementwise::into("assign", self.reborrow(), &[values.source()], |job| job.copy())
    }
}
