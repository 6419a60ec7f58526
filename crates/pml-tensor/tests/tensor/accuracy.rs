//! The stated errors of the functions and of long sums.

use crate::model::FLOATS;
use pml_tensor::{DType, Result, Rng, Tensor};

const SPECIAL: [f64; 18] = [
    0.0,
    0.5,
    1.0,
    2.0,
    3.0,
    88.72,
    88.73,
    103.9,
    709.78,
    709.79,
    745.1,
    1e-45,
    1e-39,
    5e-324,
    1e-310,
    1e300,
    f64::INFINITY,
    f64::NAN,
];

fn special() -> impl Iterator<Item = f64> + Clone {
    SPECIAL.into_iter().flat_map(|x| [x, -x])
}

/// The special values, random bit patterns, and values spread over each scale that matters.
fn inputs(dtype: DType) -> Result<Tensor> {
    let mut rng = Rng::new(7);
    let mut values = special().collect::<Vec<_>>();
    for _ in 0..30_000 {
        let bits = rng.next_u64();
        values.push(if dtype == DType::F32 {
            f32::from_bits(bits as u32).into()
        } else {
            f64::from_bits(bits)
        });
        values.extend(
            [0.1, 1.0, 2.0, 7.0, 110.0, 750.0].map(|scale| scale * (2.0 * rng.uniform() - 1.0)),
        );
    }
    Tensor::from(values).cast(dtype)
}

fn wide(tensor: &Tensor) -> Vec<f64> {
    tensor.cast(DType::F64).unwrap().to_vec().unwrap()
}

/// The distance in units of the last place. Zeros must agree in sign, and NaN must meet NaN.
fn ulps(dtype: DType, found: f64, exact: f64) -> f64 {
    let rounded = if dtype == DType::F32 { f64::from(exact as f32) } else { exact };
    if !rounded.is_finite() || !found.is_finite() || (found == 0.0 && exact == 0.0) {
        let is_same = found.to_bits() == rounded.to_bits() || (found.is_nan() && exact.is_nan());
        return if is_same { 0.0 } else { f64::INFINITY };
    }
    let (digits, lowest) = if dtype == DType::F32 { (23, -126) } else { (52, -1022) };
    (found - exact).abs() / libm::scalbn(1.0, libm::ilogb(exact).max(lowest) - digits)
}

/// For `f64` the reference is itself rounded, and may be one unit from the truth.
fn allowed(dtype: DType, stated: f64) -> f64 {
    if dtype == DType::F32 { stated } else { stated.floor() + 1.0 }
}

#[test]
fn functions_stay_within_their_stated_error() -> Result<()> {
    type Case = (&'static str, fn(&Tensor) -> Result<Tensor>, fn(f64) -> f64, f64);
    let sigmoid = |x: f64| libm::exp(x.clamp(f64::NEG_INFINITY, 0.0)) / (1.0 + libm::exp(-x.abs()));
    let cases: [Case; 6] = [
        ("sqrt", Tensor::sqrt, f64::sqrt, 0.5),
        ("exp", Tensor::exp, libm::exp, 1.5),
        ("log", Tensor::log, libm::log, 1.5),
        ("tanh", Tensor::tanh, libm::tanh, 3.0),
        ("sigmoid", Tensor::sigmoid, sigmoid, 3.0),
        ("erf", Tensor::erf, libm::erf, 2.0),
    ];
    for dtype in FLOATS {
        let x = inputs(dtype)?;
        for (name, function, exact, stated) in cases {
            for (x, found) in wide(&x).into_iter().zip(wide(&function(&x)?)) {
                let error = ulps(dtype, found, exact(x));
                assert!(error <= allowed(dtype, stated), "{dtype} {name}({x:e}): {error} ULP");
            }
        }
    }
    Ok(())
}

#[test]
fn pow_stays_within_its_stated_error() -> Result<()> {
    for dtype in FLOATS {
        let mut rng = Rng::new(3);
        let reach = if dtype == DType::F32 { 105.0 } else { 750.0 };
        let mut pairs: Vec<_> = special().flat_map(|x| special().map(move |y| (x, y))).collect();
        for x in wide(&inputs(dtype)?).into_iter().step_by(2) {
            let y = reach * (2.0 * rng.uniform() - 1.0) / x.abs().ln();
            pairs.push((x, if x < 0.0 { y.round() } else { y }));
        }
        let (x, y): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let x = Tensor::from(x).cast(dtype)?;
        let y = Tensor::from(y).cast(dtype)?;
        for ((found, x), y) in wide(&x.pow(&y)?).into_iter().zip(wide(&x)).zip(wide(&y)) {
            let error = ulps(dtype, found, libm::pow(x, y));
            assert!(error <= 2.0, "{dtype} pow({x:e}, {y:e}) = {found:e}: {error} ULP");
        }
    }
    Ok(())
}

#[test]
fn sums_of_a_hundred_million_values_keep_their_digits() -> Result<()> {
    let pattern = [1000.1f32, 1000.2, 1000.4, 999.7];
    let mean = pattern.map(f64::from).iter().sum::<f64>() / 4.0;
    let variance = pattern.map(|x| (f64::from(x) - mean).powi(2)).iter().sum::<f64>() / 4.0;
    let row = Tensor::from(pattern.repeat(2500));
    let table = row.broadcast_to(&[10_000, 10_000])?.copy()?;
    assert_eq!(table.sum(..)?.item::<f32>()?, (mean * 1e8) as f32);
    assert_eq!(table.mean(..)?.item::<f32>()?, mean as f32);
    assert_eq!(table.variance(.., 0)?.item::<f32>()?, variance as f32);
    assert_eq!(table.mean(0)?, row);
    drop(table);
    let tenths = Tensor::full(&[100_000_000], 0.1f64)?;
    assert!((tenths.sum(..)?.item::<f64>()? / 1e7 - 1.0).abs() < 1e-13);
    Ok(())
}

#[test]
fn softmax_survives_huge_logits() -> Result<()> {
    let logits = Tensor::from(vec![1e30f32, 1e30, -1e30, f32::NEG_INFINITY]);
    assert_eq!(logits.softmax(0)?.to_vec::<f32>()?, [0.5, 0.5, 0.0, 0.0]);
    assert_eq!(logits.log_sum_exp(0)?.item::<f32>()?, 1e30);
    assert_eq!(logits.log_softmax(0)?.get::<f32>(&[2])?, -2e30);
    Ok(())
}
