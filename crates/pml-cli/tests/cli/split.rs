//! `pml split`.

use crate::support::{Desk, column_of};
use std::collections::BTreeSet;

const OUT: &str = "--train a.csv --test b.csv";

#[test]
fn every_line_lands_once_in_its_order_and_as_it_was_written() {
    let scratch = Desk::new();
    let line =
        |row: usize| format!("{row:05};1,50;NA; x ;\"a;b\";\"c\";\"\";{}.03.2024", 10 + row % 9);
    let header = "\"\";price;gap; padded;quoted;\"needless\";empty;day";
    scratch.table("t.csv", header, 200, line);
    for by in ["", " --by-time day", " --by-group day", " --stratify day"] {
        scratch.run(&format!("split t.csv {OUT}{by}"));
        let files = ["a.csv", "b.csv"].map(|name| scratch.read(name));
        assert!(
            files
                .iter()
                .all(|text| text.lines().next() == Some(header) && text.lines().skip(1).is_sorted())
        );
        let mut lines: Vec<&str> = files.iter().flat_map(|text| text.lines().skip(1)).collect();
        lines.sort_unstable();
        assert_eq!(lines, (0..200).map(line).collect::<Vec<_>>(), "{by}");
    }
}

#[test]
fn cells_are_written_anew_only_where_lines_would_not_fit() {
    let scratch = Desk::new();
    scratch.table("1.csv", "x;\"y\"", 10, |row| format!("{row};\"=a\""));
    scratch.table("2.csv", "y,x", 10, |row| format!("b;c,{}", 10 + row));
    let rows = |command: &str, first: &str| {
        scratch.run(&format!("split {command} --by-time x --test-share 0.25"));
        let text = scratch.read(first);
        [0, 1, text.lines().count() - 1].map(|at| text.lines().nth(at).unwrap().to_owned())
    };
    assert_eq!(rows(&format!("1.csv 2.csv {OUT}"), "a.csv"), ["x;\"y\"", "0;\"=a\"", "14;\"b;c\""]);
    assert_eq!(rows(&format!("1.csv {OUT} --spreadsheet"), "a.csv")[..2], ["x;y", "0;'=a"]);
    assert_eq!(rows("1.csv --train a.tsv --test b.tsv", "a.tsv")[..2], ["x\ty", "0\t=a"]);
}

#[test]
fn each_way_holds_out_what_it_promises() {
    let scratch = Desk::new();
    let class = |row: usize| if row.is_multiple_of(20) { "rare" } else { "common" };
    scratch.table("t.csv", "step,group,class", 400, |row| {
        format!("{},g{},{}", 400 - row, row % 40, class(row))
    });
    let parts = |flags: &str, column: &str| {
        scratch.run(&format!("split t.csv {OUT} {flags}"));
        ["a.csv", "b.csv"].map(|name| column_of(&scratch.read(name), column))
    };
    let [_, test] = parts("--test-share 0.25", "step");
    assert_eq!(test.len(), 100);
    assert_eq!(parts("--test-share 0.25", "step")[1], test);
    assert_ne!(parts("--test-share 0.25 --seed 1", "step")[1], test);
    assert_eq!(
        parts("--stratify class", "class")[1].iter().filter(|class| *class == "rare").count(),
        4
    );
    assert_eq!(
        parts("--by-time step", "step")[1],
        (321..=400).rev().map(|step| step.to_string()).collect::<Vec<_>>()
    );
    let [train, test] = parts("--by-group group", "group").map(BTreeSet::from_iter);
    assert!(train.is_disjoint(&test) && test.len() == 8);
}

#[test]
fn a_bad_split_writes_nothing() {
    let scratch = Desk::new();
    scratch.table("t.csv", "x,y", 20, |row| format!("{row},same"));
    scratch.fails(&format!("split t.csv {OUT} --test-share 20"), 2, "below 1");
    scratch.fails(&format!("split t.csv {OUT} --stratify y --by-time x"), 2, "cannot be used with");
    scratch.fails(&format!("split t.csv {OUT} --by-group y"), 1, "\"y\"");
    scratch.fails("split t.csv --train a.csv --test ./a.csv", 2, "different files");
    scratch.fails("split t.csv --train t.csv --test b.csv", 2, "replace an input");
    scratch.fails("split t.csv --train a.csv --test b.parquet", 2, "no other format");
    assert!(!scratch.path("a.csv").exists() && !scratch.path("b.csv").exists());
}
