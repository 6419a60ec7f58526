//! Arithmetic that behaves the same in debug and release builds.

use crate::Element;

/// Integers wrap on overflow.
pub(crate) trait Number: Element {
    const LOWEST: Self;
    const HIGHEST: Self;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// Integers round down. Their callers rule out a divisor of 0.
    fn over(self, other: Self) -> Self;
    fn negated(self) -> Self;
    fn magnitude(self) -> Self;
    /// An integer that sorts as the number does, with NaN last and both zeros equal.
    fn rank(self) -> i64;

    #[inline(always)]
    fn is_missing(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    /// NaN if either is.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        if (other > self) | other.is_missing() { other } else { self }
    }

    /// NaN if either is.
    #[inline(always)]
    fn smaller(self, other: Self) -> Self {
        if (other < self) | other.is_missing() { other } else { self }
    }
}

macro_rules! methods {
    ($($name:ident($this:ident $(, $other:ident)?) -> $output:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($this $(, $other: Self)?) -> $output {
            $body
        }
    )*};
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Number for $float {
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;

            methods! {
                plus(self, other) -> Self = self + other;
                minus(self, other) -> Self = self - other;
                times(self, other) -> Self = self * other;
                over(self, other) -> Self = self / other;
                negated(self) -> Self = -self;
                magnitude(self) -> Self = self.abs();
                rank(self) -> i64 = {
                    let size = f64::from(self).abs().to_bits() as i64;
                    if self.is_nan() { i64::MAX } else if self < 0.0 { -size } else { size }
                };
            }
        }
    )*};
}
floats!(f32, f64);

macro_rules! integers {
    ($($int:ty),*) => {$(
        impl Number for $int {
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;

            methods! {
                plus(self, other) -> Self = self.wrapping_add(other);
                minus(self, other) -> Self = self.wrapping_sub(other);
                times(self, other) -> Self = self.wrapping_mul(other);
                over(self, other) -> Self = {
                    let signs_differ = (self.rank() < 0) != (other.rank() < 0);
                    let was_rounded_up = signs_differ && self.wrapping_rem(other) != 0;
                    self.wrapping_div(other) - Self::from(was_rounded_up)
                };
                negated(self) -> Self = self.wrapping_neg();
                magnitude(self) -> Self = self.abs_diff(0) as Self;
                rank(self) -> i64 = self.into();
            }
        }
    )*};
}
integers!(i32, i64, u8);
