//! Turning integers into floats, for which AVX2 has no instruction.

use fearless_simd::{Level, dispatch};

/// An integer within this many bits of zero fits the fraction of a float beside [`OFFSET`].
const SMALL_BITS: u32 = 51;
const OFFSET: f64 = (3_u64 << SMALL_BITS) as f64;

pub(super) fn to_floats(level: Level, integers: &[i64]) -> Vec<f64> {
    let mut floats = vec![0.0; integers.len()];
    if !dispatch!(level, _ => convert_small(integers, &mut floats)) {
        floats.iter_mut().zip(integers).for_each(|(float, &integer)| *float = integer as f64);
    }
    floats
}

/// Returns whether all were small, so that `floats` is right.
#[inline(always)]
fn convert_small(integers: &[i64], floats: &mut [f64]) -> bool {
    let mut shifted = 0;
    for (float, &integer) in floats.iter_mut().zip(integers) {
        shifted |= integer.wrapping_add(1 << SMALL_BITS) as u64;
        *float = f64::from_bits(OFFSET.to_bits().wrapping_add_signed(integer)) - OFFSET;
    }
    shifted >> (SMALL_BITS + 1) == 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_equals_a_plain_cast_on_both_sides_of_the_limit() {
        let edge = 1 << SMALL_BITS;
        for last in [0, edge - 1, edge, -edge, -edge - 1, (1 << 53) + 1, i64::MAX, i64::MIN] {
            let integers: Vec<i64> =
                (-40..40).map(|step| step * 12_345_678_901).chain([last]).collect();
            let plain = integers.iter().map(|&integer| (integer as f64).to_bits());
            for (_, level) in pml_tensor::internal::simd::levels() {
                assert!(
                    to_floats(level, &integers).into_iter().map(f64::to_bits).eq(plain.clone()),
                    "{last}"
                );
            }
        }
    }
}
