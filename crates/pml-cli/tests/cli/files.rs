//! Where rows come from and where results go.

use crate::support::*;
use std::io::{Read, Write};
use std::process::Stdio;

fn trained() -> Desk {
    let desk = Desk::new();
    desk.run("train penguins.csv --target species --out model --preset plain --rounds 10");
    desk
}

#[test]
fn a_german_export_parquet_and_standard_input_score_alike() {
    let desk = trained();
    let csv = desk.read("penguins.csv");
    let expected = desk.run("predict model penguins.csv").0;
    desk.write(
        "german.csv",
        format!(
            "\u{feff}Pinguine\r\n\r\n{}",
            csv.replace(',', ";").replace('.', ",").replace('\n', "\r\n")
        ),
    );
    assert_eq!(desk.run("predict model german.csv").0, expected);
    assert_has(&desk.run("inspect german.csv").0, "';'");

    let data = pml::Dataset::from_csv(desk.path("penguins.csv")).unwrap();
    let mut parquet = pml::frame::ParquetWriter::new(Vec::new());
    parquet.write(data.frame()).unwrap();
    desk.write("penguins.parquet", parquet.finish().unwrap());
    assert_eq!(desk.run("predict model penguins.parquet").0, expected);

    let mut child = desk
        .command("predict model -")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(csv.as_bytes()).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, expected.as_bytes());

    desk.run("predict model penguins.csv --out scores.parquet --keep island");
    let scores = desk.json("inspect scores.parquet");
    assert!(scores["rows"] == 344 && scores["columns"][2]["name"] == "p_Adelie");
}

#[test]
fn several_files_a_folder_and_a_pattern_are_one_table() {
    let desk = trained();
    let csv = desk.read("penguins.csv");
    let lines: Vec<&str> = csv.lines().collect();
    std::fs::create_dir(desk.path("parts")).unwrap();
    desk.write("parts/a.csv", lines[..100].join("\n"));
    desk.write("parts/b.csv", [&lines[..1], &lines[100..]].concat().join("\n"));
    for parts in ["parts", "parts/*.csv", "parts/a.csv parts/b.csv"] {
        desk.run(&format!("train {parts} --target species --out again --preset plain --rounds 10"));
        assert!(desk.model_bytes("again") == desk.model_bytes("model"));
        assert_eq!(
            desk.run(&format!("predict model {parts}")),
            desk.run("predict model penguins.csv")
        );
    }
}

#[test]
fn a_validation_table_needs_only_the_columns_that_are_used() {
    let desk = Desk::new();
    desk.table("t.csv", "id,note,x,y", 90, |row| format!("r{row},a,{row},{row}.5"));
    desk.write("valid.csv", "y,x\n3.5,3\n80.5,80\n");
    let train = "train t.csv --valid valid.csv --target y --out model";
    assert_eq!(desk.json(&format!("{train} --drop note"))["validation"]["rows"], 2);
    desk.fails(train, 1, "valid.csv: there is no column \"note\"");
}

#[test]
fn flags_overrule_the_guesses() {
    let desk = Desk::new();
    desk.write("t.txt", "note\n1.234:04/05/2024:-\n2.500:06/05/2024:7\nsum:x:x\n");
    let flags = "--delimiter : --decimal , --no-header --skip-lines 1 --skip-footer 1 --date-order dmy --null-words - --types column_3=float";
    let table = desk.json(&format!("inspect t.txt {flags}"));
    let found = [0, 1, 2]
        .map(|at| format!("{} {}", table["columns"][at]["type"], table["columns"][at]["min"]));
    assert_eq!(found[1..], [r#""date" "2024-05-04""#, r#""float" 7.0"#]);
    assert_eq!(table["columns"][0]["min"].as_f64(), Some(1234.0));
}

#[test]
fn kept_cells_stay_exact_unless_a_spreadsheet_is_asked_for() {
    let desk = Desk::new();
    desk.table("t.csv", "id,x,y", 30, |row| {
        format!("{},{row}.50,{row}.5", ["007", "=1+1"][row % 2])
    });
    desk.run("train t.csv --target y --drop id --out model");
    let (csv, warnings) = desk.run("predict model t.csv --keep id --keep x");
    assert_eq!(
        [&column_of(&csv, "id")[..2], &column_of(&csv, "x")[..1]].concat(),
        ["007", "=1+1", "0.50"]
    );
    assert_has(&warnings, "15 cells start like a spreadsheet formula");
    let (csv, warnings) = desk.run("predict model t.csv --keep id --spreadsheet");
    assert_eq!((&*column_of(&csv, "id")[1], &*warnings), ("'=1+1", ""));
}

#[test]
fn a_failed_run_leaves_earlier_output_and_never_replaces_its_input() {
    let desk = trained();
    desk.write("out.csv", "earlier");
    desk.write("bad.csv", desk.read("penguins.csv") + "Adelie,Dream,long,18,190,3700,male,2009\n");
    desk.fails("predict model bad.csv --out out.csv", 1, "row 345, column \"bill_length_mm\"");
    assert_eq!(desk.read("out.csv"), "earlier");
    desk.fails("predict model penguins.csv --out ./penguins.csv", 2, "would replace an input");
    desk.fails("predict model penguins.csv --out nowhere/out.csv", 1, "nowhere/out.csv");
    desk.write("none.csv", desk.read("penguins.csv").lines().next().unwrap());
    assert_eq!(desk.run("predict model none.csv").0, "prediction,p_Adelie,p_Chinstrap,p_Gentoo\n");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let desk = trained();
    let csv = desk.read("penguins.csv");
    desk.write("many.csv", csv.clone() + &csv.split_once('\n').unwrap().1.repeat(30));
    let mut child = desk
        .command("predict model many.csv")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}
