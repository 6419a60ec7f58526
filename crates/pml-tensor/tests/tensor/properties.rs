//! Every operation, on random chains of views, against the naive model.

use crate::model::*;
use pml_tensor::{Axes, DType, Result, Rng, Tensor, threads};

fn larger(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { a.max(b) }
}

fn smaller(a: f64, b: f64) -> f64 {
    -larger(-a, -b)
}

#[test]
fn views_copies_and_casts_hold_the_models_values() {
    for_seeds(1500, |rng| {
        let (tensor, model) = chain(rng, &[&ELEMENTS[..], &[DType::F16, DType::BF16]].concat());
        model.assert_is(&tensor, "view");
        model.assert_is(&tensor.copy()?, "copy");
        assert_eq!(tensor == tensor.copy()?, !model.values.iter().any(|x| x.is_nan()));
        let wide = tensor.cast(DType::F64)?;
        for index in indices(&model.shape).take(20) {
            assert_eq!(wide.get::<f64>(&index)?.total_cmp(&model.at(&index)) as i8, 0);
        }
        let mapped = |f: fn(f64) -> f64| Model::build(&model.shape, |at| f(model.at(&at)));
        mapped(|x| f64::from(x as i32)).assert_is(&tensor.cast(DType::I32)?, "to i32");
        mapped(|x| f64::from(x != 0.0)).assert_is(&tensor.cast(DType::Bool)?, "to bool");
        mapped(|x| x).assert_is(&tensor.cast(DType::BF16)?, "to bf16");
        Ok(())
    });
}

#[test]
fn functions_match_in_all_three_forms() {
    macro_rules! check {
        ($dtypes:expr, $name:ident, $into:ident, $in_place:ident, $plain:expr) => {
            for_seeds(80, |rng| {
                let (tensor, model) = chain(rng, &$dtypes);
                let dtype = tensor.dtype();
                let what = stringify!($name);
                let wanted = Model::build(&model.shape, |at| stored(dtype, $plain(model.at(&at))));
                let mut out = scattered(rng, dtype, &model.shape).0;
                let mut own = tensor.clone();
                tensor.$into(&mut out)?;
                own.$in_place()?;
                model.assert_is(&tensor, "the original");
                for found in [tensor.$name()?, out, own] {
                    wanted.assert_near(&found, tolerance(dtype), what);
                }
                Ok(())
            })
        };
    }
    check!(NUMBERS, neg, neg_into, neg_in_place, |x: f64| -x);
    check!(NUMBERS, abs, abs_into, abs_in_place, f64::abs);
    check!(NUMBERS, relu, relu_into, relu_in_place, |x| larger(x, 0.0));
    check!([DType::Bool], not, not_into, not_in_place, |x| 1.0 - x);
    check!(FLOATS, sqrt, sqrt_into, sqrt_in_place, f64::sqrt);
    check!(FLOATS, exp, exp_into, exp_in_place, f64::exp);
    check!(FLOATS, log, log_into, log_in_place, f64::ln);
    check!(FLOATS, tanh, tanh_into, tanh_in_place, f64::tanh);
    check!(FLOATS, sigmoid, sigmoid_into, sigmoid_in_place, |x: f64| 1.0 / (1.0 + (-x).exp()));
    check!(FLOATS, erf, erf_into, erf_in_place, libm::erf);
}

