//! Budgets for trees, and what `auto` does about the cost of serving.

use crate::{noise, table, trainer};
use pml::{Dataset, Pipeline};

/// A smooth target with little noise, on which boosting goes on gaining for long.
fn smooth(classes: usize) -> Dataset {
    table("a,b,c,y", 1500, |row| {
        let [a, b, c] = [0, 1, 2].map(|column| noise(row, column));
        let y = (6.0 * a).sin() + 2.0 * b * c + 0.1 * noise(row, 3);
        match classes {
            0 => format!("{a},{b},{c},{y}"),
            _ => format!("{a},{b},{c},class {}", (2.0 * y + 4.0) as usize % classes),
        }
    })
}

fn trees(pipeline: &Pipeline) -> usize {
    pipeline.forest().unwrap().trees()
}

#[test]
fn max_trees_bounds_the_whole_model_under_every_preset() {
    for classes in [0, 3] {
        let data = smooth(classes);
        for more in ["", r#", "refit": false"#, r#", "preset": "plain""#] {
            for most in [3, 50] {
                let pipeline =
                    trainer(&format!(r#""max_trees": {most}{more}"#)).fit(&data).unwrap();
                assert!((most / 2..=most).contains(&trees(&pipeline)), "{most}{more}");
            }
        }
    }
}

#[test]
fn a_small_budget_is_spent_on_larger_steps() {
    let data = smooth(0);
    let loss = |settings: &str| {
        let pipeline = trainer(settings).fit(&data.slice(0..1000)).unwrap();
        pipeline.evaluate(&data.slice(1000..1500)).unwrap().scores().next().unwrap().1
    };
    assert!(loss(r#""max_trees": 15"#) < 0.7 * loss(r#""rounds": 15"#));
}

#[test]
fn max_trees_counts_an_earlier_models_trees_and_must_allow_a_round() {
    let data = smooth(3);
    let earlier = trainer(r#""preset": "plain", "rounds": 4"#).fit(&data).unwrap();
    let more =
        |most: usize| trainer(&format!(r#""max_trees": {most}"#)).with_start(&earlier).fit(&data);
    assert_eq!(trees(&more(20).unwrap()), 18);
    let error = more(14).unwrap_err().to_string();
    assert!(error.contains("max_trees is 14, but must be at least 15"), "{error}");
}

#[test]
fn min_improvement_stops_boosting_once_its_gains_are_small() {
    let data = smooth(0);
    let fit = |share: f64| {
        let settings = format!(
            r#""preset": "plain", "rounds": 600, "patience": 5, "min_improvement": {share}"#
        );
        trainer(&settings)
            .with_validation(data.slice(1000..1500))
            .fit(&data.slice(0..1000))
            .unwrap()
    };
    assert!(trees(&fit(0.05)) < trees(&fit(0.0)));
    let error = trainer(r#""preset": "plain", "min_improvement": 0.1"#).fit(&data).unwrap_err();
    assert!(error.message().contains("min_improvement has no effect"), "{error}");
}

#[test]
fn a_wide_table_gets_fewer_trials_although_it_has_few_cells() {
    let names: Vec<String> = (0..3400).map(|column| format!("x{column}")).collect();
    let data = table(&format!("{},y", names.join(",")), 60, |row| {
        let cells: Vec<String> =
            (0..=3400).map(|column| format!("{:.0}", noise(row, column))).collect();
        cells.join(",")
    });
    let pipeline = trainer("").fit(&data).unwrap();
    assert_eq!(pipeline.summary().validation().unwrap().scores().rows(), 12);
}
