//! What operations take and where they write.

use crate::dtype::{Scalar, Stored, with_type};
use crate::layout::{Layout, shape_error};
use crate::storage::Source;
use crate::{DType, Element, Result, Tensor, TensorMut};

pub(crate) use sealed::Argument;

mod sealed {
    use super::*;

    #[derive(Clone, Copy)]
    pub enum Argument<'a> {
        Tensor(&'a Tensor),
        /// The bytes of one element, at the start of a word so that they are aligned.
        Number(u64, DType),
    }

    pub trait Operand {
        fn argument(&self) -> Argument<'_>;
    }

    pub trait Output {
        fn output(&mut self) -> Result<TensorMut<'_>>;
    }
}

/// A tensor, a reference to one, or a single number. Sealed.
///
/// A tensor must have the dtype of the other side. A number takes that dtype on: it is rounded to a
/// float type, and must fit an integer type exactly.
pub trait Operand: sealed::Operand {}

/// Where an `_into` operation writes: a [`Tensor`] or a [`TensorMut`]. Sealed.
///
/// It must have the result's dtype, and a shape that the operands broadcast to.
pub trait Output: sealed::Output {}

impl<T: sealed::Operand> Operand for T {}
impl<T: sealed::Output> Output for T {}

impl sealed::Operand for Tensor {
    fn argument(&self) -> Argument<'_> {
        Argument::Tensor(self)
    }
}

impl sealed::Operand for &Tensor {
    fn argument(&self) -> Argument<'_> {
        Argument::Tensor(self)
    }
}

impl<T: Element> sealed::Operand for T {
    fn argument(&self) -> Argument<'_> {
        Argument::number(*self)
    }
}

impl sealed::Output for Tensor {
    fn output(&mut self) -> Result<TensorMut<'_>> {
        self.view_mut()
    }
}

impl sealed::Output for TensorMut<'_> {
    fn output(&mut self) -> Result<TensorMut<'_>> {
        Ok(self.reborrow())
    }
}

#[allow(unsafe_code)]
impl Argument<'_> {
    fn number<T: Stored>(value: T) -> Self {
        let mut word = 0u64;
        // SAFETY: no element is larger or more aligned than a word, and none has padding.
        unsafe { (&raw mut word).cast::<T>().write(value) };
        Self::Number(word, T::STORED_AS)
    }

    pub(crate) fn source(&self) -> Source<'_> {
        match self {
            Self::Tensor(tensor) => tensor.source(),
            Self::Number(word, dtype) => {
                Source { bytes: bytemuck::bytes_of(word), dtype: *dtype, layout: &Layout::SCALAR }
            }
        }
    }

    /// Converts a number to `dtype`, and checks that a tensor has it.
    pub(crate) fn of_dtype(self, op: &str, dtype: DType) -> Result<Self> {
        let found = self.source().dtype;
        if found == dtype {
            return Ok(self);
        }
        let Some(value) = self.scalar() else {
            return Err(shape_error(format!("{op}: {dtype} and {found} do not mix; cast one")));
        };
        let converted = with_type!(dtype, T => Self::number(T::from_scalar(value)));
        let is_exact = match (value, converted.scalar()) {
            (Scalar::Float(float), Some(Scalar::Int(int))) => {
                float.fract() == 0.0 && float as i128 == int.into()
            }
            (value, converted) => Some(value) == converted,
        };
        if dtype.is_float() || is_exact {
            return Ok(converted);
        }
        let shown = f64::from_scalar(value);
        Err(shape_error(format!("{op}: {shown} is not a value of {dtype}; cast the tensor")))
    }

    fn scalar(&self) -> Option<Scalar> {
        let Self::Number(word, dtype) = self else { return None };
        let word: *const u64 = word;
        // SAFETY: `number` wrote a value of this type there.
        Some(with_type!(*dtype, T => unsafe { word.cast::<T>().read() }.to_scalar()))
    }
}
