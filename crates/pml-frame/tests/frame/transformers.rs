//! Each transformer, against scikit-learn where it has a twin.

use crate::{assert_mentions, feature, fit, read, reload, rows_of};
use pml_frame::transform::*;
use pml_frame::{
    Classes, Column, ColumnType, DataFrame, Dataset, FitOptions, Preprocessor, Result, Value,
};
use pml_model::{DynStateful, StateReader, StateWriter, Stateful};
use pml_tensor::Rng;
use serde_json::Value as Json;

fn dataset(columns: Vec<Column>) -> Dataset {
    DataFrame::new(columns).unwrap().into()
}

fn from_json(table: &Json) -> Dataset {
    let rows = 0..table["target"].as_array().unwrap().len();
    let row = |row: usize| {
        table
            .as_object()
            .unwrap()
            .iter()
            .map(|(k, v)| (k.clone(), v[row].clone()))
            .collect::<Json>()
    };
    DataFrame::from_rows(rows.map(row)).unwrap().into()
}

#[track_caller]
fn matches_sklearn(case: &str, column: &str, transformer: impl Transformer + 'static) {
    let fixture: Json = serde_json::from_str(include_str!("../fixtures/sklearn.json")).unwrap();
    let train = from_json(&fixture["train"]);
    let test = from_json(&fixture["test"]);
    let target = match case {
        "class" => Classes::fit(&train, case).unwrap().encode(&train, case),
        _ => train.regression_target("target"),
    };
    let options = FitOptions::new().with_transformer(column, transformer);
    let fitted = Preprocessor::fit(&train, &[column], &target.unwrap(), &options).unwrap();
    let found = rows_of(reload(fitted.preprocessor()).transform(&test).unwrap().samples());
    let expected: Vec<Vec<Option<f64>>> =
        serde_json::from_value(fixture["expected"][case].clone()).unwrap();
    let close = |(a, b): (&Option<f64>, &Option<f64>)| {
        a.zip(*b).map_or(a == b, |(a, b)| (a - b).abs() < 1e-6 * (1.0 + b.abs()))
    };
    let same_shape = found.iter().map(Vec::len).eq(expected.iter().map(Vec::len));
    assert!(
        same_shape && found.concat().iter().zip(&expected.concat()).all(close),
        "{case}: {found:?} {expected:?}"
    );
}

#[test]
fn transformers_agree_with_scikit_learn_after_a_reload() {
    matches_sklearn("standard", "number", StandardScaler::new());
    matches_sklearn("min_max", "number", MinMaxScaler::new());
    matches_sklearn("robust", "number", RobustScaler::new());
    matches_sklearn("quantile", "number", QuantileScaler::new().with_quantiles(9));
    matches_sklearn("mean", "number", Imputer::mean().with_indicator(true));
    matches_sklearn("median", "number", Imputer::median());
    matches_sklearn("most_frequent", "number", Imputer::most_frequent());
    matches_sklearn("one_hot", "level", OneHotEncoder::new());
    matches_sklearn("ordinal", "level", OrdinalEncoder::new());
    matches_sklearn("target", "level", TargetEncoder::out_of_fold(5));
    matches_sklearn("class", "level", TargetEncoder::ordered());
    matches_sklearn("tf_idf", "text", TfIdf::new());
}

fn on_x(transformer: impl Transformer + 'static) -> FitOptions {
    FitOptions::new().with_transformer("x", transformer)
}

#[test]
fn a_constant_column_scales_to_zero_and_a_tiny_or_huge_one_to_unit_variance() {
    let scaled = |value: fn(usize) -> f64| {
        let x = Column::floats("x", (0..5000).map(value).collect::<Vec<_>>());
        feature(
            fit(&dataset(vec![x, Column::integers("y", 0..5000)]), &on_x(StandardScaler::new()))
                .samples(),
            0,
        )
    };
    assert!(scaled(|_| 0.3).iter().all(|&z| z == 0.0));
    assert!(scaled(|row| (row % 2) as f64 * 1e-12).iter().all(|z| z.abs() == 1.0));
    assert!(scaled(|row| (row % 2) as f64 * 1e300).iter().all(|z| z.abs() == 1.0));
    assert!(scaled(|row| (row % 2) as f64 * 30.0 + 1.7e9).iter().all(|z| z.abs() == 1.0));
}

#[test]
fn an_empty_column_is_kept_and_filled_with_a_warning() {
    let fitted = fit(&read("x,y\n,1\n,2\n"), &on_x(Imputer::mean()));
    assert_eq!(feature(fitted.samples(), 0), [0.0, 0.0]);
    assert_mentions(&fitted.warnings()[0], &["\"x\"", "filled with 0"]);
}

