//! One table, as different programs and people save it.

use crate::{assert_mentions, read, read_with, show, warnings};
use pml_frame::ReadOptions;
use std::io::Write;

const PLAIN: &str = "name,price,day\nZoë,1234.5,2024-01-31\nAl,0.25,2024-02-01\n";

#[track_caller]
fn same_as_plain(file: impl AsRef<[u8]>) -> String {
    let data = read(file);
    assert_eq!(data.frame(), read(PLAIN).frame());
    warnings(&data)
}

#[test]
fn ordinary_spellings_read_alike_and_without_a_warning() {
    for file in [
        PLAIN.replace('\n', "\r\n"),
        PLAIN.replace('\n', "\r"),
        PLAIN.replacen('\n', "\r\n", 2),
        PLAIN.replace(',', "\t"),
        PLAIN.replace(',', "|"),
        PLAIN.replace(',', ";"),
        PLAIN.replace(',', " ,\u{a0} "),
        PLAIN.replace('\n', ",\n"),
        PLAIN.replace("31\n", "31,\n").replace("01\n", "01,\n"),
        PLAIN.replace("31\n", "31\n  \n\n"),
        PLAIN.trim_end().into(),
        format!("\u{feff}{PLAIN}"),
        format!("\n,,\n{PLAIN},,\n\n , ,\n\x1a"),
        format!("sep=^\n{}", PLAIN.replace(',', "^")),
        "\"name\", \"price\",\"day\"\n\"Zoë\", \"$1,234.50\",\"Jan 31, 2024\"\n\"Al\",\"$0.25\",1 Feb 2024\n".into(),
        "name;price;day\nZoë;1.234,5 €;31.01.2024\nAl;0,25 €;01.02.2024\n".into(),
        "name;price;day\nZoë;1234,5;1/31/24\nAl;,25;2/1/24\n".into(),
    ] {
        assert_eq!(same_as_plain(&file), "", "{file:?}");
    }
}

#[test]
fn encodings_and_gzip_are_found() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    for text in [PLAIN.into(), format!("\u{feff}{PLAIN}")] {
        same_as_plain(utf16(&text, u16::to_le_bytes));
        same_as_plain(utf16(&text, u16::to_be_bytes));
    }
    let latin: Vec<u8> = PLAIN.chars().map(|c| c as u8).collect();
    assert_mentions(same_as_plain(&latin), &["line 2", "Windows-1252", "option encoding"]);
    let cyrillic = read_with(b"a\n\xc4\xe0\n", &ReadOptions::new().with_encoding("windows-1251"));
    assert_eq!(show(&cyrillic.unwrap(), "a"), "text: Да");

    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&latin).unwrap();
    same_as_plain(packed.finish().unwrap());
}

#[test]
fn a_title_is_skipped_with_a_warning() {
    for title in
        ["Prices\n\n", "Prices,,\n,,\n", "Shop:,North\nExported:,2024-03-01\n\n", ",Facts,\n"]
    {
        assert_mentions(same_as_plain(format!("{title}{PLAIN}")), &["skipped", "skip_lines"]);
    }
    let stated =
        read_with(format!("a,b,c\n{PLAIN}"), &ReadOptions::new().with_skip_lines(1)).unwrap();
    assert_eq!(stated.frame(), read(PLAIN).frame());
}

#[test]
fn units_and_totals_are_pointed_out_and_can_be_skipped() {
    assert_mentions(warnings(&read("item,mass\n,-\na,1\n")), &["skip_below_header"]);
    let file = "item,mass\n,kg\na,1\nb,2\nTotal,3\n";
    assert_mentions(
        warnings(&read(file)),
        &["\"kg\" in row 1", "skip_below_header", "skip_footer"],
    );
    let data =
        read_with(file, &ReadOptions::new().with_skip_below_header(1).with_skip_footer(1)).unwrap();
    assert_eq!((show(&data, "mass"), warnings(&data)), ("integer: 1|2".into(), String::new()));
}

#[test]
fn a_missing_header_is_noticed() {
    let data = read("5.1,setosa\n4.9,virginica\n");
    assert_eq!(show(&data, "column_1"), "float: 5.1|4.9");
    assert_mentions(warnings(&data), &["option header"]);
    assert_eq!(
        read("country,2019,2020\nPeru,1.5,2.5\n").frame().names(),
        ["country", "2019", "2020"]
    );
    assert_eq!(read_with("a,b\nc,d\n", &ReadOptions::new().with_header(false)).unwrap().rows(), 2);
    assert_eq!(read_with("7,9\n1,2\n", &ReadOptions::new().with_header(true)).unwrap().rows(), 1);
}

#[test]
fn repeated_and_empty_names_become_distinct() {
    let data = read("\u{feff}sku,price,price,,price_2,column_4\na,1,2,3,4,5\n");
    assert_eq!(
        data.frame().names(),
        ["sku", "price", "price_3", "column_4_2", "price_2", "column_4"]
    );
    assert_mentions(warnings(&data), &["columns 2 and 3", "\"price_3\""]);
}

#[test]
fn quotes_are_special_only_at_the_start_of_a_cell() {
    let data = read(
        "item,n\n27\" monitor,1\n\"two\nlines, \"\"quoted\"\"\",2\n\"Big\" Jim,3\n\" x \",4\n",
    );
    assert_eq!(show(&data, "item"), "text: 27\" monitor|two\nlines, \"quoted\"|\"Big\" Jim| x ");
    let plain = read_with("a\tb\n\"x\t1\n", &ReadOptions::new().with_quoting(false)).unwrap();
    assert_eq!(show(&plain, "a"), "text: \"x");
}

#[test]
fn one_column_keeps_its_gaps_and_decimal_commas() {
    assert_eq!(show(&read("x\n1\n\n3\n\n"), "x"), "integer: 1||3");
    assert_eq!(show(&read("x\n1,5\n2,25\n"), "x"), "float: 1.5|2.25");
}

#[test]
fn rows_of_bare_separators_are_skipped_unless_asked_for() {
    let file = "a,b\n1,2\n,\n3,4\n";
    assert_eq!(read(file).rows(), 2);
    assert_mentions(warnings(&read(file)), &["line 3", "keep_empty_rows"]);
    let kept = read_with(file, &ReadOptions::new().with_keep_empty_rows(true)).unwrap();
    assert_eq!(show(&kept, "a"), "integer: 1||3");
}

#[test]
fn options_are_the_same_in_json() {
    let json = r#"{"delimiter": ";", "date_order": "dmy", "types": {"zip": "text"}}"#;
    let expected = ReadOptions::new().with_delimiter(';').with_date_order("dmy".parse().unwrap());
    assert_eq!(
        serde_json::from_str::<ReadOptions>(json).unwrap(),
        expected.with_type("zip", "text".parse().unwrap())
    );
    assert!(serde_json::from_str::<ReadOptions>(r#"{"delimeter": ";"}"#).is_err());
}
