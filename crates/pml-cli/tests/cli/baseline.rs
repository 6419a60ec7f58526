//! Models that do not beat a constant guess.

use crate::support::*;

const WARNING: &str = "better than a constant guess";
const SMALL_NETWORK: &str = "--model mlp --hidden 8 --epochs 10 --members 1";

/// A table in which `x` has `signal` times the weight of noise, in a number and in a class.
fn write(desk: &Desk, name: &str, seed: u64, signal: f64) {
    desk.table(name, "x,amount,class", 1000, |row| {
        let x = noise(row, seed);
        let luck = noise(row, seed + 1);
        let amount = signal * (x - 0.5) + luck;
        format!("{x},{},{}", amount + 10.0, amount > 0.8)
    });
}

const TARGETS: [&str; 5] = [
    "--target amount --drop class",
    "--target amount --drop class --objective quantile --quantile 0.95",
    "--target amount --drop class --objective gamma",
    "--target class --drop amount --threshold 0.1",
    "--target class --drop amount --class-weight balanced",
];

#[test]
fn a_model_of_noise_draws_a_warning_wherever_it_is_scored() {
    let desk = Desk::new();
    write(&desk, "train.csv", 0, 0.0);
    write(&desk, "test.csv", 10, 0.0);
    let network = format!("{} {SMALL_NETWORK}", TARGETS[0]);
    for flags in TARGETS.into_iter().chain([network.as_str()]) {
        assert_has(&desk.run(&format!("train train.csv {flags} --out model")).1, WARNING);
        assert_has(&desk.json("inspect model")["warnings"].to_string(), WARNING);
        assert_has(&desk.run("eval model test.csv").1, WARNING);
    }
    assert_has(desk.json("eval model test.csv")["warnings"][0].as_str().unwrap(), WARNING);
    let (page, warnings) = desk.run("report model test.csv --out -");
    assert_has(&warnings, "constant guess on 1000 rows");
    assert_has(&page, "constant guess on 1000 rows");
}

#[test]
fn a_modest_model_draws_none_until_the_rows_change() {
    let desk = Desk::new();
    write(&desk, "train.csv", 0, 0.6);
    write(&desk, "test.csv", 10, 0.6);
    write(&desk, "reversed.csv", 10, -0.6);
    for flags in TARGETS {
        assert_eq!(desk.run(&format!("train train.csv {flags} --out model")).1, "", "{flags}");
        assert_eq!(desk.run("eval model test.csv").1, "", "{flags}");
        assert_has(&desk.run("eval model reversed.csv").1, "no better than a constant guess");
    }
}

#[test]
fn a_few_rows_or_rows_of_one_class_are_no_evidence() {
    let desk = Desk::new();
    write(&desk, "train.csv", 0, 0.6);
    desk.run("train train.csv --target class --drop amount --preset plain --out model");
    desk.table("few.csv", "x,class", 10, |row| format!("0.{row},{}", row < 5));
    desk.table("alike.csv", "x,class", 100, |row| format!("{},false", noise(row, 0)));
    for file in ["few.csv", "alike.csv"] {
        assert_eq!(desk.run(&format!("eval model {file}")).1, "");
    }
}

#[test]
fn a_network_predicts_a_constant_target_exactly_and_says_so() {
    let desk = Desk::new();
    desk.table("t.csv", "x,y", 70, |row| format!("{row},0.1"));
    for preset in ["auto", "plain"] {
        let train = format!("train t.csv --target y {SMALL_NETWORK} --preset {preset} --out model");
        assert_has(&desk.run(&train).1, "the target is 0.1 in every row");
        assert_eq!(desk.numbers("predict model t.csv", "prediction"), [0.1; 70]);
    }
    desk.table("t.csv", "x,y", 70, |row| format!("{row},5"));
    desk.fails("train t.csv --target y --model mlp --out model", 1, "at least two classes");
}

#[test]
fn a_constant_guess_has_an_r2_of_plain_zero() {
    let desk = Desk::new();
    desk.table("train.csv", "x,y", 100, |row| format!("{row},{row}.5"));
    desk.table("valid.csv", "x,y", 100, |row| format!("{row},{row}.51"));
    let summary = desk.run("train train.csv --valid valid.csv --target y --preset plain --out m").0;
    let line = summary.lines().find(|line| line.contains(" r2 ")).unwrap();
    assert!(line.ends_with("constant guess 0"), "{line}");
}
