//! JSON Lines and JSON arrays.

use crate::{assert_mentions, read, read_with, show, warnings};
use pml_frame::{Column, DataFrame, ErrorKind, ReadOptions, TableWriter};

#[test]
fn rows_may_nest_leave_keys_out_and_bring_new_ones() {
    let rows = [
        r#"{"id": 1, "shop": null, "y": 1.5}"#,
        r#"{"id": 2, "note": "NaN \" N", "shop": {"city": "Oslo", "zip": "007"}, "y": NaN}"#,
        r#"{}"#,
    ];
    for file in [rows.join("\n"), format!("\u{feff} [\n{}\n]", rows.join(",\n"))] {
        let data = read(file);
        assert_eq!(data.frame().names(), ["id", "note", "shop.city", "shop.zip", "y"]);
        assert_eq!(show(&data, "id"), "integer: 1|2|");
        assert_eq!(show(&data, "note"), "text: |NaN \" N|");
        assert_eq!(show(&data, "shop.zip"), "text: |007|");
        assert_eq!(show(&data, "y"), "float: 1.5||");
        assert_eq!(warnings(&data), "");
    }
}

#[test]
fn a_decimal_comma_is_only_for_strings() {
    let data = read_with(r#"[{"a": 1.234, "b": "1,5"}]"#, &ReadOptions::new().with_decimal(','));
    let data = data.unwrap();
    assert_eq!([show(&data, "a"), show(&data, "b")], ["float: 1.234", "float: 1.5"]);
}

#[test]
fn what_is_no_table_is_named() {
    let refusal = |file: &str| read_with(file, &ReadOptions::new()).unwrap_err();
    assert_mentions(refusal("{\"a\": 1}\n{\"a\": 2,}"), &["line 2"]);
    assert_mentions(refusal("[{\"a\": 1}, 7]"), &["an object for each row"]);
    assert_mentions(refusal("[{\"a\": 1}, {\"a\": Nope}]"), &["line 1"]);
    assert_mentions(refusal(r#"[{"a.b": 1, "a": {"b": 2}}]"#), &["row 1", "a.b", "twice"]);
    assert_mentions(refusal("[]"), &["no object"]);
    assert_mentions(refusal(&"{\"a\":".repeat(10_000)), &["recursion"]);
    assert_mentions(warnings(&read(r#"{"a": {"0": 1, "1": 2}}"#)), &["orient"]);
    assert_mentions(warnings(&read(r#"[{"tags": [1, 2]}]"#)), &["tags", "lists"]);
}

#[test]
fn a_key_for_each_row_is_refused_before_it_fills_the_memory() {
    let file: String = (0..20_000).map(|row| format!("{{\"{row}\": 1}}\n")).collect();
    let options = ReadOptions::new().with_max_inflated_bytes(1 << 20);
    assert_eq!(read_with(file, &options).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn what_is_written_reads_back() {
    let frame = DataFrame::new(vec![
        Column::floats("a \"b\"", [0.1, f64::NAN, f64::INFINITY]),
        Column::texts("c", [Some("x\n</y>"), None, Some("é")]),
    ]);
    let frame = frame.unwrap();
    for name in ["t.json", "t.jsonl"] {
        let mut file = Vec::new();
        let mut writer = TableWriter::new(name, &mut file, false).unwrap();
        [frame.head(1), frame.slice(1..3)].iter().for_each(|rows| writer.write(rows).unwrap());
        writer.finish().unwrap();
        assert_eq!(read(file).into_frame(), frame);
    }
}
