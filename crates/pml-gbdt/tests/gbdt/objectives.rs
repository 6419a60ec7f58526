//! Each objective finds what it is meant to.

use crate::support::*;
use pml_gbdt::RegressionObjective::*;
use pml_gbdt::{GbdtSettings, GbdtTrainer, Importance, Objective, Samples};

/// Two groups, whose targets are `scale` and three times `scale` times 1, 2, ..., 9, 55.
fn skewed(scale: f64) -> pml_gbdt::TrainingData {
    let amounts = (1..10).map(f64::from).chain([55.0]);
    let y: Vec<f64> = amounts.flat_map(|y| [y * scale, 3.0 * y * scale]).collect();
    regression(&[0.0, 1.0].repeat(200), 1, y.repeat(20))
}

#[test]
fn each_objective_converges_to_its_own_centre_at_any_scale() {
    let settings = || GbdtSettings::new().with_rounds(300);
    for scale in [1.0, 1e30] {
        let cases = [
            (settings(), 10.0, 10.0),
            (settings().with_objective(Poisson), 10.0, 10.0),
            (settings().with_objective(Gamma), 10.0, 10.0),
            (settings().with_objective(Tweedie).with_tweedie_power(1.2), 10.0, 10.0),
            (settings().with_objective(Absolute), 5.0, 6.0),
            (settings().with_objective(Huber).with_huber_delta(9.0 * scale), 5.3, 6.0),
            (settings().with_objective(Quantile).with_quantile(0.75), 8.0, 8.0),
        ];
        for (settings, low, high) in cases {
            let forest = fit(&skewed(scale), settings.clone());
            for (group, factor) in [(0.0, scale), (1.0, 3.0 * scale)] {
                let found = predict_one(&forest, &[group]) / factor;
                assert!(
                    (low - 0.01..high + 0.01).contains(&found),
                    "{settings:?} at {scale}: {found}"
                );
            }
        }
    }
}

#[test]
fn gamma_stays_within_the_range_of_very_skewed_targets() {
    for seed in 0..4 {
        let x = normal_rows(seed, 2000, 5);
        let y: Vec<f64> = normal_rows(seed + 10, 2000, 1).iter().map(|z| (3.0 * z).exp()).collect();
        let (least, most) = y.iter().fold((f64::MAX, 0.0), |(a, b), &y| (y.min(a), y.max(b)));
        let data = regression(&x, 5, y);
        let forest = fit(&data, GbdtSettings::new().with_objective(Gamma));
        let mut predicted = predict(&forest, data.samples());
        predicted.sort_by(f64::total_cmp);
        assert!(least < predicted[0] && predicted[1999] < most, "{seed}");
        // The features are noise, so a typical prediction lies between the median and the mean.
        assert!((1.0..90.0).contains(&predicted[1000]), "{seed}: {}", predicted[1000]);
    }
}

#[test]
fn a_step_under_a_log_link_does_not_pass_the_mean_of_its_leaf() {
    let x: Vec<f64> = (0..4000).map(|row| f64::from(row < 20)).collect();
    let data = regression(&x, 1, x.iter().map(|&x| if x > 0.0 { 1e4 } else { 1.0 }).collect());
    let once = || GbdtSettings::new().with_rounds(1).with_learning_rate(1.0).with_l2(0.0);
    let tweedie = once().with_objective(Tweedie).with_tweedie_power(1.1);
    for settings in [once().with_objective(Poisson), once().with_objective(Gamma), tweedie] {
        let forest = fit(&data, settings.clone());
        let [low, high] = [0.0, 1.0].map(|x| predict_one(&forest, &[x]));
        assert!((0.999..50.0).contains(&low), "{settings:?}: {low}");
        assert!((100.0..1.001e4).contains(&high), "{settings:?}: {high}");
    }
}

#[test]
fn classifiers_converge_to_the_class_shares() {
    for (classes, pattern) in [(2, vec![0, 1, 1, 1, 0, 1, 0, 1]), (3, vec![0, 1, 2, 2, 0, 0, 1, 2])]
    {
        let data = classification(&[0.0, 1.0].repeat(400), 1, &pattern.repeat(100), classes);
        let found =
            predict(&fit(&data, GbdtSettings::new()), &Samples::from_rows(&[0.0], 1).unwrap());
        for (class, found) in found.into_iter().enumerate() {
            let share =
                pattern.iter().step_by(2).filter(|&&y| y as usize == class).count() as f64 / 4.0;
            assert!((found - share).abs() < 1e-3);
        }
    }
}

#[test]
fn a_target_outside_the_range_is_named() {
    let train = |objective, y| {
        GbdtTrainer::new(GbdtSettings::new().with_objective(objective)).fit(&regression(
            &[0.0, 1.0],
            1,
            y,
        ))
    };
    assert_fails(
        train(Poisson, vec![1.0, -2.0]),
        "row 2: the poisson objective needs targets from 0",
    );
    assert_fails(train(Gamma, vec![0.0, 2.0]), "row 1: the gamma objective needs targets above 0");
    assert_fails(train(Tweedie, vec![0.0, 0.0]), "is every target 0?");
    assert_fails(train(Squared, vec![0.0, 1e200]), "row 2: targets must be from -1e100 to 1e100");
}

