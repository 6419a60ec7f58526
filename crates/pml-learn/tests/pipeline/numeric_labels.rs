//! Whole numbers that are labels become categories, and quantities stay numbers.

use crate::{noise, table, trainer, values};
use pml::frame::Role;
use pml::{Dataset, Pipeline};

const SHOPS: usize = 600;
const BRIEF: &str = r#""rounds": 40, "learning_rate": 0.2"#;

/// `shop` has an effect of its own for each value, `age` a smooth one, and `lot` none.
fn sales(first: usize, spell: impl Fn(usize) -> String) -> Dataset {
    table("shop,age,lot,y", 6000, |at| {
        let row = first + at;
        let [shop, age, lot] = [0, 1, 2].map(|column| (noise(row, column) * SHOPS as f64) as usize);
        let y = 4.0 * noise(shop, 3) + age as f64 / 200.0 + noise(row, 4);
        format!("{},{age},{lot},{y}", spell(shop))
    })
}

fn roles(pipeline: &Pipeline) -> Vec<Role> {
    pipeline.preprocessor().schema().iter().map(|field| field.role()).collect()
}

#[test]
fn only_labels_become_categories_and_that_lowers_the_error() {
    let data = sales(0, |shop| shop.to_string());
    let chosen = trainer(BRIEF).fit(&data).unwrap();
    assert_eq!(roles(&chosen), [Role::Category, Role::Number, Role::Number]);
    assert!(chosen.summary().choices().iter().any(|line| line.contains("as labels do")));

    let kept = trainer(&format!(r#"{BRIEF}, "role": {{"shop": "number"}}"#)).fit(&data).unwrap();
    assert_eq!(roles(&kept), [Role::Number; 3]);
    let new_rows = sales(6000, |shop| shop.to_string());
    let error = |pipeline: &Pipeline| {
        pipeline.evaluate(&new_rows).unwrap().score(pml::model::metrics::Metric::Rmse).unwrap()
    };
    assert!(error(&chosen) < 0.7 * error(&kept));
}

#[test]
fn labels_that_were_saved_as_floats_give_the_same_predictions() {
    let data = sales(0, |shop| shop.to_string());
    let expected = values(&trainer(BRIEF).fit(&data).unwrap(), &data);
    let floats = || sales(0, |shop| format!("{shop}.0"));
    assert_eq!(values(&trainer(BRIEF).fit_owned(floats()).unwrap(), &data), expected);
    assert_eq!(values(&trainer(BRIEF).fit_owned(data).unwrap(), &floats()), expected);
}

#[test]
fn settings_that_need_quantities_keep_them() {
    let data = sales(0, |shop| shop.to_string());
    for setting in [
        r#""preset": "plain""#,
        r#""monotone": {"shop": "increasing"}"#,
        r#""valid_by_time": "age""#,
    ] {
        let pipeline = trainer(&format!(r#""rounds": 1, {setting}"#)).fit(&data).unwrap();
        assert_eq!(roles(&pipeline), [Role::Number; 3], "{setting}");
    }
}
