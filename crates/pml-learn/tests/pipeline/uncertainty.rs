//! Intervals, sets, quantiles and calibration.

use crate::{noise, table, trainer};
use pml::{Dataset, EvalOptions, Pipeline};
use std::collections::BTreeMap;

/// The noise is ten times as wide in the town `loud`.
fn prices(rows: usize, first: usize) -> Dataset {
    table("x,town,y", rows, |row| {
        let row = row + first;
        let (town, spread) = if noise(row, 1) < 0.3 { ("loud", 20.0) } else { ("calm", 2.0) };
        let x = noise(row, 0);
        format!("{x},{town},{}", 50.0 + 30.0 * x + spread * (noise(row, 2) - 0.5))
    })
}

/// About one row in eight is of the class `a`.
fn rare(rows: usize, first: usize) -> Dataset {
    table("x,y", rows, |row| {
        let x = noise(row + first, 0);
        format!("{x},{}", if noise(row + first, 1) < x.powi(3) / 2.0 { "a" } else { "b" })
    })
}

fn figure(pipeline: &Pipeline, data: &Dataset, name: &str) -> f64 {
    pipeline.evaluate_with(data, &EvalOptions::new()).unwrap().figure(name).unwrap()
}

#[test]
fn intervals_cover_their_share_and_are_wider_where_the_noise_is() {
    let test = prices(4000, 10_000);
    let given = trainer(r#""preset": "plain""#).with_validation(prices(1500, 5000));
    for trainer in [trainer(r#""rounds": 150"#), given] {
        let trained = trainer.fit(&prices(2000, 0)).unwrap();
        let pipeline =
            Pipeline::from_bytes(&trained.to_bytes().unwrap()).unwrap().with_interval(0.9).unwrap();
        assert_eq!(pipeline.fingerprint().unwrap(), trained.fingerprint().unwrap());
        let report = pipeline.evaluate_with(&test, &EvalOptions::new().with_by("town")).unwrap();
        assert!((0.87..0.93).contains(&report.figure("coverage").unwrap()), "{report:?}");
        let of = |segment: usize, name| {
            report.segments()[segment].figures.iter().find(|own| own.name == name).unwrap().value
        };
        assert!(of(0, "coverage") > 0.84 && of(1, "coverage") > 0.84, "{report:?}");
        assert!(of(1, "width") > 4.0 * of(0, "width"), "{report:?}");
    }
}

#[test]
fn quantiles_never_cross_and_single_rows_match_tables() {
    let data = prices(600, 0);
    let trainer = trainer(r#""rounds": 40"#).with_quantiles([0.9, 0.48, 0.5, 0.52, 0.1]);
    let pipeline = trainer.fit(&data).unwrap().with_interval(0.8).unwrap();
    assert_eq!(pipeline.quantiles(), [0.1, 0.48, 0.5, 0.52, 0.9]);
    let (x, town) = (data.column("x").unwrap(), data.column("town").unwrap());
    let rows: Vec<_> = x
        .values()
        .zip(town.values())
        .map(|(x, town)| BTreeMap::from([("x", x), ("town", town)]))
        .collect();
    let whole = pipeline.predict(&data).unwrap();
    let mut scorer = pipeline.scorer();
    let many = scorer.predict_all(&rows).unwrap();
    let few = scorer.predict_all(&rows[..3]).unwrap();
    for (at, expected) in whole.iter().enumerate() {
        assert!(expected.quantiles().is_sorted());
        assert_eq!(expected.value().number(), Some(expected.quantiles()[2]));
        for found in
            [scorer.predict(&rows[at]).ok(), many.get(at), few.get(at)].into_iter().flatten()
        {
            assert_eq!(
                (found.quantiles(), found.bounds()),
                (expected.quantiles(), expected.bounds())
            );
        }
    }
    let names = ["prediction", "q_0.1", "q_0.48", "q_0.5", "q_0.52", "q_0.9", "lower", "upper"];
    assert_eq!(whole.to_frame().unwrap().names(), names);
}

#[test]
fn sets_hold_the_true_class_at_their_level_whichever_is_positive() {
    for positive in ["a", "b"] {
        let trained =
            trainer(&format!(r#""rounds": 60, "positive": "{positive}""#)).fit(&rare(2000, 0));
        let pipeline = trained.unwrap().with_interval(0.97).unwrap();
        let test = rare(4000, 10_000);
        assert!((0.95..0.99).contains(&figure(&pipeline, &test, "coverage")));
        assert!((1.05..1.7).contains(&figure(&pipeline, &test, "width")));
    }
}

#[test]
fn calibration_undoes_class_weights_in_predictions_and_explanations() {
    let test = rare(4000, 10_000);
    let weighted = r#""rounds": 60, "positive": "a", "class_weight": "balanced""#;
    let skewed = trainer(weighted).fit(&rare(2000, 0)).unwrap();
    let calibrated =
        trainer(&format!(r#"{weighted}, "calibrate": true"#)).fit(&rare(2000, 0)).unwrap();
    let calibrated = Pipeline::from_bytes(&calibrated.to_bytes().unwrap()).unwrap();
    assert!(figure(&skewed, &test, "calibration_error") > 0.15);
    assert!(figure(&calibrated, &test, "calibration_error") < 0.03);

    let row = test.slice(0..1);
    let probability = calibrated.predict(&row).unwrap().get(0).unwrap().probabilities()[0];
    let alone = BTreeMap::from([("x", row.numbers("x").unwrap()[0])]);
    assert_eq!(calibrated.scorer().predict(&alone).unwrap().probabilities()[0], probability);
    let explained = calibrated.explain(&row).unwrap();
    let log_odds: f64 = explained.columns().iter().map(|own| own.to_numbers().unwrap()[0]).sum();
    assert!((log_odds - (probability / (1.0 - probability)).ln()).abs() < 1e-9);
}
