//! Functions of one number, without branches or tables, so that a loop over them vectorises.
//!
//! Call them inside `vectorize`, and pass on its `fused`.

pub use super::float::Float;

/// `1/2!`, `1/3!` and so on: `exp(r) = 1 + r + r² EXP_SERIES(r)`.
const EXP_SERIES: [f64; 12] = {
    let mut terms = [0.0; 12];
    let mut factorial = 1.0;
    let mut at = 0;
    while at < terms.len() {
        factorial *= (at + 2) as f64;
        terms[at] = 1.0 / factorial;
        at += 1;
    }
    terms
};

/// `2/3`, `2/5` and so on: `log((1 + s) / (1 - s)) = 2s + s³ LOG_SERIES(s²)`.
const LOG_SERIES: [f64; 13] = {
    let mut terms = [0.0; 13];
    let mut at = 0;
    while at < terms.len() {
        terms[at] = 2.0 / (2 * at + 3) as f64;
        at += 1;
    }
    terms
};

#[inline(always)]
fn polynomial<T: Float>(x: T, terms: &[f64], fused: bool) -> T {
    let mut at = terms.len() - 1;
    let mut sum = T::of(terms[at]);
    while at > 0 {
        at -= 1;
        sum = sum.multiply_add(x, T::of(terms[at]), fused);
    }
    sum
}

/// Unlike `min`, it keeps a NaN.
#[inline(always)]
fn at_most<T: Float>(x: T, limit: f64) -> T {
    if x > T::of(limit) { T::of(limit) } else { x }
}

/// Adding it rounds a small number to an integer, which lands in the low bits.
#[inline(always)]
fn shifter<T: Float>() -> T {
    T::of(1.5 * (1u64 << T::FRACTION_BITS) as f64)
}

/// `(n + shifter, p)` with `exp(x + tail) = 2^n (1 + p)`.
#[inline(always)]
fn reduce<T: Float>(x: T, tail: T, fused: bool) -> (T, T) {
    let shifted = x.multiply_add(T::of(std::f64::consts::LOG2_E), shifter(), fused);
    let n = shifted - shifter();
    let r = n.multiply_add(T::of(-T::LN_2.0), x, fused);
    let r = n.multiply_add(T::of(-T::LN_2.1), r, fused) + tail;
    (shifted, (r * r).multiply_add(polynomial(r, &EXP_SERIES[..T::EXP_TERMS], fused), r, fused))
}

#[inline(always)]
fn exp_with_tail<T: Float>(x: T, tail: T, fused: bool) -> T {
    // Computing on a stand-in avoids the slow path that CPUs take when a product underflows.
    let is_zero = x < T::of(T::EXP_RANGE.0);
    let x = if is_zero { T::of(0.0) } else { at_most(x, T::EXP_RANGE.1) };
    let (shifted, p) = reduce(x, tail, fused);
    // `2^n` in two halves, since it can itself be subnormal or too large.
    let n = shifted - shifter();
    let half = n.multiply_add(T::of(0.5), shifter(), fused);
    let first = T::power_of_two(half);
    let second = T::power_of_two(shifted - (half - shifter()));
    if is_zero { T::of(0.0) } else { p.multiply_add(first, first, fused) * second }
}

/// `e^x`.
#[inline(always)]
pub fn exp<T: Float>(x: T, fused: bool) -> T {
    // Adding -0 changes no number, so the compiler drops it.
    exp_with_tail(x, T::of(-0.0), fused)
}

/// `1 / (1 + e^-x)`.
#[inline(always)]
pub fn sigmoid<T: Float>(x: T, fused: bool) -> T {
    let small = exp(-x.abs(), fused);
    let one = T::of(1.0);
    (if x > T::of(0.0) { one } else { small }) / (one + small)
}

/// The hyperbolic tangent.
#[inline(always)]
pub fn tanh<T: Float>(x: T, fused: bool) -> T {
    let (shifted, p) = reduce(at_most(x.abs(), 20.0) * T::of(2.0), T::of(-0.0), fused);
    let scale = T::power_of_two(shifted);
    let exp_minus_one = p.multiply_add(scale, scale - T::of(1.0), fused);
    (exp_minus_one / (exp_minus_one + T::of(2.0))).copysign(x)
}

/// The error function.
#[inline(always)]
pub fn erf<T: Float>(x: T, fused: bool) -> T {
    let size = at_most(x.abs(), T::ERF_END);
    let near = size.multiply_add(polynomial(size * size, T::ERF_NEAR, fused), size, fused);
    let scaled = polynomial((size - T::of(2.5)) / (size + T::of(2.5)), T::ERF_FAR, fused);
    let far = (-scaled).multiply_add(exp(-size * size, fused), T::of(1.0), fused);
    (if size < T::of(1.0) { near } else { far }).copysign(x)
}