/// Errs upward: a shortfall costs this many times an excess.
struct Expectile(f64);

impl Objective for Expectile {
    fn loss(&self, target: f64, score: f64) -> f64 {
        self.gradient(target, score) * (score - target) / 2.0
    }

    fn gradient(&self, target: f64, score: f64) -> f64 {
        self.hessian(target, score) * (score - target)
    }

    fn hessian(&self, target: f64, score: f64) -> f64 {
        if score < target { self.0 } else { 1.0 }
    }
}

#[test]
fn a_users_objective_is_minimised_and_checked() {
    let train = |cost| {
        GbdtTrainer::new(GbdtSettings::new()).with_objective(Expectile(cost)).fit(&skewed(1.0))
    };
    assert!((predict_one(&train(9.0).unwrap(), &[0.0]) - 30.0).abs() < 0.01);
    assert_fails(train(-1.0), "negative hessian");
}

#[test]
fn a_weight_of_two_is_a_repeated_row() {
    let x: Vec<f64> = normal_rows(1, 200, 3).iter().map(|x| (x * 3.0).round()).collect();
    let y: Vec<f64> = x.chunks(3).map(signal).collect();
    let settings = GbdtSettings::new().with_rounds(5).with_leaves(4).with_min_leaf_rows(1);
    let weights = (0..200).map(|row| if row < 50 { 2.0 } else { 1.0 }).collect();
    let weighted = regression(&x, 3, y.clone()).with_weights(weights).unwrap();
    let repeated = regression(&[&x[..], &x[..150]].concat(), 3, [&y[..], &y[..50]].concat());
    let [a, b] = [&weighted, &repeated]
        .map(|data| predict(&fit(data, settings.clone()), weighted.samples()));
    assert!(rmse(&a, &b) < 1e-6);
}

#[test]
fn training_on_and_margins_continue_where_a_model_ended() {
    let x = normal_rows(2, 500, 3);
    let y: Vec<u32> = x.chunks(3).map(|row| (signal(row) + 1.5).clamp(0.0, 2.0) as u32).collect();
    let data = classification(&x, 3, &y, 3);
    let rounds = |rounds| GbdtSettings::new().with_rounds(rounds).with_row_sample(0.8);
    let first = fit(&data, rounds(4));
    let whole = fit(&data, rounds(10));
    let continued = GbdtTrainer::new(rounds(6)).with_start(&first).fit(&data).unwrap();
    assert_eq!(predict(&continued, data.samples()), predict(&whole, data.samples()));
    let other = regression(&x, 3, x[..500].to_vec());
    assert_fails(GbdtTrainer::new(rounds(1)).with_start(&first).fit(&other), "3 classes");

    let margins = first.raw_scores(data.samples()).unwrap().to_vec::<f64>().unwrap();
    let one_more = GbdtSettings::new().with_rounds(1).with_leaves(3);
    let on_top = fit(&data.clone().with_margins(margins.clone()).unwrap(), one_more.clone());
    let found = on_top.predict_from_margins(data.samples(), &margins).unwrap().to_vec().unwrap();
    let expected = GbdtTrainer::new(one_more).with_start(&first).fit(&data).unwrap();
    assert!(rmse(&found, &predict(&expected, data.samples())) < 1e-9);
}

#[test]
fn blends_average_scores_and_explanations_add_up() {
    let x = normal_rows(3, 2000, 40);
    let data = regression(
        &x,
        40,
        x.chunks(40).map(|row| signal(row) + row.iter().sum::<f64>() / 20.0).collect(),
    );
    let deep = fit(
        &data,
        GbdtSettings::new()
            .with_rounds(5)
            .with_leaves(500)
            .with_min_leaf_rows(1)
            .with_random_thresholds(true),
    );
    let shallow = fit(&data, GbdtSettings::new().with_rounds(20).with_leaves(4));
    let blend = pml_gbdt::internal::blend(&[(0.25, &deep), (0.75, &shallow)]).unwrap();
    let [deep, shallow, both] =
        [&deep, &shallow, &blend].map(|forest| predict(forest, data.samples()));
    assert!(
        (0..2000).all(|row| (0.25 * deep[row] + 0.75 * shallow[row] - both[row]).abs() < 1e-12)
    );

    let parts = blend.explain(data.samples()).unwrap().to_vec::<f64>().unwrap();
    assert!(rmse(&parts.chunks(41).map(|row| row.iter().sum()).collect::<Vec<_>>(), &both) < 1e-12);
    assert!((parts[40] - both.iter().sum::<f64>() / 2000.0).abs() < 1e-12);
    let gains = blend.importance(Importance::Gain);
    assert!(gains[1..].iter().all(|&gain| gain < gains[0]));
    assert_eq!(
        blend.importance(Importance::Splits).iter().sum::<f64>() as usize,
        blend.leaves() - blend.trees()
    );
}
