//! Missing values, infinities, extreme sizes, tiny tables and bad settings.

use crate::support::*;
use pml_gbdt::{
    GbdtClassifier, GbdtRegressor, GbdtSettings, GbdtTrainer, Monotone, Samples, Target,
    TrainingData,
};
use pml_tensor::Rng;

fn defaults() -> GbdtSettings {
    GbdtSettings::new()
}

#[test]
fn a_new_missing_value_follows_the_larger_side_and_is_not_zero() {
    let x: Vec<f64> = (300..850).map(f64::from).collect();
    let forest = fit(
        &regression(&x, 1, x.iter().map(|&x| f64::from(x > 400.0)).collect()),
        defaults().with_leaves(2),
    );
    assert!(predict_one(&forest, &[0.0]) < 0.05);
    assert!(predict_one(&forest, &[f64::NAN]) > 0.95);
}

#[test]
fn infinities_are_extreme_values_apart_from_missing_ones() {
    let values = [f64::NEG_INFINITY, 2.0, 9.0, f64::INFINITY, f64::NAN];
    let x = values.repeat(30);
    let narrow: Vec<f32> = x.iter().map(|&x| x as f32).collect();
    for samples in [Samples::from_rows(&x, 1).unwrap(), Samples::from_rows(&narrow, 1).unwrap()] {
        for positive in 0..5 {
            let y: Vec<f64> = (0..150).map(|row| f64::from(row % 5 == positive)).collect();
            let data =
                TrainingData::new(samples.clone(), Target::numbers(y.clone()).unwrap()).unwrap();
            let forest = fit(&data, defaults());
            assert!(rmse(&predict(&forest, &samples), &y) < 1e-3);
            assert_eq!(predict_one(&forest, &[1e30]), predict_one(&forest, &[9.0]));
        }
    }
}

#[test]
fn f64_features_keep_apart_what_f32_would_merge() {
    let x = [1_700_000_000.0, 1_700_000_030.0].repeat(50);
    let forest = fit(&classification(&x, 1, &[0, 1].repeat(50), 2), defaults());
    assert!(predict_one(&forest, &x[..1]) < 0.05 && predict_one(&forest, &x[1..2]) > 0.95);
}

#[test]
fn a_model_trained_in_f32_routes_f64_input_as_its_rounding() {
    let x: Vec<f32> = std::iter::successors(Some(0.1f32), |x| Some(x.next_up())).take(60).collect();
    let y = (0..60).map(|row| f64::from(row % 2)).collect();
    let data =
        TrainingData::new(Samples::from_rows(&x, 1).unwrap(), Target::numbers(y).unwrap()).unwrap();
    let forest = fit(&data, defaults().with_min_leaf_rows(1).with_leaves(60));
    let halfway = x.windows(2).map(|pair| f64::from(pair[0]).midpoint(pair[1].into()));
    let wide: Vec<f64> = halfway.flat_map(|x| [x.next_down(), x, x.next_up()]).collect();
    let rounded: Vec<f32> = wide.iter().map(|&x| x as f32).collect();
    let expected = predict(&forest, &Samples::from_rows(&rounded, 1).unwrap());
    assert!(expected.iter().any(|&y| y < 0.1) && expected.iter().any(|&y| y > 0.9));
    assert_eq!(predict(&forest, &Samples::from_rows(&wide, 1).unwrap()), expected);
    assert_eq!(wide.iter().map(|&x| predict_one(&forest, &[x])).collect::<Vec<_>>(), expected);
}

#[test]
fn thousands_of_categories_are_pooled_and_no_code_wraps() {
    let codes: Vec<f64> = (0..3000).chain([2999; 200]).map(f64::from).collect();
    let y = codes.iter().map(|&code| f64::from(code == 2999.0)).collect();
    let samples = Samples::from_rows(&codes, 1).unwrap().with_category_counts(vec![3000]).unwrap();
    let forest = fit(&TrainingData::new(samples, Target::numbers(y).unwrap()).unwrap(), defaults());
    assert!(forest.history().warnings()[0].contains("2745 rarest are pooled"));
    assert!(predict_one(&forest, &[2999.0]) > 0.99);
    assert!((0..2999).all(|code| predict_one(&forest, &[f64::from(code)]) < 0.01));
}

