//! Linear models through their public interface.

use crate::{assert_close, sparse};
use pml_classic::internal::with_time_limit;
use pml_classic::{
    LinearModel, LinearObjective, LinearSettings, LinearTrainer, Samples, Target, TrainingData,
};
use pml_model::internal::TimeLimit;
use pml_model::{DynStateful, Registry};
use pml_tensor::{Rng, threads};
use serde_json::{Value, from_value};

fn numbers(samples: Samples, y: Vec<f64>) -> TrainingData {
    TrainingData::new(samples, Target::numbers(y).unwrap()).unwrap()
}

fn predict(model: &LinearModel, samples: &Samples) -> Vec<f64> {
    model.predict(samples).unwrap().to_vec().unwrap()
}

fn exact() -> LinearSettings {
    LinearSettings::new().with_tolerance(1e-8)
}

#[test]
fn solutions_equal_those_of_scikit_learn() {
    let fixture: Value = include_str!("../fixtures/scikit-learn.json").parse().unwrap();
    let floats = |value: &Value| from_value::<Vec<f64>>(value.clone()).unwrap();
    for case in fixture["cases"].as_array().unwrap() {
        println!("{} {} {}", case["table"], case["classes"], case["settings"]);
        let rows: Vec<Vec<f64>> =
            from_value(fixture["tables"][case["table"].as_str().unwrap()].clone()).unwrap();
        let (x, features) = (rows.concat(), rows[0].len());
        let target = match case["classes"].as_u64() {
            Some(count) => {
                Target::classes(&from_value::<Vec<u32>>(case["y"].clone()).unwrap(), count as usize)
            }
            None => Target::numbers(floats(&case["y"])),
        };
        let settings: LinearSettings = from_value(case["settings"].clone()).unwrap();
        let settings = settings.or(&exact()).with_standardize(false);
        for samples in [Samples::from_rows(&x, features).unwrap(), sparse(&x, features)] {
            let data = TrainingData::new(samples, target.as_ref().unwrap().clone()).unwrap();
            let data = data.with_weights(floats(&fixture["weights"])).unwrap();
            let model = LinearModel::fit(&data, &settings).unwrap();
            assert_eq!(model.warnings(), [""; 0]);
            let coefficients: Vec<&[f64]> =
                (0..model.intercepts().len()).map(|at| model.coefficients(at)).collect();
            // Without a penalty, only the tie-break of least norm settles collinear coefficients.
            let is_tied = case["table"] == "collinear" && settings.l2().is_none();
            assert_close(
                &coefficients.concat(),
                &floats(&case["coefficients"]),
                if is_tied { 1e-3 } else { 2e-5 },
            );
            let expected = floats(&case["predictions"]);
            assert_close(&predict(&model, data.samples())[..expected.len()], &expected, 2e-5);
        }
    }
}

/// Without a Gram matrix the solvers take other ways, which the conditions for a minimum check.
#[test]
fn wide_problems_reach_the_minimum() {
    let (rows, features) = (150, 1100);
    let mut rng = Rng::new(2);
    let x: Vec<f64> = (0..rows * features)
        .map(|_| if rng.below(8) == 0 { 1.0 + rng.normal() } else { 0.0 })
        .collect();
    let y: Vec<u32> =
        x.chunks(features).map(|row| u32::from(row[..20].iter().sum::<f64>() > 2.0)).collect();
    for (l1, l2) in [(0.0, 0.01), (0.005, 0.01)] {
        for samples in [Samples::from_rows(&x, features).unwrap(), sparse(&x, features)] {
            let data = TrainingData::new(samples, Target::classes(&y, 2).unwrap()).unwrap();
            let model =
                LinearModel::fit(&data, &exact().with_l1(l1).with_l2(l2).with_standardize(false))
                    .unwrap();
            let predicted = predict(&model, data.samples());
            let residual = |row: usize| (predicted[2 * row + 1] - f64::from(y[row])) / rows as f64;
            assert!((0..rows).map(residual).sum::<f64>().abs() < 1e-6);
            assert!(model.coefficients(0).iter().any(|&coefficient| coefficient != 0.0));
            for (feature, &coefficient) in model.coefficients(0).iter().enumerate() {
                let slope =
                    (0..rows).map(|row| residual(row) * x[row * features + feature]).sum::<f64>()
                        + l2 * coefficient;
                let excess = if coefficient == 0.0 {
                    slope.abs() - l1
                } else {
                    (slope + l1 * coefficient.signum()).abs()
                };
                assert!(excess < 1e-6, "feature {feature} is off by {excess}");
            }
        }
    }
}