#[test]
fn arithmetic_and_comparisons_broadcast_in_every_form() {
    macro_rules! check {
        ($dtypes:expr, $name:ident, $into:ident $(, $in_place:ident)?; $plain:expr) => {
            for_seeds(80, |rng| {
                let (mut a, left) = chain(rng, &$dtypes);
                let dtype = a.dtype();
                let shape = &left.shape;
                let what = stringify!($name);
                let (b, right) = partner(rng, dtype, shape);
                let has_zero = |model: &Model| model.values.contains(&0.0);
                if what == "div" && !dtype.is_float() && (has_zero(&left) || has_zero(&right)) {
                    assert_eq!(a.div(&b).is_err(), has_zero(&right) && !a.is_empty());
                    return Ok(());
                }
                let wanted = |x: &Model, y: &Model| {
                    Model::build(shape, |at| stored(dtype, f64::from($plain(x.at(&at), y.at(&at)))))
                };
                let fresh = a.$name(&b)?;
                let tolerance = tolerance(dtype);
                wanted(&left, &right).assert_near(&fresh, tolerance, what);
                let mut out = scattered(rng, fresh.dtype(), shape).0;
                b.$into(&a, &mut out)?;
                wanted(&right, &left).assert_near(&out, tolerance, what);
                a.view_mut()?;
                $(
                    a.$in_place(&b)?;
                    wanted(&left, &right).assert_near(&a, tolerance, what);
                )?
                Ok(())
            })
        };
    }
    check!(NUMBERS, add, add_into, add_in_place; |x, y| x + y);
    check!(NUMBERS, sub, sub_into, sub_in_place; |x, y| x - y);
    check!(NUMBERS, mul, mul_into, mul_in_place; |x, y| x * y);
    check!(NUMBERS, div, div_into, div_in_place; |x, y| x / y);
    check!(FLOATS, pow, pow_into, pow_in_place; f64::powf);
    check!(NUMBERS, maximum, maximum_into, maximum_in_place; larger);
    check!(NUMBERS, minimum, minimum_into, minimum_in_place; smaller);
    check!([DType::Bool], and, and_into, and_in_place; smaller);
    check!([DType::Bool], or, or_into, or_in_place; larger);
    check!([DType::Bool], xor, xor_into, xor_in_place; |x, y| x != y);
    check!(ELEMENTS, equal, equal_into; |x, y| x == y);
    check!(ELEMENTS, not_equal, not_equal_into; |x, y| x != y);
    check!(ELEMENTS, less, less_into; |x, y| x < y);
    check!(ELEMENTS, less_equal, less_equal_into; |x, y| x <= y);
    check!(ELEMENTS, greater, greater_into; |x, y| x > y);
    check!(ELEMENTS, greater_equal, greater_equal_into; |x, y| x >= y);
}

#[test]
fn choosing_and_clamping_broadcast_three_operands() {
    for_seeds(300, |rng| {
        let (mut tensor, model) = chain(rng, &NUMBERS);
        let dtype = tensor.dtype();
        let shape = &model.shape;
        let [(mask, keep), (low, lows), (high, highs)] =
            [DType::Bool, dtype, dtype].map(|dtype| partner(rng, dtype, shape));
        let chosen =
            Model::build(shape, |i| if keep.at(&i) == 1.0 { &lows } else { &model }.at(&i));
        let clamped =
            Model::build(shape, |i| smaller(larger(model.at(&i), lows.at(&i)), highs.at(&i)));
        chosen.assert_is(&mask.if_else(&low, &tensor)?, "if_else");
        clamped.assert_is(&tensor.clamp(&low, &high)?, "clamp");
        let mut out = scattered(rng, dtype, shape).0;
        let mut own = tensor.clone();
        mask.if_else_into(&low, &tensor, &mut out)?;
        own.assign_where(&mask, &low)?;
        [&out, &own].iter().for_each(|found| chosen.assert_is(found, "if_else"));
        tensor.clamp_into(&low, &high, &mut out)?;
        tensor.clamp_in_place(&low, &high)?;
        [&out, &tensor].iter().for_each(|found| clamped.assert_is(found, "clamp"));
        Ok(())
    });
}

#[test]
fn a_mutable_view_writes_its_part_and_nothing_else() {
    for_seeds(400, |rng| {
        let (mut tensor, model) = chain(rng, &ELEMENTS);
        let axis = rng.below(tensor.ndim());
        let step = 1 + rng.below(2);
        let Some(&len) = model.shape.get(axis) else { return Ok(()) };
        let start = rng.below(len);
        let part = with(&model.shape, axis, (len - start).div_ceil(step));
        let (values, new) = partner(rng, tensor.dtype(), &part);
        tensor.view_mut()?.slice_step(axis, start.., step)?.assign(values)?;
        let wanted = Model::build(&model.shape, |index| match index[axis].checked_sub(start) {
            Some(at) if at % step == 0 => new.at(&with(&index, axis, at / step)),
            _ => model.at(&index),
        });
        wanted.assert_is(&tensor, "assign");
        Ok(())
    });
}

