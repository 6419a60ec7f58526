//! Which scores a model gets, and their values.

use crate::support::*;

const ROWS: usize = 600;

fn price(row: usize) -> f64 {
    1.0 + 10.0 * noise(row, 0) + 4.0 * noise(row, 1)
}

fn prices() -> Desk {
    let desk = Desk::new();
    desk.table("t.csv", "x,y", ROWS, |row| format!("{},{}", noise(row, 0), price(row)));
    desk
}

/// The mean of `loss(truth, prediction)` over the prices.
fn mean_loss(predicted: &[f64], loss: impl Fn(f64, f64) -> f64) -> f64 {
    (0..ROWS).map(|row| loss(price(row), predicted[row])).sum::<f64>() / ROWS as f64
}

fn pinball(truth: f64, predicted: f64) -> f64 {
    (0.9 * (truth - predicted)).max(0.1 * (predicted - truth))
}

#[test]
fn a_quantile_model_is_named_and_scored_as_one() {
    let desk = prices();
    let train = "train t.csv --target y --objective quantile --quantile 0.9 --out model";
    let (summary, warnings) = desk.run(&format!("{train} --valid t.csv --preset plain"));
    assert_eq!(warnings, "");
    for text in [summary, desk.run("inspect model").0, desk.run("eval model t.csv").0] {
        ["quantile 0.9", "pinball_loss", "coverage"]
            .iter()
            .for_each(|word| assert_has(&text, word));
    }

    let predicted = desk.numbers("predict model t.csv", "prediction");
    let scores = desk.json("eval model t.csv");
    assert_figure(&scores["pinball_loss"], mean_loss(&predicted, pinball));
    assert_figure(&scores["coverage"], mean_loss(&predicted, |y, bound| f64::from(y <= bound)));
    assert_figure(&scores["mae"], mean_loss(&predicted, |y, found| (y - found).abs()));

    let mut sorted: Vec<f64> = (0..ROWS).map(price).collect();
    sorted.sort_by(f64::total_cmp);
    let validation = &desk.json("inspect model")["validation"];
    assert_eq!(validation["pinball_loss"], scores["pinball_loss"]);
    let constant = [sorted[ROWS * 9 / 10 - 1]; ROWS];
    assert_figure(&validation["constant_guess"]["pinball_loss"], mean_loss(&constant, pinball));

    let page = desk.run("report model t.csv --out -").0;
    assert_has(&page, "Predicting the 0.9 quantile of");
    assert_has(&page, "About 90% should lie above the dashes");
    assert!(!page.contains("the model is right"));
}

#[test]
fn held_out_rows_and_folds_are_scored_by_the_objective_too() {
    let desk = prices();
    let train = "train t.csv --target y --objective quantile --quantile 0.9 --out model";
    let trained = desk.json(&format!("{train} --rounds 150 --cv 2"));
    for coverage in [&trained["validation"]["coverage"], &trained["cv"]["coverage"]["mean"]] {
        assert!((coverage.as_f64().unwrap() - 0.9).abs() < 0.1, "{coverage}");
    }
}

#[test]
fn every_objective_is_named_and_scored_by_its_loss() {
    type Loss = fn(f64, f64) -> f64;
    let cases: [(&str, &str, Loss); 5] = [
        ("absolute", "mae", |y, p| (y - p).abs()),
        ("huber --huber-delta 1", "huber_loss", |y, p| match (y - p).abs() {
            error @ ..1.0 => error * error / 2.0,
            error => error - 0.5,
        }),
        ("poisson", "poisson_deviance", |y, p| 2.0 * (y * (y / p).ln() - y + p)),
        ("gamma", "gamma_deviance", |y, p| 2.0 * ((p / y).ln() + y / p - 1.0)),
        ("tweedie", "tweedie_deviance", |y, p| 4.0 * (y.sqrt() - p.sqrt()).powi(2) / p.sqrt()),
    ];
    let desk = prices();
    for (objective, metric, loss) in cases {
        desk.run(&format!("train t.csv --target y --preset plain --objective {objective} --out m"));
        assert_has(&desk.run("inspect m").0, objective.split(' ').next().unwrap());
        let predicted = desk.numbers("predict m t.csv", "prediction");
        assert_figure(&desk.json("eval m t.csv")[metric], mean_loss(&predicted, loss));
    }
}

#[test]
fn an_imported_model_keeps_its_objective() {
    let desk = Desk::new();
    let lightgbm = include_str!("../../../pml-gbdt/tests/fixtures/lightgbm-regression.txt");
    desk.write("lightgbm", lightgbm.replace("objective=regression", "objective=quantile"));
    let xgboost = include_str!("../../../pml-gbdt/tests/fixtures/xgboost-regression.json");
    let quantile = r#""reg:quantileerror","quantile_loss_param":{"quantile_alpha":"0.899999976"}"#;
    desk.write("xgboost", xgboost.replace(r#""reg:squarederror""#, quantile));
    for file in ["lightgbm", "xgboost"] {
        desk.run(&format!("import {file} --out model"));
        assert_has(&desk.run("inspect model").0, "quantile 0.9\n");
    }
}

fn is_fraud(row: usize) -> bool {
    noise(row, 1) < noise(row, 0).powi(2) / 2.0
}

/// A model of a rare class, with a threshold below that class's share.
fn trained_on_fraud() -> Desk {
    let desk = Desk::new();
    desk.table("t.csv", "risk,w,y", ROWS, |row| {
        format!("{},{},{}", noise(row, 0), row % 4, is_fraud(row))
    });
    desk.run("train t.csv --valid t.csv --target y --drop w --threshold 0.1 --rounds 30 --out m");
    desk
}

#[test]
fn the_constant_guess_names_the_commonest_class_whatever_the_threshold() {
    let desk = trained_on_fraud();
    let honest = (0..ROWS).filter(|&row| !is_fraud(row)).count() as f64 / ROWS as f64;
    assert!((0.8..0.9).contains(&honest));
    assert_figure(&desk.json("inspect m")["validation"]["constant_guess"]["accuracy"], honest);
    let page = desk.run("report m t.csv --out -").0;
    assert_has(&page, &format!("Constant guess</dt><dd>{honest:.4}<"));
}

#[test]
fn precision_and_recall_are_weighted_and_the_counts_are_not() {
    let desk = trained_on_fraud();
    let predicted = desk.column("predict m t.csv", "prediction");
    let rows = |actual: bool, found: bool| {
        let predicted = &predicted;
        (0..ROWS).filter(move |&row| is_fraud(row) == actual && (predicted[row] == "true") == found)
    };
    let weight = |actual, found| rows(actual, found).map(|row| (row % 4) as f64).sum::<f64>();
    let scores = desk.json("eval m t.csv --weight w");
    let hits = weight(true, true);
    assert_figure(&scores["precision"], hits / (hits + weight(false, true)));
    assert_figure(&scores["recall"], hits / (hits + weight(true, false)));
    assert_eq!(scores["true_positives"], rows(true, true).count());

    let trained = desk.json("train t.csv --valid t.csv --target y --weight w --rounds 30 --out m");
    let saved = &desk.json("inspect m")["validation"]["precision"];
    assert!(saved.is_f64() && *saved == trained["validation"]["precision"]);
    assert_eq!(*saved, desk.json("eval m t.csv --weight w")["precision"]);
}