#[test]
fn a_tiny_table_is_learnt_and_no_split_is_explained() {
    let x: Vec<f64> = (0..25).map(f64::from).collect();
    let y: Vec<u32> = (0..25).map(|row| u32::from(row > 11)).collect();
    let data = classification(&x, 1, &y, 2);
    let predicted =
        GbdtClassifier::fit(&data, &defaults()).unwrap().predict(data.samples()).unwrap();
    assert!(
        predicted.to_vec::<i32>().unwrap().iter().zip(&y).all(|(&found, &y)| found as u32 == y)
    );
    let stuck = fit(&data, defaults().with_min_leaf_rows(20));
    assert!(stuck.history().warnings()[0].contains("min_leaf_rows (20)"));
    assert!((predict_one(&stuck, &[3.0]) - 13.0 / 25.0).abs() < 1e-12);

    let constant = fit(
        &regression(&[1.0; 40], 1, (0..40).map(f64::from).collect()),
        defaults().with_row_sample(0.5),
    );
    assert!(constant.history().warnings()[0].contains("every feature is the same"));
    assert_eq!(predict_one(&fit(&regression(&[1.0], 1, vec![4.0]), defaults()), &[2.0]), 4.0);
}

#[test]
fn rows_without_weight_never_make_a_leaf() {
    let x = normal_rows(1, 80, 3);
    let y: Vec<f64> = x
        .chunks(3)
        .enumerate()
        .map(|(at, row)| if at % 2 == 0 { signal(row) } else { 1e3 })
        .collect();
    let data = regression(&x, 3, y).with_weights([1.0, 0.0].repeat(40)).unwrap();
    for share in [0.5, 0.01] {
        let forest =
            fit(&data, defaults().with_row_sample(share).with_l2(0.0).with_min_leaf_hessian(0.0));
        assert!(predict(&forest, data.samples()).iter().all(|value| value.abs() < 10.0));
    }
}

#[test]
fn the_size_and_offset_of_the_target_do_not_matter() {
    let x = normal_rows(2, 3000, 3);
    let clean: Vec<f64> = x.chunks(3).map(signal).collect();
    let error = |scale: f64, offset: f64| {
        let data = regression(&x, 3, clean.iter().map(|y| y * scale + offset).collect());
        let predicted = predict(&fit(&data, defaults()), data.samples());
        rmse(&predicted.iter().map(|y| (y - offset) / scale).collect::<Vec<_>>(), &clean)
    };
    let usual = error(1.0, 0.0);
    assert!(usual < 0.1);
    for (scale, offset) in
        [(1e-9, 0.0), (1e30, 0.0), (1e-60, 0.0), (1e90, 0.0), (1.0, 3e9), (1e-2, -3e9)]
    {
        assert!((error(scale, offset) / usual - 1.0).abs() < 0.1, "{scale} {offset}");
    }
}

#[test]
fn a_few_outliers_do_not_hide_the_rest() {
    let mut x = normal_rows(3, 20_000, 4);
    x.chunks_mut(4).enumerate().for_each(|(at, row)| row[3] = f64::from(at < 25));
    let clean: Vec<f64> = x.chunks(4).map(signal).collect();
    let error = |outlier: Option<f64>| {
        let mut y = clean.clone();
        if let Some(outlier) = outlier {
            y[..25].fill(outlier);
        }
        let data = regression(&x, 4, y);
        rmse(&predict(&fit(&data, defaults().with_rounds(60)), data.samples())[25..], &clean[25..])
    };
    let usual = error(None);
    for outlier in [1e5, 1e9, 1e30] {
        assert!(
            error(Some(outlier)) < 1.1 * usual,
            "{outlier}: {} against {usual}",
            error(Some(outlier))
        );
    }
}

#[test]
fn symmetric_trees_see_past_outliers() {
    let mut x = normal_rows(3, 5000, 4);
    x.chunks_mut(4).enumerate().for_each(|(at, row)| row[3] = f64::from(at < 25));
    let clean: Vec<f64> = x.chunks(4).map(signal).collect();
    let error = |outlier: f64| {
        let mut y = clean.clone();
        y[..25].fill(outlier);
        let data = regression(&x, 4, y);
        // Enough rounds to work off the mean that the outliers put in the base score.
        let settings = defaults().with_symmetric(true).with_l2(0.0).with_rounds(200);
        rmse(&predict(&fit(&data, settings), data.samples())[25..], &clean[25..])
    };
    let usual = error(9.0);
    let found = error(1e7);
    assert!(found < 1.2 * usual, "{found} against {usual}");
}

#[test]
fn outliers_that_no_split_can_part_do_not_blur_the_rest() {
    let mut rng = Rng::new(6);
    let mut x: Vec<f64> = (0..2 * 3000).map(|_| rng.uniform()).collect();
    x.copy_within(..2, 2);
    let clean: Vec<f64> = x.chunks(2).map(|row| 10.0 * row[0] + 5.0 * row[1]).collect();
    for settings in [defaults().with_leaves(63), defaults().with_symmetric(true)] {
        let error = |outlier: f64| {
            let mut y = clean.clone();
            y[0] += outlier;
            y[1] -= outlier;
            let data = regression(&x, 2, y);
            rmse(&predict(&fit(&data, settings.clone()), data.samples()), &clean)
        };
        let usual = error(0.0);
        for outlier in [1e3, 1e4, 1e5, 1e7] {
            let found = error(outlier);
            assert!(found < 1.2 * usual, "{settings:?}, {outlier}: {found} against {usual}");
        }
    }
}

