//! What the functions of `lane` need to know about `f32` and `f64`.

use std::ops::{Add, Div, Mul, Neg, Sub};

/// `f32` or `f64`. Polynomials start with their constant term.
#[allow(missing_docs)]
pub trait Float:
    crate::Element
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + Into<f64>
{
    const MIN_POSITIVE: Self;
    const FRACTION_BITS: i32;
    /// Below the first `exp` rounds to 0; above the second it overflows.
    const EXP_RANGE: (f64, f64);
    /// ln 2 as a sum. The first part is short enough for its product with an exponent to be exact.
    const LN_2: (f64, f64);
    /// How many terms of the series for `exp` and `log` reach full precision.
    const EXP_TERMS: usize;
    const LOG_TERMS: usize;
    /// `erf(x) / x - 1` in `x²`, up to 1: a Chebyshev fit.
    const ERF_NEAR: &[f64];
    /// `erfc(x) exp(x²)` in `(x - 2.5) / (x + 2.5)`, from 1 to `ERF_END`: a Chebyshev fit.
    const ERF_FAR: &[f64];
    /// From here on `erf` rounds to 1.
    const ERF_END: f64;

    fn of(value: f64) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    /// `self * factor + addend`, rounded once if `fused`.
    fn multiply_add(self, factor: Self, addend: Self, fused: bool) -> Self;
    /// `2^n`, given `n + 1.5 * 2^FRACTION_BITS`, whose low bits hold `n`.
    fn power_of_two(shifted: Self) -> Self;
    /// `(m, e)` with `self = m 2^e` and `m` from √½ to √2, for a positive normal number.
    fn split(self) -> (Self, Self);
}

macro_rules! bit_methods {
    ($float:ident, $bits:ty, $signed:ty) => {
        const MIN_POSITIVE: Self = $float::MIN_POSITIVE;
        const FRACTION_BITS: i32 = $float::MANTISSA_DIGITS as i32 - 1;

        #[inline(always)]
        fn of(value: f64) -> Self {
            value as $float
        }

        #[inline(always)]
        fn abs(self) -> Self {
            self.abs()
        }

        #[inline(always)]
        fn copysign(self, sign: Self) -> Self {
            self.copysign(sign)
        }

        #[inline(always)]
        fn multiply_add(self, factor: Self, addend: Self, fused: bool) -> Self {
            if fused { self.mul_add(factor, addend) } else { self * factor + addend }
        }

        #[inline(always)]
        fn power_of_two(shifted: Self) -> Self {
            let one = $float::to_bits(1.0);
            Self::from_bits((shifted.to_bits() << Self::FRACTION_BITS).wrapping_add(one))
        }

        #[inline(always)]
        fn split(self) -> (Self, Self) {
            let lowest = std::$float::consts::FRAC_1_SQRT_2.to_bits();
            let exponent = self.to_bits().wrapping_sub(lowest) as $signed >> Self::FRACTION_BITS;
            let mantissa = self.to_bits().wrapping_sub((exponent as $bits) << Self::FRACTION_BITS);
            (Self::from_bits(mantissa), exponent as i32 as $float)
        }
    };
}

impl Float for f32 {
    const EXP_RANGE: (f64, f64) = (-104.0, 89.0);
    const LN_2: (f64, f64) = (355.0 / 512.0, std::f64::consts::LN_2 - 355.0 / 512.0);
    const EXP_TERMS: usize = 6;
    const LOG_TERMS: usize = 4;
    const ERF_NEAR: &[f64] = &[
        0.12837917,
        -0.37612626,
        0.11283594,
        -0.026854211,
        0.0051890872,
        -0.00080168643,
        7.875875e-05,
    ];
    const ERF_FAR: &[f64] = &[
        0.21080637,
        -0.3717368,
        0.2517122,
        -0.12503017,
        0.039964385,
        -0.0039863503,
        -0.0031158498,
    ];
    const ERF_END: f64 = 4.0;

    bit_methods!(f32, u32, i32);
}

impl Float for f64 {
    const EXP_RANGE: (f64, f64) = (-746.0, 710.0);
    const LN_2: (f64, f64) = (2977044471.0 / 4294967296.0, 1.9082149292705877e-10);
    const EXP_TERMS: usize = 12;
    const LOG_TERMS: usize = 10;
    const ERF_NEAR: &[f64] = &[
        0.1283791670955126,
        -0.3761263890318375,
        0.11283791670954879,
        -0.026866170645076792,
        0.0052239776248180145,
        -0.000854832698083379,
        0.0001205533111164271,
        -1.4925595266831182e-05,
        1.6461000484121368e-06,
        -1.6350312701054695e-07,
        1.4659775274047436e-08,
        -1.1372848856791674e-09,
        5.957176147748911e-11,
    ];
    const ERF_FAR: &[f64] = &[
        0.2108063640611436,
        -0.37173673394897294,
        0.2517131932174488,
        -0.12503305237891782,
        0.03992253907546523,
        -0.003993701160123029,
        -0.0026423659518134547,
        0.0008759152875774328,
        0.0002283799633257643,
        -0.00012887483134837842,
        -3.4175718896856294e-05,
        1.8596747731144528e-05,
        7.499735050763299e-06,
        -2.2328516517555215e-06,
        -1.587633893127344e-06,
    ];
    const ERF_END: f64 = 6.0;

    bit_methods!(f64, u64, i64);
}
