//! A random hold-out flatters a forecast when the target trends along a date.

use crate::{noise, table, trainer};
use pml::Dataset;

/// Dates that rise with `row`.
fn date(row: usize) -> String {
    format!("{}-{:02}-{:02}", 2020 + row / 336, 1 + row / 28 % 12, 1 + row % 28)
}

fn daily(rows: usize, target: impl Fn(usize) -> f64) -> Dataset {
    table("day,x,y", rows, |row| format!("{},{},{}", date(row), noise(row, 0), target(row)))
}

fn warnings(settings: &str, data: &Dataset) -> Vec<String> {
    trainer(settings).fit(data).unwrap().summary().warnings().to_vec()
}

#[test]
fn a_trend_names_valid_by_time_and_is_no_leak() {
    let steep = daily(400, |row| row as f64 + noise(row, 1));
    let noisy = daily(400, |row| row as f64 + 120.0 * noise(row, 1));
    let classes = daily(400, |row| f64::from(row as f64 + 100.0 * noise(row, 1) > 250.0));
    let models = [
        r#""rounds": 2"#,
        #[cfg(feature = "nn")]
        r#""model": "mlp", "epochs": 1"#,
    ];
    for data in [&steep, &noisy, &classes] {
        for model in models {
            let found = warnings(model, data);
            let is_trend =
                |text: &String| text.contains("\"day\"") && text.contains("valid_by_time");
            assert_eq!(found.iter().filter(|text| is_trend(text)).count(), 1, "{found:?}");
            assert!(!found.iter().any(|text| text.contains("gives the target away")), "{found:?}");
        }
    }
}

#[test]
fn a_hold_out_of_the_users_choice_draws_no_warning_about_the_date() {
    let data = daily(400, |row| row as f64 + noise(row, 1));
    let by_time = trainer(r#""rounds": 2, "valid_by_time": "day""#).fit(&data);
    let given =
        trainer(r#""rounds": 2"#).with_validation(data.slice(300..400)).fit(&data.slice(0..300));
    for pipeline in [by_time.unwrap(), given.unwrap()] {
        let found = pipeline.summary().warnings();
        assert!(!found.iter().any(|text| text.contains("\"day\"")), "{found:?}");
    }
}

#[test]
fn a_date_that_tells_little_is_no_trend() {
    for rows in [20, 50, 120, 600] {
        for seed in 1..8 {
            let targets: [&dyn Fn(usize) -> f64; 4] = [
                &|row| noise(row, seed) + 0.3 * row as f64 / rows as f64,
                &|row| noise(row, seed).powi(-2),
                &|row| f64::from(noise(row, seed) < 0.5),
                &|row| f64::from(row < 3),
            ];
            for target in targets {
                let found = warnings(r#""preset": "plain", "rounds": 1"#, &daily(rows, target));
                assert!(!found.iter().any(|text| text.contains("trends")), "{rows}, {seed}");
            }
        }
    }
}

#[test]
fn a_date_that_only_one_class_has_is_a_leak() {
    let data = table("cancelled,x,y", 400, |row| match noise(row, 1) < 0.4 {
        true => format!("{},{},1", date(row), noise(row, 0)),
        false => format!(",{},0", noise(row, 0)),
    });
    let found = warnings(r#""rounds": 2"#, &data);
    assert!(found.len() == 1 && found[0].contains("gives the target away"), "{found:?}");
}