/// Two numbers, of which the second has gaps, and a category of three levels.
fn mixed(rows: usize, unit: f64) -> TrainingData {
    let mut rng = Rng::new(rows as u64);
    let mut x = Vec::new();
    let mut y = Vec::new();
    for row in 0..rows {
        let (first, second, level) = (rng.normal(), rng.normal(), rng.below(3));
        x.extend([
            (1e6 + first) * unit,
            if row % 9 == 0 { f64::NAN } else { second },
            level as f64,
        ]);
        y.push(2.0 * first + [0.0, 3.0, -3.0][level] + rng.normal());
    }
    numbers(Samples::from_rows(&x, 3).unwrap().with_category_counts(vec![0, 0, 3]).unwrap(), y)
}

#[test]
fn levels_gaps_and_units_are_handled() {
    let data = mixed(20_000, 1.0);
    let model = LinearModel::fit(&data, &LinearSettings::new()).unwrap();
    assert_close(model.coefficients(0), &[2.0, 0.0, 0.0, 3.0, -3.0], 0.03);
    let alone = threads::with_count(1, || LinearModel::fit(&data, &LinearSettings::new()))
        .unwrap()
        .unwrap();
    assert_eq!(alone.coefficients(0), model.coefficients(0));

    let penalised = |unit| {
        let data = mixed(300, unit);
        predict(
            &LinearModel::fit(&data, &exact().with_l1(0.1).with_l2(0.5)).unwrap(),
            data.samples(),
        )
    };
    assert_close(&penalised(1e-9), &penalised(1.0), 1e-6);
}

#[test]
fn a_row_a_saved_model_and_an_explanation_agree_with_a_batch() {
    let data = mixed(50, 1.0);
    let model = LinearModel::fit(&data, &LinearSettings::new()).unwrap();
    let rows = [1e6, f64::NAN, 2.0, 1e6 + 1.0, 0.5, f64::NAN, 1e6, 0.5, 7.0];
    let samples = Samples::from_rows(&rows, 3).unwrap();
    let batch = predict(&model, &samples);
    let explained = model.explain(&samples).unwrap().to_vec::<f64>().unwrap();
    for (at, row) in rows.chunks(3).enumerate() {
        let mut alone = [0.0];
        model.predict_row(row, &mut alone).unwrap();
        assert_eq!(alone[0], batch[at]);
        assert_close(&[explained[4 * at..][..4].iter().sum()], &alone, 1e-8);
    }
    assert_eq!(explained[1], 0.0);
    let loaded: LinearModel = model.to_state().unwrap().load(&Registry::new()).unwrap();
    assert_eq!(predict(&loaded, &samples), batch);
}

#[test]
fn a_path_finds_the_penalty_that_generalises() {
    let draw = |seed| {
        let mut rng = Rng::new(seed);
        let x: Vec<f64> = (0..80 * 60).map(|_| rng.normal()).collect();
        let y = x.chunks(60).map(|row| 3.0 * row[0] - 2.0 * row[1] + rng.normal()).collect();
        numbers(Samples::from_rows(&x, 60).unwrap(), y)
    };
    let error = |trainer: LinearTrainer| {
        let fresh = draw(3);
        let predicted = predict(&trainer.fit(&draw(1)).unwrap(), fresh.samples());
        predicted.iter().zip(fresh.target().values()).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
            / 80.0
    };
    let chosen = |ratio| {
        LinearTrainer::new(LinearSettings::new().with_l1_ratio(ratio)).with_validation(draw(2))
    };
    let unpenalised = error(LinearTrainer::new(LinearSettings::new()));
    assert!(error(chosen(0.0)) < unpenalised);
    assert!(error(chosen(1.0)) < 1.6 && unpenalised > 2.5);
}

