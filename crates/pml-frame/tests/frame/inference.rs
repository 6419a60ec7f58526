//! The type that each column gets.

use crate::{assert_mentions, read, read_with, show, warnings};
use pml_frame::{ColumnType, DateOrder, ReadOptions, Value};

fn column(cells: &str) -> String {
    show(&read(format!("x;n\n{};1\n", cells.replace('|', ";1\n"))), "x")
}

#[test]
fn types_follow_the_cells() {
    for (cells, expected) in [
        ("0|-7|+3|NA|", "integer: 0|-7|3||"),
        ("0|0.5|1e3", "float: 0.0|0.5|1000.0"),
        ("0.4|inf|-Infinity|NaN", "float: 0.4|inf|-inf|"),
        ("0042|042|7", "text: 0042|042|7"),
        ("9007199254740993|1", "integer: 9007199254740993|1"),
        (
            "123456789012345678901|123456789012345678902",
            "text: 123456789012345678901|123456789012345678902",
        ),
        ("DE|NA|", "text: DE|NA|"),
        ("TRUE|false|n/a", "boolean: true|false|"),
        ("5%|12,5 %", "float: 0.05|0.125"),
        ("1.234|5,5", "float: 1234.0|5.5"),
        ("1,234,567|12", "integer: 1234567|12"),
        ("04/05/2024|23/05/2024", "date: 2024-05-04|2024-05-23"),
        ("2024-01-31|2024-01-31T01:00+02:00", "timestamp: 2024-01-31T00:00:00|2024-01-30T23:00:00"),
        ("1.2.10|1.3.11", "text: 1.2.10|1.3.11"),
        ("|NA", "float: |"),
    ] {
        assert_eq!(column(cells), expected);
    }
}

#[test]
fn the_last_row_counts_as_much_as_the_first() {
    let last = |head: &str, row: &str, cell: &str| {
        let data = read(format!("{head}\n{}{cell}\n", format!("{row}\n").repeat(50_000)));
        let column = data.column("x").unwrap();
        format!(
            "{} {} {}",
            column.column_type(),
            column.get(0).unwrap(),
            column.get(50_000).unwrap()
        )
    };
    assert_eq!(last("x,n", "3,1", "2.75,1"), "float 3.0 2.75");
    assert_eq!(last("x;n", "3;1", "2,75;1"), "float 3.0 2.75");
    assert_eq!(last("x;n", "1.500;1", "2,75;1"), "float 1500.0 2.75");
    assert_eq!(last("x,n", "1.50,1", "many,1"), "text 1.50 many");
    assert_eq!(last("x,n", ",1", "late,1"), "text  late");
}

#[test]
fn an_ambiguous_number_is_settled_by_the_file_or_refused() {
    assert_eq!(show(&read("a;b\n1.234;0,5\n"), "a"), "integer: 1234");
    assert_eq!(show(&read("a;b\n1.234;0.5\n"), "a"), "float: 1.234");
    let error = read_with("a;b\n7;1\n1.234;5\n", &ReadOptions::new()).unwrap_err();
    assert_mentions(error, &["row 2", "\"a\"", "\"1.234\"", "option decimal"]);
    let quoted = read("a,b\n\"1,234\",5\n");
    assert_eq!(show(&quoted, "a"), "integer: 1234");
    assert_mentions(warnings(&quoted), &["\"1,234\"", "option decimal"]);
}

#[test]
fn an_ambiguous_date_asks_for_its_order() {
    let file = "day,n\n04/05/2024,1\n";
    assert_mentions(
        read_with(file, &ReadOptions::new()).unwrap_err(),
        &["04/05/2024", "date_order"],
    );
    let stated = read_with(file, &ReadOptions::new().with_date_order(DateOrder::Mdy)).unwrap();
    assert_eq!(show(&stated, "day"), "date: 2024-04-05");
    let mixed = read("day,n\n23/05/2024,1\n24/05/2024,1\n05/25/2024,1\n");
    assert_mentions(warnings(&mixed), &["not dates", "\"05/25/2024\" in row 3"]);
}

#[test]
fn a_numeric_column_that_becomes_text_cites_its_cells() {
    let data = read("x,cost\n1,$1\nlost,€2\n3,$3\n");
    assert_mentions(warnings(&data), &["1 of its 3 cells", "\"lost\" in row 2", "mixes $ and €"]);
}

#[test]
fn null_words_can_be_replaced_and_extended_to_text() {
    let options = ReadOptions::new().with_null_words(["-999", "none"]).with_text_nulls(true);
    let data =
        read_with("padding_in_front,t\n1234567890123,a\n1234567890123,NA\n-999,None\n", &options)
            .unwrap();
    assert_eq!(data.column("padding_in_front").unwrap().get(2), Some(Value::Missing));
    assert_eq!(show(&data, "t"), "text: a|NA|");
}

#[test]
fn a_stated_type_is_kept_or_the_cell_is_named() {
    let typed = |of| read_with("x,n\n007,1\n2.5,1\n", &ReadOptions::new().with_type("x", of));
    assert_eq!(show(&typed(ColumnType::Float).unwrap(), "x"), "float: 7.0|2.5");
    assert_mentions(typed(ColumnType::Integer).unwrap_err(), &["row 2", "\"2.5\"", "integer"]);
    assert_mentions(typed(ColumnType::Date).unwrap_err(), &["row 1", "not a date"]);
}

#[test]
fn dates_durations_and_numbers_have_many_spellings() {
    for (cells, expected) in [
        (
            ["20240115T101500Z", "20240215T101500Z"],
            "timestamp: 2024-01-15T10:15:00|2024-02-15T10:15:00",
        ),
        (
            ["Mon, 01 Jan 2024 10:00:00 GMT", "Tue, 02 Jan 2024 10:01:00 +0100"],
            "timestamp: 2024-01-01T10:00:00|2024-01-02T09:01:00",
        ),
        (["2024-01", "2024-12"], "date: 2024-01-01|2024-12-01"),
        (["0:00:10", "33:11:10"], "float: 10.0|119470.0"),
        (["14:35", "05:50"], "float: 52500.0|21000.0"),
        (["0.5", "1.5-"], "float: 0.5|-1.5"),
        // Scores, seasons and versions only look like those.
        (["2:1", "0:3"], "text: 2:1|0:3"),
        (["2011-12", "2012-13"], "text: 2011-12|2012-13"),
    ] {
        let data = read(format!("x,n\n\"{}\",1\n\"{}\",2\n", cells[0], cells[1]));
        assert_eq!((show(&data, "x").as_str(), warnings(&data).as_str()), (expected, ""));
    }
}

#[test]
fn spreadsheet_errors_and_dots_are_counted_gaps_among_numbers() {
    for cell in ["#DIV/0!", "#VALUE!", "#REF!", ".", ".."] {
        let data = read(format!("x,note\n0.5,a\n{cell},{cell}\n2.5,b\n"));
        assert_eq!(show(&data, "x"), "float: 0.5||2.5");
        assert_eq!(show(&data, "note"), format!("text: a|{cell}|b"));
        assert_mentions(warnings(&data), &["column \"x\"", "1 cell", cell, "row 2"]);
    }
}
