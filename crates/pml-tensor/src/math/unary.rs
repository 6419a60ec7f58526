//! Functions of each element.

use super::lane;
use super::number::Number;
use crate::dtype::with_type;
use crate::elementwise::{self, Done, Job};
use crate::{DType, Output, Result, Tensor, TensorMut};

/// Each entry gives the three forms, the dtypes, an element's cost in additions, and its value.
macro_rules! functions {
    ($(
        $(#[$doc:meta])*
        $name:ident, $into:ident, $in_place:ident:
        $dtypes:tt, $cost:literal, |$x:ident, $fused:pat_param| $value:expr;
    )*) => {
        $(fn $name(job: Job<'_>) -> Result<Done> {
            with_type!(job.dtype(), $dtypes, T => {
                job.map($cost, #[inline(always)] |$x: T, $fused| -> T { $value })
            }, job.unsupported())
        })*

        impl Tensor {$(
            $(#[$doc])*
            ///
            /// # Errors
            /// If the dtype is not supported, or an output does not fit.
            pub fn $name(&self) -> Result<Self> {
                elementwise::fresh(stringify!($name), self.dtype(), &[self.source()], $name)
            }

            #[doc = concat!("Writes [`", stringify!($name), "`](Self::", stringify!($name), ") to `out`.")]
            ///
            /// # Errors
            /// If the dtype is not supported, or an output does not fit.
            pub fn $into(&self, out: &mut impl Output) -> Result<()> {
                elementwise::into(stringify!($name), out.output()?, &[self.source()], $name)
            }

            #[doc = concat!("Replaces the elements by [`", stringify!($name), "`](Self::", stringify!($name), ").")]
            ///
            /// # Errors
            /// If the dtype is not supported, or an output does not fit.
            pub fn $in_place(&mut self) -> Result<()> {
                self.view_mut()?.$in_place()
            }
        )*}

        impl TensorMut<'_> {$(
            #[doc = concat!("Replaces the elements by [`Tensor::", stringify!($name), "`].")]
            ///
            /// # Errors
            /// If the dtype is not supported, or an output does not fit.
            pub fn $in_place(&mut self) -> Result<()> {
                elementwise::in_place(stringify!($name), self.reborrow(), &[], $name)
            }
        )*}
    };
}

functions! {
    /// The negated values. Integers wrap on overflow.
    neg, neg_into, neg_in_place: numbers, 1, |x, _| x.negated();
    /// The absolute values. The lowest signed integer stays as it is.
    abs, abs_into, abs_in_place: numbers, 1, |x, _| x.magnitude();
    /// The values with the negative ones replaced by 0. NaN stays NaN.
    relu, relu_into, relu_in_place: numbers, 1, |x, _| x.larger(T::default());
    /// The opposite of each `bool`.
    not, not_into, not_in_place: [Bool], 1, |x, _| !x;
    /// The square roots of floats, correctly rounded.
    sqrt, sqrt_into, sqrt_in_place: floats, 2, |x, _| x.sqrt();
    /// `e^x` of floats, within 1.5 ULP.
    exp, exp_into, exp_in_place: floats, 2, |x, fused| lane::exp(x, fused);
    /// The natural logarithms of floats, within 1.5 ULP.
    log, log_into, log_in_place: floats, 4, |x, fused| lane::log(x, fused);
    /// The hyperbolic tangents of floats, within 3 ULP.
    tanh, tanh_into, tanh_in_place: floats, 4, |x, fused| lane::tanh(x, fused);
    /// `1 / (1 + e^-x)` of floats, within 3 ULP.
    sigmoid, sigmoid_into, sigmoid_in_place: floats, 4, |x, fused| lane::sigmoid(x, fused);
    /// The error function of floats, within 2 ULP.
    erf, erf_into, erf_in_place: floats, 8, |x, fused| lane::erf(x, fused);
}

impl Tensor {
    /// Where the floats are NaN.
    ///
    /// # Errors
    /// If the dtype is not supported.
    pub fn is_nan(&self) -> Result<Self> {
        elementwise::fresh(
            "is_nan",
            DType::Bool,
            &[self.source()],
            |job| with_type!(job.dtype(), floats, T => job.map(1, |x: T, _| x.is_nan()), job.unsupported()),
        )
    }

    /// Where the floats are neither NaN nor infinite.
    ///
    /// # Errors
    /// If the dtype is not supported.
    pub fn is_finite(&self) -> Result<Self> {
        elementwise::fresh(
            "is_finite",
            DType::Bool,
            &[self.source()],
            |job| with_type!(job.dtype(), floats, T => job.map(1, |x: T, _| x.is_finite()), job.unsupported()),
        )
    }
}

impl std::ops::Neg for &Tensor {
    type Output = Result<Tensor>;

    fn neg(self) -> Result<Tensor> {
        Tensor::neg(self)
    }
}

impl std::ops::Neg for Tensor {
    type Output = Result<Tensor>;

    fn neg(self) -> Result<Tensor> {
        Tensor::neg(&self)
    }
}