#[test]
fn joining_and_picking_match() {
    for_seeds(400, |rng| {
        let (tensor, model) = chain(rng, &ELEMENTS);
        let dtype = tensor.dtype();
        let shape = &model.shape[..];
        let at = rng.below(shape.len() + 1);
        let (twin, second) = scattered(rng, dtype, shape);
        let stacked = Model::build(&[&shape[..at], &[2], &shape[at..]].concat(), |mut index| {
            [&model, &second][index.remove(at)].at(&index)
        });
        stacked.assert_is(&Tensor::stack(&[&tensor, &twin], at)?, "stack");

        let (mask, keep) = scattered(rng, DType::Bool, &shape[..at]);
        let kept: Vec<_> = indices(&shape[..at]).filter(|index| keep.at(index) == 1.0).collect();
        let selected = Model::build(&[&[kept.len()], &shape[at..]].concat(), |index| {
            model.at(&[&kept[index[0]], &index[1..]].concat())
        });
        selected.assert_is(&tensor.masked_select(&mask)?, "masked_select");

        let Some(&len) = shape.get(at) else { return Ok(()) };
        let picks: Vec<_> = (0..rng.below(2 * len)).map(|_| rng.below(len)).collect();
        let picked = with(shape, at, picks.len());
        let taken = Model::build(&picked, |i| model.at(&with(&i, at, picks[i[at]])));
        taken.assert_is(&tensor.take(at, &picks)?, "take");
        let flipped = Model::build(shape, |i| model.at(&with(&i, at, len - 1 - i[at])));
        flipped.assert_is(&tensor.flip(at)?, "flip");
        let (tail, rest) = scattered(rng, dtype, &picked);
        let joined =
            Model::build(&with(shape, at, len + picks.len()), |i| match i[at].checked_sub(len) {
                Some(past) => rest.at(&with(&i, at, past)),
                None => model.at(&i),
            });
        joined.assert_is(&Tensor::concatenate(&[tensor, tail], at)?, "concatenate");
        Ok(())
    });
}

fn mean(lane: &[f64]) -> f64 {
    lane.iter().sum::<f64>() / lane.len() as f64
}

fn log_sum_exp(lane: &[f64]) -> f64 {
    lane.iter().map(|x| x.exp()).sum::<f64>().ln()
}

fn first_of(lane: &[f64], extreme: fn(f64, f64) -> f64) -> f64 {
    let best = lane.iter().copied().reduce(extreme).unwrap();
    lane.iter().position(|&x| x == best || x.is_nan()).unwrap() as f64
}

#[test]
fn reductions_match_over_any_axes() {
    for_seeds(600, |rng| {
        let (tensor, model) = chain(rng, &ELEMENTS);
        let shape = &model.shape;
        let ndim = tensor.ndim();
        let keep = rng.below(2) == 0;
        let reduced: Vec<_> = (0..ndim).filter(|_| rng.below(2) == 0).collect();
        let mut named: Vec<_> = reduced.iter().map(|&axis| either_end(rng, axis, ndim)).collect();
        rng.shuffle(&mut named);
        let axes = || if keep { Axes::kept(&named[..]) } else { named[..].into() };
        let kept = reduced.iter().fold(shape.clone(), |shape, &axis| with(&shape, axis, 1));
        let within: Vec<_> =
            (0..ndim).map(|a| if reduced.contains(&a) { shape[a] } else { 1 }).collect();
        let lane = |start: Vec<usize>| -> Vec<f64> {
            let sum =
                |step: Vec<usize>| start.iter().zip(step).map(|(a, b)| a + b).collect::<Vec<_>>();
            indices(&within).map(|step| model.at(&sum(step))).collect()
        };
        let lanes: Vec<_> = indices(&kept).map(lane).collect();
        let shape: Vec<_> =
            (0..ndim).filter(|a| keep || !reduced.contains(a)).map(|a| kept[a]).collect();
        let check = |what, found: Result<Tensor>, plain: fn(&[f64]) -> f64| {
            let wanted =
                Model { shape: shape.clone(), values: lanes.iter().map(|l| plain(l)).collect() };
            wanted.assert_near(&found.unwrap(), tolerance(tensor.dtype()), what);
        };
        check("sum", tensor.sum(axes()), |lane| lane.iter().sum());
        check("mean", tensor.mean(axes()), mean);
        check("variance", tensor.variance(axes(), 1), |lane| {
            let centre = mean(lane);
            lane.iter().map(|x| (x - centre).powi(2)).sum::<f64>()
                / lane.len().saturating_sub(1) as f64
        });
        check("any", tensor.any(axes()), |lane| lane.iter().any(|&x| x != 0.0).into());
        check("all", tensor.all(axes()), |lane| lane.iter().all(|&x| x != 0.0).into());
        if tensor.dtype().is_float() {
            check("log_sum_exp", tensor.log_sum_exp(axes()), log_sum_exp);
        }
        if within.contains(&0) {
            assert_fails(tensor.argmax(axes()), "hold no values");
            return Ok(());
        }
        check("max", tensor.max(axes()), |lane| lane.iter().copied().reduce(larger).unwrap());
        check("min", tensor.min(axes()), |lane| lane.iter().copied().reduce(smaller).unwrap());
        check("argmax", tensor.argmax(axes()), |lane| first_of(lane, larger));
        check("argmin", tensor.argmin(axes()), |lane| first_of(lane, smaller));
        Ok(())
    });
}