/// `(f, e)` with `x = (1 + f) 2^e` and `f` near 0, for any positive finite `x`.
#[inline(always)]
fn fraction_and_exponent<T: Float>(x: T) -> (T, T) {
    let is_subnormal = x < T::MIN_POSITIVE;
    let scale = T::of(if is_subnormal { (1u64 << T::FRACTION_BITS) as f64 } else { 1.0 });
    let bias = if is_subnormal { T::of(T::FRACTION_BITS.into()) } else { T::of(0.0) };
    let (mantissa, exponent) = (x * scale).split();
    (mantissa - T::of(1.0), exponent - bias)
}

/// `regular` where `x` is positive and finite, else the logarithm's limit or NaN.
#[inline(always)]
fn log_or_limit<T: Float>(x: T, regular: T) -> T {
    let not_positive = if x == T::of(0.0) { T::of(f64::NEG_INFINITY) } else { T::of(f64::NAN) };
    let positive = if x < T::of(f64::INFINITY) { regular } else { x };
    if x > T::of(0.0) { positive } else { not_positive }
}

/// The natural logarithm.
#[inline(always)]
pub fn log<T: Float>(x: T, fused: bool) -> T {
    let (f, e) = fraction_and_exponent(x);
    let s = f / (f + T::of(2.0));
    // `2s = f - sf`, which leaves the rounding of `s` out of the leading term.
    let rest =
        (s * s).multiply_add(polynomial(s * s, &LOG_SERIES[..T::LOG_TERMS], fused), -f, fused);
    let small = s.multiply_add(rest, e * T::of(T::LN_2.1), fused);
    log_or_limit(x, e.multiply_add(T::of(T::LN_2.0), f + small, fused))
}

/// `x^y`, with the special cases of C's `pow`.
#[inline(always)]
pub fn pow_f32(x: f32, y: f32, fused: bool) -> f32 {
    let x = f64::from(x);
    let y = f64::from(y);
    with_sign_and_limits(x, y, exp(y * log(x.abs(), fused), fused)) as f32
}

/// `x^y`, with the special cases of C's `pow`. It is vectorised only where `fused`.
#[inline(always)]
pub fn pow_f64(x: f64, y: f64, fused: bool) -> f64 {
    if !fused {
        return libm::pow(x, y);
    }
    let (log, log_tail) = extended_log(x.abs());
    let (product, tail) = exact_product(y, log_or_limit(x.abs(), log));
    let tail = if product.abs() < 750.0 { y.mul_add(log_tail, tail) } else { 0.0 };
    with_sign_and_limits(x, y, exp_with_tail(product, tail, true))
}

/// `x^y` from `exp(y log|x|)`.
#[inline(always)]
fn with_sign_and_limits(x: f64, y: f64, size: f64) -> f64 {
    let is_whole = y.trunc() == y;
    let is_odd = is_whole & ((0.5 * y).trunc() != 0.5 * y);
    let size = if (y == 0.0) | (x == 1.0) | ((x == -1.0) & is_whole) { 1.0 } else { size };
    let is_complex = (x < 0.0) & (x > f64::NEG_INFINITY) & !is_whole;
    let signed = if is_odd { size.copysign(x) } else { size };
    if is_complex { f64::NAN } else { signed }
}

/// The logarithm to about 65 bits, as a sum. `exp` magnifies its error up to 700 times.
#[inline(always)]
fn extended_log(x: f64) -> (f64, f64) {
    const TWO_THIRDS_TAIL: f64 = f64::EPSILON / 6.0;
    let (f, e) = fraction_and_exponent(x);
    let (divisor, divisor_tail) = exact_sum(2.0, f);
    let s = f / divisor;
    let s_tail = ((-s).mul_add(divisor, f) - s * divisor_tail) / divisor;
    let (square, square_tail) = exact_product(s, s);
    let (cube, cube_tail) = exact_product(square, s);
    let cube_tail = cube_tail + square_tail * s + 3.0 * square * s_tail;
    let higher = square * polynomial(square, &LOG_SERIES[1..], true);
    let (series, series_tail) = exact_sum(LOG_SERIES[0], higher);
    let (odd, odd_tail) = exact_product(cube, series);
    let odd_tail = odd_tail + cube * (series_tail + TWO_THIRDS_TAIL) + cube_tail * series;
    let (sum, first_tail) = exact_sum(e * <f64 as Float>::LN_2.0, 2.0 * s);
    let (sum, second_tail) = exact_sum(sum, odd);
    let tails = first_tail + second_tail + odd_tail + 2.0 * s_tail;
    exact_sum(sum, e.mul_add(<f64 as Float>::LN_2.1, tails))
}

/// A rounded sum and what it lost. `large` must be 0, or at least as large as `small`.
#[inline(always)]
fn exact_sum(large: f64, small: f64) -> (f64, f64) {
    let sum = large + small;
    (sum, (large - sum) + small)
}

#[inline(always)]
fn exact_product(a: f64, b: f64) -> (f64, f64) {
    (a * b, a.mul_add(b, -(a * b)))
}
