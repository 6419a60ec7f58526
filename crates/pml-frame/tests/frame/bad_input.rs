//! Files that must be refused, with a message that helps.

use crate::{assert_mentions, read_with};
use pml_frame::internal::with_chunk_bytes;
use pml_frame::limits::{MAX_CELL_BYTES, MAX_COLUMNS};
use pml_frame::{Error, ErrorKind, ReadOptions};
use std::io::Write;

#[track_caller]
fn refusal(file: impl AsRef<[u8]>) -> Error {
    read_with(file, &ReadOptions::new()).unwrap_err()
}

#[test]
fn broken_rows_are_errors_with_their_line() {
    assert_mentions(refusal("a,b\n\"x\ny\",2\n3\n4,5\n"), &["line 4", "1 cells", "has 2"]);
    assert_mentions(refusal("a,b\r\n1,2\r\n3,4,5\r\n"), &["line 3", "3 cells"]);
    assert_mentions(refusal("a,b\n1\n2\n3\n"), &["line 2"]);
    assert_mentions(refusal("a,b\n1,2,3\n4,5,6\n"), &["line 2"]);
    assert_mentions(refusal("a,b\n1,2\n\"3,4\n5,6\n"), &["line 3", "never closed"]);
    assert_mentions(refusal("a,b\n\"stray,1\nx,2\n\"y\",3\n"), &["line 2", "quote"]);
    assert_mentions(refusal(b"a,b\n\xc3\xa9,1\n\xe9,2\n"), &["line 3", "UTF-8", "encoding"]);
}

#[test]
fn other_kinds_of_file_are_named() {
    assert_mentions(refusal(""), &["empty"]);
    assert_mentions(refusal(" \n\n,,\n"), &["empty"]);
    assert_mentions(refusal(b"PK\x03\x04\x14\0\0\0"), &["Excel", "zip"]);
    assert_mentions(refusal(b"\xd0\xcf\x11\xe0\xa1\xb1"), &["Excel"]);
    assert_mentions(refusal("[{\"a\": 1"), &["JSON"]);
    assert_mentions(refusal(b"BZh91AY&SY"), &["unpack"]);
    assert_mentions(refusal((0..=255).collect::<Vec<u8>>()), &["binary"]);
}

#[test]
fn limits_are_refused_as_limits() {
    let long = "x".repeat(MAX_CELL_BYTES + 1);
    for file in
        [format!("a,b\n{long},1\n"), format!("a,b\n\"{long}\",1\n"), "a,".repeat(MAX_COLUMNS + 1)]
    {
        assert_eq!(refusal(file).kind(), ErrorKind::Limit);
    }
}

#[test]
fn gzip_may_not_inflate_without_end_or_be_cut_short() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all("a\n".repeat(10_000).as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    let error = read_with(&packed, &ReadOptions::new().with_max_inflated_bytes(1000)).unwrap_err();
    assert_mentions(error, &["1000 bytes", "max_inflated_bytes"]);
    assert_eq!(refusal(&packed[..packed.len() - 9]).kind(), ErrorKind::Io);
}

#[test]
fn bad_options_are_named() {
    for (options, part) in [
        (ReadOptions::new().with_delimiter('é'), "delimiter"),
        (ReadOptions::new().with_decimal(';'), "decimal"),
        (ReadOptions::new().with_encoding("klingon"), "encoding"),
        (with_chunk_bytes(ReadOptions::new(), 0), "chunk_bytes"),
        (ReadOptions::new().with_columns(["pirce"]), "did you mean \"price\""),
        (ReadOptions::new().with_skip_lines(usize::MAX), "skipped lines"),
    ] {
        assert_mentions(read_with("price,n\n1,2\n", &options).unwrap_err(), &[part]);
    }
}
