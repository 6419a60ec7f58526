//! Cells that are spelt otherwise than in training, or mean something else.

use crate::{assert_mentions, comparable, fit, read, read_with, reload, row_of};
use pml_frame::{FitOptions, ImportedColumn, Preprocessor, ReadOptions, RowScratch, Tolerated};
use serde_json::json;

/// Fitted on 100 rows of one column, `x`, then saved and loaded.
fn trained_with(options: &FitOptions, cell: impl Fn(usize) -> String) -> Preprocessor {
    let rows: String = (0..100).map(|row| format!("{},{row}\n", cell(row))).collect();
    reload(fit(&read(format!("x,y\n{rows}")), options).preprocessor())
}

fn trained(cell: impl Fn(usize) -> String) -> Preprocessor {
    trained_with(&FitOptions::new(), cell)
}

type Scored = (Vec<Option<f64>>, Vec<Tolerated>);

/// The features of one `cell`, and what was tolerated.
#[track_caller]
fn score_file(
    model: &Preprocessor,
    cell: &str,
    options: &ReadOptions,
) -> pml_frame::Result<Scored> {
    let scored = model.transform(&read_with(format!("x,other\n{cell},1\n"), options)?)?;
    Ok((row_of(scored.samples(), 0), scored.tolerated().into()))
}

/// The same, where a file read with the model's types, one read without, and a single row must agree.
#[track_caller]
fn score(model: &Preprocessor, cell: &str) -> Scored {
    let scored = score_file(model, cell, &model.read_options(&ReadOptions::new())).unwrap();
    assert_eq!(score_file(model, cell, &ReadOptions::new()).unwrap().0, scored.0, "{cell}");
    let mut scratch = RowScratch::new();
    let features = comparable(
        model.transform_row(&json!({ "x": cell }), &mut scratch).unwrap().iter().copied(),
    );
    assert_eq!((features, scratch.tolerated(model)), scored, "{cell}");
    scored
}

#[track_caller]
fn assert_strict_refuses(model: &Preprocessor, cell: &str, why: &str) {
    let strict = model.clone().with_strict(true);
    let error = score_file(&strict, cell, &strict.read_options(&ReadOptions::new())).unwrap_err();
    assert_mentions(error, &["row 1", "column \"x\"", why]);
    let mut scratch = RowScratch::new();
    assert_mentions(strict.transform_row(&json!({ "x": cell }), &mut scratch).unwrap_err(), &[why]);
}

#[test]
fn every_spelling_of_a_boolean_matches_a_column_of_two_values() {
    let spellings = [
        ["f", "t"],
        ["n", "y"],
        ["no", "yes"],
        ["off", "on"],
        ["0", "1"],
        ["False", "True"],
        ["NO", "Yes"],
    ];
    for learnt in spellings {
        let model = trained(|row| learnt[row % 2].into());
        let expected = learnt.map(|cell| score(&model, cell));
        assert!(expected[0].0 != expected[1].0 && expected[0].1.is_empty());
        for given in spellings {
            assert_eq!(given.map(|cell| score(&model, cell)), expected, "{learnt:?} as {given:?}");
        }
        let mut scratch = RowScratch::new();
        let real = model.transform_row(&json!({"x": false}), &mut scratch).unwrap();
        assert_eq!(comparable(real.iter().copied()), expected[0].0);
    }
}

#[test]
fn other_columns_do_not_take_booleans() {
    let compass = trained(|row| ["n", "s", "e", "w"][row % 4].into());
    assert_eq!(score(&compass, "no").1[0].unseen(), 1);
    let counts = trained(|row| row.to_string());
    let error = score_file(&counts, "yes", &counts.read_options(&ReadOptions::new())).unwrap_err();
    assert_mentions(error, &["row 1", "\"yes\" is not a number"]);
}

#[test]
fn an_imported_model_takes_booleans_for_numbers() {
    let model =
        Preprocessor::imported(&[ImportedColumn::number("x", pml_frame::Precision::F32)]).unwrap();
    assert_eq!([score(&model, "True").0, score(&model, "False").0], [[Some(1.0)], [Some(0.0)]]);
}

#[test]
fn an_unseen_level_matches_the_only_one_that_differs_in_case() {
    let model = trained(|row| ["Köln", "Pau", "ab", "AB"][row % 4].into());
    assert_eq!(score(&model, "köln"), score(&model, "Köln"));
    assert_eq!(score(&model, "PAU"), score(&model, "Pau"));
    assert_ne!(score(&model, "ab"), score(&model, "AB"));
    assert_mentions(
        &score(&model, "Ab").1[0],
        &["a category that training did not have", "\"Ab\""],
    );
}