#[test]
fn unknown_missing_and_every_level_stay_apart() {
    let options = on_x(OneHotEncoder::new()).with_transformer("x", CountEncoder::new());
    let fitted = fit(&read("x,y\nbronze,1\ngold,2\ngold,2\n,3\n"), &options).into_preprocessor();
    let names: Vec<_> = fitted.features().iter().map(|feature| feature.name()).collect();
    assert_eq!(names, ["x=bronze", "x=gold", "x:missing", "x:count"]);
    let found = reload(&fitted).transform(&read("x,y\ngold,1\ntin,1\n,1\n")).unwrap();
    let expected = [[0.0, 1.0, 0.0, 2.0], [0.0; 4], [0.0, 0.0, 1.0, 1.0]];
    assert_eq!(rows_of(found.samples()), expected.map(|row| row.map(Some)));
}

#[test]
fn one_hot_refuses_a_column_that_is_too_wide() {
    let data = dataset(vec![Column::integers("x", 0..10_001)]);
    let refused = Preprocessor::fit(
        &data,
        &["x"],
        &data.regression_target("x").unwrap(),
        &on_x(OneHotEncoder::new()),
    );
    assert_mentions(refused.unwrap_err(), &["\"x\"", "10001 levels"]);
}

#[test]
fn dates_become_a_number_and_parts() {
    let fitted = fit(&read("x,y\n2024-02-29 18:00,1\n1969-12-31 00:00,1\n"), &FitOptions::new());
    let expected = [
        [19_782.75, 2024.0, 2.0, 29.0, 3.0, 60.0, 18.0],
        [-1.0, 1969.0, 12.0, 31.0, 2.0, 365.0, 0.0],
    ];
    assert_eq!(rows_of(fitted.samples()), expected.map(|row| row.map(Some)));
}

#[test]
fn no_target_reaches_the_encoding_of_its_own_row_or_group() {
    for (encoder, group_size) in [TargetEncoder::ordered(), TargetEncoder::out_of_fold(5)]
        .into_iter()
        .flat_map(|e| [(e.clone(), 1), (e, 5)])
    {
        let mut rng = Rng::new(1);
        let flips: Vec<i64> = (0..60).map(|_| rng.below(2) as i64).collect();
        let encoded = |flipped: Option<usize>| {
            let groups = || (0..60).map(|row| row / group_size);
            let y = groups().map(|group| flips[group] ^ i64::from(Some(group) == flipped));
            let data = dataset(vec![
                Column::integers("x", groups().map(|g| g as i64)),
                Column::integers("y", y),
            ]);
            let data = if group_size > 1 { data.with_groups("x").unwrap() } else { data };
            // The second stage is fixed, and shows that a chain passes the held-out values on.
            feature(
                fit(&data, &on_x(Chain::new(encoder.clone(), Imputer::constant(-1.0)))).samples(),
                0,
            )
        };
        let before = encoded(None);
        let mut others_moved = false;
        for group in 0..60 / group_size {
            let after = encoded(Some(group));
            let own = group * group_size..(group + 1) * group_size;
            assert_eq!(after[own.clone()], before[own]);
            others_moved |= after != before;
        }
        assert!(others_moved);
    }
}

#[test]
fn target_means_follow_the_weights() {
    let data = read("x,y\na,0\na,8\nb,100\n").with_weights(vec![1.0, 3.0, 0.0]).unwrap();
    let fitted = fit(&data, &on_x(TargetEncoder::ordered()));
    assert_eq!(feature(fitted.preprocessor().transform(&data).unwrap().samples(), 0), [6.0; 3]);
}

/// A user's transformer: the length of a text, relative to the longest in training.
#[derive(Debug)]
struct Length(f64);

impl Transformer for Length {
    fn fit(&self, input: &mut FitInput<'_>) -> Result<Box<dyn FittedTransformer>> {
        Ok(Box::new(Self(input.categories()?.levels().map(str::len).max().unwrap_or(1) as f64)))
    }
}

impl FittedTransformer for Length {
    fn reads(&self) -> Reads {
        Reads::Text
    }

    fn outputs(&self, column: &str) -> Vec<Output> {
        vec![Output::number(format!("{column}:length"))]
    }

    fn transform(&self, cell: Value<'_>, out: &mut [f64]) -> Outcome {
        out[0] = cell.text().map_or(f64::NAN, |text| text.len() as f64 / self.0);
        Outcome::Known
    }
}

impl Stateful for Length {
    const KIND: &'static str = "test.length";

    fn save_state(&self, state: &mut StateWriter) -> Result<()> {
        state.setting("longest", &self.0)
    }

    fn load_state(state: &StateReader<'_>) -> Result<Self> {
        state.setting("longest").map(Self)
    }
}

#[test]
fn a_users_transformer_fits_saves_and_loads() {
    let data = read("x,y\nab,1\nabcd,2\n");
    let state = fit(&data, &on_x(Length(0.0))).preprocessor().to_state().unwrap();
    assert_mentions(
        state.load::<Preprocessor>(&pml_model::Registry::new()).unwrap_err(),
        &["test.length", "Registry"],
    );
    let known =
        pml_model::Registry::new().with::<dyn FittedTransformer, Length>(|length| Box::new(length));
    let loaded: Preprocessor = state.load(&known).unwrap();
    assert_eq!(loaded.schema()[0].column_type(), ColumnType::Text);
    assert_eq!(feature(loaded.transform(&data).unwrap().samples(), 0), [0.5, 1.0]);
}
