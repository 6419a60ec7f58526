//! Element types.

use half::{bf16, f16};
use std::fmt;

/// The type of a tensor's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// `i32`.
    I32,
    /// `i64`.
    I64,
    /// `u8`.
    U8,
    /// `bool`, one byte each.
    Bool,
    /// IEEE half precision, for storage only.
    F16,
    /// Brain floating point, for storage only.
    BF16,
}

impl DType {
    /// Bytes per element.
    pub const fn size(self) -> usize {
        match self {
            Self::U8 | Self::Bool => 1,
            Self::F16 | Self::BF16 => 2,
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::I64 => 8,
        }
    }

    /// Whether it is a floating-point type, of any width.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64 | Self::F16 | Self::BF16)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

pub(crate) use sealed::{Scalar, Stored};

mod sealed {
    /// Holds a value of any dtype exactly.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Scalar {
        Float(f64),
        Int(i64),
    }

    /// The Rust type behind a dtype, the storage-only ones included.
    pub trait Stored: Copy + Send + Sync + 'static {
        const STORED_AS: super::DType;
        fn to_scalar(self) -> Scalar;
        fn from_scalar(scalar: Scalar) -> Self;
    }
}

/// A Rust type that tensors hold: `f32`, `f64`, `i32`, `i64`, `u8` or `bool`. Sealed.
pub trait Element:
    sealed::Stored + Copy + Default + PartialOrd + fmt::Debug + Send + Sync + 'static
{
    /// The matching run-time type.
    const DTYPE: DType = Self::STORED_AS;
}

impl Element for f32 {}
impl Element for f64 {}
impl Element for i32 {}
impl Element for i64 {}
impl Element for u8 {}
impl Element for bool {}

macro_rules! stored {
    ($($rust:ty: $dtype:ident as $wide:ident, |$x:ident| $float:expr, $int:expr;)*) => {$(
        impl Stored for $rust {
            const STORED_AS: DType = DType::$dtype;

            #[inline(always)]
            fn to_scalar(self) -> Scalar {
                Scalar::$wide(self.into())
            }

            #[inline(always)]
            fn from_scalar(scalar: Scalar) -> Self {
                match scalar {
                    Scalar::Float($x) => $float,
                    Scalar::Int($x) => $int,
                }
            }
        }
    )*};
}

stored! {
    f32: F32 as Float, |x| x as f32, x as f32;
    f64: F64 as Float, |x| x, x as f64;
    i32: I32 as Int, |x| x as i32, x as i32;
    i64: I64 as Int, |x| x as i64, x;
    u8: U8 as Int, |x| x as u8, x as u8;
    bool: Bool as Int, |x| x != 0.0, x != 0;
    f16: F16 as Float, |x| f16::from_f32(round_to_odd(x)), f16::from_f32(round_to_odd(x as f64));
    bf16: BF16 as Float, |x| bf16::from_f32(round_to_odd(x)), bf16::from_f32(round_to_odd(x as f64));
}

/// Narrows so that rounding again, to half precision, gives what rounding once would.
#[inline(always)]
fn round_to_odd(wide: f64) -> f32 {
    let near = wide as f32;
    if f64::from(near) == wide || !near.is_finite() {
        return near;
    }
    let towards_zero = near.to_bits() - u32::from(f64::from(near).abs() > wide.abs());
    f32::from_bits(towards_zero | 1)
}

/// Evaluates `$body` with `$T` naming the Rust type of `$dtype`: of any dtype, or of the listed
/// ones, with `$other` for the rest.
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_type!($dtype, [F32, F64, I32, I64, U8, Bool, F16, BF16], $T => $body, unreachable!())
    };
    ($dtype:expr, floats, $($rest:tt)*) => { with_type!($dtype, [F32, F64], $($rest)*) };
    ($dtype:expr, numbers, $($rest:tt)*) => {
        with_type!($dtype, [F32, F64, I32, I64, U8], $($rest)*)
    };
    ($dtype:expr, elements, $($rest:tt)*) => {
        with_type!($dtype, [F32, F64, I32, I64, U8, Bool], $($rest)*)
    };
    ($dtype:expr, [$($name:ident),*], $T:ident => $body:expr, $other:expr) => {
        match $dtype {
            $($crate::DType::$name => {
                type $T = with_type!(@ $name);
                $body
            })*
            #[allow(unreachable_patterns)]
            _ => $other,
        }
    };
    (@ F32) => { f32 };
    (@ F64) => { f64 };
    (@ I32) => { i32 };
    (@ I64) => { i64 };
    (@ U8) => { u8 };
    (@ Bool) => { bool };
    (@ F16) => { half::f16 };
    (@ BF16) => { half::bf16 };
}
pub(crate) use with_type;