#[test]
fn separable_classes_give_finite_coefficients_and_a_warning() {
    let samples = Samples::from_rows(&[1.0, 2.0, 3.0, 4.0], 1).unwrap();
    let data = TrainingData::new(samples, Target::classes(&[0, 0, 1, 1], 2).unwrap()).unwrap();
    let model = LinearModel::fit(&data, &LinearSettings::new()).unwrap();
    assert!(model.warnings()[0].contains("separate the classes"));
    assert_close(&predict(&model, data.samples()), &[1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 1.0], 1e-4);
}

#[test]
fn constants_are_fitted_exactly() {
    let data =
        numbers(Samples::from_rows(&[0.1, 1.0, 0.1, 2.0, 0.1, 4.0], 2).unwrap(), vec![0.3; 3]);
    let model =
        LinearTrainer::new(LinearSettings::new()).with_validation(data.clone()).fit(&data).unwrap();
    assert_close(model.coefficients(0), &[0.0, 0.0], 1e-15);
    assert_close(model.intercepts(), &[0.3], 1e-15);
}

#[test]
fn a_solver_that_is_out_of_time_keeps_its_first_step_and_its_first_penalty() {
    let samples = Samples::from_rows(&Vec::from_iter((0..40).map(f64::from)), 1).unwrap();
    let classes = Vec::from_iter((0..40).map(|row| u32::from(row + row % 5 > 20)));
    let data = TrainingData::new(samples.clone(), Target::classes(&classes, 2).unwrap()).unwrap();
    let late = |trainer| with_time_limit(trainer, TimeLimit::start(Some(0.0))).fit(&data).unwrap();
    for settings in [exact().with_l2(1e-3), exact().with_l1(1e-3)] {
        let stopped = late(LinearTrainer::new(settings.clone()));
        let one_step = LinearModel::fit(&data, &settings.with_max_iterations(1)).unwrap();
        assert_eq!(predict(&stopped, &samples), predict(&one_step, &samples));
        assert!(stopped.warnings()[0].contains("time_budget"));
    }
    let path = LinearTrainer::new(exact()).with_validation(data.clone());
    assert!(late(path.clone()).settings().l2() > path.fit(&data).unwrap().settings().l2());
}

#[test]
fn bad_input_names_its_row() {
    let refusal = |x: [f64; 2], y: [f64; 2], objective| {
        let data = numbers(Samples::from_rows(&x, 1).unwrap(), y.into());
        let error =
            LinearModel::fit(&data, &LinearSettings::new().with_objective(objective)).unwrap_err();
        (error.row(), error.message().to_owned())
    };
    let (row, message) = refusal([1.0, f64::INFINITY], [1.0, 2.0], LinearObjective::Squared);
    assert!(row == Some(2) && message.contains("feature 0 is inf"), "{message}");
    let (row, message) = refusal([1.0, 2.0], [1.0, 0.0], LinearObjective::Gamma);
    assert!(row == Some(2) && message.contains("above 0"), "{message}");
    assert!(
        refusal([1.0, 2.0], [0.0, 0.0], LinearObjective::Poisson).1.contains("every target is 0")
    );

    let model = LinearModel::fit(
        &numbers(Samples::from_rows(&[1.0, 2.0], 1).unwrap(), vec![1.0, 3.0]),
        &exact(),
    )
    .unwrap();
    assert_eq!(
        model.predict(&Samples::from_rows(&[1.0, f64::INFINITY], 1).unwrap()).unwrap_err().row(),
        Some(2)
    );
}
