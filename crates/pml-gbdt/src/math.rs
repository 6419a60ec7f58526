//! `exp` and `ln` that vectorise and give the same bits at every SIMD level: plain multiplies and
//! adds, never fused.

/// `e^x` to about 2 ULP, for `x` held within +-708 so that the result is finite and normal.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    // Adding this leaves the nearest integer in the low bits of the sum.
    const ROUND: f64 = 1.5 * (1u64 << 52) as f64;
    const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() & !0xffff_ffff);
    const LN_2_LOW: f64 = (std::f64::consts::LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
    let x = x.clamp(-708.0, 708.0);
    let shifted = x * std::f64::consts::LOG2_E + ROUND;
    let power = shifted - ROUND;
    let rest = (x - power * LN_2_HIGH) - power * LN_2_LOW;
    let mut series = INVERSE_FACTORIALS[13];
    for degree in (0..13).rev() {
        series = series * rest + INVERSE_FACTORIALS[degree];
    }
    series * f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52)
}

/// `e^x` to about 1e-6, for `x` held within +-36. Further out, gradients would turn subnormal.
#[inline(always)]
pub(crate) fn rough_exp(x: f32) -> f32 {
    const ROUND: f32 = 1.5 * (1u32 << 23) as f32;
    let x = x.clamp(-36.0, 36.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUND;
    let rest = x - (shifted - ROUND) * std::f32::consts::LN_2;
    let mut series = INVERSE_FACTORIALS[6] as f32;
    for degree in (0..6).rev() {
        series = series * rest + INVERSE_FACTORIALS[degree] as f32;
    }
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// The natural logarithm of a positive, normal `x`, to a few ULP.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    // The exponent is counted so that the rest lies between the root of a half and that of two.
    let shifted = x.to_bits() + (1f64.to_bits() - std::f64::consts::FRAC_1_SQRT_2.to_bits());
    let power = f64::from_bits(shifted >> 52 | ((1u64 << 52) as f64).to_bits())
        - ((1u64 << 52) + 1023) as f64;
    let rest =
        f64::from_bits((shifted & ((1 << 52) - 1)) + std::f64::consts::FRAC_1_SQRT_2.to_bits());
    let ratio = (rest - 1.0) / (rest + 1.0);
    let mut series = 0.0;
    for term in (0..11).rev() {
        series = series * (ratio * ratio) + 2.0 / f64::from(2 * term + 1);
    }
    power * std::f64::consts::LN_2 + series * ratio
}

const INVERSE_FACTORIALS: [f64; 14] = {
    let mut table = [1.0; 14];
    let mut factorial = 1.0;
    let mut n = 1;
    while n < table.len() {
        factorial *= n as f64;
        table[n] = 1.0 / factorial;
        n += 1;
    }
    table
};

/// The greatest `f32` that is not above `threshold`: an `f32` compares alike with both.
pub(crate) fn threshold_to_f32(threshold: f64) -> f32 {
    let nearest = threshold as f32;
    if f64::from(nearest) > threshold { nearest.next_down() } else { nearest }
}

/// The greatest `f64` that rounds to `threshold`. A value and its `f32` rounding fall on the same
/// side of it, so a model that was trained in `f32` routes `f64` input as it would have in
/// training.
pub(crate) fn threshold_to_f64(threshold: f32) -> f64 {
    if threshold == f32::INFINITY {
        return f64::INFINITY;
    }
    let limit = 2.0 * f64::from(f32::from_bits(0x7f00_0000));
    let finite = |x: f32| f64::from(x).clamp(-limit, limit);
    let halfway = (finite(threshold) + finite(threshold.next_up())) / 2.0;
    if halfway as f32 <= threshold { halfway } else { halfway.next_down() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_match_the_standard_library() {
        for step in -70_000..70_000 {
            let x = f64::from(step) * 0.010_07;
            assert!((exp(x) / x.exp() - 1.0).abs() < 6e-16, "{x}");
            assert!((ln(x.exp()) - x.exp().ln()).abs() <= 5e-16 * x.abs(), "{x}");
            let small = (x / 20.0) as f32;
            assert!((rough_exp(small) / small.exp() - 1.0).abs() < 3e-6, "{small}");
        }
        assert_eq!(exp(0.0), 1.0);
        assert!(exp(f64::INFINITY).is_finite() && exp(f64::NEG_INFINITY) > 0.0);
    }

    #[test]
    fn a_widened_threshold_is_the_last_value_that_rounds_to_it() {
        let odd = 1.0f32.next_up();
        for threshold in [f32::NEG_INFINITY, f32::MIN, -0.1, -1e-45, 0.0, 1.0, odd, f32::MAX] {
            let wide = threshold_to_f64(threshold);
            assert_eq!(wide as f32, threshold);
            assert!(wide.next_up() as f32 > threshold);
            assert_eq!(threshold_to_f32(wide), threshold);
        }
    }
}
