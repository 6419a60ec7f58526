//! An error names the row of the user's file, whichever part of the table met it.

use crate::support::*;

/// A table of 200 rows in which the first `unlabelled` lack a target, and row 180 ends in `bad`.
fn write_table(desk: &Desk, name: &str, unlabelled: usize, bad: &str) {
    desk.table(name, "x,w,y", 200, |row| match row + 1 {
        180 => format!("0.5,{bad}"),
        number if number <= unlabelled => format!("{},1,", noise(row, 0)),
        _ => format!("{},1,{}", noise(row, 0), 1.0 + noise(row, 1)),
    });
}

#[test]
fn rows_without_a_target_still_count() {
    let desk = Desk::new();
    write_table(&desk, "good.csv", 20, "1,1");
    write_table(&desk, "weight.csv", 20, "-1,1");
    write_table(&desk, "count.csv", 20, "1,-1");
    let flags = "--target y --drop-missing-target --weight w";
    let train = format!("{flags} --objective poisson --rounds 2 --out model");
    for (file, column) in [("weight.csv", "w"), ("count.csv", "y")] {
        let place = format!("{file}, row 180, column \"{column}\"");
        for tables in [file, &format!("good.csv {file}"), &format!("good.csv --valid {file}")] {
            desk.fails(&format!("train {tables} {train}"), 1, &place);
        }
    }
    desk.run(&format!("train good.csv {train}"));
    desk.fails(&format!("eval model weight.csv {flags}"), 1, "weight.csv, row 180");
}

#[test]
fn folds_name_the_row_of_the_file() {
    let desk = Desk::new();
    write_table(&desk, "count.csv", 20, "1,-1");
    for preset in ["plain", "auto"] {
        let flags = format!("--objective poisson --cv 5 --preset {preset} --rounds 2");
        let words = format!("train count.csv --target y --drop-missing-target {flags} --out model");
        desk.fails(&words, 1, "count.csv, row 180, column \"y\"");
    }
}

#[test]
fn the_trial_for_outliers_names_the_row_of_the_file() {
    let desk = Desk::new();
    write_table(&desk, "huge.csv", 0, "1,2e100");
    for seed in 0..5 {
        let words = format!("train huge.csv --target y --seed {seed} --out model");
        desk.fails(&words, 1, "huge.csv, row 180, column \"y\"");
    }
}
