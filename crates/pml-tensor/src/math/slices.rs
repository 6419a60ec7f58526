//! The functions of `lane` over a slice: in place, on the calling thread, with no allocation.

use super::lane;
use crate::simd::vectorized;

macro_rules! in_place {
    ($($name:ident),*) => {$(
        #[doc = concat!("Replaces each value by its [`", stringify!($name), "`](lane::", stringify!($name), ").")]
        pub fn $name<T: lane::Float>(values: &mut [T]) {
            vectorized!(|fused| for value in values {
                *value = lane::$name(*value, fused);
            });
        }
    )*};
}

in_place!(exp, log, tanh, sigmoid, erf);
