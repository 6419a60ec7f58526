//! Operations on two or three operands, which broadcast by NumPy's rules.

use super::lane;
use super::number::Number;
use crate::dtype::with_type;
use crate::elementwise::{self, Done, Job};
use crate::layout::shape_error;
use crate::operand::Argument;
use crate::{DType, Error, ErrorKind, Operand, Output, Result, Tensor, TensorMut};

type Kernel = fn(Job<'_>) -> Result<Done>;

fn fresh(op: &str, dtype: DType, a: &Tensor, b: Argument<'_>, kernel: Kernel) -> Result<Tensor> {
    elementwise::fresh(op, dtype, &[a.source(), b.of_dtype(op, a.dtype())?.source()], kernel)
}

fn into(op: &str, a: &Tensor, b: Argument<'_>, out: TensorMut<'_>, kernel: Kernel) -> Result<()> {
    elementwise::into(op, out, &[a.source(), b.of_dtype(op, a.dtype())?.source()], kernel)
}

fn in_place(op: &str, a: TensorMut<'_>, b: Argument<'_>, kernel: Kernel) -> Result<()> {
    let b = b.of_dtype(op, a.dtype())?;
    elementwise::in_place(op, a, &[b.source()], kernel)
}

/// One kernel for each name, over the given dtypes.
macro_rules! kernels {
    ($dtypes:tt: $($name:ident = |$a:ident, $b:ident| $value:expr;)*) => {$(
        fn $name(job: Job<'_>) -> Result<Done> {
            with_type!(job.dtype(), $dtypes, T => {
                job.map2(1, #[inline(always)] |$a: T, $b: T, _| $value)
            }, job.unsupported())
        }
    )*};
}

kernels! { numbers:
    add = |a, b| a.plus(b);
    sub = |a, b| a.minus(b);
    mul = |a, b| a.times(b);
    quotient = |a, b| a.over(b);
    maximum = |a, b| a.larger(b);
    minimum = |a, b| a.smaller(b);
}

kernels! { elements:
    equal = |a, b| a.eq(&b);
    not_equal = |a, b| a.ne(&b);
    less = |a, b| a.lt(&b);
    less_equal = |a, b| a.le(&b);
    greater = |a, b| a.gt(&b);
    greater_equal = |a, b| a.ge(&b);
}

kernels! { [Bool]:
    and = |a, b| a & b;
    or = |a, b| a | b;
    xor = |a, b| a ^ b;
}

fn div(job: Job<'_>) -> Result<Done> {
    let has_zero =
        with_type!(job.dtype(), [I32, I64, U8], T => job.last_input::<T>().any(|x| x == 0), false);
    if has_zero {
        return Err(Error::new(ErrorKind::Data, "div: an integer divisor is 0; cast to a float"));
    }
    quotient(job)
}

#[rustfmt::skip]
#[allow(clippy::redundant_closure)] // A bare function would not be inlined into the SIMD loop.
fn pow(job: Job<'_>) -> Result<Done> {
    match job.dtype() {
        DType::F32 => job.map2(16, #[inline(always)] |x, y, fused| lane::pow_f32(x, y, fused)),
        DType::F64 => job.map2(32, #[inline(always)] |x, y, fused| lane::pow_f64(x, y, fused)),
        _ => job.unsupported(),
    }
}

macro_rules! into_form {
    ($name:ident, $into:ident) => {
        #[doc = concat!("Writes [`", stringify!($name), "`](Self::", stringify!($name), ") to `out`.")]
        ///
        /// # Errors
        /// If the shapes do not broadcast, or the dtypes differ or are not supported.
        pub fn $into(&self, other: impl Operand, out: &mut impl Output) -> Result<()> {
            into(stringify!($name), self, other.argument(), out.output()?, $name)
        }
    };
}

macro_rules! arithmetic {
    ($($(#[$doc:meta])* $name:ident, $into:ident, $in_place:ident;)*) => {
        impl Tensor {$(
            $(#[$doc])*
            ///
            /// # Errors
            /// If the shapes do not broadcast, or the dtypes differ or are not supported.
            pub fn $name(&self, other: impl Operand) -> Result<Self> {
                fresh(stringify!($name), self.dtype(), self, other.argument(), $name)
            }

            into_form!($name, $into);

            #[doc = concat!("Replaces the elements by [`", stringify!($name), "`](Self::", stringify!($name), ").")]
            ///
            /// # Errors
            /// If the shapes do not broadcast, or the dtypes differ or are not supported.
            pub fn $in_place(&mut self, other: impl Operand) -> Result<()> {
                self.view_mut()?.$in_place(other)
            }
        )*}

        impl TensorMut<'_> {$(
            #[doc = concat!("Replaces the elements by [`Tensor::", stringify!($name), "`].")]
            ///
            /// # Errors
            /// If the shapes do not broadcast, or the dtypes differ or are not supported.
            pub fn $in_place(&mut self, other: impl Operand) -> Result<()> {
                in_place(stringify!($name), self.reborrow(), other.argument(), $name)
            }
        )*}
    };
}

arithmetic! {
    /// The sums. Integers wrap on overflow.
    add, add_into, add_in_place;
    /// The differences. Integers wrap on overflow.
    sub, sub_into, sub_in_place;
    /// The products, element by element. Integers wrap on overflow.
    mul, mul_into, mul_in_place;
    /// The quotients. Integers round down, as NumPy's `//` does, and a divisor of 0 is an error.
    div, div_into, div_in_place;
    /// Floats raised to the power `other`, within 2 ULP and with the special cases of C's `pow`.
    pow, pow_into, pow_in_place;
    /// The larger of each pair, or NaN if either is.
    maximum, maximum_into, maximum_in_place;
    /// The smaller of each pair, or NaN if either is.
    minimum, minimum_into, minimum_in_place;
    /// Where both `bool`s are true.
    and, and_into, and_in_place;
    /// Where either `bool` is true.
    or, or_into, or_in_place;
    /// Where exactly one `bool` is true.
    xor, xor_into, xor_in_place;
}

macro_rules! comparisons {
    ($($symbol:literal $name:ident, $into:ident;)*) => {
        impl Tensor {$(
            #[doc = concat!("`self ", $symbol, " other` for each pair, as `bool`s. NaN is unequal to everything.")]
            ///
            /// # Errors
            /// If the shapes do not broadcast, or the dtypes differ or are not supported.
            pub fn $name(&self, other: impl Operand) -> Result<Self> {
                fresh(stringify!($name), DType::Bool, self, other.argument(), $name)
            }

            into_form!($name, $into);
        )*}
    };
}

comparisons! {
    "==" equal, equal_into;
    "!=" not_equal, not_equal_into;
    "<" less, less_into;
    "<=" less_equal, less_equal_into;
    ">" greater, greater_into;
    ">=" greater_equal, greater_equal_into;
}

macro_rules! operators {
    ($($operator:ident $name:ident),*) => {$(
        impl<Other: Operand> std::ops::$operator<Other> for &Tensor {
            type Output = Result<Tensor>;

            fn $name(self, other: Other) -> Result<Tensor> {
                Tensor::$name(self, other)
            }
        }

        impl<Other: Operand> std::ops::$operator<Other> for Tensor {
            type Output = Result<Tensor>;

            fn $name(self, other: Other) -> Result<Tensor> {
                Tensor::$name(&self, other)
            }
        }

        operators!(@number $operator $name f32, f64, i32, i64);
    )*};
    (@number $operator:ident $name:ident $($number:ty),*) => {$(
        impl std::ops::$operator<&Tensor> for $number {
            type Output = Result<Tensor>;

            fn $name(self, tensor: &Tensor) -> Result<Tensor> {
                number_first(stringify!($name), self, tensor, $name)
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

fn number_first(op: &str, a: impl Operand, b: &Tensor, kernel: Kernel) -> Result<Tensor> {
    let a = a.argument().of_dtype(op, b.dtype())?;
    elementwise::fresh(op, b.dtype(), &[a.source(), b.source()], kernel)
}

impl Tensor {
    /// For a `bool` tensor: `if_true` where it is true and `if_false` elsewhere. This is NumPy's
    /// `where`. Two plain numbers give the dtype of the first.
    ///
    /// # Errors
    /// If the shapes do not broadcast, or the dtypes differ or are not supported.
    #[doc(alias = "where")]
    pub fn if_else(&self, if_true: impl Operand, if_false: impl Operand) -> Result<Self> {
        let [yes, no] = self.branches(if_true.argument(), if_false.argument())?;
        let sources = [self.source(), yes.source(), no.source()];
        elementwise::fresh("if_else", sources[1].dtype, &sources, if_else)
    }

    /// Writes [`if_else`](Self::if_else) to `out`.
    ///
    /// # Errors
    /// If the shapes do not broadcast, or the dtypes differ or are not supported.
    pub fn if_else_into(
        &self,
        if_true: impl Operand,
        if_false: impl Operand,
        out: &mut impl Output,
    ) -> Result<()> {
        let [yes, no] = self.branches(if_true.argument(), if_false.argument())?;
        elementwise::into(
            "if_else",
            out.output()?,
            &[self.source(), yes.source(), no.source()],
            if_else,
        )
    }

    /// Overwrites the elements where `mask` is true with `values`. Both broadcast to this tensor.
    ///
    /// # Errors
    /// If the shapes do not broadcast, or the dtypes differ or are not supported.
    pub fn assign_where(&mut self, mask: &Self, values: impl Operand) -> Result<()> {
        self.view_mut()?.assign_where(mask, values)
    }

    fn branches<'a>(&self, yes: Argument<'a>, no: Argument<'a>) -> Result<[Argument<'a>; 2]> {
        check_mask("if_else", self)?;
        let dtype = match (yes, no) {
            (Argument::Number(..), Argument::Tensor(tensor)) => tensor.dtype(),
            _ => yes.source().dtype,
        };
        Ok([yes.of_dtype("if_else", dtype)?, no.of_dtype("if_else", dtype)?])
    }

    /// `minimum(maximum(self, low), high)`: NaN stays NaN, and `high` wins where it is below `low`.
    ///
    /// # Errors
    /// If the shapes do not broadcast, or the dtypes differ or are not supported.
    pub fn clamp(&self, low: impl Operand, high: impl Operand) -> Result<Self> {
        let [low, high] = bounds(self.dtype(), low.argument(), high.argument())?;
        elementwise::fresh(
            "clamp",
            self.dtype(),
            &[self.source(), low.source(), high.source()],
            clamp,
        )
    }

    /// Writes [`clamp`](Self::clamp) to `out`.
    ///
    /// # Errors
    /// If the shapes do not broadcast, or the dtypes differ or are not supported.
    pub fn clamp_into(
        &self,
        low: impl Operand,
        high: impl Operand,
        out: &mut impl Output,
    ) -> Result<()> {
        let [low, high] = bounds(self.dtype(), low.argument(), high.argument())?;
        elementwise::into(
            "clamp",
            out.output()?,
            &[self.source(), low.source(), high.source()],
            clamp,
        )
    }

    /// Replaces the elements by [`clamp`](Self::clamp).
    ///
    /// # Errors
    /// If the shapes do not broadcast, or the dtypes differ or are not supported.
    pub fn clamp_in_place(&mut self, low: impl Operand, high: impl Operand) -> Result<()> {
        self.view_mut()?.clamp_in_place(low, high)
    }
}

impl TensorMut<'_> {
    /// As [`Tensor::assign_where`].
    ///
    /// # Errors
    /// If the shapes do not broadcast, or the dtypes differ or are not supported.
    pub fn assign_where(&mut self, mask: &Tensor, values: impl Operand) -> Result<()> {
        check_mask("assign_where", mask)?;
        let values = values.argument().of_dtype("assign_where", self.dtype())?;
        let sources = [mask.source(), values.source()];
        elementwise::in_place("assign_where", self.reborrow(), &sources, assign_where)
    }

    /// Replaces the elements by [`Tensor::clamp`].
    ///
    /// # Errors
    /// If the shapes do not broadcast, or the dtypes differ or are not supported.
    pub fn clamp_in_place(&mut self, low: impl Operand, high: impl Operand) -> Result<()> {
        let [low, high] = bounds(self.dtype(), low.argument(), high.argument())?;
        elementwise::in_place("clamp", self.reborrow(), &[low.source(), high.source()], clamp)
    }
}

fn check_mask(op: &str, mask: &Tensor) -> Result<()> {
    match mask.dtype() {
        DType::Bool => Ok(()),
        other => Err(shape_error(format!("{op}: the condition holds {other}, not bool"))),
    }
}

fn bounds<'a>(dtype: DType, low: Argument<'a>, high: Argument<'a>) -> Result<[Argument<'a>; 2]> {
    Ok([low.of_dtype("clamp", dtype)?, high.of_dtype("clamp", dtype)?])
}

fn if_else(job: Job<'_>) -> Result<Done> {
    with_type!(job.dtype(), elements, T => {
        job.map3(|mask: bool, yes: T, no: T| if mask { yes } else { no })
    }, job.unsupported())
}

fn assign_where(job: Job<'_>) -> Result<Done> {
    with_type!(job.dtype(), elements, T => {
        job.map3(|old: T, mask: bool, new: T| if mask { new } else { old })
    }, job.unsupported())
}

fn clamp(job: Job<'_>) -> Result<Done> {
    with_type!(job.dtype(), numbers, T => {
        job.map3(|x: T, low: T, high: T| x.larger(low).smaller(high))
    }, job.unsupported())
}
