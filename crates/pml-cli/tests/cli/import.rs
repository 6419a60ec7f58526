//! Models whose files leave something open. `make_raw_rows.py` recorded each library's answers.

use crate::support::*;
use std::path::Path;

/// A desk with the model file `name`, and its rows and answers in `rows.csv`.
fn desk_with(name: &str) -> Desk {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../pml-gbdt/tests/fixtures/raw-rows");
    let desk = Desk::new();
    desk.write(name, std::fs::read(folder.join(name)).unwrap());
    desk.write("rows.csv", std::fs::read(folder.join(format!("{name}.csv"))).unwrap());
    desk
}

/// The largest difference between the column `found` of what `words` prints and a recorded one.
fn difference(desk: &Desk, words: &str, found: &str, recorded: &str) -> f64 {
    let found = desk.numbers(words, found);
    let recorded = column_of(&desk.read("rows.csv"), recorded);
    assert_eq!(found.len(), recorded.len());
    let pairs = found.iter().zip(recorded);
    pairs.map(|(found, cell)| (found - cell.parse::<f64>().unwrap()).abs()).fold(0.0, f64::max)
}

fn scoring_error(desk: &Desk) -> f64 {
    difference(desk, "predict model rows.csv", "prediction", "expected")
}

/// Imports with `words`, checks the scores, and gives the import's summary and warnings.
#[track_caller]
fn import_exactly(desk: &Desk, words: &str) -> (String, String) {
    let printed = desk.run(&format!("import {words} --out model"));
    assert!(scoring_error(desk) < 1e-5, "{words}: off by {}", scoring_error(desk));
    printed
}

#[test]
fn levels_that_may_belong_to_either_column_are_refused_until_they_are_given() {
    let desk = desk_with("declared.txt");
    desk.fails("import declared.txt --out model", 1, r#"belong to "shop" or to "size""#);
    desk.write("levels.json", r#"{"size": [10, 20, 30]}"#);
    let (_, warnings) = import_exactly(&desk, "declared.txt --levels levels.json");
    assert_has(&warnings, r#"no levels for the categorical feature "shop""#);
}

#[test]
fn levels_given_for_one_column_leave_the_others_theirs() {
    let desk = desk_with("ordered.txt");
    desk.write("levels.json", r#"{"city": ["Bern", "Graz", "Köln", "Linz"]}"#);
    for words in ["ordered.txt", "ordered.txt --levels levels.json"] {
        let (summary, warnings) = import_exactly(&desk, words);
        assert_has(&summary, r#"size has the levels "10", "20", "30""#);
        assert_eq!(warnings, "");
    }
}

#[test]
fn unsigned_levels_and_levels_outside_ascii_are_read() {
    for name in ["unsigned.ubj", "accents.json", "accents.ubj"] {
        assert_eq!(import_exactly(&desk_with(name), name).1, "");
    }
}

#[test]
fn empty_cells_take_an_empty_level() {
    for name in ["empty-level.txt", "empty-level.json"] {
        assert_has(&import_exactly(&desk_with(name), name).1, r#""c" has the level """#);
    }
}

#[test]
fn levels_that_differ_only_in_spaces_are_refused_until_one_is_renamed() {
    let desk = desk_with("padded-level.txt");
    desk.fails("import padded-level.txt --out model", 1, r#"the level "a " repeats "a""#);
    desk.write("levels.json", r#"{"c": ["a", "a2", "b"]}"#);
    desk.write("rows.csv", desk.read("rows.csv").replace("a ,", "a2,"));
    import_exactly(&desk, "padded-level.txt --levels levels.json");
}

#[test]
fn an_old_xgboost_forest_keeps_every_tree_of_its_rounds() {
    assert_eq!(import_exactly(&desk_with("forest-1.5.json"), "forest-1.5.json").1, "");
    let (_, warnings) = import_exactly(&desk_with("stopped-1.5.json"), "stopped-1.5.json");
    assert_has(&warnings, "cut after its best round, 1");
}

#[test]
fn an_old_xgboost_classifier_brings_its_labels_and_its_missing_value() {
    let desk = desk_with("classifier-1.5.json");
    assert_has(&desk.run("import classifier-1.5.json --out model").0, "-999 counts as missing");
    assert!(difference(&desk, "predict model rows.csv", "p_stay", "expected") < 1e-5);
    let labels = column_of(&desk.read("rows.csv"), "label");
    assert_eq!(desk.column("predict model rows.csv", "prediction"), labels);
}

#[test]
fn a_value_can_be_declared_missing() {
    let desk = desk_with("sentinel.json");
    desk.run("import sentinel.json --out model");
    assert!(scoring_error(&desk) > 0.1);
    assert_eq!(import_exactly(&desk, "sentinel.json --missing -999.9").1, "");
}

#[test]
fn a_model_of_a_sparse_matrix_is_warned_of_until_zero_is_missing() {
    let desk = desk_with("sparse.json");
    assert_has(&desk.run("import sparse.json --out model").1, "set the option missing to 0");
    assert_eq!(import_exactly(&desk, "sparse.json --missing 0").1, "");
    assert!(difference(&desk, "explain model rows.csv", "f0", "part_of_f0") < 1e-5);
}