fn order(lane: &[f64]) -> Vec<usize> {
    let mut order: Vec<_> = (0..lane.len()).collect();
    order.sort_by(|&a, &b| lane[a].total_cmp(&lane[b]));
    order
}

#[test]
fn operations_along_an_axis_match() {
    for_seeds(400, |rng| {
        let (tensor, model) = chain(rng, &ELEMENTS);
        let axis = rng.below(tensor.ndim());
        if tensor.ndim() == 0 {
            assert_fails(tensor.sort(0), "sort: no axis 0 in []");
            return Ok(());
        }
        let named = either_end(rng, axis, tensor.ndim());
        let starts = with(&model.shape, axis, 1);
        let check = |what, found: Result<Tensor>, plain: &dyn Fn(&[f64]) -> Vec<f64>| {
            let lanes: std::collections::HashMap<_, _> = indices(&starts)
                .map(|start| (start.clone(), plain(&model.lane(&start, axis))))
                .collect();
            let wanted = Model::build(&model.shape, |at| lanes[&with(&at, axis, 0)][at[axis]]);
            wanted.assert_near(&found.unwrap(), tolerance(tensor.dtype()), what);
        };
        check("sort", tensor.sort(named), &|lane| order(lane).iter().map(|&at| lane[at]).collect());
        check("argsort", tensor.argsort(named), &|lane| {
            order(lane).iter().map(|&i| i as f64).collect()
        });
        check("cumsum", tensor.cumsum(named), &|l| {
            (1..=l.len()).map(|n| l[..n].iter().sum()).collect()
        });
        if tensor.dtype().is_float() {
            let logs = |lane: &[f64]| -> Vec<f64> {
                let total = Some(log_sum_exp(lane)).filter(|total| total.is_finite());
                lane.iter().map(|x| x - total.unwrap_or(f64::NAN)).collect()
            };
            check("log_softmax", tensor.log_softmax(named), &logs);
            check("softmax", tensor.softmax(named), &|l| logs(l).iter().map(|x| x.exp()).collect());
        }
        Ok(())
    });
}

#[test]
fn large_work_is_right_and_has_the_same_bits_on_any_number_of_threads() -> Result<()> {
    let work = || -> Result<Vec<Tensor>> {
        let table = Tensor::normal(&[701, 403], 0.0f32, 1.0, &mut Rng::new(1))?;
        let turned = table.transpose(0, 1)?;
        let mut own = table.copy()?;
        own.view_mut()?.slice_step(1, .., 2)?.tanh_in_place()?;
        let rows: Vec<_> = (0..900).map(|at| at * at % 701).collect();
        let mut results = vec![table.sum(0)?, table.sum(1)?, table.sum(..)?, turned.copy()?];
        results.extend([table.take_rows(&rows)?, turned.add(table.select(1, 0)?)?, own]);
        results.extend([table.softmax(1)?, turned.matmul(&table)?, table.variance(0, 0)?]);
        results.extend([
            table.argmax(0)?,
            table.sort(1)?,
            table.view(&[701, 31, 13])?.max(1)?,
            table,
        ]);
        Ok(results)
    };
    let results = work()?;
    for count in [1, 2, 5] {
        assert_eq!(threads::with_count(count, work)??, results);
    }
    let table = Model::of(&results[13]);
    let check = |at: usize, plain: &dyn Fn(&[usize]) -> f64| {
        Model::build(results[at].shape(), |i| plain(&i)).assert_near(&results[at], 1e-6, "large");
    };
    check(0, &|i| table.lane(&[0, i[0]], 0).iter().sum());
    check(1, &|i| table.lane(&[i[0], 0], 1).iter().sum());
    check(2, &|_| table.values.iter().sum());
    check(3, &|i| table.at(&[i[1], i[0]]));
    check(4, &|i| table.at(&[i[0] * i[0] % 701, i[1]]));
    check(5, &|i| table.at(&[i[1], i[0]]) + table.at(&[i[1], 0]));
    check(6, &|i| if i[1] % 2 == 0 { table.at(i).tanh() } else { table.at(i) });
    check(10, &|i| first_of(&table.lane(&[0, i[0]], 0), larger));
    check(12, &|i| (0..31).map(|j| table.at(&[i[0], 13 * j + i[1]])).fold(f64::MIN, f64::max));
    Ok(())
}
