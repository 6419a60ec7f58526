//! `pml tune`.

use crate::support::{Desk, assert_has, noise};

const TUNE: &str = "tune t.csv --target y --rounds 20";

/// Only an interaction predicts it, which stumps cannot learn.
fn desk() -> Desk {
    let desk = Desk::new();
    desk.table("t.csv", "a,b,y", 300, |row| {
        let [a, b] = [1, 2].map(|column| noise(row, column));
        format!("{a},{b},{}", 20.0 * (a - 0.5) * (b - 0.5) + 0.1 * noise(row, 3))
    });
    desk.write(
        "space.json",
        r#"{"leaves": [2, 16], "learning_rate": {"min": 0.05, "max": 0.5, "log": true}}"#,
    );
    desk
}

#[test]
fn the_best_settings_are_found_and_give_the_saved_model() {
    let desk = desk();
    let found = desk.json(&format!("{TUNE} --space space.json --trials 14 --out m"));
    let trials = found["trials"].as_array().unwrap();
    assert_eq!((trials.len(), &found["params"]["leaves"]), (14, &16.into()));
    assert!(trials.iter().any(|trial| trial["pruned"] == true));
    desk.run("train t.csv --target y --params m.params.json --out again");
    assert_eq!(desk.model_bytes("m"), desk.model_bytes("again"));
}

#[test]
fn a_broken_search_goes_on_as_it_would_have() {
    let desk = desk();
    desk.run(&format!("{TUNE} --trials 12 --out whole"));
    desk.run(&format!("{TUNE} --trials 5 --out m"));
    desk.write("m.trials.jsonl", desk.read("m.trials.jsonl") + "{\"settings\": {\"l2");
    assert_has(&desk.run(&format!("{TUNE} --trials 12 --out m/")).0, "trial 12 ");
    assert_eq!(desk.read("m.trials.jsonl"), desk.read("whole.trials.jsonl"));

    desk.fails(&format!("{TUNE} --seed 1 --out m"), 2, "remove it to start afresh");
    assert_eq!(desk.read("m.trials.jsonl"), desk.read("whole.trials.jsonl"));
}

#[test]
fn other_models_and_a_budget_work_too() {
    let desk = desk();
    assert!(
        desk.json("tune t.csv --target y --model linear --trials 2 --out m")["params"]["l1_ratio"]
            .is_number()
    );
    assert!(
        desk.json(&format!("{TUNE} --time-budget 0.001 --out quick"))["params"]["time_budget"]
            .is_null()
    );
}

#[test]
fn a_bad_space_is_refused_before_any_trial() {
    let desk = desk();
    for (space, expected) in [
        (r#"{"leafs": [2]}"#, "did you mean \"leaves\""),
        (r#"{"leaves": {"min": 1, "max": 9}}"#, "in the space: leaves"),
        (r#"{"l2": {"min": 0, "max": 9, "log": true}}"#, "a rising range"),
        (r#"{"bins": [9, 99]}"#, "bins cannot vary"),
        (r#"{"rounds": [9, 99]}"#, "cannot be given as well"),
        ("{}", "no setting left"),
    ] {
        desk.write("space.json", space);
        desk.fails(&format!("{TUNE} --space space.json --out m"), 2, expected);
    }
    desk.fails(&format!("{TUNE} --trials 0 --out m"), 2, "1 or more");
    assert!(!desk.path("m.trials.jsonl").exists());
}
