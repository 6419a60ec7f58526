//! The results that NumPy gives, from `tests/fixtures/make.py`.

use crate::model::{ELEMENTS, Model, tolerance};
use pml_tensor::{Axes, DType, Result, Tensor};
use serde_json::Value;

fn parse(entry: &Value) -> Tensor {
    let is_named = |dtype: &DType| entry["dtype"] == dtype.to_string();
    let dtype = ELEMENTS.into_iter().chain([DType::F16]).find(is_named).unwrap();
    let values = entry["values"].as_str().unwrap().split(' ').map(|text| text.parse().unwrap());
    let shape = serde_json::from_value(entry["shape"].clone()).unwrap();
    Model { shape, values: values.collect() }.tensor(dtype)
}

#[test]
fn results_equal_numpys_in_dtype_shape_and_value() -> Result<()> {
    let all: Value = serde_json::from_str(include_str!("../fixtures/numpy.json")).unwrap();
    let inputs = ["cube", "row", "odd", "ints", "small", "square", "gram", "flat"];
    let [cube, row, odd, ints, small, square, gram, flat] = inputs.map(|name| parse(&all[name]));
    let results = [
        ("slice", cube.slice(1, -2..)?.slice_step(2, (1, -1), 2)),
        ("reshape", cube.permute(&[2, 0, 1])?.reshape(&[4, 6])),
        ("concatenate", Tensor::concatenate(&[&cube, &cube.slice(-1, ..1)?], -1)),
        ("stack", Tensor::stack(&[&row, &row.neg()?], -1)),
        ("take", cube.take(1, &[2, 0, 2])),
        ("mask", cube.masked_select(&cube.select(-1, 0)?.greater(0)?)),
        ("broadcast", cube.slice(-1, ..1)? * &row),
        ("where", cube.greater(&row)?.if_else(&cube, -1)),
        ("maximum", odd.maximum(0.5)),
        ("clip", odd.clamp(-1, 2)),
        ("not_equal", odd.not_equal(odd.select(0, 0)?)),
        ("divide", &odd / odd.select(0, 0)?),
        ("power", odd.pow(odd.select(0, 1)?)),
        ("log", odd.log()),
        ("floor_divide", &ints / -2),
        ("int_wrap", &ints * 3),
        ("byte_wrap", &small + &small),
        ("narrow", ints.cast(DType::U8)),
        ("truncate", cube.mul(3)?.cast(DType::I32)),
        ("half", cube.mul(1000)?.cast(DType::F16)),
        ("sum", cube.sum(Axes::kept([0, 2]))),
        ("int_sum", ints.sum(1)),
        ("int_mean", ints.mean(0)),
        ("variance", cube.variance(1, 1)),
        ("max", odd.max(1)),
        ("argmax", odd.argmax(1)),
        ("argmin", cube.argmin(..)),
        ("sort", odd.sort(1)),
        ("argsort", odd.argsort(1)),
        ("cumsum", cube.cumsum(1)),
        ("softmax", cube.softmax(1)),
        ("log_sum_exp", odd.log_sum_exp(0)),
        ("arange", Tensor::arange(1.0, 2.05, 0.3)),
        ("linspace", Tensor::linspace(-1.0, 1.0, 4)),
        ("batched", cube.matmul(&cube.select(0, 0)?.transpose(0, 1)?)),
        ("matrix_vector", cube.matmul(&row)),
        ("vector_matrix", row.slice(0, ..3)?.matmul(&cube)),
        ("dot", row.matmul(&row)),
        ("solve", square.solve(&gram.select(0, 0)?)),
        ("least_squares", flat.least_squares(&row.cast(DType::F64)?)),
        ("cholesky", gram.cholesky()),
        ("singular_values", flat.svd().map(|svd| svd.values)),
        ("eigenvalues", gram.symmetric_eigen().map(|eigen| eigen.values)),
    ];
    assert_eq!(inputs.len() + results.len(), all.as_object().unwrap().len());
    for (name, found) in results {
        let found = found?;
        let wanted = parse(&all[name]);
        assert_eq!(found.dtype(), wanted.dtype(), "{name}");
        Model::of(&wanted).assert_near(&found, tolerance(found.dtype()), name);
    }
    Ok(())
}
