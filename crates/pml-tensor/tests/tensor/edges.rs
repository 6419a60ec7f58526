//! Creation, printing, integer edge cases and errors.

use crate::model::assert_fails;
use pml_tensor::{Arena, DType, ErrorKind, Result, Rng, Tensor, TensorMut};

#[test]
fn a_shape_error_names_the_operation_and_both_shapes() -> Result<()> {
    let mut a = Tensor::ones(&[2, 3], DType::F32)?;
    let mut b = Tensor::ones(&[4, 2], DType::F32)?;
    assert_fails(&a + &b, "add: shapes [2, 3] and [4, 2]");
    assert_fails(a.matmul(&b), "matmul: shapes [2, 3] and [4, 2]");
    assert_fails(Tensor::concatenate(&[&a, &b], 0), "concatenate: shapes [2, 3] and [4, 2]");
    assert_fails(Tensor::stack(&[&a, &b], 0), "stack: shapes [2, 3] and [4, 2]");
    assert_fails(a.masked_select(&b), "masked_select: shapes [2, 3] and [4, 2]");
    assert_fails(a.reshape(&[4, 2]), "reshape: shapes [2, 3] and [4, 2]");
    assert_fails(a.least_squares(&b), "least_squares: shapes [2, 3] and [4, 2]");
    assert_fails(a.mul_in_place(&b), "mul: cannot broadcast [4, 2] to [2, 3]");
    assert_fails(a.exp_into(&mut b), "exp: cannot broadcast [2, 3] to [4, 2]");
    assert_fails(b.matmul_into(&a.clone(), &mut a), "the result is f32 [4, 3]");
    assert_fails(a.transpose(0, 1)?.view(&[6]), "use reshape");
    assert_fails(a.slice(1, 2..4), "slice: no 2..4 on axis 1 of [2, 3]");
    assert_fails(a.slice(0, ..=usize::MAX), "slice: no");
    assert_fails(a.slice_step(0, .., 0), "1 or more");
    assert_fails(a.select(0, -3), "no index -3");
    assert_fails(a.take_rows(&[2]), "no index 2");
    assert_fails(a.permute(&[0, 0]), "each axis");
    assert_fails(a.squeeze(0), "not of length 1");
    assert_fails(a.sum([1, -1]), "listed twice");
    assert_fails(a.get::<f32>(&[0, 3]), "no element [0, 3]");
    assert_fails(a.item::<f32>(), "not one element");
    assert_fails(a.view_mut()?.select(1, 0)?.into_slice::<f32>(), "has strides [3]");
    assert_eq!(a.slice_step(1, 1.., usize::MAX)?.shape(), [2, 1]);
    Ok(())
}

#[test]
fn dtypes_never_mix_and_numbers_must_fit() -> Result<()> {
    let mut floats = Tensor::from(vec![1.5f32]);
    let bytes = Tensor::from(vec![200u8]);
    assert_fails(floats.add(&bytes), "add: f32 and u8 do not mix");
    assert_fails(bytes.exp(), "exp: not defined for u8");
    assert_fails(floats.cast(DType::F16)?.sum(..), "not defined for f16");
    assert_fails(bytes.add_into(1, &mut floats), "the result is u8, but the output f32");
    assert_fails(floats.if_else(1, 2), "not bool");
    assert_fails(floats.to_vec::<f64>(), "holds f32, not f64");
    for result in [bytes.add(256), bytes.greater(-1), bytes.mul(0.5), bytes.add(f64::NAN)] {
        assert_fails(result, "is not a value of u8");
    }
    assert_fails(Tensor::scalar(0i64).add(2f64.powi(63)), "is not a value of i64");
    assert_eq!((bytes / 2.0)?.item::<u8>()?, 100);
    assert_eq!((-(2.0f32 - &floats)?)?.item::<f32>()?, -0.5);
    assert_eq!(floats.is_nan()?.if_else(0, &floats)?, floats);
    Ok(())
}

#[test]
fn sizes_beyond_reach_are_errors() -> Result<()> {
    assert_fails(Tensor::zeros(&[1; 9], DType::U8), "9 dimensions");
    assert_fails(Tensor::zeros(&[1; 8], DType::U8)?.unsqueeze(0), "most dimensions");
    let huge = Tensor::scalar(1.0).broadcast_to(&[1 << 56])?;
    let results = [
        Tensor::zeros(&[usize::MAX, 2], DType::U8),
        Tensor::zeros(&[1 << 56], DType::F64),
        Tensor::identity(1 << 40, DType::F32),
        Tensor::arange(i64::MIN, i64::MAX, 1),
        Arena::new().copy(&huge),
        huge.exp(),
        huge.sum(..),
        huge.flip(0),
        huge.add(huge.unsqueeze(1)?),
        huge.to_vec::<f64>().map(Tensor::from),
        Tensor::concatenate(&[&huge; 300], 0),
    ];
    for result in results {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Limit);
    }
    Ok(())
}