#[test]
fn classes_that_lie_far_apart_never_share_a_bin() {
    for seed in 0..10 {
        let mut rng = Rng::new(seed);
        let y: Vec<u32> = (0..1000).map(|_| rng.below(3) as u32).collect();
        let x: Vec<f64> = y.iter().map(|&class| 14.0 * f64::from(class) + rng.normal()).collect();
        let data = classification(&x, 1, &y, 3);
        let chances = predict(&fit(&data, defaults()), data.samples());
        assert!(chances.chunks(3).zip(&y).all(|(row, &class)| row[class as usize] > 0.99));
    }
}

#[test]
fn weights_may_span_six_orders_of_magnitude() {
    let mut x = normal_rows(4, 20_000, 4);
    x.chunks_mut(4).enumerate().for_each(|(at, row)| row[3] = f64::from(at < 100));
    let y: Vec<f64> = x.chunks(4).map(|row| if row[3] > 0.0 { 9.0 } else { signal(row) }).collect();
    let error = |weight: &dyn Fn(usize) -> f64| {
        let data =
            regression(&x, 4, y.clone()).with_weights((0..20_000).map(weight).collect()).unwrap();
        rmse(&predict(&fit(&data, defaults()), data.samples()), &y)
    };
    let usual = error(&|_| 1.0);
    assert!(error(&|row| if row < 100 { 1e6 } else { 1.0 }) < 1.15 * usual);
    assert!((error(&|_| 1.0 / 20_000.0) / usual - 1.0).abs() < 0.1);
}

#[test]
fn a_few_huge_weights_do_not_blur_the_rest() {
    let x = normal_rows(7, 3000, 4);
    let y: Vec<f64> = x.chunks(4).map(signal).collect();
    let mut rng = Rng::new(8);
    let light: Vec<f64> = (0..3000).map(|_| rng.uniform()).collect();
    for settings in [defaults(), defaults().with_symmetric(true)] {
        let error = |heavy: f64| {
            let mut weights = light.clone();
            weights[..3].fill(heavy);
            let data = regression(&x, 4, y.clone()).with_weights(weights).unwrap();
            rmse(&predict(&fit(&data, settings.clone()), data.samples()), &y)
        };
        let usual = error(1.0);
        let found = error(1e9);
        assert!(found < 1.5 * usual, "{settings:?}: {found} against {usual}");
    }
}

#[test]
fn an_absurd_class_count_is_refused() {
    assert!(Target::classes(&[0, 1], Target::MAX_CLASSES).is_ok());
    let message = Target::classes(&[0, 1], usize::MAX).unwrap_err().to_string();
    assert!(message.contains("classes") && message.contains("at most 10000"), "{message}");
}

#[test]
fn bad_settings_and_data_name_their_cause() {
    let x = normal_rows(5, 30, 2);
    let data = regression(&x, 2, x[..30].to_vec());
    let train = |settings| GbdtRegressor::fit(&data, &settings);
    assert_fails(
        train(defaults().with_learning_rate(f64::NAN)),
        "learning_rate is NaN, but must be above 0",
    );
    assert_fails(train(defaults().with_bins(256)), "bins is 256, but must be from 2 to 255");
    assert_fails(
        train(defaults().with_quantile(0.9)),
        "quantile has no effect unless objective is quantile",
    );
    assert_fails(
        train(defaults().with_patience(3)),
        "patience has no effect without validation rows",
    );
    assert!(serde_json::from_str::<GbdtSettings>(r#"{"lerning_rate": 0.1}"#).is_err());
    assert_fails(GbdtClassifier::fit(&data, &defaults()), "Target::classes");
    assert_fails(
        GbdtClassifier::fit(&classification(&x, 2, &[1; 30], 2), &defaults()),
        "only one class",
    );
    assert_fails(
        Target::numbers(vec![1.0, f64::NAN, f64::NAN]),
        "row 2: the target is missing or infinite in 2 of 3",
    );
    assert_fails(data.clone().with_weights([1.0, -1.0].repeat(15)), "row 2: the weight is -1");
    assert_fails(train(defaults()).unwrap().predict_row(&[1.0]), "takes 2 features, not 1");

    let coded = data.samples().clone().with_category_counts(vec![0, 3]).unwrap();
    let coded = TrainingData::new(coded, data.target().clone()).unwrap();
    let trainer = || GbdtTrainer::new(defaults());
    assert_fails(trainer().fit(&coded), "row 1: feature 1 is categorical");
    assert_fails(trainer().with_monotone(1, Monotone::Increasing).fit(&coded), "it is categorical");
    assert_fails(trainer().with_monotone(2, Monotone::Increasing).fit(&data), "no such feature");
}