#[test]
fn another_currency_is_counted() {
    let model = trained(|row| format!("${row}.50"));
    let clean = (vec![Some(45.0)], Vec::new());
    assert_eq!([score(&model, "$45"), score(&model, "45")], [clean.clone(), clean]);
    let (_, tolerated) = score(&model, "€45");
    assert_eq!(tolerated[0].other_unit(), 1);
    assert_mentions(&tolerated[0], &["another currency", "€45"]);
    assert_strict_refuses(&model, "€45", "another currency");
}

#[test]
fn values_far_outside_the_training_range_are_counted() {
    let shares = trained(|row| format!("{row}%"));
    assert_eq!(score(&shares, "120%").1, []);
    assert_eq!(score(&shares, "45").1[0].out_of_range(), 1);
    assert_strict_refuses(&shares, "45", "far outside");

    let days = trained(|row| format!("2024-{:02}-{:02}", 1 + row % 12, 1 + row % 28));
    assert_eq!(score(&days, "2025-06-01").1, []);
    assert_mentions(&score(&days, "1970-01-01").1[0], &["far outside", "1970-01-01"]);
}

#[test]
fn a_new_record_of_a_long_tail_is_not() {
    let incomes = trained(|row| (1000.0 * 100.0 / (row + 1) as f64).to_string());
    assert_eq!(score(&incomes, "500000").1, []);
}

fn hours(suffix: &'static str) -> impl Fn(usize) -> String {
    move |row| format!("2024-06-{:02}T{:02}:00:00{suffix}", 1 + row % 28, row % 24)
}

#[test]
fn a_time_with_an_offset_where_training_had_none_is_counted() {
    let model = trained(hours(""));
    let (features, tolerated) = score(&model, "2024-06-03T09:00:00+02:00");
    assert_eq!((features, Vec::new()), score(&model, "2024-06-03T09:00:00"));
    assert_eq!(tolerated[0].other_offset(), 1);
    assert_mentions(&tolerated[0], &["UTC offset", "option time_zone"]);
    assert_strict_refuses(&model, "2024-06-03T09:00:00+02:00", "time_zone");
}

#[test]
fn so_is_the_reverse() {
    let model = trained(hours("+02:00"));
    assert_eq!(score(&model, "2024-06-03T09:00:00").1[0].other_offset(), 1);
}

#[test]
fn the_hour_and_weekday_are_those_of_local_time() {
    let local = trained(hours("+02:00"));
    let plain = trained(hours(""));
    let (features, _) = score(&plain, "2024-12-02T00:30:00");
    assert_eq!(score(&local, "2024-12-02T00:30:00+01:00"), (features, Vec::new()));
}

#[test]
fn a_time_zone_settles_it_in_training_or_in_scoring() {
    let berlin = trained_with(&FitOptions::new().with_time_zone("Europe/Berlin"), hours(""));
    for (local, utc) in [
        ("2024-06-03T09:00:00", "2024-06-03T07:00:00Z"),
        ("2024-12-03T09:00:00", "2024-12-03T08:00:00Z"),
    ] {
        let expected = score(&berlin, local);
        assert_eq!((score(&berlin, utc), &expected.1), (expected.clone(), &Vec::new()));

        let options = ReadOptions::new().with_time_zone("Europe/Berlin");
        assert_eq!(score_file(&trained(hours("")), utc, &options).unwrap(), expected);
        let in_utc = trained(hours("Z"));
        assert_eq!(score_file(&in_utc, local, &options).unwrap(), score(&in_utc, utc));
    }
    let unknown = read_with("x\n1\n", &ReadOptions::new().with_time_zone("Berlin"));
    assert_mentions(unknown.unwrap_err(), &["time_zone", "Europe/Berlin"]);
}

#[test]
fn a_strict_model_takes_its_own_training_rows() {
    let file = "x,blank,y\n1,NA,1\n2,NA,2\n3,NA,4\n";
    let model = reload(fit(&read(file), &FitOptions::new().with_strict(true)).preprocessor());
    let data = read_with(file, &model.read_options(&ReadOptions::new())).unwrap();
    assert_eq!(model.transform(&data).unwrap().tolerated(), []);
}
