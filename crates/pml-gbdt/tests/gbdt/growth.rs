//! The shape of trees: against brute force, under each limit, and at any thread count.

use crate::support::*;
use pml_gbdt::{GbdtSettings, GbdtTrainer, Importance, Monotone, Samples, Target, TrainingData};
use pml_model::{Control, ErrorKind, Monitor};
use pml_tensor::{Rng, threads};
use proptest::prelude::*;

fn one_tree() -> GbdtSettings {
    GbdtSettings::new().with_rounds(1).with_learning_rate(1.0)
}

struct Rules {
    l1: f64,
    l2: f64,
    min_rows: usize,
}

impl Rules {
    fn value(&self, residuals: &[f64], rows: &[usize]) -> f64 {
        let sum: f64 = rows.iter().map(|&row| residuals[row]).sum();
        (sum.abs() - self.l1).max(0.0).copysign(sum) / (rows.len() as f64 + self.l2)
    }

    fn worth(&self, residuals: &[f64], rows: &[usize]) -> f64 {
        self.value(residuals, rows).powi(2) * (rows.len() as f64 + self.l2)
    }

    /// Every split of `rows`, by feature, threshold and side for missing values, with its gain.
    fn splits(&self, x: &[f64], residuals: &[f64], rows: &[usize]) -> Vec<(f64, [Vec<usize>; 2])> {
        let mut found = Vec::new();
        for (feature, &pivot) in
            (0..3).flat_map(|feature| rows.iter().map(move |row| (feature, row)))
        {
            for missing_goes_left in [false, true] {
                let (left, right): (Vec<_>, Vec<_>) = rows.iter().partition(|&&row| {
                    let value = x[row * 3 + feature];
                    if value.is_nan() { missing_goes_left } else { value <= x[pivot * 3 + feature] }
                });
                if left.len().min(right.len()) >= self.min_rows {
                    let gain = self.worth(residuals, &left) + self.worth(residuals, &right)
                        - self.worth(residuals, rows);
                    found.push((gain, [left, right]));
                }
            }
        }
        found
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_tree_equals_a_brute_force_best_first_search(
        seed: u64, rows in 20usize..90, leaves in 2usize..7, min_rows in 1usize..6,
        l1 in prop_oneof![Just(0.0), 0.0..2.0], l2 in prop_oneof![Just(0.0), 0.0..3.0],
    ) {
        let mut rng = Rng::new(seed);
        let value = |_| if rng.below(8) == 0 { f64::NAN } else { (rng.normal() * 4.0).round() };
        let x: Vec<f64> = (0..rows * 3).map(value).collect();
        let y = normal_rows(seed ^ 1, rows, 1);
        let mean = y.iter().sum::<f64>() / rows as f64;
        let residuals: Vec<f64> = y.iter().map(|y| y - mean).collect();
        let rules = Rules { l1, l2, min_rows };

        let mut groups = vec![(0..rows).collect::<Vec<_>>()];
        while groups.len() < leaves {
            let splits = groups.iter().enumerate().flat_map(|(leaf, rows)| {
                rules.splits(&x, &residuals, rows).into_iter().map(move |(gain, sides)| (gain, leaf, sides))
            });
            let mut splits: Vec<_> = splits.filter(|split| split.0 > 1e-9).collect();
            splits.sort_by(|a, b| b.0.total_cmp(&a.0));
            let Some((gain, leaf, [left, right])) = splits.first().cloned() else { break };
            // Rounded gradients may rank a near tie either way.
            let rival = splits.iter().find(|other| !other.2.contains(&left));
            prop_assume!(rival.map_or(0.0, |rival| rival.0) < gain * 0.995 - 1e-3);
            groups[leaf] = left;
            groups.push(right);
        }

        let data = regression(&x, 3, y);
        let forest = fit(&data, one_tree().with_leaves(leaves).with_min_leaf_rows(min_rows).with_l1(l1).with_l2(l2));
        let predicted = predict(&forest, data.samples());
        for group in &groups {
            let expected = mean + rules.value(&residuals, group);
            prop_assert!(group.iter().all(|&row| (predicted[row] - expected).abs() < 1e-6));
        }
    }

    #[test]
    fn monotone_constraints_hold_everywhere(seed: u64, variant in 0usize..5) {
        use pml_gbdt::RegressionObjective::{Absolute, Poisson};
        let mut x = normal_rows(seed, 400, 3);
        let mut rng = Rng::new(seed ^ 2);
        let y: Vec<f64> = x.chunks(3).map(|row| (signal(row) + rng.normal()).abs()).collect();
        x.iter_mut().step_by(17).for_each(|value| *value = f64::NAN);
        let classes: Vec<u32> = y.iter().map(|&y| u32::from(y > 1.5)).collect();
        let data = if variant == 3 { classification(&x, 3, &classes, 2) } else { regression(&x, 3, y) };
        let settings = GbdtSettings::new().with_rounds(15).with_learning_rate(0.4).with_min_leaf_rows(2);
        let settings = match variant {
            0 => settings.with_row_sample(0.6),
            1 => settings.with_objective(Absolute),
            2 => settings.with_objective(Poisson).with_random_thresholds(true),
            4 => settings.with_symmetric(true),
            _ => settings.with_l1(0.2),
        };
        let trainer = GbdtTrainer::new(settings).with_monotone(0, Monotone::Increasing);
        let forest = trainer.with_monotone(1, Monotone::Decreasing).fit(&data).unwrap();
        prop_assert!(forest.importance(Importance::Splits)[..2].iter().all(|&splits| splits > 0.0));
        for (row, (feature, sign)) in x.chunks(3).take(30).zip([(0, 1.0), (1, -1.0)].into_iter().cycle()) {
            let along = (-40..40).map(|step| {
                let mut row = row.to_vec();
                row[feature] = f64::from(step) / 10.0;
                sign * predict_one(&forest, &row)
            });
            prop_assert!(along.is_sorted());
        }
    }
}

fn smooth_data(seed: u64, rows: usize) -> TrainingData {
    let x = normal_rows(seed, rows, 4);
    let mut rng = Rng::new(seed + 100);
    regression(&x, 4, x.chunks(4).map(|row| signal(row) + rng.normal()).collect())
}

#[test]
fn each_limit_bounds_the_tree() {
    let data = smooth_data(1, 2000);
    let leaves = |settings: GbdtSettings| fit(&data, settings).leaves();
    assert_eq!(leaves(one_tree().with_leaves(40)), 40);
    assert_eq!(leaves(one_tree().with_leaves(700).with_min_leaf_rows(1).with_l2(0.0)), 700);
    assert_eq!(leaves(one_tree().with_max_depth(3)), 8);
    assert_eq!(leaves(one_tree().with_min_leaf_rows(800)), 2);
    assert_eq!(leaves(one_tree().with_min_leaf_hessian(800.0)), 2);
    assert_eq!(leaves(one_tree().with_min_gain(1000.0)), 2);
    assert!(leaves(one_tree().with_bins(2)) <= 16);
    let stepped = predict(&fit(&data, one_tree().with_max_step(0.25)), data.samples());
    assert!(stepped.iter().all(|value| (value - stepped[0]).abs() <= 0.5 + 1e-12));
}

#[test]
fn a_symmetric_tree_takes_the_cut_that_serves_a_whole_level() {
    // After feature 0, feature 1 is best on the left and feature 2 on the right; 3 is best overall.
    let x: Vec<f64> =
        (0..1600).flat_map(|row| [0, 1, 2, 3].map(|bit| f64::from(row >> bit & 1))).collect();
    let y = x.chunks(4).map(|x| 9.0 * x[0] + (1.0 - x[0]) * x[1] + x[0] * x[2] + 0.8 * x[3]);
    let data = regression(&x, 4, y.collect());
    let splits = |symmetric| {
        let settings = one_tree().with_max_depth(2).with_l2(0.0).with_symmetric(symmetric);
        fit(&data, settings).importance(Importance::Splits)
    };
    assert_eq!(splits(false), [1.0, 1.0, 1.0, 0.0]);
    assert_eq!(splits(true), [1.0, 0.0, 0.0, 2.0]);
}

#[test]
fn large_trees_train_on_the_scores_that_they_predict() {
    let data = smooth_data(2, 1500);
    let settings = GbdtSettings::new().with_rounds(3).with_leaves(400).with_min_leaf_rows(1);
    let forest = fit(&data, settings);
    let tracked = forest.history().points()[2].training().unwrap();
    assert!(
        (tracked - rmse(&predict(&forest, data.samples()), data.target().values())).abs() < 1e-12
    );
}

#[test]
fn each_kind_of_sampling_works_alone_and_follows_the_seed() {
    let data = smooth_data(3, 600);
    let base = GbdtSettings::new().with_rounds(5);
    let run = |settings: GbdtSettings| predict(&fit(&data, settings), data.samples());
    let sampled = [
        base.clone().with_row_sample(0.6),
        base.clone().with_column_sample(0.5),
        base.clone().with_node_column_sample(0.5),
        base.clone().with_random_thresholds(true),
    ];
    for settings in sampled {
        assert!(rmse(&run(settings.clone()), &run(base.clone())) > 0.01);
        assert!(rmse(&run(settings.clone()), &run(settings.clone().with_seed(1))) > 0.01);
        assert_eq!(run(settings.clone()), run(settings));
    }
}

#[test]
fn the_thread_count_does_not_change_a_bit() {
    let rows = 40_000;
    let features = 70;
    let x = normal_rows(4, rows, features);
    let classes: Vec<u32> = x
        .chunks(features)
        .map(|row| (signal(row) + row[69] + 2.0).clamp(0.0, 2.0) as u32)
        .collect();
    let with_outliers = |(at, row)| if at % 9000 == 0 { 1e9 } else { signal(row) };
    let numbers =
        regression(&x, features, x.chunks(features).enumerate().map(with_outliers).collect());
    let settings = GbdtSettings::new().with_rounds(3).with_leaves(80).with_seed(5);
    let symmetric = GbdtSettings::new().with_rounds(3).with_symmetric(true);
    let sampled = settings.clone().with_row_sample(0.9).with_node_column_sample(0.5);
    for (data, settings) in [
        (classification(&x, features, &classes, 3), sampled),
        (numbers.clone(), settings),
        (numbers, symmetric),
    ] {
        let run = |count| {
            threads::with_count(count, || predict(&fit(&data, settings.clone()), data.samples()))
                .unwrap()
        };
        let alone = run(1);
        assert!([2, 3, 16].into_iter().all(|count| run(count) == alone));
    }
}

#[test]
fn early_stopping_keeps_the_best_round() {
    let data = smooth_data(5, 500);
    let validation = smooth_data(6, 500);
    let settings = GbdtSettings::new().with_rounds(500).with_learning_rate(0.3);
    let trainer =
        GbdtTrainer::new(settings.clone().with_patience(20)).with_validation(validation.clone());
    let stopped = trainer.fit(&data).unwrap();
    let loss = |forest| rmse(&predict(forest, validation.samples()), validation.target().values());
    assert!((stopped.history().best_score().unwrap() - loss(&stopped)).abs() < 1e-12);
    assert_eq!(stopped.trees(), stopped.history().rounds());
    let others: Vec<_> = (1..stopped.trees() + 20)
        .map(|rounds| fit(&data, settings.clone().with_rounds(rounds)))
        .collect();
    assert_eq!(others.iter().map(loss).fold(f64::INFINITY, f64::min), loss(&stopped));

    let by_r2 = GbdtTrainer::new(settings.with_patience(20).with_metric(pml_gbdt::Metric::R2));
    let by_r2 = by_r2.with_validation(validation.clone()).fit(&data).unwrap();
    assert_eq!((by_r2.history().metric(), by_r2.trees()), ("r2", stopped.trees()));
}

#[test]
fn a_monitor_can_cancel_and_a_budget_keeps_what_is_done() {
    let data = smooth_data(7, 300);
    let monitor =
        Monitor::new(
            |progress| if progress.done() == 3 { Control::Cancel } else { Control::Continue },
        );
    let error = GbdtTrainer::new(GbdtSettings::new()).with_monitor(monitor).fit(&data).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    assert_eq!(fit(&data, GbdtSettings::new().with_time_budget(1e-12)).trees(), 1);
}

#[test]
fn categories_split_into_any_two_groups() {
    let is_high = |code: usize| code * 7 % 5 < 2;
    let codes: Vec<f64> = (0..3000).map(|row| (row % 30) as f64).collect();
    let y: Vec<f64> = codes.iter().map(|&code| f64::from(is_high(code as usize))).collect();
    let samples = Samples::from_rows(&codes, 1).unwrap().with_category_counts(vec![40]).unwrap();
    let data = TrainingData::new(samples, Target::numbers(y.clone()).unwrap()).unwrap();
    let forest = fit(&data, one_tree().with_leaves(2).with_l2(0.0));
    assert!(rmse(&predict(&forest, data.samples()), &y) < 1e-6);
    // The larger side takes missing values, and categories that training never saw.
    for unknown in [f64::NAN, 35.0, 1e9, -1.0] {
        assert!(predict_one(&forest, &[unknown]).abs() < 1e-6);
    }
    let one_against_the_rest = fit(&data, one_tree().with_leaves(2).with_one_hot_categories(30));
    assert!(rmse(&predict(&one_against_the_rest, data.samples()), &y) > 0.4);
}
