//! Clear errors, the right exit code, and no model folder.

use crate::support::*;

#[test]
fn bad_data_ends_with_1_and_bad_usage_with_2() {
    let desk = Desk::new();
    desk.write("empty.csv", "");
    desk.write("header.csv", "x,y\n");
    desk.write("one.csv", "x,y\n1,a\n2,a\n3,a\n");
    desk.write("alone.csv", "y\na\nb\n");
    desk.write("ragged.csv", "x,y\n1,2\n3,4\n5,6,7\n8,9\n");
    desk.write("typo.json", r#"{"lerning_rate": 0.1}"#);
    desk.write("wrong.json", r#"{"rounds": "many"}"#);
    desk.table("dirty.csv", "x,y", 60, |row| {
        if row == 7 { "7,ask".into() } else { format!("{row},{row}.5") }
    });
    let species = "penguins.csv --target species";
    let mass = "penguins.csv --target body_mass_g --drop-missing-target";
    let cases = [
        ("nowhere.csv --target y".into(), 1, "nowhere.csv"),
        ("empty.csv --target y".into(), 1, "empty"),
        ("header.csv --target y".into(), 1, "no rows"),
        ("one.csv --target y".into(), 1, "at least two classes"),
        ("alone.csv --target y".into(), 1, "no column is left"),
        ("ragged.csv --target y".into(), 1, "line 4"),
        ("dirty.csv --target y".into(), 1, "cells such as \"ask\""),
        ("penguins.csv --target speceis".into(), 1, "did you mean \"species\"?"),
        (format!("{species} --drop yaer"), 1, "did you mean \"year\"?"),
        (format!("{species} --learning-rate 0"), 2, "learning_rate is 0, but must be above 0"),
        (format!("{species} --l2 -1"), 2, "l2 is -1"),
        (format!("{species} --bins 300"), 2, "from 2 to 255"),
        (format!("{species} --rounds many"), 2, "whole number"),
        (format!("{species} --preset fast"), 2, "the choices are auto, plain, best"),
        (format!("{species} --threads 0"), 2, "threads is 0"),
        (format!("{species} --params typo.json"), 2, "did you mean \"learning_rate\"?"),
        (format!("{species} --params wrong.json"), 2, "rounds cannot be \"many\""),
        (format!("{species} --preset plain --patience 5"), 2, "no effect without validation rows"),
        (format!("{species} --threshold 0.3"), 2, "need a target of two classes"),
        (format!("{species} --metric rmse"), 2, "rmse is for regression"),
        (format!("{species} --valid penguins.csv --valid-by-time year"), 2, "only one of"),
        (
            format!("{mass} --monotone island=increasing"),
            2,
            "column \"island\": it cannot be monotone: its role is category",
        ),
        (format!("{mass} --monotone yaer=increasing"), 2, "did you mean \"year\"?"),
        (format!("{mass} --quantile 0.9"), 2, "unless objective is quantile"),
        (format!("{species} --weight body_mass_g"), 1, "row 4, column \"body_mass_g\""),
    ];
    for (words, code, expected) in cases {
        desk.fails(&format!("train {words} --out model"), code, expected);
        assert!(!desk.path("model").exists());
    }
}

#[test]
fn a_missing_target_is_counted_and_can_be_dropped() {
    let desk = Desk::new();
    desk.table("whole.csv", "x,price", 80, |row| format!("{row},{}", 200_000 + row));
    desk.write("gaps.csv", "x,price\n1,210000\n2,\n3,198000\n4,\n");
    for words in ["gaps.csv", "whole.csv --valid gaps.csv"] {
        let train = format!("train {words} --target price --task regression --out model");
        desk.fails(
            &train,
            1,
            "gaps.csv, row 2, column \"price\": the target is missing in 2 of 4 rows",
        );
        desk.fails(&train, 1, "drop_missing_target");
        desk.run(&format!("{train} --drop-missing-target"));
    }
    desk.fails("eval model gaps.csv", 1, "missing in 2 of 4 rows");
    assert_eq!(desk.json("eval model gaps.csv --drop-missing-target")["rows"], 2);
}

#[test]
fn a_target_outside_the_objectives_range_is_placed_in_its_file() {
    let desk = Desk::new();
    desk.table("counts.csv", "x,y", 300, |row| {
        format!("{row},{}", if row == 250 { -3 } else { 2 })
    });
    desk.fails(
        "train counts.csv --target y --objective poisson --out model",
        1,
        "counts.csv, row 251, column \"y\": the poisson",
    );
}

#[test]
fn an_id_that_repeats_is_no_target_unless_the_task_says_so() {
    let desk = Desk::new();
    let write = |classes: usize, rows: usize| {
        desk.table("t.csv", "x,id", rows, |row| format!("{},u{}", noise(row, 0), row % classes));
    };
    let train = "train t.csv --target id --preset plain --rounds 1 --out model";
    write(300, 900);
    desk.fails(train, 1, "300 different values in 900 rows, like an id");
    desk.run(&format!("{train} --task classification"));
    // Many classes with ten rows each, or a few dozen with three, are classes.
    for (classes, rows) in [(150, 1500), (30, 90)] {
        write(classes, rows);
        desk.run(train);
    }
}

#[test]
fn a_folder_of_other_files_is_not_overwritten() {
    let desk = Desk::new();
    std::fs::create_dir(desk.path("thesis")).unwrap();
    desk.write("thesis/chapter.txt", "years of work");
    desk.fails(
        "train penguins.csv --target species --out thesis",
        1,
        "neither empty nor a PML model",
    );
    assert_eq!(desk.read("thesis/chapter.txt"), "years of work");
    desk.fails("predict thesis penguins.csv", 1, "config.json");
}
