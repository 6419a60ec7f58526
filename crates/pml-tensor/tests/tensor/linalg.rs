//! Products against three plain loops, and decompositions against what they decompose.

use crate::model::*;
use pml_tensor::{DType, Result, Rng, Tensor};

#[test]
fn products_match_on_any_strides_and_batches() {
    for_seeds(400, |rng| {
        let dtype = pick(rng, &FLOATS);
        let [m, k, n] = [(); 3].map(|()| pick(rng, &[0, 1, 1, 1, 2, 3, 7, 17, 20, 35]));
        let batch: Vec<_> = (0..rng.below(3)).map(|_| 1 + rng.below(2)).collect();
        let mut operand = |shape: [usize; 2]| {
            let own: Vec<_> = batch.iter().map(|&len| pick(rng, &[1, len])).collect();
            let (tensor, _) = partner(rng, dtype, &[&own[..], &shape].concat());
            let tensor = tensor.broadcast_to(&[&own[..], &shape].concat()).unwrap();
            (Model::of(&tensor), tensor)
        };
        let (left, a) = operand([m, k]);
        let (right, b) = operand([k, n]);
        let rank = batch.len();
        let shape: Vec<_> =
            (0..rank).map(|at| a.shape()[at].max(b.shape()[at])).chain([m, n]).collect();
        let entry = |index: &[usize]| -> f64 {
            (0..k)
                .map(|at| left.at(&with(index, rank + 1, at)) * right.at(&with(index, rank, at)))
                .sum()
        };
        let (mut out, old) = scattered(rng, dtype, &shape);
        a.matmul_add_into(&b, &mut out)?;
        Model::build(&shape, |at| old.at(&at) + entry(&at)).assert_is(&out, "matmul_add_into");
        a.matmul_into(&b, &mut out)?;
        for found in [a.matmul(&b)?, out] {
            Model::build(&shape, |at| entry(&at)).assert_is(&found, "matmul");
        }
        Ok(())
    });
}

#[test]
fn tiles_cover_a_large_product_exactly() -> Result<()> {
    for [m, k, n] in [[333, 70, 205], [1, 700, 450], [450, 700, 1], [701, 900, 530]] {
        let rng = &mut Rng::new(1);
        let mut whole = |shape: &[usize]| {
            Tensor::uniform(shape, -4.0, 4.0, rng)?.cast(DType::I32)?.cast(DType::F32)
        };
        let a = whole(&[m, k])?;
        let b = whole(&[k, n])?;
        let probe = whole(&[n])?;
        // Small integers multiply exactly, so `(a b) v = a (b v)` holds to the bit.
        let apply = |matrix: &Tensor, vector: &Tensor| matrix.mul(vector)?.sum(1);
        assert_eq!(apply(&a.matmul(&b)?, &probe)?, apply(&a, &apply(&b, &probe)?)?);
    }
    Ok(())
}

#[test]
fn decompositions_rebuild_their_matrix() {
    for_seeds(60, |rng| {
        let dtype = pick(rng, &FLOATS);
        let [m, n] = [(); 2].map(|()| pick(rng, &[0, 1, 2, 5, 40]));
        let a = Tensor::normal(&[n, m], 0.0, 1.0, rng)?.cast(dtype)?.transpose(0, 1)?;
        let turned = |tensor: &Tensor| tensor.transpose(0, 1).unwrap();
        let near = |wanted: &Tensor, found: Tensor, what| {
            Model::of(wanted).assert_near(&found, 1000.0 * tolerance(dtype), what);
        };
        let svd = a.svd()?;
        near(&a, svd.u.mul(&svd.values)?.matmul(&svd.vt)?, "svd");
        near(&Tensor::identity(m.min(n), dtype)?, turned(&svd.u).matmul(&svd.u)?, "u");
        assert_eq!(svd.values.flip(0)?, svd.values.sort(0)?);

        let gram = turned(&a).matmul(&a)?.add(Tensor::identity(n, dtype)?)?;
        let lower = gram.cholesky()?;
        let eigen = gram.symmetric_eigen()?;
        near(&gram, lower.matmul(&turned(&lower))?, "cholesky");
        near(&gram, eigen.vectors.mul(&eigen.values)?.matmul(&turned(&eigen.vectors))?, "eigen");
        near(&turned(&a), gram.matmul(&gram.solve(&turned(&a))?)?, "solve");

        let targets = Tensor::normal(&[m], 0.0, 1.0, rng)?.cast(dtype)?;
        let fitted = a.matmul(&a.least_squares(&targets)?)?;
        near(&targets.matmul(&a)?, fitted.matmul(&a)?, "least_squares");
        Ok(())
    });
}

#[test]
fn a_matrix_without_an_answer_is_an_error() -> Result<()> {
    let singular = Tensor::arange(1.0, 10.0, 1.0)?.view(&[3, 3])?;
    let ones = Tensor::ones(&[3], DType::F64)?;
    assert_fails(singular.solve(&ones), "singular");
    assert_fails(singular.mul(0.0)?.solve(&ones), "singular");
    assert_fails(singular.cholesky(), "not symmetric");
    assert_fails(singular.symmetric_eigen(), "not symmetric");
    assert_fails(Tensor::identity(3, DType::F64)?.neg()?.cholesky(), "not positive definite");
    assert_fails(singular.mul(f64::NAN)?.svd(), "NaN");
    assert_fails(singular.slice(0, 1..)?.cholesky(), "[2, 3] is not square");
    assert_fails(ones.svd(), "not a matrix");
    assert_fails(singular.cast(DType::I32)?.svd(), "not defined for i32");

    let badly_scaled = Tensor::from_vec(vec![1e200, 0.0, 0.0, 1e-200], &[2, 2])?;
    assert_eq!(badly_scaled.solve(&vec![1e200, 0.0].into())?.to_vec::<f64>()?, [1.0, 0.0]);
    assert!((badly_scaled.svd()?.values.get::<f64>(&[0])? / 1e200 - 1.0).abs() < 1e-14);
    Ok(())
}
