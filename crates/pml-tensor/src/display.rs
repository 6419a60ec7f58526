//! Printing a tensor's values.

use crate::dtype::{Scalar, Stored, with_type};
use crate::{DType, Tensor};
use std::fmt;

/// A tensor with more elements shows only the ends of its long axes.
const MAX_SHOWN: usize = 1000;
const EDGE: usize = 3;

/// Nested rows with aligned columns, as NumPy prints them. `{:.2}` sets the decimals.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return write!(f, "[] of shape {:?}", self.shape());
        }
        let mut printer = Printer { tensor: self, precision: f.precision(), width: 0 };
        // A first pass finds the widest cell.
        printer.axis(&mut String::new(), 0, self.layout.offset)?;
        printer.axis(f, 0, self.layout.offset)
    }
}

struct Printer<'a> {
    tensor: &'a Tensor,
    precision: Option<usize>,
    width: usize,
}

impl Printer<'_> {
    fn axis(&mut self, out: &mut dyn fmt::Write, axis: usize, position: usize) -> fmt::Result {
        let Some(&len) = self.tensor.shape().get(axis) else {
            let cell = self.cell(position);
            self.width = self.width.max(cell.len());
            return write!(out, "{cell:>0$}", self.width);
        };
        let separator = match self.tensor.ndim() - 1 - axis {
            0 => ", ".into(),
            below => format!(",{}{}", "\n".repeat(below.min(2)), " ".repeat(axis + 1)),
        };
        let is_cut = self.tensor.len() > MAX_SHOWN && len > 2 * EDGE;
        let (head, tail) = if is_cut { (EDGE, len - EDGE) } else { (len, len) };
        out.write_char('[')?;
        for index in (0..head).chain(tail..len) {
            match index {
                0 => {}
                _ if index == tail => write!(out, "{separator}...{separator}")?,
                _ => out.write_str(&separator)?,
            }
            self.axis(out, axis + 1, position + index * self.tensor.strides()[axis])?;
        }
        out.write_char(']')
    }

    fn cell(&self, position: usize) -> String {
        let storage = &self.tensor.storage;
        let dtype = self.tensor.dtype();
        let value = with_type!(dtype, T => {
            storage.elements::<T>().expect("the dtype was matched")[position].to_scalar()
        });
        match (value, dtype, self.precision) {
            (Scalar::Int(int), DType::Bool, _) => (int != 0).to_string(),
            (Scalar::Int(int), ..) => int.to_string(),
            (Scalar::Float(float), _, Some(decimals)) => format!("{float:.decimals$}"),
            (Scalar::Float(float), DType::F64, None) => format!("{float:?}"),
            (Scalar::Float(float), _, None) => format!("{:?}", float as f32),
        }
    }
}