#[test]
fn integers_wrap_and_refuse_to_divide_by_zero() -> Result<()> {
    let mut ends = Tensor::from(vec![i32::MIN, i32::MAX]);
    assert_eq!(ends.add(1)?.to_vec::<i32>()?, [i32::MIN + 1, i32::MIN]);
    assert_eq!(ends.mul(2)?.to_vec::<i32>()?, [0, -2]);
    assert_eq!(ends.div(-1)?, ends.neg()?);
    assert_eq!(ends.abs()?, ends);
    assert_eq!(Tensor::from(vec![i64::MAX, 1]).sum(0)?.item::<i64>()?, i64::MIN);
    assert_fails(ends.div_in_place(Tensor::from(vec![2, 0])), "divisor is 0");
    assert_eq!(ends.to_vec::<i32>()?, [i32::MIN, i32::MAX]);
    Ok(())
}

#[test]
fn casts_saturate_wrap_and_round_once() -> Result<()> {
    let floats = Tensor::from(vec![-1.9, 300.0, f64::NAN]);
    assert_eq!(floats.cast(DType::U8)?.to_vec::<u8>()?, [0, 255, 0]);
    assert_eq!(floats.cast(DType::I32)?.cast(DType::U8)?.to_vec::<u8>()?, [255, 44, 0]);
    let above_a_tie = Tensor::scalar(1.0 + 2f64.powi(-11) + 2f64.powi(-40));
    assert_eq!(
        above_a_tie.cast(DType::F16)?.cast(DType::F64)?.item::<f64>()?,
        1.0 + 2f64.powi(-10)
    );
    Ok(())
}

#[test]
fn ranges_and_random_tensors_are_as_asked() -> Result<()> {
    assert_eq!(Tensor::arange(5, -1, -2)?.to_vec::<i32>()?, [5, 3, 1]);
    assert!(Tensor::arange(5, 4, 3)?.is_empty() && Tensor::arange(1.0, 0.0, 0.1)?.is_empty());
    assert_fails(Tensor::arange(0, 1, 0), "not 0");
    assert_fails(Tensor::arange(0.0, f64::NAN, 1.0), "finite");
    assert_eq!(Tensor::identity(2, DType::Bool)?.to_vec::<bool>()?, [true, false, false, true]);
    assert_eq!(Tensor::identity(0, DType::F32)?.shape(), [0, 0]);

    let mut rng = Rng::new(1);
    let normal = Tensor::normal(&[50_000], 3.0, 2.0, &mut rng)?;
    assert!((normal.mean(0)?.item::<f64>()? - 3.0).abs() < 0.03);
    assert!((normal.variance(0, 1)?.item::<f64>()? - 4.0).abs() < 0.1);
    assert_eq!(normal, Tensor::normal(&[50_000], 3.0, 2.0, &mut Rng::new(1))?);
    assert_ne!(normal, Tensor::normal(&[50_000], 3.0, 2.0, &mut rng)?);
    let uniform = Tensor::uniform(&[50_000], -1.0, 3.0, &mut rng)?;
    assert!((uniform.mean(0)?.item::<f64>()? - 1.0).abs() < 0.02);
    let narrow = Tensor::uniform(&[100], 1.0f32, 1.0f32.next_up(), &mut rng)?;
    assert_eq!(narrow.max(0)?.item::<f32>()?, 1.0);
    assert_fails(Tensor::uniform(&[1], 1.0, 1.0, &mut rng), "above low");
    assert_fails(Tensor::normal(&[1], 0, 1, &mut rng), "not defined for i32");
    Ok(())
}

#[test]
fn display_aligns_columns_and_shortens_large_tensors() -> Result<()> {
    let table = Tensor::from_vec(vec![0.1f32, -20.0, 3.5, f32::NAN], &[2, 2])?;
    assert_eq!(table.to_string(), "[[  0.1, -20.0],\n [  3.5,   NaN]]");
    assert_eq!(format!("{:.2}", table.select(1, 0)?), "[0.10, 3.50]");
    assert_eq!(Tensor::arange(0, 2, 1)?.view(&[2, 1, 1])?.to_string(), "[[[0]],\n\n [[1]]]");
    assert_eq!(
        Tensor::arange(0, 1001, 1)?.to_string(),
        "[   0,    1,    2, ...,  998,  999, 1000]"
    );
    assert_eq!(Tensor::scalar(true).to_string(), "true");
    assert_eq!(table.slice(0, ..0)?.to_string(), "[] of shape [0, 2]");
    Ok(())
}

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Tensor, TensorMut<'_>, Arena)>();
};
