//! LibSVM files.

use crate::{assert_mentions, read, read_with, show};
use pml_frame::internal::has_sparse_columns;
use pml_frame::{ErrorKind, ReadOptions};

#[test]
fn features_keep_their_index_and_are_zero_where_they_are_left_out() {
    let data = read("# by hand\r\n-1\r\n+1 qid:4 3:2 1:0.5 # first\r\n\r\n");
    assert_eq!(data.frame().names(), ["label", "qid", "f1", "f2", "f3"]);
    assert_eq!(show(&data, "label"), "integer: -1|1");
    assert_eq!(show(&data, "qid"), "integer: |4");
    assert_eq!(show(&data, "f1"), "float: 0.0|0.5");
    assert_eq!(read("1 0:1 1:2").frame().names(), ["label", "f0", "f1"]);
    let asked = read_with("1 1:2", &ReadOptions::new().with_columns(["f9", "f0"])).unwrap();
    assert_eq!([show(&asked, "f9"), show(&asked, "f0")], ["integer: 0", "integer: 0"]);
}

#[test]
fn a_wide_table_stays_sparse() {
    let file: String = (0..1000).map(|row| format!("1 {}:1\n", 10 * row + 1)).collect();
    assert!(has_sparse_columns(read(file).frame()));
}

#[test]
fn bad_lines_are_named() {
    let refusal =
        |line: &str| read_with(format!("1 1:2\n{line}"), &ReadOptions::new()).unwrap_err();
    assert_mentions(refusal("1 2:x"), &["line 2", "2:x"]);
    assert_mentions(refusal("1,2 2:1"), &["line 2", "label"]);
    assert_mentions(refusal("1 2:1 2:3"), &["line 2", "twice"]);
    assert_eq!(refusal("1 4000000000:1").kind(), ErrorKind::Limit);
}
